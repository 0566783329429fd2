"""Records realtime matches as a spectator would see them with no delay."""

import math

from gameserver.hub.batch import Batch
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.recorded import Ending, Piece, Recorded
from gameserver.netcode.frames import Frames
from gameserver.rooms.commands import Command
from gameserver.rooms.events import Event

# Ticks are left out to keep the changes within so many bytes of JSON. That bounds a recording's size and its CPU.
MAX_BYTES_PER_SECOND = 128_000


def record_if_wanted(hosted: HostedRoom) -> None:
    """A standing room runs all day, so a recording begins only with the first player."""
    record = hosted.room.record
    is_wanted = hosted.plugin.is_recorded and record.phase == "playing" and record.policy.spectators and record.seats
    if is_wanted and hosted.on_store is None:
        recorder = Recorder(hosted)
        hosted.observers.add(recorder)
        hosted.on_store = recorder.store


class Recorder:
    """An observer. Its frames are stored with the room's checkpoints, so a crash takes both back to the same tick."""

    keeps_awake = False
    spectators = 0

    def __init__(self, hosted: HostedRoom) -> None:
        self._hosted = hosted
        self._tick_seconds = hosted.room.match.ticks.game.tick_seconds
        self._frames = Frames(self._tick_seconds)
        self._piece: Piece | None = None
        self._last_tick = self._next_tick = hosted.room.match.ticks.counters.tick

    def prepare(self, command: Command | None) -> None:
        room = self._hosted.room
        tick = room.match.ticks.counters.tick
        is_due = tick >= self._next_tick or room.record.phase == "finished"
        if command is None and is_due and tick > self._last_tick:
            self._take_frame(tick)

    def _take_frame(self, tick: int) -> None:
        entities = self._hosted.room.match.ticks.entities_in_sight()
        line = self._frames.write(tick, entities, may_begin_part=self._piece is None)
        part = self._frames.part
        assert part is not None
        self._piece = self._piece or Piece(part, tick, tick, [])
        self._piece.lines.append(line)
        self._piece.last_tick = self._last_tick = tick
        # A whole frame is not counted, or a gap would follow each.
        if part != tick:
            self._next_tick = tick + math.ceil(len(line) / (MAX_BYTES_PER_SECOND * self._tick_seconds))

    def store(self, batch: Batch) -> None:
        hosted, record, ending = self._hosted, self._hosted.room.record, None
        if record.phase != "playing":
            accounts = {seat.account for seat in record.seats if seat.account is not None}
            ending = Ending([seat.name for seat in record.seats], accounts)
            hosted.observers.remove(self)
            hosted.on_store = None
        elif self._piece is None:
            return
        piece, self._piece = self._piece, None
        recorded = Recorded(
            hosted.plugin.name, record.run, record.public, self._tick_seconds, record.now, piece, ending
        )
        batch.recorded.setdefault(hosted.id, []).append(recorded)

    def roll_back(self) -> None:
        """The world goes back to its checkpoint, so the frames since then show what never happened."""
        self._frames, self._piece = Frames(self._tick_seconds), None

    def commit(self) -> None:
        pass

    def notify(self, event: Event) -> None:
        pass

    def connects(self, account: int) -> bool:
        return False

    def abandon(self) -> None:
        pass

    def follow(self, next_run: HostedRoom | None, now: float) -> None:
        pass

    def follow_rematch(self, rematch: HostedRoom, now: float) -> None:
        pass

    def heard_within(self, seconds: float) -> bool:
        return True
