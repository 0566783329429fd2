"""What the server sends. `Document` only describes a room's document, which is put together from encoded parts."""

from typing import Any, Literal

import msgspec

from gameserver.rooms.reasons import Reason

MAX_ACTIONS = 256


class SeatEntry(msgspec.Struct, gc=False):
    seat: int
    name: str
    holder: Literal["player", "bot", "nobody"]
    away: bool
    ready: bool
    team: int | None
    info: dict[str, Any]
    place: int | None
    rewards: dict[str, int | None] | None
    wants_rematch: bool
    covered: bool
    timeouts: int
    gone: Reason | None


class PolicyEntry(msgspec.Struct, gc=False):
    """The fields of the room's policy that decide what a client offers."""

    pausable: bool
    bots: bool
    open_table: bool
    spectators: bool
    teams: int | None
    max_timeouts: int | None
    has_leader: bool


class ResultEntry(msgspec.Struct, gc=False):
    seat: int
    place: int
    rewards: dict[str, int | None]
    quit: bool
    rating_change: float | None


class ChatLine(msgspec.Struct, gc=False):
    """A line of the game has no seat and no name."""

    seat: int | None
    name: str | None
    text: str


class Document(msgspec.Struct):
    """A room as one viewer sees it. A change has `room`, the keys that changed, and in `unset` those `view` lost."""

    room: str
    whole: Literal[True]
    game: str
    options: dict[str, Any]
    public: bool
    policy: PolicyEntry
    phase: Literal["lobby", "playing", "finished"]
    match: str | None
    tick_seconds: float | None
    seats: list[SeatEntry]
    you: int | None
    loadout: dict[str, Any] | None
    leader: int | None
    paused_by: int | None
    searching: bool
    chat: list[ChatLine]
    view: dict[str, Any]
    to_act: list[int]
    now: float
    running: bool
    deadline: float | None
    prompt: str | None
    result: list[ResultEntry] | None
    gone: Reason | None
    actions: list[dict[str, Any]] | msgspec.UnsetType = msgspec.UNSET
    more_actions: bool | msgspec.UnsetType = msgspec.UNSET


class ChatMessage(ChatLine):
    room: str


class GameEventMessage(msgspec.Struct, gc=False):
    room: str
    name: str
    data: Any


class Refusal(msgspec.Struct):
    error: str
    code: str
    fields: dict[str, Any]


class Place(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Where a session is. It tells the node with the socket, and never reaches the client."""

    code: str | None = None
    realtime: bool = False
    finished: bool = False
    watching: bool = False


PLACE = "@place"
"""The name under which a `Place` travels among a session's messages."""

PARTY_MATCH = "@party_match"
"""It has the argument of the `join` with which a connection is to follow its party, and never reaches the client."""
