"""Describes the JSON that the server reads or writes piece by piece. Tests hold it to the real thing."""

from typing import Any, Literal

import msgspec
from msgspec import UNSET, UnsetType

from gameserver.adapters.protocol1.messages import Refusal as PlainRefusal
from gameserver.adapters.protocol2.messages import Document, Refusal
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
    """`entities` has the fields that changed since the tick `base`, or null for one that is gone."""

    tick: int
    base: int | None
    seq: int
    entities: dict[str, dict[str, Any] | None]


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
