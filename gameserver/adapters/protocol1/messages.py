"""What the server sends. The typed dicts are the objects to which a game adds keys of its own."""

from collections.abc import Sequence
from typing import Annotated, Any, NotRequired, TypedDict

import msgspec

_OBJECT = msgspec.Meta(extra_json_schema={"type": "object"})


class Player(TypedDict):
    """Beside these keys it has those of the game's `player_info`."""

    name: str
    is_ai: NotRequired[bool]
    seat: NotRequired[int]
    team: NotRequired[int]


class Standing(TypedDict):
    """Beside the position, which is null for somebody who still plays, it has the game's rewards."""

    position: int | None


class GameUpdate(TypedDict, total=False):
    """The keys that changed: these of the core, and those of the game's view."""

    players: list[Player]
    current_turn: str | None
    remaining_turn_secs: float | None
    paused: bool
    paused_by: str
    leaderboard: dict[str, Standing]
    finished: bool
    playtime_mins: int
    seat: int | None
    tick_seconds: float


class RoomCode(msgspec.Struct, gc=False):
    code: str


class RoomDescription(msgspec.Struct, gc=False):
    """`phase` is `lobby`, `playing` or `finished`. `you` is your name in this room, and null for a spectator."""

    code: str
    game: str
    options: Annotated[msgspec.Raw, _OBJECT]
    public: bool
    phase: str
    you: str | None
    leader: str | None
    players: list[Player]


class Actions(msgspec.Struct, gc=False):
    """Each has `event` and that action's fields."""

    actions: Sequence[Annotated[Any, _OBJECT]]


class ChatLine(msgspec.Struct, gc=False):
    """The owner of a system line is the game's name in square brackets."""

    msg: str
    owner: str


class GameEvent(msgspec.Struct, gc=False):
    name: str
    data: Any


class Ending(msgspec.Struct, gc=False):
    winners: list[str]
    leaderboard: dict[str, Standing]


class Refusal(msgspec.Struct):
    """Match on `code`, since the text depends on the server's language."""

    error: str
    code: str
