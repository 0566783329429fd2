"""A room as bytes, and back: today's format, and the older ones."""

import logging
from typing import Literal

import msgspec

from gameserver.game.faults import PluginError
from gameserver.game.plugin import Plugin
from gameserver.game.stored_fields import lost_fields, show_path
from gameserver.rooms import format1
from gameserver.rooms.events import Emit
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.room import Room
from gameserver.rooms.timing import Timing

FORMAT = 2
_REMEDY = "Undo the change, or raise version and write migrate_state"

_Snapshot = tuple[Literal[2], RoomRecord, list[int | None], bytes | None]
"""The format, the record, the places, and what the engine dumped."""

log = logging.getLogger(__name__)
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(_Snapshot).decode


def first_snapshot(record: RoomRecord) -> bytes:
    return _encode((FORMAT, record, [], None))


def take_snapshot(room: Room) -> bytes:
    engine = room.match.engine
    return _encode((FORMAT, room.record, engine.places, None if room.record.started_at is None else engine.dump()))


def split_snapshot(
    plugin: Plugin, snapshot: bytes, timing: Timing
) -> tuple[RoomRecord, list[int | None], bytes | None]:
    """The record, the places and what the engine dumped, from a snapshot of any format."""
    return format1.upgrade(plugin, snapshot, timing) if format1.wrote(snapshot) else _decode(snapshot)[1:]


def load_snapshot(plugin: Plugin, snapshot: bytes, timing: Timing, emit: Emit, *, whole: bool = False) -> Room:
    """With `whole`, it raises `PluginError` and does not drop a stored field that the game's state no longer has."""
    record, places, match = split_snapshot(plugin, snapshot, timing)
    room = Room(plugin, record, timing, emit)
    if whole:
        _warn_of_lost_choices(plugin, record)
    if match is None:
        return room
    try:
        stored = room.match.engine.load(match, places)
    except msgspec.ValidationError as error:
        raise PluginError(f"its stored state does not fit the game's: {error}. {_REMEDY}") from error
    if whole and (field := stored.lost_field(room.match.engine.state)) is not None:
        cause = f"its stored state has the field {field}, which {plugin.name} no longer has"
        if not format1.wrote(snapshot):
            raise PluginError(f"{cause}. {_REMEDY}")
        log.warning("Room %s goes on, though %s", record.code, cause)
    return room


def _warn_of_lost_choices(plugin: Plugin, record: RoomRecord) -> None:
    """Options and loadouts have no migration, so the room goes on. They stay stored as they are."""
    choices = [("the option", record.options, plugin.options(record.options))]
    choices += [
        ("a loadout's field", seat.loadout, plugin.loadout(seat.loadout)) for seat in record.seats if seat.loadout
    ]
    for what, stored, value in choices:
        if msgspec.json.encode(value, order="deterministic") != stored:
            for path in map(show_path, lost_fields(msgspec.json.decode(stored), value)):
                log.warning(
                    "Room %s goes on without %s %s, which %s no longer has", record.code, what, path, plugin.name
                )


def read_record(snapshot: bytes) -> RoomRecord:
    """The record of a snapshot in today's format. It takes no game to read."""
    return _decode(snapshot)[1]


def read_places(snapshot: bytes) -> list[int | None]:
    """Likewise, the place that each seat had earned."""
    return _decode(snapshot)[2]
