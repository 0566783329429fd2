"""Each game's rated players in order. Of two with the same rating, the newer account is ahead.

No rank is stored, since one match would change thousands. A rank is counted along an index, so a page or a player's
own row costs one entry of it for each player who is ahead, and one look-up for each ban.

Banned accounts are passed over, and keep their ratings.
"""

import time
from collections.abc import Collection
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, exists, func, select, tuple_

from gameserver.storage import sanctions
from gameserver.storage.moderation_tables import sanctions as sanction_rows
from gameserver.storage.schema import accounts, ratings


class RatedPlayer(msgspec.Struct):
    rank: int
    name: str
    rating: float
    games: int
    wins: int
    draws: int
    losses: int


class Leaderboard(msgspec.Struct):
    """`more` says whether a page follows. `you` is the caller's row, on this page or not, if they have one."""

    players: list[RatedPlayer]
    more: bool
    you: RatedPlayer | None


class OwnRating(msgspec.Struct):
    game: str
    rank: int
    rating: float
    games: int
    wins: int


_PLAYERS = select(accounts.c.name, ratings).join_from(ratings, accounts)
_BEST_FIRST = ratings.c.rating.desc(), ratings.c.account.desc()
_POSITION = tuple_(ratings.c.rating, ratings.c.account)


def read_page(connection: Connection, game: str, offset: int, limit: int, viewer: int | None) -> Leaderboard:
    rows = _rows_from(connection, game, offset, limit + 1)
    players = {row.account: _player(row, rank) for rank, row in enumerate(rows[:limit], offset + 1)}
    you = None if viewer is None else players.get(viewer) or _read_player(connection, game, viewer)
    return Leaderboard(list(players.values()), len(rows) > limit, you)


def read_own(connection: Connection, account: int, games: Collection[str]) -> list[OwnRating]:
    rows = connection.execute(select(ratings).where(ratings.c.account == account).order_by(ratings.c.game)).all()
    return [
        OwnRating(row.game, _rank_of(connection, row), round(row.rating, 2), row.games, row.wins)
        for row in rows
        if row.game in games
    ]


def _is_listed_in(game: str) -> ColumnElement[bool]:
    return (ratings.c.game == game) & ~sanctions.is_banned(ratings.c.account, time.time())


def _rows_from(connection: Connection, game: str, offset: int, limit: int) -> list[Row[Any]]:
    # The players before the page are passed over in the index, without reading their accounts.
    positions = select(ratings.c.rating, ratings.c.account).where(_is_listed_in(game)).order_by(*_BEST_FIRST)
    first = connection.execute(positions.offset(offset).limit(1)).first()
    if first is None:
        return []
    page = _PLAYERS.where(_is_listed_in(game), tuple_(*first) >= _POSITION)
    return list(connection.execute(page.order_by(*_BEST_FIRST).limit(limit)))


def _read_player(connection: Connection, game: str, account: int) -> RatedPlayer | None:
    row = connection.execute(_PLAYERS.where(_is_listed_in(game), ratings.c.account == account)).first()
    return None if row is None else _player(row, _rank_of(connection, row))


def _rank_of(connection: Connection, row: Row[Any]) -> int:
    """Bans are few, so it is quicker to take off the banned who are ahead than to ask it of everybody who is."""
    is_ahead = (ratings.c.game == row.game) & (tuple_(row.rating, row.account) < _POSITION)
    ahead = select(func.count()).where(is_ahead)
    # OFFSET keeps PostgreSQL from turning this into a join, for which it might read every rating.
    its_rating = select(ratings.c.account).where(ratings.c.account == sanction_rows.c.account, is_ahead).offset(0)
    banned = select(func.count()).select_from(sanction_rows).where(sanctions.holds("ban", time.time()))
    banned_ahead = banned.where(exists(its_rating))
    rank: int = connection.execute(select(ahead.scalar_subquery() - banned_ahead.scalar_subquery() + 1)).scalar_one()
    return rank


def _player(row: Row[Any], rank: int) -> RatedPlayer:
    return RatedPlayer(rank, row.name, round(row.rating, 2), row.games, row.wins, row.draws, row.losses)
