"""The plugin API, and `Server`. Beside it, only `client` and `testing` are public. All else may change."""

from importlib import import_module
from typing import TYPE_CHECKING

from gameserver.game.actions import Action
from gameserver.game.base import Outcome
from gameserver.game.context import Context
from gameserver.game.host import Account, Host, LiveRoom, Run, Standing
from gameserver.game.policy import Policy
from gameserver.game.realtime import RealtimeGame
from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body, read_query
from gameserver.game.schedule import Schedule
from gameserver.game.sync import Sync
from gameserver.game.turns import TurnGame
from gameserver.storage.recording_file import RecordingFile

if TYPE_CHECKING:
    from gameserver.runtime.settings import StartError
    from gameserver.server.server import Server

__all__ = [
    "Account",
    "Action",
    "Context",
    "Host",
    "LiveRoom",
    "Outcome",
    "Policy",
    "RealtimeGame",
    "RecordingFile",
    "Rejected",
    "Run",
    "Schedule",
    "Server",
    "Standing",
    "StartError",
    "Sync",
    "TurnGame",
    "read_body",
    "read_query",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The server is imported only for those who use it. Games, clients and tools start a second sooner so."""
        if name not in ("Server", "StartError"):
            raise AttributeError(f"module 'gameserver' has no attribute {name!r}")
        return getattr(import_module("gameserver.server.server"), name)
