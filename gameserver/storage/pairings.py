"""Stores a tournament's pairings, and follows their rooms in the transactions of those rooms."""

import secrets
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import asdict, replace
from sqlalchemy import ColumnElement, Connection, insert, select, update

from gameserver.hub.batch import Batch
from gameserver.hub.milestones import Milestone
from gameserver.storage import tournaments
from gameserver.storage.tournament_tables import pairings
from gameserver.tournaments import endings
from gameserver.tournaments.records import Pairing, Tournament

KEY_PREFIX = "tournament-"

_UNDECIDED = "waiting", "playing"


class StoredPairing(NamedTuple):
    tournament: int
    key: str
    state: str | None
    pairing: Pairing


# For the tournament. Whoever calls one of these that writes holds the tournament's lock.


def add(connection: Connection, tournament: int, made: Iterable[Pairing]) -> None:
    # A key cannot be guessed, so it is never one that the operator's back end has used.
    rows = [
        asdict(pairing)
        | {"tournament": tournament, "key": f"{KEY_PREFIX}{tournament}-{secrets.token_hex(8)}"}
        | {"state": "waiting" if pairing.ending is None else None}
        for pairing in made
    ]
    if rows:
        connection.execute(insert(pairings), rows)


def forfeit(connection: Connection, tournament: int, account: int) -> None:
    """The account loses the match that it has yet to finish, if it has one."""
    for stored in read_undecided(connection, tournament, account):
        _decide_early(connection, stored, endings.lost_by(stored.pairing, [account], "forfeit"))


def forfeit_unopened(connection: Connection, tournament: int, key: str, account: int) -> None:
    """The account cannot be seated for that match. This takes the lock itself."""
    tournaments.lock(connection, tournament)
    for stored in _read(connection, pairings.c.key == key):
        if stored.state == "waiting":
            _decide_early(connection, stored, endings.lost_by(stored.pairing, [account], "forfeit"))


def cancel_all(connection: Connection, tournament: int) -> None:
    for stored in read_undecided(connection, tournament):
        _decide_early(connection, stored, replace(stored.pairing, ending="cancelled"))


def read_undecided(connection: Connection, tournament: int, account: int | None = None) -> list[StoredPairing]:
    chosen = _is_in(tournament, *_UNDECIDED)
    if account is not None:
        chosen &= (pairings.c.first == account) | (pairings.c.second == account)
    return _read(connection, chosen)


def has_undecided(connection: Connection, tournament: int) -> bool:
    return bool(_read(connection, _is_in(tournament, *_UNDECIDED), 1))


def read_waiting(connection: Connection, tournament: int, limit: int) -> list[StoredPairing]:
    """Those that have no room yet."""
    return _read(connection, _is_in(tournament, "waiting"), limit)


def read_closing(connection: Connection) -> list[StoredPairing]:
    """Those that have been decided while their matches go on, in all tournaments."""
    return _read(connection, pairings.c.state == "closing")


def _decide_early(connection: Connection, stored: StoredPairing, decided: Pairing) -> None:
    _store(connection, stored.key, decided, "closing" if stored.state == "playing" else None)


# For rooms


def is_touched_by(batch: Batch) -> bool:
    """Whether the batch may end a tournament's match."""
    return bool(_ends_in(batch)) or any(closing.was_set_aside for closing in batch.closed)


def write(connection: Connection, batch: Batch) -> None:
    """A pairing gets its room as that is stored, and its ending as the result is. So a crash cannot part them."""
    opened = {each.key: (room, each.code) for room, each in batch.keys.items() if each.key.startswith(KEY_PREFIX)}
    ends = _ends_in(batch)
    if set_aside := [closing.room for closing in batch.closed if closing.was_set_aside]:
        in_a_room = pairings.c.state.in_(("playing", "closing")) & pairings.c.room.in_(set_aside)
        ends |= dict.fromkeys(stored.key for stored in _read(connection, in_a_room))
    if not opened and not ends:
        return
    touched = pairings.c.key.in_([*opened, *ends])
    # They are locked in one order, so that two nodes cannot deadlock, and the pairings are read again under the locks.
    ids = sorted(set(connection.scalars(select(pairings.c.tournament).where(touched))))
    locked = {each: tournaments.lock(connection, each) for each in ids}
    for tournament, key, _, pairing in _read(connection, touched):
        if key in opened:
            pairing.room, pairing.code = opened[key]
        if key in ends:
            _end(connection, locked[tournament], key, pairing, ends[key])
        else:
            _store(connection, key, pairing, "playing" if pairing.ending is None else "closing")


def _ends_in(batch: Batch) -> dict[str, Milestone | None]:
    """By key."""
    return {
        milestone.key: milestone
        for _, milestone in batch.milestones
        if milestone.kind != "started" and milestone.key is not None and milestone.key.startswith(KEY_PREFIX)
    }


def _end(connection: Connection, tournament: Tournament, key: str, pairing: Pairing, end: Milestone | None) -> None:
    """A room that was closed while set aside has no milestone. A pairing that is decided already stays as it is."""
    if pairing.ending is None:
        pairing = replace(pairing, ending="cancelled") if end is None else endings.concluded(pairing, end)
        if (again := endings.next_attempt(pairing, tournament.format)) is not None:
            add(connection, tournament.id, [again])
    _store(connection, key, pairing, None)


def _store(connection: Connection, key: str, pairing: Pairing, state: str | None) -> None:
    values = {"ending": pairing.ending, "winner": pairing.winner, "room": pairing.room, "code": pairing.code}
    connection.execute(update(pairings).where(pairings.c.key == key).values(**values, state=state))


def _is_in(tournament: int, *states: str) -> ColumnElement[bool]:
    return pairings.c.state.in_(states) & (pairings.c.tournament == tournament)


def _read(connection: Connection, chosen: ColumnElement[bool], limit: int | None = None) -> list[StoredPairing]:
    found = select(*pairings.c["tournament", "key", "state"], *tournaments.PAIRING_COLUMNS).where(chosen)
    return [StoredPairing(row[0], row[1], row[2], Pairing(*row[3:])) for row in connection.execute(found.limit(limit))]
