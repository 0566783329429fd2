"""Format 3: ratings count draws and losses beside wins, and a player who quit a rated match has its last place."""

from itertools import groupby

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

MATCHES_AT_ONCE = 500

# Earlier formats rated a public match, other than a run of a standing room, if two of its accounts still existed when
# it ended. They counted a win for each place 1 that had not quit, even in a draw.
#
# Nothing says when an account was deleted, but the stored counts say how many of a player's matches were rated. So
# that many are counted again, the surest first: those with a rival who still exists, and then those with a deleted
# rival who stayed to the end. Deleting an account during a match made it quit.
#
# Every row that this inserts exists, so it is an update. Older versions of SQLite have no UPDATE ... FROM.
_RECOUNT = """
    WITH public_matches AS (
        SELECT matches.room, matches.game, matches.ended_at,
            min(CASE WHEN NOT results.quit THEN results.place END) AS best,
            max(results.place) AS worst,
            count(CASE WHEN results.quit THEN 1 END) AS quitters,
            CASE
                WHEN count(DISTINCT accounts.id) >= 2 THEN 0
                WHEN count(CASE WHEN accounts.id IS NULL AND NOT results.quit THEN results.account END) > 0 THEN 1
                ELSE 2
            END AS doubt
        FROM matches
        JOIN results ON results.room = matches.room
        LEFT JOIN accounts ON accounts.id = results.account
        WHERE matches.public AND matches.run IS NULL
        GROUP BY matches.room, matches.game, matches.ended_at
        HAVING count(DISTINCT results.account) >= 2
    ), played AS (
        SELECT results.account, game, ended_at, doubt,
            CASE WHEN place = 1 AND NOT quit THEN 1 ELSE 0 END AS counted_as_win,
            CASE WHEN place = best AND NOT quit AND (worst > best OR quitters > 0) THEN 1 ELSE 0 END AS is_win,
            CASE WHEN worst = best AND quitters = 0 THEN 1 ELSE 0 END AS is_draw
        FROM public_matches
        JOIN results ON results.room = public_matches.room
        -- An account that had two seats was rated for the later one.
        WHERE results.account IS NOT NULL AND NOT EXISTS (
            SELECT 1 FROM results AS later
            WHERE later.room = results.room AND later.seat > results.seat AND later.account = results.account
        )
    ), surest_first AS (
        SELECT played.*, row_number() OVER (PARTITION BY account, game, counted_as_win ORDER BY doubt, ended_at) AS nth
        FROM played
    )
    INSERT INTO ratings (account, game, mu, sigma, rating, games, wins, draws)
    SELECT ratings.account, ratings.game, mu, sigma, rating, games,
        wins - sum(counted_as_win) + sum(is_win), sum(is_draw)
    FROM surest_first
    JOIN ratings ON ratings.account = surest_first.account AND ratings.game = surest_first.game
    WHERE nth <= CASE WHEN counted_as_win = 1 THEN wins ELSE games - wins END
    GROUP BY ratings.account, ratings.game, mu, sigma, rating, games, wins
    ON CONFLICT (account, game) DO UPDATE SET wins = excluded.wins, draws = excluded.draws
"""
_WITH_A_QUITTER_AHEAD = sa.text("""
    SELECT results.room FROM results JOIN matches ON matches.room = results.room
    WHERE matches.public AND matches.run IS NULL
    GROUP BY results.room
    HAVING min(CASE WHEN quit THEN place END) <= max(CASE WHEN NOT quit THEN place END)
""")
_READ_SEATS = sa.text("SELECT room, seat, place, quit FROM results WHERE room IN :rooms ORDER BY room, seat")
_SET_PLACE = sa.text("UPDATE results SET place = :place WHERE room = :room AND seat = :seat")


def upgrade() -> None:
    for name in ("draws", "losses"):
        op.add_column("ratings", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
    # This needs the places as they were when the wins were counted, so it comes first.
    op.execute(_RECOUNT)
    op.execute("UPDATE ratings SET losses = games - wins - draws")
    _move_quitters_last()


def _move_quitters_last() -> None:
    """Their ratings already count them as last."""
    connection = op.get_bind()
    rooms = connection.scalars(_WITH_A_QUITTER_AHEAD).all()
    read_seats = _READ_SEATS.bindparams(sa.bindparam("rooms", expanding=True))
    for first in range(0, len(rooms), MATCHES_AT_ONCE):
        page = connection.execute(read_seats, {"rooms": rooms[first : first + MATCHES_AT_ONCE]}).all()
        changes = []
        for room, rows in groupby(page, lambda row: row.room):
            seats = list(rows)
            places = _rank_last([row.place for row in seats], [row.quit for row in seats])
            changes += [{"room": room, "seat": row.seat, "place": new} for row, new in zip(seats, places, strict=True)]
        connection.execute(_SET_PLACE, changes)


def _rank_last(places: list[int], has_quit: list[bool]) -> list[int]:
    """A copy of the room's rule, since a migration must not change with it. The others move up."""
    given = sorted(set(places))
    others = sorted({place for place, left in zip(places, has_quit, strict=True) if not left})
    moved_up = dict(zip(others, given, strict=False))
    last = max(given[-1], moved_up[others[-1]] + 1)
    return [last if left else moved_up[place] for place, left in zip(places, has_quit, strict=True)]
