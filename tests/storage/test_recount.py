"""Migration 3 corrects the counts and the places that release 1 stored."""

from collections import Counter, defaultdict
from random import Random

import sqlalchemy as sa
from alembic import command

from gameserver.rooms.results import rank_last
from gameserver.storage import formats, schema
from tests.support.databases import connected

BOT = None


class History:
    """Keeps results and counts as release 1 did, and beside them the counts that are right."""

    def __init__(self, accounts):
        self.accounts = set(accounts)
        self.matches, self.results = [], []
        self.old_counts, self.right_counts = defaultdict(Counter), defaultdict(Counter)
        self.right_places = []

    def play(self, accounts, places, quitters=(), *, game="nim", public=True, run=None):
        room = len(self.matches)
        self.matches.append((room, game, "{}", public, run, 1, room))
        for seat, (account, place) in enumerate(zip(accounts, places, strict=True)):
            self.results.append((room, seat, account, "", place, "{}", seat in quitters, True))
        can_be_rated = public and run is None
        right = rank_last(places, quitters) if can_be_rated else places
        self.right_places += right
        seats = {account: seat for seat, account in enumerate(accounts) if account in self.accounts}
        for account, seat in seats.items() if can_be_rated and len(seats) >= 2 else ():
            self.old_counts[account, game].update(games=1, wins=int(places[seat] == 1 and seat not in quitters))
            at_the_top = "draws" if len(set(right)) == 1 else "wins"
            lost = seat in quitters or right[seat] > min(right)
            self.right_counts[account, game].update(["games", "losses" if lost else at_the_top])

    def migrated(self, url):
        """The games, wins, draws and losses by account and game, and all places."""
        ratings = [
            (account, game, 30, 5, 15, old["games"], old["wins"])
            for (account, game), old in self.old_counts.items()
            if account in self.accounts
        ]
        with connected(url) as connection:
            config = formats._config()
            config.attributes["connection"] = connection
            command.upgrade(config, "1")
            connection.execute(
                sa.insert(schema.accounts), [{"id": each, "name": "", "created_at": 0} for each in self.accounts]
            )
            for name, rows in ("matches", self.matches), ("results", self.results), ("ratings", ratings):
                columns = schema.metadata.tables[name].c.keys()[: len(rows[0])]
                table = sa.table(name, *map(sa.column, columns))
                connection.execute(sa.insert(table), [dict(zip(columns, row, strict=True)) for row in rows])
            command.upgrade(config, "3")
            stored = connection.execute(sa.select(schema.ratings)).all()
            places = connection.scalars(sa.text("SELECT place FROM results ORDER BY room, seat")).all()
        assert {(row.mu, row.sigma, row.rating) for row in stored} == {(30, 5, 15)}
        return {(row.account, row.game): (row.games, row.wins, row.draws, row.losses) for row in stored}, places


def test_only_the_matches_that_were_rated_are_counted_again(database_url):
    history = History(range(1, 10))
    history.play([1, 2], [1, 1])
    history.play([1, 2], [1, 2], quitters=[0])
    history.play([1, 2], [1, 1], public=False)
    history.play([1, 2], [1, 1], run=1)
    history.play([1, BOT], [1, 1])

    # Accounts 7 and 8 are deleted during their matches, which are therefore not rated. Account 9 is deleted later.
    history.accounts -= {7, 8}
    history.play([3, 7], [1, 2], quitters=[1])
    history.play([3, 8], [2, 1], quitters=[1])
    history.play([3, 9], [1, 1])
    history.play([3, 9], [2, 1])
    history.accounts -= {9}

    # The results of this win have been deleted by hand.
    history.old_counts[4, "nim"].update(games=1, wins=1)

    counts, places = history.migrated(database_url)
    assert counts == {
        (1, "nim"): (2, 0, 1, 1),
        (2, "nim"): (2, 1, 1, 0),
        (3, "nim"): (2, 0, 1, 1),
        (4, "nim"): (1, 1, 0, 0),
    }
    assert places == [1, 1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 2, 1, 2, 1, 1, 2, 1]


def test_a_long_random_history_ends_as_if_todays_rules_had_always_held(database_url):
    random, history = Random(3), History(range(1, 21))
    for number in range(2000):
        seats = range(random.randint(2, 4))
        history.play(
            random.choices([BOT, BOT, *sorted(history.accounts)], k=len(seats)),
            [random.randint(1, 3) for _ in seats],
            [seat for seat in seats if random.random() < 0.25],
            game=random.choice(["nim", "race"]),
            public=random.random() < 0.9,
        )
        if number % 400 == 399:
            history.accounts.remove(random.choice(sorted(history.accounts)))
    counts, places = history.migrated(database_url)
    assert counts == {
        key: (right["games"], right["wins"], right["draws"], right["losses"])
        for key, right in history.right_counts.items()
        if key[0] in history.accounts
    }
    assert places == history.right_places
