"""An unofficial battle engine for the rules of KARDS: a library, a console and a game for the server."""

from games.kards.battle import Event
from games.kards.battlefield import Battlefield
from games.kards.combat_rules import UnitCombatRules
from games.kards.commands import CommandParser
from games.kards.engine import BattleEngine
from games.kards.game import Kards
from games.kards.terms import Keyword, LineType, UnitType
from games.kards.units import HQ, Unit, UnitStats

__all__ = [
    "HQ",
    "BattleEngine",
    "Battlefield",
    "CommandParser",
    "Event",
    "Kards",
    "Keyword",
    "LineType",
    "Unit",
    "UnitCombatRules",
    "UnitStats",
    "UnitType",
]
