"""On SQLite, a commit appends its entries to the daybook as one row. A room's go on to the journal many at a time.

The journal is ordered by room, so there each entry by itself would cost the write of a whole page.
"""

from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete, insert, select

from gameserver.rooms.journal import Batch, Entry
from gameserver.storage.schema import daybook, journal, rooms

KEPT = 65_536  # entries; a room that has waited behind so many is filed, snapshot or not
TRIMMED_AT_ONCE = 1024

_APPEND = insert(daybook)
_read = msgspec.msgpack.Decoder(list[Entry]).decode


class Page(NamedTuple):
    """What one commit does to the daybook."""

    first: int  # how many entries came before
    entries: list[Entry]
    filed: list[Entry]  # for the journal
    trim_below: int | None


class Daybook:
    def __init__(self) -> None:
        self._unfiled: dict[int, tuple[int, list[Entry]]] = {}  # by room, oldest first, with the page of the first
        self._count = self._trimmed = 0

    def turn(self, batch: Batch) -> Page:
        """Call it once for each batch, and write the page in the batch's transaction."""
        unfiled, first = self._unfiled, self._count
        self._count += len(batch.entries)
        for entry in batch.entries:
            if (waiting := unfiled.get(entry[0])) is None:
                unfiled[entry[0]] = first, [entry]
            else:
                waiting[1].append(entry)
        due = [*batch.snapshots, *(room for room, *_ in batch.results), *(closing.room for closing in batch.closed)]
        filed = [entry for room in due if room in unfiled for entry in unfiled.pop(room)[1]]
        if self._count - self._trimmed < TRIMMED_AT_ONCE:
            return Page(first, batch.entries, filed, None)
        self._trimmed = self._count
        for room in [room for room, (page, _) in unfiled.items() if page < first - KEPT]:
            filed += unfiled.pop(room)[1]
        return Page(first, batch.entries, filed, next(iter(unfiled.values()), (self._count,))[0])


def write(connection: Connection, page: Page) -> None:
    if page.entries:
        connection.execute(_APPEND, {"first": page.first, "entries": msgspec.msgpack.encode(page.entries)})
    if page.trim_below is not None:
        connection.execute(delete(daybook).where(daybook.c.first < page.trim_below))


def file_all(connection: Connection) -> None:
    """As a server starts, before it reads the journal. All up to a room's snapshot is filed already."""
    saved = dict(connection.execute(select(rooms.c.id, rooms.c.snapshot_seq).where(rooms.c.closed_at.is_(None))).all())
    entries = (entry for page in connection.scalars(select(daybook.c.entries)) for entry in _read(page))
    if rows := [{"room": room, "seq": seq, "entry": data} for room, seq, data in entries if seq > saved.get(room, seq)]:
        connection.execute(insert(journal).prefix_with("OR IGNORE"), rows)
    connection.execute(delete(daybook))
