"""Makes, reads and lists tournaments."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Row, func, insert, select, update

from gameserver.game.refusals import Rejected
from gameserver.storage.tournament_tables import entrants, pairings, tournaments
from gameserver.tournaments.records import Entrant, Format, Pairing, Phase, Tournament

MAX_UNFINISHED = 100

PAIRING_COLUMNS = pairings.c[Pairing.__struct_fields__]

_REVISE = update(tournaments).values(revision=tournaments.c.revision + 1)
_IS_UNFINISHED = tournaments.c.phase.in_(("open", "playing"))
# Whoever was removed before the start keeps a row, so that they cannot enter again, but has no seed.
_TAKES_PART = entrants.c.seed > 0
_ENTRANTS = select(func.count()).where(entrants.c.tournament == tournaments.c.id, _TAKES_PART).scalar_subquery()


class TournamentSummary(msgspec.Struct):
    id: int
    name: str
    game: str
    format: Format
    phase: Phase
    round: int
    """The one that is being played, or was last. It is 0 before the start."""
    last_round: int | None
    """Null until the start, unless the operator has chosen it."""
    delay: str | None
    """While matches cannot be opened, the code of the refusal, such as `server_full` or `unknown_game`."""
    entrants: int


SUMMARY_COLUMNS = *tournaments.c[TournamentSummary.__struct_fields__[:-1]], _ENTRANTS


class Whole(NamedTuple):
    tournament: Tournament
    entrants: list[Entrant]
    """By seed."""
    pairings: list[Pairing]
    """By round, board and attempt."""


def add(
    connection: Connection, name: str, game: str, format: Format, options: bytes, rounds: int | None, wait: float
) -> int:
    """Gives its id. Raises `Rejected`."""
    if connection.execute(select(func.count()).where(_IS_UNFINISHED)).scalar_one() >= MAX_UNFINISHED:
        raise Rejected("too_many_tournaments", limit=MAX_UNFINISHED)
    chosen = {"name": name, "game": game, "format": format, "options": options.decode(), "last_round": rounds}
    added = insert(tournaments).values(**chosen, wait_seconds=wait, phase="open", round=0, revision=0)
    return int(connection.execute(added.returning(tournaments.c.id)).scalar_one())


def lock(connection: Connection, tournament: int) -> Tournament:
    """Call it before any change to the tournament's rows. Raises `Rejected`."""
    return _found(connection.execute(_REVISE.where(tournaments.c.id == tournament).returning(tournaments)).first())


def lock_if_unchanged(connection: Connection, seen: Tournament) -> bool:
    is_unchanged = (tournaments.c.id == seen.id) & (tournaments.c.revision == seen.revision)
    return connection.execute(_REVISE.where(is_unchanged)).rowcount == 1


def change(connection: Connection, tournament: int, **values: object) -> None:
    connection.execute(update(tournaments).where(tournaments.c.id == tournament).values(**values))


def note_delay(connection: Connection, tournament: int, delay: str | None) -> None:
    if lock(connection, tournament).phase == "playing":
        change(connection, tournament, delay=delay)


def read(connection: Connection, tournament: int) -> Tournament:
    """Raises `Rejected`."""
    return _found(connection.execute(select(tournaments).where(tournaments.c.id == tournament)).first())


def read_whole(connection: Connection, tournament: int) -> Whole:
    """On PostgreSQL its parts may be newer than its `revision`, but none is of a later round. Raises `Rejected`."""
    found = read(connection, tournament)
    entered = select(*entrants.c[Entrant.__struct_fields__]).where(entrants.c.tournament == tournament, _TAKES_PART)
    paired = select(*PAIRING_COLUMNS).where(pairings.c.tournament == tournament, pairings.c.round <= found.round)
    return Whole(
        found,
        [Entrant(*row) for row in connection.execute(entered.order_by(entrants.c.seed))],
        [Pairing(*row) for row in connection.execute(paired.order_by(*pairings.c["round", "board", "attempt"]))],
    )


def read_playing(connection: Connection) -> list[Tournament]:
    playing = select(tournaments).where(tournaments.c.phase == "playing").order_by(tournaments.c.id)
    return [Tournament(*row) for row in connection.execute(playing)]


def read_page(
    connection: Connection, phases: Sequence[Phase], before: int | None, limit: int
) -> list[TournamentSummary]:
    """The newest first."""
    found: list[TournamentSummary] = []
    for phase in phases:
        page = select(*SUMMARY_COLUMNS).where(tournaments.c.phase == phase)
        if before is not None:
            page = page.where(tournaments.c.id < before)
        rows = connection.execute(page.order_by(tournaments.c.id.desc()).limit(limit))
        found += [TournamentSummary(*row) for row in rows]
    return sorted(found, key=lambda summary: -summary.id)[:limit]


def _found(row: Row[*tuple[Any, ...]] | None) -> Tournament:
    if row is None:
        raise Rejected("not_found", "No tournament has that id")
    return Tournament(*row)
