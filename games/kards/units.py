"""What stands on the battlefield: units and headquarters. Stored: add fields only with defaults."""

from copy import copy
from typing import ClassVar
from uuid import UUID, uuid4

import msgspec

from games.kards.cards import Card
from games.kards.terms import HQ_DEFENSE, HQ_ID, MOST_ARMOR, Keyword, UnitType


class UnitStats(msgspec.Struct):
    attack: int
    defense: int
    operation_cost: int = 1
    cost: int = 0
    heavy_armor: int = 0
    current_defense: int = 0  # 0 stands for all of `defense`

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            least = int(name == "defense")
            if type(value := getattr(self, name)) is not int or value < least:
                raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}")
        self.heavy_armor = min(self.heavy_armor, MOST_ARMOR)
        self.current_defense = self.current_defense or self.defense


class Unit(msgspec.Struct, eq=False, tag="unit", omit_defaults=True):
    """Build one as `Unit(name, unit_type, stats, keywords=())`. The other fields are the engine's to set."""

    name: str
    unit_type: UnitType
    stats: UnitStats
    keywords: tuple[Keyword, ...] = ()
    key: str = msgspec.field(default_factory=lambda: str(uuid4()))  # `id` as text, which compares far quicker
    card: Card = Card("-", "order")  # as printed
    owner: str | None = None
    player: int = 0
    deployed_this_turn: bool = True
    has_moved_this_turn: bool = False
    attacks_this_turn: int = 0
    was_attacked_this_turn: bool = False
    pinned: int = 0  # how many of its owner's turns must end before it acts again
    suppressed: bool = False
    can_operate_immediately: bool = False
    can_move_and_attack: bool = False
    max_attacks_per_turn: int = 1

    def __post_init__(self) -> None:
        if not self.card.is_unit:  # built by hand
            if not isinstance(self.name, str) or not isinstance(self.stats, UnitStats):
                raise TypeError("a unit needs a name, a UnitType and UnitStats")
            self.unit_type, self.keywords = UnitType(self.unit_type), tuple(map(Keyword, self.keywords))
            stats = self.stats = copy(self.stats)  # several units may be built from one
            numbers = stats.cost, stats.attack, stats.defense, stats.operation_cost, stats.heavy_armor
            self.card = Card(self.name, self.unit_type.value, "", None, "standard", *numbers, self.keywords)
        self.apply_keyword_abilities()

    @classmethod
    def of(cls, card: Card, key: str) -> "Unit":
        return cls(card.name, UnitType(card.kind), _printed(card), card.keywords, key, card)

    @property
    def id(self) -> UUID:
        return UUID(self.key)

    @property
    def has_attacked_this_turn(self) -> bool:
        return self.attacks_this_turn > 0

    def can_move(self) -> bool:
        if self.pinned or (self.deployed_this_turn and not self.can_operate_immediately):
            return False
        return not self.has_moved_this_turn and (self.can_move_and_attack or not self.attacks_this_turn)

    def can_attack(self) -> bool:
        if self.pinned or (self.deployed_this_turn and not self.can_operate_immediately):
            return False
        fresh = self.can_move_and_attack or not self.has_moved_this_turn
        return fresh and self.attacks_this_turn < self.max_attacks_per_turn

    def perform_move(self) -> None:
        self.has_moved_this_turn = True
        self.lose(Keyword.SMOKESCREEN)

    def perform_attack(self) -> None:
        self.attacks_this_turn += 1
        self.lose(Keyword.SMOKESCREEN)

    def start_new_turn(self) -> None:
        self.deployed_this_turn = self.has_moved_this_turn = self.was_attacked_this_turn = False
        self.attacks_this_turn = 0

    def apply_keyword_abilities(self) -> None:
        """Work out all that follows from the keywords and the type. Call it after changing either."""
        keywords = set(self.keywords)
        if Keyword.GUARD in keywords or self.unit_type is UnitType.FIGHTER:
            keywords.discard(Keyword.SMOKESCREEN)
        if self.stats.heavy_armor or Keyword.HEAVY_ARMOR in keywords:
            keywords.add(Keyword.HEAVY_ARMOR)
            self.stats.heavy_armor = self.stats.heavy_armor or 1
        self.keywords = tuple(sorted(keywords))
        self.can_operate_immediately = Keyword.BLITZ in keywords
        self.can_move_and_attack = self.unit_type is UnitType.TANK
        self.max_attacks_per_turn = 2 if Keyword.FURY in keywords else 1

    def lose(self, keyword: Keyword) -> None:
        if keyword in self.keywords:
            self.keywords = tuple(kept for kept in self.keywords if kept != keyword)

    def grow(self, attack: int, defense: int) -> None:
        stats = self.stats
        stats.attack = max(0, stats.attack + attack)
        stats.defense += defense
        stats.current_defense += defense

    def reset(self, *, suppressed: bool) -> None:
        """Back to what its card says or, if suppressed, to the numbers alone."""
        self.stats, self.keywords, self.suppressed = _printed(self.card), self.card.keywords, suppressed
        if suppressed:
            self.stats.heavy_armor, self.keywords = 0, ()
        self.apply_keyword_abilities()


def _printed(card: Card) -> UnitStats:
    return UnitStats(card.attack, card.defense, card.operation_cost, card.cost, card.heavy_armor)


class HQ(msgspec.Struct, eq=False, tag="hq"):
    owner: str
    player: int
    defense: int = HQ_DEFENSE

    id: ClassVar[str] = HQ_ID
    key: ClassVar[str] = HQ_ID
    name: ClassVar[str] = HQ_ID
    keywords: ClassVar[tuple[Keyword, ...]] = ()


Piece = Unit | HQ
