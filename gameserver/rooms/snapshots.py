"""A room as bytes, and back: today's format, and the older ones."""

from typing import Literal

import msgspec

from gameserver.game.plugin import Plugin
from gameserver.rooms import format1
from gameserver.rooms.events import Emit
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.room import Room
from gameserver.rooms.timing import Timing

FORMAT = 2

_Snapshot = tuple[Literal[2], RoomRecord, list[int | None], bytes | None]
"""The format, the record, the places, and what the engine dumped."""

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(_Snapshot).decode


def first_snapshot(record: RoomRecord) -> bytes:
    return _encode((FORMAT, record, [], None))


def take_snapshot(room: Room) -> bytes:
    engine = room.match.engine
    return _encode((FORMAT, room.record, engine.places, None if room.record.started_at is None else engine.dump()))


def load_snapshot(plugin: Plugin, snapshot: bytes, timing: Timing, emit: Emit) -> Room:
    if format1.wrote(snapshot):
        record, places, match = format1.upgrade(plugin, snapshot, timing)
    else:
        _, record, places, match = _decode(snapshot)
    room = Room(plugin, record, timing, emit)
    if match is not None:
        room.match.engine.load(match, places)
    return room


def read_record(snapshot: bytes) -> RoomRecord:
    """The record of a snapshot in today's format. It takes no game to read."""
    return _decode(snapshot)[1]
