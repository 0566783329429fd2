"""Who can attack what, and who hits back."""

from collections.abc import Sequence

from games.kards.battlefield import Battlefield
from games.kards.terms import HQ_ID, Keyword, UnitType
from games.kards.units import Piece, Unit

INFANTRY, TANK, ARTILLERY, FIGHTER, BOMBER = UnitType
GUARD, SMOKESCREEN = Keyword.GUARD, Keyword.SMOKESCREEN

LONG_RANGE = {ARTILLERY, FIGHTER, BOMBER}
IGNORES_GUARD = {ARTILLERY, BOMBER}
HITS_BACK: dict[UnitType, set[UnitType]] = {  # the attacker's type to those that answer it
    INFANTRY: {INFANTRY, TANK, ARTILLERY, FIGHTER},
    TANK: {INFANTRY, TANK, ARTILLERY, FIGHTER},
    ARTILLERY: set(),
    FIGHTER: {INFANTRY, TANK, ARTILLERY, FIGHTER},
    BOMBER: {FIGHTER},
}


class UnitCombatRules:
    """These judge the board alone: not the turn, the kredits, or what the attacker has done already."""

    @staticmethod
    def can_attack_target(attacker: Unit, target: Piece | str, battlefield: Battlefield) -> bool:
        target = battlefield.hq(1 - attacker.player) if target == HQ_ID else target
        return target in UnitCombatRules.get_valid_targets(attacker, battlefield)

    @staticmethod
    def can_counter_attack(defender: Piece, attacker: Unit) -> bool:
        if not isinstance(defender, Unit) or Keyword.SHOCK in attacker.keywords:
            return False
        return defender.unit_type in HITS_BACK[attacker.unit_type]

    @staticmethod
    def is_protected_by_guard(target: Piece, battlefield: Battlefield) -> bool:
        row = battlefield.row_of(target)
        return row is not None and target in _guarded(row)

    @staticmethod
    def can_ignore_guard(attacker: Unit) -> bool:
        return attacker.unit_type in IGNORES_GUARD

    @staticmethod
    def get_valid_targets(attacker: Unit, battlefield: Battlefield) -> list[Piece]:
        targets: list[Piece] = []
        for row in _rows_in_reach(attacker, battlefield):
            guarded = () if attacker.unit_type in IGNORES_GUARD else _guarded(row)
            exposed = (attacker.unit_type is BOMBER and _fighters(row)) or row
            targets += [piece for piece in exposed if SMOKESCREEN not in piece.keywords and piece not in guarded]
        return targets


def obstacle(attacker: Unit, target: Piece, battlefield: Battlefield) -> tuple[str, str]:
    """A code and a text for why the target is not valid."""
    row = next((row for row in _rows_in_reach(attacker, battlefield) if target in row), None)
    if target.player == attacker.player:
        return "own_target", "A unit cannot attack its own side"
    if row is None:
        return "out_of_reach", f"{target.name} is out of reach: ground units attack only the next line"
    if SMOKESCREEN in target.keywords:
        return "smokescreen", f"{target.name} is hidden by Smokescreen"
    if attacker.unit_type is BOMBER:
        return "fighter_cover", "In a line that holds a fighter, a bomber can attack only fighters"
    return "guarded", f"{target.name} is protected by a Guard unit"


def _rows_in_reach(attacker: Unit, battlefield: Battlefield) -> Sequence[Sequence[Piece]]:
    enemy = 1 - attacker.player
    if attacker in battlefield.front:
        return (battlefield.support[enemy],)
    if attacker not in battlefield.support[attacker.player]:
        return ()
    front = battlefield.front_of(enemy)
    return (front, battlefield.support[enemy]) if attacker.unit_type in LONG_RANGE else (front,)


def _guarded(row: Sequence[Piece]) -> list[Piece]:
    guarded = []
    for index, piece in enumerate(row):
        if GUARD in piece.keywords:
            guarded += [other for other in row[max(0, index - 1) : index + 2] if GUARD not in other.keywords]
    return guarded


def _fighters(row: Sequence[Piece]) -> Sequence[Piece]:
    return [piece for piece in row if type(piece) is Unit and piece.unit_type is FIGHTER]
