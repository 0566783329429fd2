"""Finds finished turn matches and their journals. A match has a row in `matches` only once it is over."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from gameserver.adapters.replay import Finisher, Summary
from gameserver.game.refusals import Rejected
from gameserver.storage.schema import journal, matches, replay_lists, results, rooms

MAX_ENTRIES = 50_000

# The keys of the lists in `replay_lists` that are not one account's, or not one game's.
PUBLIC = 0
OPERATOR = -1
ALL_GAMES = ""

# A replay's id is its room's, which is a positive 64-bit integer, in hex.
_REPLAY_ID = re.compile(r"[0-7][0-9a-fA-F]{15}")


class Recording(NamedTuple):
    summary: Summary
    version: int
    accounts: list[int | None]  # by seat
    opening: bytes
    entries: list[bytes]


def listed(
    connection: Connection, game: str | None, account: int | None, *, everything: bool, before: float | None, limit: int
) -> list[Summary]:
    """An account's own replays, newest first. Without an account, the public ones, or with `everything` all."""
    viewer = account or (OPERATOR if everything else PUBLIC)
    page = select(replay_lists.c.room).where(
        replay_lists.c.viewer == viewer, replay_lists.c.game == (game or ALL_GAMES)
    )
    if before is not None:
        page = page.where(replay_lists.c.ended_at < before)
    newest = connection.scalars(page.order_by(replay_lists.c.ended_at.desc()).limit(limit)).all()
    return _summaries(connection, newest)


def game_of(connection: Connection, replay_id: str) -> str:
    game: str | None = connection.scalar(select(matches.c.game).where(matches.c.room == room_of(replay_id)))
    if game is None:
        raise Rejected("not_found", "No finished match has that id")
    return game


def read(connection: Connection, replay_id: str) -> Recording:
    room = room_of(replay_id)
    with_opening = select(*rooms.c["version", "opening", "opening_seq"]).where(rooms.c.opening.is_not(None))
    stored = connection.execute(with_opening.where(rooms.c.id == room)).first()
    summaries = _summaries(connection, [room])
    if stored is None or not summaries:
        raise Rejected("not_found", "No finished match has that id")
    seats = select(results.c.account).where(results.c.room == room).order_by(results.c.seat)
    accounts = list(connection.scalars(seats))
    played = select(journal.c.entry).where(journal.c.room == room, journal.c.seq > stored.opening_seq)
    entries = list(connection.scalars(played.order_by(journal.c.seq).limit(MAX_ENTRIES)))
    return Recording(summaries[0], stored.version, accounts, stored.opening, entries)


def room_of(replay_id: str) -> int:
    return int(replay_id, 16) if _REPLAY_ID.fullmatch(replay_id) else -1


def _summaries(connection: Connection, room_ids: Sequence[int]) -> list[Summary]:
    """The finished matches of these rooms, newest first."""
    finished = select(matches).where(matches.c.room.in_(room_ids)).order_by(matches.c.ended_at.desc())
    found = {
        row.room: Summary(f"{row.room:016x}", row.game, row.public, row.ended_at, row.seconds, [])
        for row in connection.execute(finished)
    }
    for row in connection.execute(select(results).where(results.c.room.in_(found)).order_by(results.c.seat)):
        found[row.room].players.append(Finisher(row.name, row.place, row.quit))
    return list(found.values())
