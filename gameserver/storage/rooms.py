"""Reads open rooms back, awake or asleep, and the seats that accounts hold in them."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, case, exists, func, select

from gameserver.hub.batch import HeldSeat, StoredRoom
from gameserver.storage import banned_seats, uptime
from gameserver.storage.schema import journal, matches, rooms, seats

# So many rooms are loaded at once, so that the event loop never stands still for long.
PAGE = 200
MAX_SEATS_READ = 1000

IS_OPEN = rooms.c.closed_at.is_(None)
IS_AWAKE = IS_OPEN & rooms.c.wake_at.is_(None)
IS_ASLEEP = IS_OPEN & rooms.c.wake_at.is_not(None)

_others = seats.alias("others")
_IS_ALONE = ~exists().where(_others.c.room == seats.c.room, _others.c.account != seats.c.account)
_SEATS_OF = (
    select(rooms.c.code, seats.c.cut_off, _IS_ALONE)
    .join_from(seats, rooms, rooms.c.id == seats.c.room)
    .where(seats.c.account == bindparam("account"))
    .order_by(rooms.c.saved_at)
    .limit(MAX_SEATS_READ)
)
_ROOMS_OF = (
    select(rooms.c.code, rooms.c.game, case((rooms.c.wake_at.is_not(None), rooms.c.phase)), seats.c.to_act)
    .join_from(seats, rooms, rooms.c.id == seats.c.room)
    .where(seats.c.account == bindparam("account"))
    .limit(MAX_SEATS_READ)
)


class OwnRoom(NamedTuple):
    """A room in which an account holds a seat."""

    code: str
    game: str
    phase: str | None
    """None while the room is awake. Only its node knows its phase then, and whose turn it is."""
    to_act: bool


def read_awake(connection: Connection, now: float) -> list[StoredRoom]:
    return _read(connection, IS_AWAKE, now)


def read_by_code(connection: Connection, codes: Collection[str], now: float) -> list[StoredRoom]:
    return _read(connection, IS_OPEN & rooms.c.code.in_(codes), now) if codes else []


def is_due(connection: Connection, now: float) -> ColumnElement[bool]:
    """The condition for a sleeping room whose timer has come."""
    return IS_OPEN & (rooms.c.wake_at <= uptime.read(connection, now))


def due_codes(connection: Connection, now: float) -> list[str]:
    due = select(rooms.c.code).where(is_due(connection, now)).order_by(rooms.c.wake_at)
    return list(connection.scalars(due.limit(PAGE)))


def open_codes(connection: Connection) -> list[str]:
    """They come as one text, since a row for each would take a tenth of a second more at every start."""
    joined = connection.scalar(select(func.aggregate_strings(rooms.c.code, " ")).where(IS_OPEN))
    return joined.split() if joined else []


def count_open(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(IS_OPEN)).scalar_one()


def count_sleeping(connection: Connection) -> dict[str, int]:
    """By game."""
    return dict(connection.execute(select(rooms.c.game, func.count()).where(IS_ASLEEP).group_by(rooms.c.game)).all())


def sleeping_snapshots(connection: Connection, code: str, limit: int) -> list[tuple[str, bytes]]:
    """The game and the snapshot of the sleeping room with that code, or else of those that wake last."""
    sleeping = select(rooms.c.game, rooms.c.snapshot).where(IS_ASLEEP)
    named = connection.execute(sleeping.where(rooms.c.code == code)).all() if code else []
    rows = named or connection.execute(sleeping.order_by(rooms.c.wake_at.desc()).limit(limit))
    return [(row.game, row.snapshot) for row in rows]


def seats_of(connection: Connection, account: int) -> list[HeldSeat]:
    """The room that has lain longest comes first."""
    return [HeldSeat(*row) for row in connection.execute(_SEATS_OF, {"account": account})]


def rooms_of(connection: Connection, account: int) -> list[OwnRoom]:
    return [OwnRoom(*row) for row in connection.execute(_ROOMS_OF, {"account": account})]


def _read(connection: Connection, chosen: ColumnElement[bool], now: float) -> list[StoredRoom]:
    """Those that were set aside come last, since a later run of a standing room may have their code."""
    columns = rooms.c["id", "code", "game", "version", "saved_at", "snapshot", "aside_since", "aside_cause", "slept_at"]
    running_seconds = uptime.read(connection, now)
    stored: dict[int, StoredRoom] = {}
    for row in connection.execute(select(*columns).where(chosen)):
        room = stored[row.id] = StoredRoom(*row[:8])
        if row.slept_at is not None:
            room.asleep, room.stopped_at = True, row.saved_at + running_seconds - row.slept_at
    # The rooms are named by id, a page at a time. Given the condition again, PostgreSQL may read whole tables.
    all_ids = list(stored)
    after_snapshot = (journal.c.room == rooms.c.id) & (journal.c.seq > rooms.c.snapshot_seq)
    for start in range(0, len(all_ids), PAGE):
        ids = all_ids[start : start + PAGE]
        for room_id in connection.scalars(select(matches.c.room).where(matches.c.room.in_(ids))):
            stored[room_id].has_result = True
        tails = select(rooms.c.id, journal.c.entry).join(journal, after_snapshot).where(rooms.c.id.in_(ids))
        for room_id, entry in connection.execute(tails.order_by(journal.c.seq)):
            stored[room_id].entries.append(entry)
        banned_seats.mark(connection, {room_id: stored[room_id] for room_id in ids}, now)
    return sorted(stored.values(), key=lambda room: room.aside_since is not None)
