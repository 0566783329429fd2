"""Calls the `Schedule` of each game's standing room, and stores its notes together with that room."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.game.schedule import Schedule
from gameserver.hub.batch import StandingRecord
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.registry import Registry
from gameserver.rooms.commands import Remove
from gameserver.rooms.room import Room


class Schedules:
    def __init__(self, registry: Registry, records: Mapping[str, StandingRecord]) -> None:
        self._registry = registry
        self._records = records
        # Both are by game. A schedule's notes are stored only once they differ from those that it was given.
        self._notes_as_read: dict[str, bytes] = {}
        self._timed: dict[str, tuple[Room, float]] = {}  # The room and its clock's origin at the last `keep_time`.

    def options(self, plugin: Plugin, run: int, now: float) -> bytes | None:
        """This runs game code, which may raise anything."""
        schedule = self._schedule_of(plugin)
        chosen = None if schedule is None else schedule.options(run, now)
        return None if chosen is None else msgspec.json.encode(chosen, order="deterministic")

    def check_player(self, hosted: HostedRoom, account: int) -> None:
        """This runs game code, which may raise anything."""
        if hosted.is_standing and (schedule := self._schedule_of(hosted.plugin)) is not None:
            schedule.check_player(account)

    def notice_lost_time(self, hosted: HostedRoom, now: float) -> None:
        """An outage or a stall moves the origin of the room's clock, and a fault replaces the room."""
        timed = self._timed.get(hosted.plugin.name)
        if timed is not None and timed != (hosted.room, hosted.room.record.clock.origin):
            self.apply(hosted, now)

    def apply(self, hosted: HostedRoom, now: float) -> None:
        """Bring the run in line with its schedule, and store the room's code and the notes."""
        game = hosted.plugin.name
        record = self._records[game]
        with self._calling(hosted, now):
            if (schedule := self._schedule_of(hosted.plugin)) is not None:
                self._keep_time(hosted, schedule)
                self._put_out_refused(hosted, schedule, now)
                if (notes := msgspec.msgpack.encode(schedule.notes)) != self._notes_as_read[game]:
                    record.notes = self._notes_as_read[game] = notes
                # The game may have failed on a departure, which closes the room.
                if hosted.is_open:
                    hosted.save(self._registry.batch)
        batch = self._registry.batch
        # A batch may be written room by room in any order, so it has only the latest record of a game.
        batch.standing = {room: kept for room, kept in batch.standing.items() if kept[0] != game}
        batch.standing[hosted.id] = game, hosted.code, record.notes

    def note_ban(self, hosted: HostedRoom, account: int, now: float) -> None:
        with self._calling(hosted, now):
            if hosted.is_open and (schedule := self._schedule_of(hosted.plugin)) is not None:
                schedule.on_ban(hosted.room.match.engine.state, account)
                self.apply(hosted, now)

    def _keep_time(self, hosted: HostedRoom, schedule: Schedule[Any]) -> None:
        record, engine = hosted.room.record, hosted.room.match.ticks
        assert record.run is not None
        self._timed[hosted.plugin.name] = hosted.room, record.clock.origin
        if record.phase == "playing":
            ticked_at = record.clock.origin + engine.counters.tick * engine.game.tick_seconds
            schedule.keep_time(engine.state, record.run, ticked_at)

    def _put_out_refused(self, hosted: HostedRoom, schedule: Schedule[Any], now: float) -> None:
        for number, seat in enumerate(hosted.room.seats):
            if hosted.is_open and seat.holder == "player" and seat.account is not None:
                try:
                    schedule.check_player(seat.account)
                except Rejected:
                    # Unlike `removed`, this reason lets the player back in as soon as the schedule does.
                    self._registry.run(hosted, Remove(number, "kicked"), now)

    def _schedule_of(self, plugin: Plugin) -> Schedule[Any] | None:
        """It gets its notes the first time. While they cannot be read, this raises, and they stay as they are."""
        # A game that is older than the attribute may use its name for something else.
        schedule = getattr(plugin.game, "standing_schedule", None)
        if not isinstance(schedule, Schedule):
            return None
        if plugin.name not in self._notes_as_read:
            if (stored := self._records[plugin.name].notes) is not None:
                schedule.notes = msgspec.msgpack.decode(stored, type=type(schedule.notes))
            self._notes_as_read[plugin.name] = msgspec.msgpack.encode(schedule.notes)
        return schedule

    @contextmanager
    def _calling(self, hosted: HostedRoom, now: float) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            hosted.note_error(error, "its schedule")
        self._registry.review(hosted, now)
