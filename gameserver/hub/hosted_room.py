"""A room with its journal: each step is stored whole or undone, and a game's faults stay inside it."""

import logging
import math
from collections.abc import Callable
from random import Random

import msgspec

from gameserver.game.faults import Interrupted, LimitError
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.batch import Batch, Closing
from gameserver.hub.milestones import milestone_of
from gameserver.hub.observers import Observers
from gameserver.rooms import commands, departures, events
from gameserver.rooms.commands import Command
from gameserver.rooms.room import Room
from gameserver.rooms.snapshots import load_snapshot, take_snapshot
from gameserver.rooms.timing import Timing

SNAPSHOT_EVERY = 32  # Commands.
# With the time of its commit, a crash then loses under 2 s of a realtime match.
CHECKPOINT_SECONDS = 1.5
# For a standing room that nobody is in, and that nobody has asked about.
UNSEEN_CHECKPOINT_SECONDS = 60
MAX_FAULTS = 3
# A player can repeat a request on which the game fails, so only the first few of a room's are logged.
MAX_LOGGED_ERRORS = 10

# A room that fails on one of these cannot go on, since nobody can be told to try something else.
_UNAVOIDABLE = commands.Leave, commands.Remove, commands.Drop, commands.Hold, commands.Expire, commands.Recover

log = logging.getLogger(__name__)
_encode = msgspec.msgpack.Encoder().encode
read_entry = msgspec.msgpack.Decoder(tuple[float, Command]).decode


class HostedRoom:
    """It keeps the journal's tail in memory too, so a fault is undone at once, without reading the database.

    Game code may raise anything, `SystemExit` included, so its callers here catch `BaseException`.
    """

    __slots__ = (
        *("code", "id", "plugin", "room", "observers", "opened_from", "looked_at", "hung", "failure", "on_store"),
        *("_on_fault", "_timing", "_snapshot", "_tail", "_checkpoint_at", "_has_started", "_has_result"),
        *("_faults", "_errors", "_hit_a_limit"),
    )

    def __init__(
        self,
        plugin: Plugin,
        timing: Timing,
        snapshot: bytes,
        tail: list[bytes],
        on_fault: Callable[[BaseException], None],
        opened_from: str | None = None,
    ) -> None:
        self.plugin = plugin
        self.observers = Observers()
        self.opened_from = opened_from
        """The address of whoever opened it, if this process saw that."""
        self.looked_at = -math.inf
        """When one of the game's routes last asked for it."""
        self.hung = False
        """The game had to be interrupted in it."""
        self.failure: str | None = None
        """Why the room must be set aside."""
        self.on_store: Callable[[Batch], None] | None = None
        """Adds to the batch that has a snapshot of the room, or its closing. It must not fail."""
        self._on_fault = on_fault
        self._timing = timing
        self._snapshot, self._tail = snapshot, tail
        self._faults = self._errors = 0
        self._hit_a_limit = False
        self.room = self._rebuild(whole=True)
        """A fault replaces it, so do not keep it."""
        record = self.room.record
        self.id, self.code = record.id, record.code
        self._checkpoint_at = record.now
        self._has_started = record.started_at is not None
        self._has_result = record.seconds_played is not None

    @property
    def is_open(self) -> bool:
        return self.failure is None and self.room.record.phase != "closed"

    @property
    def is_standing(self) -> bool:
        return self.room.record.run is not None

    def run(self, command: Command, now: float, batch: Batch) -> bool:
        """Whether the command took place. Raises `Rejected`, and nothing else."""
        try:
            self.room.check(command)
        except Rejected:
            raise
        except BaseException as error:
            self.note_error(error, "validate")
            return False
        try:
            self._carry_out(command, now, batch)
        except BaseException as error:
            self.fault(error, type(command).__name__, now, batch, unavoidable=isinstance(command, _UNAVOIDABLE))
            return False
        for observer in self.observers.all:
            observer.commit()
        return True

    def tick(self, now: float, random: Random, batch: Batch, *, with_bots: bool) -> bool:
        """Run a realtime room's due ticks, and tell whether its seats may have changed. Ticks are not journaled."""
        room = self.room
        try:
            seat_lost = room.tick(now, random, with_bots=with_bots)
            self.observers.notify(events.Ticked())
            for observer in self.observers.all:
                observer.prepare(None)
            if seat_lost or room.record.phase != "playing" or self._needs_checkpoint(now):
                # A realtime match's stakes are valued with its checkpoints, since a crash takes it back to the last.
                room.match.stakes.revalue()
                self._store(None, batch)
        except BaseException as error:
            self.fault(error, "a tick", now, batch, unavoidable=False)
            return True
        for observer in self.observers.all:
            observer.commit()
        return seat_lost

    def save(self, batch: Batch) -> None:
        """Take a snapshot, so that loading the room replays nothing."""
        if self._tail or self.plugin.realtime:
            try:
                self._store(None, batch)
            except BaseException as error:
                self.note_error(error, "a snapshot")
                self.failure = f"{self.plugin.name} gave no snapshot: {error}"

    def save_migrated(self, batch: Batch) -> None:
        """Store the room as one of today's version. Its replay begins here. This runs game code."""
        record, stakes = self.room.record, self.room.match.stakes
        if self._tail and record.started_at is not None:
            log.warning("Room %s: its last %s commands were replayed by the new rules", self.code, len(self._tail))
        stakes.restate()
        if record.phase == "playing":
            stakes.revalue()
        self._store(None, batch)
        batch.migrated[self.id] = self.plugin.game.version
        if record.phase == "playing" and not self.plugin.realtime:
            batch.openings.append((self.id, record.seq, self._snapshot))

    def take_over_stakes(self, closed: "HostedRoom", batch: Batch) -> None:
        """This room has opened with seats and stakes of one that has closed in the same batch."""
        stakes = self.room.match.stakes
        stakes.restate()
        for stake in stakes.changes:
            batch.stakes.get(closed.id, {}).pop(stake, None)
        self._store_stakes(batch)

    def note_error(self, error: BaseException, step: str) -> None:
        """The game failed in a step that only reads its state. Nothing has changed, so it is no fault of the room."""
        self._on_fault(error)
        self._errors += 1
        if self._errors <= MAX_LOGGED_ERRORS:
            log.error("Room %s: %s failed on %s", self.code, self.plugin.name, step, exc_info=error)
        if isinstance(error, Interrupted):
            self.failure, self.hung = str(error), True

    def fault(self, error: BaseException, step: str, now: float, batch: Batch, *, unavoidable: bool) -> None:
        """Undo a step that failed. A room that would only fail again is cancelled, or marked to be set aside."""
        log.error("Room %s: %s failed on %s", self.code, self.plugin.name, step, exc_info=error)
        self._on_fault(error)
        for observer in self.observers.all:
            observer.roll_back()
        if isinstance(error, Interrupted):
            # Any further call of the game could hang as well.
            self.failure, self.hung = str(error), True
            return
        try:
            self._hit_a_limit |= isinstance(error, LimitError) or not self._can_be_stored()
            self._undo()
        except BaseException as second_error:
            self.failure = f"{self.plugin.name} does not replay its own journal: {second_error!r}"
            return
        self._faults += 1
        if self._faults < MAX_FAULTS and not unavoidable:
            return
        record = self.room.record
        if self._hit_a_limit and record.started_at is not None and not self.is_standing:
            self.failure = f"{self.plugin.name} went past a limit: {error}"
        elif step == "Cancel":
            self.failure = f"it cannot be closed: {error!r}"
        else:
            self.run(commands.Cancel("game_error"), now, batch)

    def _carry_out(self, command: Command, now: float, batch: Batch) -> None:
        room = self.room
        record = room.record
        in_lobby = record.started_at is None
        room.handle(command, now)
        room.match.engine.check_limits()
        for observer in self.observers.all:
            observer.prepare(command)
        # The snapshot at the start spares recovery and replays from calling `setup`, which may read data files. The one
        # at the end makes it a stored fact that the match is over.
        starts = in_lobby and record.started_at is not None
        ends = record.seconds_played is not None and not self._has_result
        is_due = len(self._tail) + 1 >= SNAPSHOT_EVERY
        if stakes := room.match.stakes.changes:
            # The journal of a realtime room lacks its ticks, and so could not account for a stake's value. And once a
            # stake is paid, the steps before that must never be replayed: new rules might value it differently.
            is_due |= self.plugin.realtime or any(change.released for change in stakes.values())
        entry = _encode((now, command))
        if starts or ends or is_due or record.phase == "closed":
            self._store(entry, batch)
        else:
            self._append(entry, batch)
        if starts and record.phase != "closed" and not self.plugin.realtime:
            batch.openings.append((self.id, record.seq, self._snapshot))

    def _append(self, entry: bytes, batch: Batch) -> None:
        self._tail.append(entry)
        batch.entries.append((self.id, self.room.record.seq, entry))
        if self.plugin.takes_stakes:
            self._store_stakes(batch)

    def _store_stakes(self, batch: Batch) -> None:
        if changes := self.room.match.stakes.take_changes():
            batch.stakes.setdefault(self.id, {}).update(changes)

    def _store(self, entry: bytes | None, batch: Batch) -> None:
        """Store a snapshot, or that the room has closed, and the start or the end of the match if that is new."""
        room = self.room
        record = room.record
        ends = record.seconds_played is not None and not self._has_result
        result = room.match.result() if ends else None
        snapshot = take_snapshot(room) if record.phase != "closed" else None
        # Nothing below can fail, so a step is in the batch whole or not at all.
        if entry is not None:
            self._append(entry, batch)
        self._store_stakes(batch)
        if snapshot is not None:
            self._snapshot, self._tail, self._checkpoint_at = snapshot, [], record.now
            batch.snapshots[self.id] = record.seq, record.now, snapshot
        if record.started_at is not None and not self._has_started:
            self._has_started = True
            batch.milestones.append((self.id, milestone_of("started", self.plugin.name, record)))
        if result is not None:
            self._has_result = True
            batch.milestones.append((self.id, milestone_of("ended", self.plugin.name, record, result)))
            batch.results.append((self.id, self.plugin.name, record.now, result))
        if record.phase == "closed":
            replayable = record.started_at is not None and not self.plugin.realtime
            batch.closed.append(Closing(self.id, self.code, record.now, keep=replayable))
            forfeit = None if self._has_result else departures.forfeit(record)
            if (self._has_started or record.is_arranged) and not self._has_result:
                cause = None if entry is None else read_entry(entry)[1]
                batch.milestones.append((self.id, milestone_of("cancelled", self.plugin.name, record, forfeit, cause)))
            if forfeit is not None:
                batch.forfeits.append((self.id, self.plugin.name, forfeit))
        if self.on_store is not None:
            self.on_store(batch)

    def _needs_checkpoint(self, now: float) -> bool:
        seen = self.room.record.seats or self.looked_at >= self._checkpoint_at
        age_at_next_tick = now + self.room.match.ticks.game.tick_seconds - self._checkpoint_at
        return age_at_next_tick > (CHECKPOINT_SECONDS if seen else UNSEEN_CHECKPOINT_SECONDS)

    def _can_be_stored(self) -> bool:
        """A view or an entity that shows an unstorable value fails before the state itself is looked at."""
        try:
            take_snapshot(self.room)
        except LimitError:
            return False
        except Exception:
            # The step that failed may have left anything behind.
            return True
        return True

    def _undo(self) -> None:
        rebuilt = self._rebuild()
        if (rebuilt.record.seconds_played is not None) != self._has_result:
            raise ValueError("the match ends differently")
        rebuilt.take_over(self.room)
        self.room = rebuilt

    def _rebuild(self, *, whole: bool = False) -> Room:
        room = load_snapshot(self.plugin, self._snapshot, self._timing, self.observers.notify, whole=whole)
        self.observers.muted = True
        try:
            for entry in self._tail:
                now, command = read_entry(entry)
                room.replay(command, now)
        finally:
            self.observers.muted = False
        return room
