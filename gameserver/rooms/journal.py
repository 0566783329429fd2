"""A room with the snapshot and the entries that rebuild it, and the writes that make them durable."""

import logging
import sys
from collections.abc import Sequence
from random import Random

import msgspec

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.netcode.history import Stream
from gameserver.rooms.effects import Effect, Result
from gameserver.rooms.match import MatchRoom
from gameserver.rooms.realtime_room import RealtimeRoom
from gameserver.rooms.records import Cancel, Command, Drop, Expire, Leave, Resume, RoomRecord
from gameserver.rooms.timing import Timing
from gameserver.rooms.turn_room import TurnRoom

SNAPSHOT_EVERY = 32  # entries
MAX_FAULTS = 3
_UNAVOIDABLE = Leave, Drop, Expire, Resume  # unlike a move, these cannot be refused

log = logging.getLogger(__name__)
_pack = msgspec.msgpack.Encoder().encode
read_entry = msgspec.msgpack.Decoder(tuple[float, Command]).decode
_snapshots = msgspec.msgpack.Decoder(tuple[RoomRecord, bytes | None])

Entry = tuple[int, int, bytes]  # room, seq, the time and the command


class StoredRoom(msgspec.Struct):
    id: int
    code: str
    game: str
    version: int
    saved_at: float
    snapshot: bytes
    aside_since: float | None = None
    entries: list[bytes] = []  # those after the snapshot


class Closing(msgspec.Struct):
    room: int
    code: str
    at: float
    keep: bool  # only the journal of a turn match that started can be replayed


class Batch(msgspec.Struct):
    """All that must be committed, in one transaction, before the messages that came with it may leave."""

    opened: list[StoredRoom] = []
    entries: list[Entry] = []
    snapshots: dict[int, tuple[int, float, bytes]] = {}  # room to seq, time, snapshot
    openings: list[tuple[int, int, bytes]] = []  # room, seq, the snapshot with which a turn match began
    results: list[tuple[int, str, float, Result]] = []  # room, game, time, result
    closed: list[Closing] = []
    aside: dict[int, float | None] = {}  # room to when it was set aside, or None as it returns
    given: dict[str, int] = {}  # a room's code to the node that it goes to

    faults: list[BaseException | None] = []  # not stored: for counting, and for a test to raise

    @property
    def finishers(self) -> set[int]:
        lines = (line for *_, result in self.results for line in result.standings)
        return {line.account for line in lines if line.account is not None}

    def __bool__(self) -> bool:
        return bool(self.entries or self.opened or self.snapshots or self.closed or self.aside)


class JournaledRoom:
    """Keeps the journal's tail in memory too, so a fault is undone at once, without reading the database."""

    __slots__ = ("_faults", "_plugin", "_seq", "_snapshot", "_tail", "_timing", "room")

    def __init__(self, plugin: Plugin, timing: Timing, snapshot: bytes, tail: list[bytes]) -> None:
        self._plugin, self._timing = plugin, timing
        self._snapshot, self._tail = snapshot, tail
        self._faults = 0
        self.room = self._rebuild()

    @classmethod
    def open(cls, plugin: Plugin, timing: Timing, record: RoomRecord, batch: Batch) -> "JournaledRoom":
        snapshot = _pack((record, None))
        journaled = cls(plugin, timing, snapshot, [])
        batch.opened.append(StoredRoom(record.id, record.code, plugin.name, plugin.game.version, record.now, snapshot))
        return journaled

    def run(self, command: Command, now: float, batch: Batch) -> tuple[list[Effect], bool]:
        """The effects, and whether the command took place. Raises `Rejected`, and nothing else."""
        try:
            self.room.check(command)
        except Rejected:
            raise
        except Exception:
            return self.fault(type(command).__name__, isinstance(command, _UNAVOIDABLE), now, batch), False
        try:
            return self._commit(command, now, batch), True
        except Exception:
            return self.fault(type(command).__name__, isinstance(command, _UNAVOIDABLE), now, batch), False

    def tick(
        self, now: float, random: Random, viewers: Sequence[tuple[int | None, Stream]], batch: Batch
    ) -> tuple[list[Effect], list[bytes]]:
        """The effects of a realtime room's ticks and each viewer's snapshot. Ticks are not journaled."""
        room = self.room
        assert isinstance(room, RealtimeRoom)
        try:
            effects = room.tick(now, random)
            snapshots = room.snapshots(viewers, now)
            if not room.game.rewind_seconds:
                room.history.trim([stream for _, stream in viewers])
            self._store(effects, self._take_snapshot() if room.unsaved else None, batch)
        except Exception:
            return self.fault("a tick", False, now, batch), []
        return effects, snapshots

    def fault(self, step: str, unavoidable: bool, now: float, batch: Batch) -> list[Effect]:
        """Undo a step whose exception is being handled, and cancel the room if it would only fail again."""
        log.exception("Room %s: %s failed on %s", self.room.record.code, self._plugin.name, step)
        self._faults += 1
        batch.faults.append(sys.exception())
        broken = self.room
        try:
            self.room = self._rebuild()
            self.room.take_over(broken)
        except Exception:
            log.exception("Room %s: %s does not replay its own journal", broken.record.code, self._plugin.name)
            broken.record.seq = self._seq
            self._faults = MAX_FAULTS
        if self._faults >= MAX_FAULTS or unavoidable:
            return self._commit(Cancel(), now, batch)
        return []

    def save(self, batch: Batch) -> None:
        """Take a snapshot, so that a restart has nothing to replay."""
        if self._tail or self._plugin.realtime:
            self._keep_snapshot(self._take_snapshot(), batch)

    def _commit(self, command: Command, now: float, batch: Batch) -> list[Effect]:
        record = self.room.record
        was_waiting = record.started_at is None
        effects = self.room.handle(command, now)
        entry = _pack((now, command))
        due = self.room.unsaved or len(self._tail) + 1 >= SNAPSHOT_EVERY
        snapshot = self._take_snapshot() if due and record.phase != "closed" else None
        # Nothing below can fail, so a command is in the batch whole or not at all.
        self._seq = record.seq
        self._tail.append(entry)
        batch.entries.append((record.id, record.seq, entry))
        if was_waiting and record.started_at is not None and snapshot and not self._plugin.realtime:
            batch.openings.append((record.id, record.seq, snapshot))
        self._store(effects, snapshot, batch)
        return effects

    def _store(self, effects: list[Effect], snapshot: bytes | None, batch: Batch) -> None:
        record, plugin = self.room.record, self._plugin
        if snapshot is not None:
            self._keep_snapshot(snapshot, batch)
        if record.phase != "playing":
            batch.results += [(record.id, plugin.name, record.now, e) for e in effects if isinstance(e, Result)]
        if record.phase == "closed":
            keep = record.started_at is not None and not plugin.realtime
            batch.closed.append(Closing(record.id, record.code, record.now, keep))

    def _take_snapshot(self) -> bytes:
        record = self.room.record
        return _pack((record, None if record.started_at is None else self.room.dump_match()))

    def _keep_snapshot(self, snapshot: bytes, batch: Batch) -> None:
        record = self.room.record
        self._snapshot, self._tail = snapshot, []
        batch.snapshots[record.id] = (record.seq, record.now, snapshot)

    def _rebuild(self) -> MatchRoom:
        record, match = _snapshots.decode(self._snapshot)
        room = (RealtimeRoom if self._plugin.realtime else TurnRoom)(self._plugin, record, self._timing)
        if match is not None:
            room.load_match(match)
        room.silent = True
        for entry in self._tail:
            now, command = read_entry(entry)
            room.check(command)  # rules that changed without a new version show here
            room.handle(command, now)
        room.silent = False
        self._seq = record.seq
        return room
