"""No-limit Texas hold'em, as a plugin for the game server."""

from gameserver_holdem.betting import Call, Check, Fold, Raise
from gameserver_holdem.game import Holdem, Options, Profile

__all__ = ["Call", "Check", "Fold", "Holdem", "Options", "Profile", "Raise"]
