"""The plugin API. Beside it, only `client` and `testing` are public. All else may change."""

from gameserver.game.actions import Action
from gameserver.game.base import Outcome
from gameserver.game.context import Context
from gameserver.game.host import Account, Host, LiveRoom, Run, Standing
from gameserver.game.policy import Policy
from gameserver.game.realtime import RealtimeGame
from gameserver.game.refusals import Rejected
from gameserver.game.requests import read_body, read_query
from gameserver.game.sync import Sync
from gameserver.game.turns import TurnGame

__all__ = [
    "Account",
    "Action",
    "Context",
    "Host",
    "LiveRoom",
    "Outcome",
    "Policy",
    "RealtimeGame",
    "Rejected",
    "Run",
    "Standing",
    "Sync",
    "TurnGame",
    "read_body",
    "read_query",
]
