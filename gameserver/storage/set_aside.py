"""Reads the rooms that are set aside, for the operator."""

from collections.abc import Collection, Sequence

import msgspec
from sqlalchemy import ColumnElement, Connection, func, select

from gameserver.hub import quarantine
from gameserver.hub.batch import Entry, StoredRoom
from gameserver.storage import banned_seats
from gameserver.storage.rooms import IS_ASLEEP, IS_OPEN, count_sleeping, read_by_code
from gameserver.storage.schema import journal, rooms

# A server older than format 9 stored none.
_UNKNOWN_CAUSE = "the server's log has the cause"
_IS_ASIDE = rooms.c.aside_since.is_not(None) & IS_OPEN


class RoomSetAside(msgspec.Struct):
    code: str
    match: str
    game: str
    version: int
    """Of the game that stored it."""
    cause: str
    since: float
    closes_at: float | None
    """None while its game is not loaded."""


class RoomsSetAside(msgspec.Struct):
    count: int
    rooms: list[RoomSetAside]


def find(connection: Connection, loaded_games: Collection[str], code: str, game: str, limit: int) -> RoomsSetAside:
    """Those with that code and of that game, where these are not empty. The one set aside first comes first.

    After them come the sleeping rooms of games that are not loaded, which are set aside as they wake.
    """
    filters = [column == value for column, value in ((rooms.c.code, code), (rooms.c.game, game)) if value]
    found = _read(connection, [_IS_ASIDE, *filters], rooms.c.aside_since, limit)
    if missing := count_sleeping(connection).keys() - loaded_games:
        chosen = [IS_ASLEEP, rooms.c.game.in_(missing), *filters]
        asleep = _read(connection, chosen, rooms.c.wake_at, limit - len(found.rooms))
        return RoomsSetAside(found.count + asleep.count, found.rooms + asleep.rooms)
    return found


def cause_for(connection: Connection, code: str) -> str | None:
    """None if no room with that code is set aside."""
    found = _read(connection, [_IS_ASIDE, rooms.c.code == code], rooms.c.aside_since, 1).rooms
    return found[0].cause if found else None


def read_to_retry(connection: Connection, code: str, unfiled: Sequence[Entry], now: float) -> list[StoredRoom]:
    """`unfiled` has their entries from the commit log, which may have reached the journal meanwhile."""
    stored = read_by_code(connection, [code], now)
    for room in stored:
        filed = connection.scalar(select(func.max(journal.c.seq)).where(journal.c.room == room.id)) or 0
        room.entries += [entry for owner, seq, entry in unfiled if owner == room.id and seq > filed]
        room.stopped_at = now
        banned_seats.mark_set_aside(connection, room, now)
    return stored


def _read(
    connection: Connection, chosen: list[ColumnElement[bool]], order: ColumnElement[float], limit: int
) -> RoomsSetAside:
    columns = rooms.c["id", "code", "game", "version", "aside_since", "aside_cause", "saved_at"]
    listed = []
    for row in connection.execute(select(*columns).where(*chosen).order_by(order).limit(limit)):
        missing_game = quarantine.missing_game(row.game)
        if row.aside_since is None:
            since, cause = row.saved_at, missing_game
        else:
            since, cause = row.aside_since, row.aside_cause or _UNKNOWN_CAUSE
        closes_at = None if cause == missing_game else since + quarantine.KEEP_SECONDS
        listed.append(RoomSetAside(row.code, f"{row.id:016x}", row.game, row.version, cause, since, closes_at))
    return RoomsSetAside(connection.execute(select(func.count()).where(*chosen)).scalar_one(), listed)
