"""The game's vocabulary and its fixed numbers."""

from enum import StrEnum

HQ_ID = "HQ"
HQ_DEFENSE = 20
ROW_SIZE = 5  # in a support line, the HQ takes one place
HAND_LIMIT = 9
NATURAL_SLOTS = 12
MOST_KREDITS = 24
MOST_ARMOR = 3
MOST_PLAYS = 50  # of units and orders in one turn, since a free card that returns to the hand would never end it


class UnitType(StrEnum):
    INFANTRY = "infantry"
    TANK = "tank"
    ARTILLERY = "artillery"
    FIGHTER = "fighter"
    BOMBER = "bomber"


class Keyword(StrEnum):
    ALPINE = "alpine"
    AMBUSH = "ambush"
    BLITZ = "blitz"
    FURY = "fury"
    GUARD = "guard"
    HEAVY_ARMOR = "heavy_armor"
    MOBILIZE = "mobilize"
    SHOCK = "shock"
    SMOKESCREEN = "smokescreen"


class LineType(StrEnum):
    FRONT = "front"
    SUPPORT = "support"
