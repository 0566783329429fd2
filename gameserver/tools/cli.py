"""The `gameserver` command."""

import click

from gameserver.tools.check.command import check
from gameserver.tools.db import db
from gameserver.tools.duel import duel
from gameserver.tools.load import load
from gameserver.tools.replay import replay
from gameserver.tools.scaffold import games, new
from gameserver.tools.serve import serve


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="authoritative-gameserver")
def main() -> None:
    """An authoritative multiplayer game server."""


for command in serve, games, new, check, duel, replay, load, db:
    main.add_command(command)
