"""On SQLite, a commit appends its entries to the commit log as one row. They are filed in the journal later.

The journal is ordered by room, so there each entry by itself would cost the write of a whole page. A room's entries
are filed together, with its next snapshot.
"""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete, insert, select

from gameserver.hub.batch import Batch, Entry
from gameserver.storage import refusals
from gameserver.storage.rooms import IS_AWAKE
from gameserver.storage.schema import commit_log, journal, rooms

# A room whose oldest entry has so many behind it is filed, with or without a snapshot.
MAX_UNFILED_AGE = 65_536
TRIM_EVERY = 1024  # Entries.

APPEND = f"INSERT INTO {commit_log.name} (first, entries) VALUES (?, ?)"
_decode = msgspec.msgpack.Decoder(list[Entry]).decode


class Page(NamedTuple):
    """What one commit does to the log."""

    first: int
    """The row's key, which is about how many entries came before it."""
    entries: list[Entry]
    filed: list[Entry]
    """The entries that go to the journal."""
    trim_below: int | None

    @property
    def row(self) -> tuple[int, bytes]:
        """The parameters of `APPEND`."""
        return self.first, msgspec.msgpack.encode(self.entries)


class CommitLog:
    def __init__(self) -> None:
        # By room, oldest first: the row that has its first unfiled entry, and all its unfiled entries.
        self._unfiled: dict[int, tuple[int, list[Entry]]] = {}
        self._count = self._trimmed_at = 0

    def open(self, connection: Connection) -> list[Entry]:
        """File what the last server left, before any room is read. Gives the entries that the journal refuses."""
        kept: list[Entry] = []
        by_room = _unfiled_entries(connection)
        if refusals.attempt(connection, partial(_file, connection, [e for each in by_room.values() for e in each])):
            for entries in by_room.values():
                if refusals.attempt(connection, partial(_file, connection, entries)):
                    kept += entries
        connection.execute(delete(commit_log))
        write(connection, self.plan(Batch(entries=kept)))
        return kept

    def unfiled_of(self, room: int) -> list[Entry]:
        return list(self._unfiled[room][1]) if room in self._unfiled else []

    def plan(self, batch: Batch) -> Page:
        """Call it once for each batch, and write the page in the batch's transaction."""
        unfiled, first = self._unfiled, self._count
        self._count += max(1, len(batch.entries))
        self._hold(batch.entries, first)
        finished = [room for room, *_ in batch.results]
        due = [*batch.snapshots, *finished, *(closing.room for closing in batch.closed)]
        filed = [entry for room in due if room in unfiled for entry in unfiled.pop(room)[1]]
        if self._count - self._trimmed_at < TRIM_EVERY:
            return Page(first, batch.entries, filed, None)
        self._trimmed_at = self._count
        for room in [room for room, (row, _) in unfiled.items() if row < first - MAX_UNFILED_AGE]:
            filed += unfiled.pop(room)[1]
        oldest_needed = next((row for row, _ in unfiled.values()), self._count)
        return Page(first, batch.entries, filed, oldest_needed)

    def withdraw(self, page: Page, refused: set[int]) -> None:
        """After `without` has been committed."""
        new = {entry for entry in page.entries if entry[0] in refused}
        for room in refused & self._unfiled.keys():
            entries = self._unfiled[room][1]
            entries[:] = [entry for entry in entries if entry not in new]
        self._hold(_committed_earlier(page, refused), page.first)

    def _hold(self, entries: list[Entry], row: int) -> None:
        unfiled = self._unfiled
        for entry in entries:
            if (waiting := unfiled.get(entry[0])) is None:
                unfiled[entry[0]] = row, [entry]
            else:
                waiting[1].append(entry)


def without(page: Page, refused: set[int]) -> Page:
    """The row for a commit in which these rooms were refused. What they were to file from earlier commits stays."""
    entries = [entry for entry in page.entries if entry[0] not in refused]
    return Page(page.first, entries + _committed_earlier(page, refused), [], None)


def write(connection: Connection, page: Page) -> None:
    if page.entries:
        connection.exec_driver_sql(APPEND, page.row)
    if page.trim_below is not None:
        connection.execute(delete(commit_log).where(commit_log.c.first < page.trim_below))


def _committed_earlier(page: Page, chosen: set[int]) -> list[Entry]:
    new = set(page.entries)
    return [entry for entry in page.filed if entry[0] in chosen and entry not in new]


def _unfiled_entries(connection: Connection) -> dict[int, list[Entry]]:
    """By room and in order. All up to a room's snapshot is filed already, and so is all of a room that sleeps."""
    snapshot_seqs = dict(connection.execute(select(rooms.c.id, rooms.c.snapshot_seq).where(IS_AWAKE)).all())
    by_room: defaultdict[int, set[Entry]] = defaultdict(set)
    for row in connection.scalars(select(commit_log.c.entries)):
        for entry in _decode(row):
            room, seq, _ = entry
            if room in snapshot_seqs and seq > snapshot_seqs[room]:
                by_room[room].add(entry)
    return {room: sorted(entries) for room, entries in by_room.items()}


def _file(connection: Connection, entries: list[Entry]) -> None:
    if entries:
        rows = [{"room": room, "seq": seq, "entry": data} for room, seq, data in entries]
        connection.execute(insert(journal).prefix_with("OR IGNORE"), rows)
