"""What a card is, and the parts that its effects are made of. Stored with each match: add fields only with defaults."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from games.kards.terms import MOST_ARMOR, MOST_KREDITS, ROW_SIZE, Keyword, LineType, UnitType

Nation = Literal["germany", "britain", "japan", "soviet", "usa", "france", "italy", "poland", "finland"]
Rarity = Literal["standard", "limited", "special", "elite"]
Kind = Literal["infantry", "tank", "artillery", "fighter", "bomber", "order", "countermeasure"]
Trigger = Literal["attack", "deploy", "move", "order"]

Stat = Annotated[int, Meta(ge=0, le=99)]
Amount = Annotated[int, Meta(ge=1, le=99)]
Change = Annotated[int, Meta(ge=-99, le=99)]
Kredits = Annotated[int, Meta(ge=0, le=MOST_KREDITS)]
Few = Annotated[int, Meta(ge=1, le=2 * ROW_SIZE)]

# Hidden from type checkers, which would make every subclass repeat `frozen=True`, though msgspec inherits it.
_DATA: dict[str, Any] = {"frozen": True, "forbid_unknown_fields": True, "omit_defaults": True}


class Filter(msgspec.Struct, **_DATA):
    """Which cards on the board, as the player of the effect sees them. A unit's own effect never picks that unit."""

    side: Literal["enemy", "friend", "any"] = "enemy"
    types: Annotated[tuple[UnitType, ...], Meta(max_length=5)] = ()
    line: LineType | None = None
    max_cost: Kredits | None = None
    hq: bool = False  # the enemy HQ too
    random: Few | None = None  # so many of them, in place of all


class Effect(msgspec.Struct, tag_field="do", tag=str.lower, **_DATA):
    pass


class Aimed(Effect):
    to: Literal["target", "self", "own_hq", "enemy_hq"] | Filter = "target"


class Damage(Aimed):
    amount: Amount = 1


class Heal(Aimed):
    amount: Amount = 1


class Buff(Aimed):
    attack: Change = 0
    defense: Stat = 0
    operation_cost: Change = 0


class Grant(Aimed, kw_only=True):
    keyword: Keyword


class Destroy(Aimed):
    pass


class Pin(Aimed):
    pass


class Suppress(Aimed):
    pass


class Retreat(Aimed):
    pass


class Draw(Effect):
    count: Few = 1


class Discard(Effect):
    count: Few = 1


class Gain(Effect):
    kredits: Kredits = 0
    slots: Kredits = 0


class Add(Effect):
    unit: "Card"
    count: Few = 1


class Cancel(Effect):
    pass


AnyEffect = Damage | Heal | Buff | Grant | Destroy | Pin | Suppress | Retreat | Draw | Discard | Gain | Add | Cancel
Effects = Annotated[tuple[AnyEffect, ...], Meta(max_length=6)]


class Card(msgspec.Struct, **_DATA):
    name: Annotated[str, Meta(min_length=1, max_length=60)]
    kind: Kind
    id: str = ""  # none for a unit that an effect adds
    nation: Nation | None = None
    rarity: Rarity = "standard"
    cost: Kredits = 0
    attack: Stat = 0
    defense: Stat = 0
    operation_cost: Kredits = 1
    heavy_armor: Annotated[int, Meta(ge=0, le=MOST_ARMOR)] = 0
    keywords: Annotated[tuple[Keyword, ...], Meta(max_length=len(Keyword))] = ()
    target: Filter | None = None  # what its player chooses from; for a countermeasure, the units that set it off
    trigger: Trigger | None = None
    effects: Effects = ()  # of an order or a countermeasure
    deployment: Effects = ()
    destruction: Effects = ()
    turn_start: Effects = ()

    @property
    def is_unit(self) -> bool:
        return self.kind != "order" and self.kind != "countermeasure"

    def all_effects(self) -> Iterator[AnyEffect]:
        yield from (*self.effects, *self.deployment, *self.destruction, *self.turn_start)
