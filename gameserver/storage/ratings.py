"""Each account's skill in each game, from public matches, by the Plackett-Luce model of openskill."""

from collections.abc import Sequence

from openskill.models import PlackettLuce
from sqlalchemy import Connection, bindparam, delete, insert, select

from gameserver.game.host import Standing
from gameserver.storage.schema import accounts, ratings

_MODEL = PlackettLuce()
_OWN = select(ratings.c.game, ratings.c.mu).where(ratings.c.account == bindparam("of"))

Rated = list[tuple[int, str, float]]
"""Each account whose rating changed, the game, and how far its skill now is above a newcomer's."""


def read_all(connection: Connection, account: int) -> dict[str, float]:
    return {row.game: row.mu - _MODEL.mu for row in connection.execute(_OWN, {"of": account})}


def rate(connection: Connection, game: str, standings: Sequence[Standing]) -> Rated:
    """Bots do not count, and one who quit is last whatever the bot made of the seat."""
    last = max((line.place for line in standings), default=0) + 1
    places = {line.account: last if line.quit else line.place for line in standings if line.account is not None}
    humans = list(connection.scalars(select(accounts.c.id).where(accounts.c.id.in_(places)).order_by(accounts.c.id)))
    if len(humans) < 2:
        return []
    theirs = (ratings.c.game == game) & ratings.c.account.in_(humans)
    old = {row.account: row for row in connection.execute(select(ratings).where(theirs))}
    teams = [[_MODEL.rating(old[human].mu, old[human].sigma) if human in old else _MODEL.rating()] for human in humans]
    rows = [
        {"account": human, "game": game, "mu": new.mu, "sigma": new.sigma, "rating": new.ordinal()}
        | {"games": old[human].games + 1 if human in old else 1}
        | {"wins": (old[human].wins if human in old else 0) + (places[human] == 1)}
        for human, [new] in zip(humans, _MODEL.rate(teams, ranks=[places[human] for human in humans]), strict=True)
    ]
    connection.execute(delete(ratings).where(theirs))
    connection.execute(insert(ratings), rows)
    return [(human, game, row["mu"] - _MODEL.mu) for human, row in zip(humans, rows, strict=True)]


def leaderboard(connection: Connection, game: str, limit: int) -> list[dict[str, object]]:
    best = select(accounts.c.name, *ratings.c["rating", "games", "wins"]).join(accounts).where(ratings.c.game == game)
    rows = connection.execute(best.order_by(ratings.c.rating.desc()).limit(limit))
    return [{"rank": rank, **row._asdict(), "rating": round(row.rating, 2)} for rank, row in enumerate(rows, 1)]
