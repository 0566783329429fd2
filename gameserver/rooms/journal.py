"""A room with the snapshot and the entries that rebuild it, and the writes that make them durable."""

import logging

import msgspec

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms.effects import Effect, Result
from gameserver.rooms.records import Cancel, Command, Drop, Expire, Leave, Resume, RoomRecord
from gameserver.rooms.room import Room
from gameserver.rooms.timing import Timing
from gameserver.rooms.turn_room import TurnRoom

SNAPSHOT_EVERY = 16  # entries
MAX_FAULTS = 3

log = logging.getLogger(__name__)
_pack = msgspec.msgpack.Encoder().encode
_entries = msgspec.msgpack.Decoder(tuple[float, Command])
_snapshots = msgspec.msgpack.Decoder(tuple[RoomRecord, bytes | None])


class StoredRoom(msgspec.Struct):
    id: int
    code: str
    game: str
    version: int
    saved_at: float
    snapshot: bytes
    entries: list[bytes] = []  # those after the snapshot


class Closing(msgspec.Struct):
    room: int
    at: float
    keep: bool  # a lobby that never started leaves nothing worth keeping


class Batch(msgspec.Struct):
    """All that must be committed, in one transaction, before the messages that came with it may leave."""

    opened: list[StoredRoom] = []
    entries: list[tuple[int, int, bytes]] = []  # room, seq, entry
    snapshots: dict[int, tuple[int, float, bytes]] = {}  # room to seq, time, snapshot
    results: list[tuple[int, str, float, Result]] = []  # room, game, time, result
    closed: list[Closing] = []

    def __bool__(self) -> bool:
        return bool(self.entries or self.opened or self.snapshots or self.closed)


class JournaledRoom:
    """Keeps the journal's tail in memory too, so a fault is undone at once, without reading the database."""

    def __init__(self, plugin: Plugin, timing: Timing, snapshot: bytes, tail: list[bytes]) -> None:
        self._plugin, self._timing = plugin, timing
        self._snapshot, self._tail = snapshot, tail
        self._faults = 0
        self.room = self._rebuild()

    @classmethod
    def open(cls, plugin: Plugin, timing: Timing, record: RoomRecord, batch: Batch) -> "JournaledRoom":
        snapshot = _pack((record, None))
        batch.opened.append(StoredRoom(record.id, record.code, plugin.name, plugin.game.version, record.now, snapshot))
        return cls(plugin, timing, snapshot, [])

    def run(self, command: Command, now: float, batch: Batch) -> tuple[list[Effect], bool]:
        """The effects, and whether the command took place. Raises `Rejected`, and nothing else."""
        try:
            self.room.check(command)
        except Rejected:
            raise
        except Exception:
            return self.fault(command, now, batch), False
        try:
            return self._commit(command, now, batch), True
        except Exception:
            return self.fault(command, now, batch), False

    def fault(self, command: Command, now: float, batch: Batch) -> list[Effect]:
        """Undo a command whose exception is being handled, and cancel the room if it would only fail again."""
        log.exception("Room %s: %s failed on %s", self.room.record.code, self._plugin.name, type(command).__name__)
        self._faults += 1
        broken = self.room
        try:
            self.room = self._rebuild()
            self.room.take_over(broken)
        except Exception:
            log.exception("Room %s: %s does not replay its own journal", broken.record.code, self._plugin.name)
            broken.record.seq = self._seq
            self._faults = MAX_FAULTS
        if self._faults >= MAX_FAULTS or isinstance(command, Leave | Drop | Expire | Resume):
            return self._commit(Cancel(), now, batch)
        return []

    def save(self, batch: Batch) -> None:
        """Take a snapshot, so that a restart has nothing to replay."""
        if self._tail:
            self._keep_snapshot(self._take_snapshot(), batch)

    def _commit(self, command: Command, now: float, batch: Batch) -> list[Effect]:
        record = self.room.record
        effects = self.room.handle(command, now)
        entry = _pack((now, command))
        closed = record.phase == "closed"
        snapshot = self._take_snapshot() if len(self._tail) + 1 >= SNAPSHOT_EVERY and not closed else None
        # Nothing below can fail, so a command is in the batch whole or not at all.
        self._seq = record.seq
        self._tail.append(entry)
        batch.entries.append((record.id, record.seq, entry))
        if snapshot is not None:
            self._keep_snapshot(snapshot, batch)
        if record.phase != "playing":
            batch.results += [(record.id, self._plugin.name, now, e) for e in effects if isinstance(e, Result)]
        if closed:
            batch.closed.append(Closing(record.id, now, keep=record.started_at is not None))
        return effects

    def _take_snapshot(self) -> bytes:
        record = self.room.record
        return _pack((record, None if record.started_at is None else self.room.dump_match()))

    def _keep_snapshot(self, snapshot: bytes, batch: Batch) -> None:
        record = self.room.record
        self._snapshot, self._tail = snapshot, []
        batch.snapshots[record.id] = (record.seq, record.now, snapshot)

    def _rebuild(self) -> Room:
        record, match = _snapshots.decode(self._snapshot)
        room = TurnRoom(self._plugin, record, self._timing)
        if match is not None:
            room.load_match(match)
        room.silent = True
        for entry in self._tail:
            now, command = _entries.decode(entry)
            room.check(command)  # rules that changed without a new version show here
            room.handle(command, now)
        room.silent = False
        self._seq = record.seq
        return room
