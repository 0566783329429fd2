"""Describes the JSON that the server reads or writes piece by piece. Tests hold it to the real thing."""

from typing import Any, Literal

import msgspec
from msgspec import UNSET, UnsetType

from gameserver.adapters.protocol1.messages import Refusal as PlainRefusal
from gameserver.adapters.protocol2.messages import Document, Refusal
from gameserver.game.sync import Blend
from gameserver.hub.reports import RoomSummary

# The handshake

Switch = bool | Literal["true", "false"]


class Auth1(msgspec.Struct):
    """Without `token`, that of the first request's `Authorization` header counts.

    `returns` says that the client reconnects and joins again by itself.
    """

    token: str | UnsetType = UNSET
    returns: Switch = False


class Auth2(Auth1, kw_only=True):
    """As in protocol 1. With `actions: false`, documents leave the legal moves out."""

    protocol: Literal[2, "2"]
    actions: Switch = True


class Connected(msgspec.Struct):
    sid: str


class ConnectError1(msgspec.Struct):
    message: str
    data: PlainRefusal


class ConnectError2(msgspec.Struct):
    message: str
    data: Refusal


# Events


class Created(msgspec.Struct):
    room: str


DocumentChange = msgspec.defstruct(
    "DocumentChange",
    [
        ("room", str),
        *(
            (field.name, field.type | UnsetType, UNSET)
            for field in msgspec.structs.fields(Document)
            if field.name not in ("room", "whole", "chat")
        ),
        ("unset", list[str] | UnsetType, UNSET),
    ],
    namespace={
        "__doc__": "The keys that changed. `view` has the view's changed keys, and `unset` those that are gone."
    },
)


class Snapshot(msgspec.Struct):
    """`entities` has the fields that changed since the tick `base`, or null for one that is gone.

    By id, `unset` names the fields to delete, and `blends` replaces what the game's `Sync` says of drawing them.
    `revision` counts how often the world has changed since this tick was first sent.
    """

    tick: int
    base: int | None
    seq: int
    entities: dict[str, dict[str, Any] | None]
    unset: dict[str, list[str]] = {}
    blends: dict[str, dict[str, Blend]] = {}
    revision: int = 0


class SyncedField(msgspec.Struct):
    """A field with a `Sync`. With `step`, a numerator and a denominator, it travels as a count of steps."""

    name: str
    step: tuple[float, int] | UnsetType = UNSET
    blend: Blend | UnsetType = UNSET


class SnapshotRest(msgspec.Struct):
    """`shapes` has the fields of each kind of entity that the base does not know, by its number.

    An entry of `new` is an id, a shape's number and a value for each field. One of `set` is an id, and then the index
    and the value of each field that has changed. `revision` counts the changes since this tick was first sent.
    """

    shapes: dict[str, list[str | SyncedField]] = {}
    new: list[list[Any]] = []
    set: list[list[Any]] = []
    gone: list[int | str] = []
    revision: int = 0


class CompactSnapshot(msgspec.Struct, array_like=True):
    """`[tick, age, seq, moves, rest]`. Its base is the tick `tick - age`, and with an age of 0 it is whole.

    `moves` is integers in Base64 VLQ: an id, a mask of field indexes, and for each bit what to add to that field.
    """

    tick: int
    age: int
    seq: int
    moves: str
    rest: SnapshotRest | UnsetType = UNSET


class UdpTicket(msgspec.Struct):
    ticket: str
    port: int


# Routes


class RefusalWithFields(Refusal):
    """`fields` are the values that the text was filled in with, such as `cause`."""


class Spread(msgspec.Struct):
    median: float
    most: float


class BannedAccount(msgspec.Struct):
    account: int
    name: str


class OperatorStatus(msgspec.Struct):
    """The counts and rooms are those of all nodes, and the times those of the node that answers."""

    nodes: int
    room_count: int
    sockets: int
    searching: int
    late_ticks: int
    tick_ms: Spread | None
    commit_ms: Spread | None
    rooms: list[RoomSummary]
    banned: list[BannedAccount]
