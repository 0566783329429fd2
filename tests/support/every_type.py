"""Games whose types have every shape that msgspec can encode, and names and docstrings that look like code."""

import dataclasses
import datetime
import decimal
import enum
import uuid
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    Literal,
    NamedTuple,
    NewType,
    NotRequired,
    TypedDict,
    TypeVar,
)

import attrs
import msgspec
from typing_extensions import TypeAliasType

from games.skirmish import Point as SkirmishPoint
from gameserver import Action, RealtimeGame, TurnGame

if TYPE_CHECKING:
    from fractions import Fraction

T = TypeVar("T")
Seat = NewType("Seat", int)
Pair = TypeAliasType("Pair", tuple[T, T], type_params=(T,))


class Suit(enum.Enum):
    HEARTS = "hearts"
    QUOTE = 'a"; b\n\u2028'


class Rank(enum.IntEnum):
    LOW = -1
    HIGH = 2


class Marks(enum.IntFlag):
    SEEN = 1
    HELD = 2


class Point(msgspec.Struct, array_like=True, omit_defaults=True, tag=7):
    x: int
    label: str | None = None


class Game(msgspec.Struct, rename="camel"):
    """*/ export const injected: number = "code"; /*

    @ts-expect-error"""

    high_score: Annotated[int, msgspec.Meta(description="@ts-expect-error */")]
    odd: int = msgspec.field(default=0, name="not a name: */")
    shared: ClassVar[int] = 0


class string(msgspec.Struct):
    new: bool


class Tree(msgspec.Struct, Generic[T]):
    value: T
    children: "list[Tree[T]]" = []


class Forest(Tree[list[T]], Generic[T]):
    tallest: T | None = None


class Endless(msgspec.Struct, Generic[T]):
    deeper: "Endless[list[T]] | None" = None


class Row(TypedDict, Generic[T]):
    cells: list[T]
    title: "NotRequired[str]"


class Totals(Row[int], total=False):
    total: int


class Step(NamedTuple):
    seat: Seat
    far: bool = False


@dataclasses.dataclass
class Box:
    size: int = 1
    _lid: bool = True


@attrs.define
class Bag:
    size: int = 1
    _lining: bool = True


class Rules(msgspec.Struct):
    rounds: int = 3


class Options(msgspec.Struct):
    rules: Rules = msgspec.field(default_factory=Rules)
    suit: Suit = Suit.HEARTS


class Loadout(msgspec.Struct):
    deck: list[Rank] = []


class View(msgspec.Struct, kw_only=True):
    note: str | msgspec.UnsetType = msgspec.UNSET
    game: Game
    word: string
    points: list[Point | SkirmishPoint]
    suit: Suit
    marks: Marks
    mode: Literal["fast", 2, None]
    by_seat: dict[Seat, Sequence[Rank]]
    by_suit: Mapping[Suit, frozenset[int]]
    counts: Counter[str]
    tuples: tuple[tuple[()], tuple[int, str], tuple[float, ...]]
    pair: Pair[str]
    tree: Tree[str]
    forest: Forest[int]
    endless: Endless[int]
    totals: Totals
    step: Step
    box: Box
    bag: Bag
    texts: tuple[bytes, datetime.datetime, datetime.timedelta, uuid.UUID, decimal.Decimal]
    anything: Any
    hidden: "Fraction | None"


class Play(Action, tag="play"):
    step: Step
    twice: bool = False


class Pass(Action, tag="it's a pass"):
    pass


class Shapes(TurnGame[int, Play | Pass]):
    name = "shapes"
    min_players = max_players = 1
    options_type, loadout_type = Options, Loadout
    setup = to_act = legal_actions = apply = result = None

    def view(self, state, seat) -> View:
        return View(
            game=Game(3),
            word=string(new=True),
            points=[Point(1), Point(1, "a"), SkirmishPoint(1, 2)],
            suit=Suit.QUOTE,
            marks=Marks.SEEN | Marks.HELD,
            mode=2,
            by_seat={Seat(0): (Rank.LOW,)},
            by_suit={Suit.HEARTS: frozenset([1])},
            counts=Counter("aab"),
            tuples=((), (1, "a"), (0.5, 1.5)),
            pair=("a", "b"),
            tree=Tree("a", [Tree("b")]),
            forest=Forest([1], [Tree([2])], 2),
            endless=Endless(Endless()),
            totals={"cells": [1]},
            step=Step(Seat(1)),
            box=Box(),
            bag=Bag(),
            texts=(b"a", datetime.datetime.min, datetime.timedelta(1), uuid.UUID(int=1), decimal.Decimal(1)),
            anything=[1],
            hidden=None,
        )


class Spark(msgspec.Struct, omit_defaults=True):
    x: int
    heat: int = 0


class Sparks(RealtimeGame[int, Rules]):
    name = "sparks"
    min_players = max_players = 1
    setup = on_join = on_leave = step = result = None

    def entities(self, state) -> "dict[int, Spark]":
        return {}


class Unannotated(Shapes):
    name = "unannotated"

    def view(self, state, seat):
        return {}
