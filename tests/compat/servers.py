"""How this suite starts a server or a script, of whichever release."""

import json
import os
import sys
from pathlib import Path

from tests.cluster.nodes import OPERATOR
from tests.support.live import PROGRAM, output_of, spawned

HERE = Path(__file__).parent
RECORDED = HERE / "recorded"
WORLDS = {"GAMESERVER_MAGCARP_WORLDS": str(HERE / "worlds.toml")}
SMALL_GAMES = "--game", str(HERE / "small_games.py")


def started(folder, *flags, program=PROGRAM, env=None):
    """A server with the small games beside the installed ones."""
    usual = *SMALL_GAMES, "--operator-token", OPERATOR, "--bot-seconds", "0.01"
    return spawned(folder, *usual, *flags, program=program, env=WORLDS | (env or {}))


async def printed_by(script, python=sys.executable):
    """The JSON that one of this folder's scripts prints. `-P` leaves the choice of release to the interpreter."""
    return json.loads(await output_of(python, "-P", HERE / script, env=os.environ | WORLDS))
