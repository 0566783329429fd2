"""Writes what rooms have done."""

from collections.abc import Mapping, Sequence
from itertools import chain

from sqlalchemy import Connection, bindparam, delete, insert, select, text, update

from gameserver.game.plugin import Plugin
from gameserver.hub.batch import Batch, Entry, SetAside
from gameserver.storage import (
    accounts,
    farewells,
    pairings,
    ratings,
    recordings,
    results,
    room_keys,
    standing_rooms,
    uptime,
)
from gameserver.storage.schema import journal, rooms, seats
from gameserver.storage.settling import Settler

PRUNED_AT_ONCE = 100
ENTRIES_AT_ONCE = 256
MAX_CAUSE = 1000  # Characters.

Changes = tuple[results.Paid, ratings.Rated]
"""The profiles and the ratings that a batch has changed."""

_ADD_ROOM = insert(rooms)
_CHANGE_ROOM = update(rooms).where(rooms.c.id == bindparam("room"))
_DELETE_ROOM = delete(rooms).where(rooms.c.id == bindparam("room"))
_DELETE_ENTRIES = delete(journal).where(journal.c.room == bindparam("room"))
_DELETE_SEATS = delete(seats).where(seats.c.room == bindparam("room"))
_DELETE_SEAT = _DELETE_SEATS.where(seats.c.account == bindparam("account"))
_CLEAR_TURNS = update(seats).where(seats.c.room == bindparam("of"), seats.c.to_act).values(to_act=False)
_MARK_TURN = (
    update(seats).where(seats.c.room == bindparam("of"), seats.c.account == bindparam("by")).values(to_act=True)
)
# Both databases have this statement, and SQLAlchemy has no one way to say it.
_SET_SEAT = text(
    "INSERT INTO seats (account, room, cut_off, to_act) VALUES (:account, :room, :cut_off, FALSE) "
    "ON CONFLICT (account, room) DO UPDATE SET cut_off = excluded.cut_off, to_act = FALSE"
)


def write(connection: Connection, batch: Batch, plugins: Mapping[str, Plugin], settler: Settler, now: float) -> Changes:
    """A match's last entry, its result and its rewards share this transaction, so a crash cannot part them."""
    add_entries(connection, batch.entries)
    _write_rooms(connection, batch)
    room_keys.write(connection, batch, now)
    standing_rooms.write(connection, batch)
    _write_seats(connection, batch)
    _write_sleep(connection, batch, now)
    changes = _write_results(connection, batch, plugins, settler)
    farewells.write(connection, batch)
    recordings.write(connection, batch.recorded)
    pairings.write(connection, batch)
    return changes


def _write_results(connection: Connection, batch: Batch, plugins: Mapping[str, Plugin], settler: Settler) -> Changes:
    if not batch.results and not batch.forfeits:
        return [], []
    accounts.lock(connection, batch.finishers)
    rated: ratings.Rated = []
    for room, game, ended_at, result in batch.results:
        results.record(connection, room, plugins[game], ended_at, result)
        if result.rated:
            rated += ratings.rate(connection, game, result)
    for _, game, forfeit in batch.forfeits:
        rated += ratings.rate(connection, game, forfeit)
    return settler.settle_rooms(connection, {room: game for room, game, *_ in batch.results}), rated


def set_aside(connection: Connection, room: int, aside: SetAside) -> None:
    connection.execute(_DELETE_SEATS, {"room": room})
    connection.execute(_CHANGE_ROOM, _aside_row(room, aside) | {"slept_at": None, "wake_at": None})


def _aside_row(room: int, aside: SetAside | None) -> dict[str, object]:
    if aside is None:
        return {"room": room, "aside_since": None, "aside_cause": None}
    # A game's error may have any text, and a database takes neither a NUL nor half of a surrogate pair.
    cause = "".join(character if character.isprintable() else " " for character in aside.cause[:MAX_CAUSE])
    return {"room": room, "aside_since": aside.since, "aside_cause": cause}


def code_of(connection: Connection, room: int) -> str | None:
    """None if the room is not stored."""
    code: str | None = connection.scalar(select(rooms.c.code).where(rooms.c.id == room))
    return code


def add_entries(connection: Connection, entries: Sequence[Entry]) -> None:
    """Many go in one statement: a driver gives up the GIL for each, and must win it back from the event loop."""
    placeholders = "(?,?,?)" if connection.dialect.paramstyle == "qmark" else "(%s,%s,%s)"
    done = 0
    while left := len(entries) - done:
        # Counts above 16 are multiples of it, so that there are few different statements to prepare.
        count = min(left // 16 * 16 or left, ENTRIES_AT_ONCE)
        statement = f"INSERT INTO journal (room, seq, entry) VALUES {','.join([placeholders] * count)}"
        connection.exec_driver_sql(statement, tuple(chain.from_iterable(entries[done : done + count])))
        done += count


def prune(connection: Connection, closed_before: float) -> int:
    """Delete a page of closed rooms with their journals, and give how many. Their results stay."""
    old = list(connection.scalars(select(rooms.c.id).where(rooms.c.closed_at < closed_before).limit(PRUNED_AT_ONCE)))
    connection.execute(delete(journal).where(journal.c.room.in_(old)))
    connection.execute(delete(rooms).where(rooms.c.id.in_(old)))
    return len(old)


def _write_rooms(connection: Connection, batch: Batch) -> None:
    opened = [
        {"id": room.id, "code": room.code, "game": room.game, "version": room.version}
        | {"snapshot": room.snapshot, "snapshot_seq": 0, "saved_at": room.saved_at}
        for room in batch.opened
    ]
    snapshots = [
        {"room": room, "snapshot_seq": seq, "saved_at": saved_at, "snapshot": snapshot}
        for room, (seq, saved_at, snapshot) in batch.snapshots.items()
    ]
    openings = [{"room": room, "opening_seq": seq, "opening": snapshot} for room, seq, snapshot in batch.openings]
    versions = [{"room": room, "version": version} for room, version in batch.migrated.items()]
    kept = [{"room": closing.room, "closed_at": closing.at} for closing in batch.closed if closing.keep]
    aside = [_aside_row(room, aside) for room, aside in batch.aside.items()]
    discarded = [{"room": closing.room} for closing in batch.closed if not closing.keep]
    for statement, rows in (
        (_ADD_ROOM, opened),
        (_CHANGE_ROOM, snapshots),
        (_CHANGE_ROOM, openings),
        (_CHANGE_ROOM, versions),
        (_CHANGE_ROOM, kept),
        (_CHANGE_ROOM, aside),
        (_DELETE_ENTRIES, discarded),
        (_DELETE_ROOM, discarded),
    ):
        if rows:
            connection.execute(statement, rows)


def _write_seats(connection: Connection, batch: Batch) -> None:
    """A room that is closed or set aside has none."""
    emptied = {closing.room for closing in batch.closed}
    emptied |= {room for room, aside in batch.aside.items() if aside is not None}
    changes = [
        {"room": room, "account": account, "cut_off": cut_off}
        for room, by_account in batch.seats.items()
        if room not in emptied
        for account, cut_off in by_account.items()
    ]
    for statement, rows in (
        (_SET_SEAT, [change for change in changes if change["cut_off"] is not None]),
        (_DELETE_SEAT, [change for change in changes if change["cut_off"] is None]),
        (_DELETE_SEATS, [{"room": room} for room in emptied]),
    ):
        if rows:
            connection.execute(statement, rows)


def _write_sleep(connection: Connection, batch: Batch, now: float) -> None:
    asleep = {room: sleep for room, sleep in batch.sleeping.items() if sleep is not None}
    if woken := [{"room": room, "slept_at": None, "wake_at": None} for room in batch.sleeping.keys() - asleep.keys()]:
        connection.execute(_CHANGE_ROOM, woken)
    if not asleep:
        return
    seconds = uptime.read(connection, now)
    rows = [
        {"room": room, "saved_at": sleep.at, "slept_at": seconds, "wake_at": seconds + sleep.wake_in}
        | {"phase": sleep.phase}
        for room, sleep in asleep.items()
    ]
    connection.execute(_CHANGE_ROOM, rows)
    connection.execute(_CLEAR_TURNS, [{"of": room} for room in asleep])
    if turns := [{"of": room, "by": account} for room, sleep in asleep.items() for account in sleep.to_act]:
        connection.execute(_MARK_TURN, turns)
