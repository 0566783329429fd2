"""Each account's skill in each game, from public matches, by the Plackett-Luce model of openskill."""

from openskill.models import PlackettLuce
from sqlalchemy import Connection, bindparam, delete, insert, select

from gameserver.rooms.results import Result
from gameserver.storage.schema import accounts, ratings

_MODEL = PlackettLuce()
_OF_ACCOUNT = select(ratings.c.game, ratings.c.mu).where(ratings.c.account == bindparam("of"))

Rated = list[tuple[int, str, float]]
"""Each account whose rating changed, the game, and how far its skill now is above a newcomer's."""


def read_all(connection: Connection, account: int) -> dict[str, float]:
    """By game, how far the account's skill is above a newcomer's."""
    return {row.game: row.mu - _MODEL.mu for row in connection.execute(_OF_ACCOUNT, {"of": account})}


def rate(connection: Connection, game: str, result: Result) -> Rated:
    """Bots and deleted accounts do not count. A player who quit is last, whatever a bot then made of the seat."""
    standings = result.standings
    last = max((line.place for line in standings), default=0) + 1
    places = {line.account: last if line.quit else line.place for line in standings if line.account is not None}
    players = connection.scalars(select(accounts.c.id).where(accounts.c.id.in_(places)).order_by(accounts.c.id)).all()
    if len(players) < 2:
        return []

    theirs = (ratings.c.game == game) & ratings.c.account.in_(players)
    old = {row.account: row for row in connection.execute(select(ratings).where(theirs))}
    teams = [[_MODEL.rating(old[each].mu, old[each].sigma) if each in old else _MODEL.rating()] for each in players]
    rated_teams = _MODEL.rate(teams, ranks=[places[player] for player in players])

    rows = []
    rated: Rated = []
    for player, [new] in zip(players, rated_teams, strict=True):
        games, wins = (old[player].games, old[player].wins) if player in old else (0, 0)
        skill = {"mu": new.mu, "sigma": new.sigma, "rating": new.ordinal()}
        rows.append(
            {"account": player, "game": game, **skill, "games": games + 1, "wins": wins + (places[player] == 1)}
        )
        rated.append((player, game, new.mu - _MODEL.mu))
    connection.execute(delete(ratings).where(theirs))
    connection.execute(insert(ratings), rows)
    return rated


def leaderboard(connection: Connection, game: str, limit: int) -> list[dict[str, object]]:
    best = select(accounts.c.name, *ratings.c["rating", "games", "wins"]).join(accounts).where(ratings.c.game == game)
    rows = connection.execute(best.order_by(ratings.c.rating.desc()).limit(limit))
    return [{"rank": rank, **row._asdict(), "rating": round(row.rating, 2)} for rank, row in enumerate(rows, 1)]
