"""Who takes part in a tournament: entering, withdrawing, and being removed."""

from collections.abc import Collection, Iterable

import msgspec
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from gameserver.game.refusals import Rejected
from gameserver.storage import pairings, sanctions, tournaments
from gameserver.storage.schema import accounts, ratings
from gameserver.storage.tournament_tables import entrants
from gameserver.storage.tournament_tables import tournaments as tournament_rows
from gameserver.storage.tournaments import TournamentSummary
from gameserver.tournaments.records import MAX_ENTRANTS, Entrant, Status, Tournament

_CHANGE = update(entrants).where(entrants.c.tournament == bindparam("of"), entrants.c.account == bindparam("who"))


class OwnTournament(TournamentSummary):
    account: int
    """Yours, as the standings have it."""
    status: Status
    room: str | None
    """The code of the room in which you are to play now."""


def enter(connection: Connection, tournament: int, account: int, name: str, loadout: bytes | None) -> None:
    """To enter again only changes the name and the loadout. Raises `Rejected`."""
    found = tournaments.lock(connection, tournament)
    check_open(found)
    status = read_status(connection, tournament, account)
    if status == "removed":
        raise Rejected("removed_from_tournament")
    chosen = {"name": name, "loadout": None if loadout is None else loadout.decode()}
    if status is not None:
        connection.execute(update(entrants).where(_is(tournament, account)).values(**chosen))
        return
    so_far = select(func.count(), func.max(entrants.c.seed)).where(entrants.c.tournament == tournament)
    count, last_seed = connection.execute(so_far.where(entrants.c.status == "entered")).one()
    if count >= MAX_ENTRANTS[found.format]:
        raise Rejected("tournament_full", limit=MAX_ENTRANTS[found.format])
    row = {"tournament": tournament, "account": account, "seed": (last_seed or 0) + 1, "status": "entered"}
    connection.execute(insert(entrants).values(**row, **chosen))


def withdraw(connection: Connection, tournament: int, account: int) -> None:
    """Before the start it leaves no trace. Raises `Rejected`."""
    found = _lock_for_leaving(connection, tournament, account)
    still_in = _is(tournament, account) & (entrants.c.status == "entered")
    if found.phase == "open":
        connection.execute(delete(entrants).where(still_in))
    else:
        connection.execute(update(entrants).where(still_in).values(status="withdrawn"))
        pairings.forfeit(connection, tournament, account)


def remove(connection: Connection, tournament: int, account: int) -> None:
    """Raises `Rejected`."""
    found = _lock_for_leaving(connection, tournament, account)
    seed = 0 if found.phase == "open" else entrants.c.seed
    connection.execute(update(entrants).where(_is(tournament, account)).values(status="removed", seed=seed))
    pairings.forfeit(connection, tournament, account)


def check_open(tournament: Tournament) -> None:
    check_unfinished(tournament)
    if tournament.phase != "open":
        raise Rejected("tournament_started")


def check_unfinished(tournament: Tournament) -> None:
    if tournament.phase not in ("open", "playing"):
        raise Rejected("tournament_over")


def brought_up_to_date(connection: Connection, stored: Collection[Entrant], now: float) -> list[Entrant]:
    """Each under its account's present name. A deleted account has withdrawn, and a banned one is removed."""
    ids = [entrant.account for entrant in stored]
    names = dict(connection.execute(select(accounts.c.id, accounts.c.name).where(accounts.c.id.in_(ids))).all())
    banned = sanctions.banned_among(connection, ids, now)

    def status_of(entrant: Entrant) -> Status:
        if entrant.account in banned:
            return "removed"
        return "withdrawn" if entrant.status == "entered" and entrant.account not in names else entrant.status

    return [Entrant(each.account, names.get(each.account, each.name), each.seed, status_of(each)) for each in stored]


def by_rating(connection: Connection, game: str, in_order_of_entry: Collection[Entrant]) -> list[Entrant]:
    """The best first, and then those who have no rating in the game."""
    ids = [entrant.account for entrant in in_order_of_entry]
    # With the game in the condition, SQLite would read all of its ratings.
    rows = connection.execute(select(*ratings.c["account", "game", "rating"]).where(ratings.c.account.in_(ids)))
    rating = {row.account: row.rating for row in rows if row.game == game}
    return sorted(in_order_of_entry, key=lambda each: (each.account not in rating, -rating.get(each.account, 0)))


def store(connection: Connection, tournament: int, changed: Iterable[Entrant]) -> None:
    if rows := [asdict(entrant) | {"of": tournament, "who": entrant.account} for entrant in changed]:
        connection.execute(_CHANGE, rows)


def read_loadouts(connection: Connection, tournament: int, ids: Collection[int]) -> dict[int, dict[str, object]]:
    """By account, those that were chosen."""
    chosen = select(entrants.c.account, entrants.c.loadout).where(entrants.c.loadout.is_not(None))
    rows = connection.execute(chosen.where(entrants.c.tournament == tournament, entrants.c.account.in_(ids)))
    return {account: msgspec.json.decode(loadout) for account, loadout in rows}


def read_own(connection: Connection, account: int, limit: int) -> list[OwnTournament]:
    """The newest of those that the account has entered."""
    own = entrants.alias("own")
    entered = select(*tournaments.SUMMARY_COLUMNS, own.c.account, own.c.status).join_from(own, tournament_rows)
    rows = connection.execute(entered.where(own.c.account == account).order_by(own.c.tournament.desc()).limit(limit))
    found = [OwnTournament(*(*row, None)) for row in rows]
    for each in found:
        if each.phase == "playing" and (undecided := pairings.read_undecided(connection, each.id, account)):
            each.room = undecided[0].pairing.code
    return found


def _lock_for_leaving(connection: Connection, tournament: int, account: int) -> Tournament:
    found = tournaments.lock(connection, tournament)
    check_unfinished(found)
    if read_status(connection, tournament, account) is None:
        raise Rejected("not_entered")
    return found


def read_status(connection: Connection, tournament: int, account: int) -> Status | None:
    status: Status | None = connection.scalar(select(entrants.c.status).where(_is(tournament, account)))
    return status


def _is(tournament: int, account: int) -> ColumnElement[bool]:
    return (entrants.c.tournament == tournament) & (entrants.c.account == account)
