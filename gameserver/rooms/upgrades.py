"""Carries a room over to a newer version of its game."""

from gameserver.game.faults import PluginError
from gameserver.game.plugin import Plugin
from gameserver.rooms.room import Room
from gameserver.rooms.snapshots import split_snapshot, take_snapshot
from gameserver.rooms.timing import Timing


def can_run(plugin: Plugin, version: int) -> bool:
    """Whether the game takes rooms that this version of it has stored."""
    return version == plugin.game.version or (version < plugin.game.version and plugin.overrides("migrate_state"))


def migrate_snapshot(plugin: Plugin, snapshot: bytes, version: int, timing: Timing) -> bytes:
    """The snapshot that an older version has stored, as today's would have. This runs game code."""
    record, places, match = split_snapshot(plugin, snapshot, timing)
    room = Room(plugin, record, timing, emit=lambda event: None)
    if match is not None:
        room.match.engine.migrate(match, places, version)
    if record.phase == "playing":
        # The new rules may have other seats to act, or other times.
        room.match.engine.review(record.now)
        if room.match.engine.is_over:
            raise PluginError("migrate_state gave a state that has a result")
        room.set_timers()
    return take_snapshot(room)
