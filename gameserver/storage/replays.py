"""Finds finished turn matches and their journals. A match has a row in `matches` only once it is over."""

import re
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, select

from gameserver.game.refusals import Rejected
from gameserver.rooms.replay import Finisher, Summary
from gameserver.storage.schema import journal, matches, results, rooms

MOST_ENTRIES = 50_000

_KEPT = select(matches).join(rooms, rooms.c.id == matches.c.room).where(rooms.c.opening.is_not(None))


class Recording(NamedTuple):
    summary: Summary
    version: int
    accounts: list[int | None]  # by seat
    opening: bytes
    entries: list[bytes]


def listed(
    connection: Connection, game: str | None, account: int | None, *, everything: bool, before: float | None, limit: int
) -> list[Summary]:
    """Newest first: an account's own matches, or with None the public ones."""
    query = _KEPT
    if account is not None:
        query = query.where(matches.c.room.in_(select(results.c.room).where(results.c.account == account)))
    elif not everything:
        query = query.where(matches.c.public)
    query = query if game is None else query.where(matches.c.game == game)
    query = query if before is None else query.where(matches.c.ended_at < before)
    return _summaries(connection, query.order_by(matches.c.ended_at.desc()).limit(limit))


def read(connection: Connection, typed: str) -> Recording:
    room = int(typed, 16) if re.fullmatch(r"[0-7][0-9a-fA-F]{15}", typed) else -1
    if not (found := _summaries(connection, _KEPT.where(matches.c.room == room))):
        raise Rejected("not_found", "No finished match has that id")
    head = connection.execute(select(*rooms.c["version", "opening", "opening_seq"]).where(rooms.c.id == room)).one()
    tail = (
        select(journal.c.entry).where(journal.c.room == room, journal.c.seq > head.opening_seq).order_by(journal.c.seq)
    )
    accounts = connection.scalars(select(results.c.account).where(results.c.room == room).order_by(results.c.seat))
    entries = list(connection.scalars(tail.limit(MOST_ENTRIES)))
    return Recording(found[0], head.version, list(accounts), head.opening, entries)


def _summaries(connection: Connection, query: Select[Any]) -> list[Summary]:
    found = {
        row.room: Summary(f"{row.room:016x}", row.game, row.public, row.ended_at, row.seconds, [])
        for row in connection.execute(query)
    }
    for row in connection.execute(select(results).where(results.c.room.in_(found)).order_by(results.c.seat)):
        found[row.room].players.append(Finisher(row.name, row.place))
    return list(found.values())
