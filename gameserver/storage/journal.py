"""Writes what rooms have done, and reads the open ones back."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain

from sqlalchemy import Connection, bindparam, delete, insert, select, true, update

from gameserver.game.plugin import Plugin
from gameserver.rooms.journal import Batch, Entry, StoredRoom
from gameserver.storage import accounts, ratings, results
from gameserver.storage.schema import journal, rooms
from gameserver.storage.settling import Settler

PRUNED_AT_ONCE = 100
ENTRIES_AT_ONCE = 256

_ADD_ROOM = insert(rooms)
_CHANGE_ROOM = update(rooms).where(rooms.c.id == bindparam("room"))
_DELETE_ROOM = delete(rooms).where(rooms.c.id == bindparam("room"))
_DELETE_ENTRIES = delete(journal).where(journal.c.room == bindparam("room"))


def write(
    connection: Connection, batch: Batch, plugins: Mapping[str, Plugin], settler: Settler
) -> tuple[results.Paid, ratings.Rated]:
    """A match's last entry, its result and its rewards share this transaction, so a crash cannot part them."""
    opened = [
        {"id": room.id, "code": room.code, "game": room.game, "version": room.version}
        | {"snapshot": room.snapshot, "snapshot_seq": 0, "saved_at": room.saved_at}
        for room in batch.opened
    ]
    _add_entries(connection, batch.entries)
    snapshots = [
        {"room": room, "snapshot_seq": seq, "saved_at": at, "snapshot": snapshot}
        for room, (seq, at, snapshot) in batch.snapshots.items()
    ]
    kept = [{"room": closing.room, "closed_at": closing.at} for closing in batch.closed if closing.keep]
    unused = [{"room": closing.room} for closing in batch.closed if not closing.keep]
    for statement, rows in (
        (_ADD_ROOM, opened),
        (_CHANGE_ROOM, snapshots),
        (_CHANGE_ROOM, [{"room": room, "opening_seq": seq, "opening": data} for room, seq, data in batch.openings]),
        (_CHANGE_ROOM, kept),
        (_CHANGE_ROOM, [{"room": room, "aside_since": at} for room, at in batch.aside.items()]),
        (_DELETE_ENTRIES, unused),
        (_DELETE_ROOM, unused),
    ):
        if rows:
            connection.execute(statement, rows)
    rated: ratings.Rated = []
    if batch.results:
        accounts.lock(connection, batch.finishers)
    for room, game, at, result in batch.results:
        results.record(connection, room, plugins[game], at, result)
        if result.public and result.run is None:
            rated += ratings.rate(connection, game, result.standings)
    return settler.settle_rooms(connection, {room: game for room, game, *_ in batch.results}), rated


def _add_entries(connection: Connection, entries: Sequence[Entry]) -> None:
    """Many to a statement: a driver gives up the GIL for each, and must win it back from the event loop."""
    row, done = "(?,?,?)" if connection.dialect.paramstyle == "qmark" else "(%s,%s,%s)", 0
    while left := len(entries) - done:
        count = min(left // 16 * 16 or left, ENTRIES_AT_ONCE)  # so there are few statements to prepare
        values = tuple(chain.from_iterable(entries[done : done + count]))
        connection.exec_driver_sql(f"INSERT INTO journal (room, seq, entry) VALUES {','.join([row] * count)}", values)
        done += count


def prune(connection: Connection, closed_before: float) -> int:
    """Delete a page of closed rooms with their journals, and give how many. Their results stay."""
    old = list(connection.scalars(select(rooms.c.id).where(rooms.c.closed_at < closed_before).limit(PRUNED_AT_ONCE)))
    connection.execute(delete(journal).where(journal.c.room.in_(old)))
    connection.execute(delete(rooms).where(rooms.c.id.in_(old)))
    return len(old)


def read_open(connection: Connection, codes: Collection[str] | None = None) -> list[StoredRoom]:
    is_open = rooms.c.closed_at.is_(None) & (true() if codes is None else rooms.c.code.in_(codes))
    heads = select(*rooms.c["id", "code", "game", "version", "saved_at", "snapshot", "aside_since"]).where(is_open)
    stored = {row.id: StoredRoom(*row) for row in connection.execute(heads)}
    after_snapshot = (journal.c.room == rooms.c.id) & (journal.c.seq > rooms.c.snapshot_seq)
    tails = select(rooms.c.id, journal.c.entry).join(journal, after_snapshot).where(is_open)
    for room, entry in connection.execute(tails.order_by(journal.c.seq)):
        stored[room].entries.append(entry)
    return list(stored.values())
