"""No query of a route costs more for what else is stored. Costs are counted in SQLite's steps and PostgreSQL's rows."""

from unittest.mock import Mock

from sqlalchemy import insert

from gameserver.game.host import Account
from gameserver.hub.batch import Batch, Closing, Farewell, RoomKey
from gameserver.rooms.stakes import StakeChange
from gameserver.storage import (
    account_search,
    accounts,
    entrants,
    farewells,
    journal,
    leaderboards,
    named_accounts,
    notices,
    operator_log,
    pairings,
    private_results,
    profile_edits,
    profiles,
    recordings,
    replays,
    reports,
    results,
    room_keys,
    rooms,
    runs,
    sanctions,
    schema,
    set_aside,
    settling,
    stakes,
    standing_rooms,
    tournament_rounds,
    tournaments,
    webhooks,
)
from tests.support.databases import opened

SIZE = 30_000
NUMBERS = f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {SIZE})"
# Account 1 has played every match, and 2 only the first hundred. The newest matches are private or have no replay.
# So a query that walks back through the matches until its page is full would pass nearly all of them.
FILLING = [
    """INSERT INTO accounts (id, name, name_key, look_key, email_key, created_at, banned_at) {numbers}
       SELECT n, 'name' || n, 'name' || n, {digest}, CASE WHEN n < 9 THEN n || '@example.com' END, 0,
       CASE WHEN n IN (7, 8) THEN n END FROM numbers""",
    "INSERT INTO account_names {numbers} SELECT n, {digest} FROM numbers",
    # Two bans hold. The other rows are mutes, of which ten have ended.
    "INSERT INTO sanctions {numbers} SELECT n, 'ban', '', n, NULL FROM numbers WHERE n IN (7, 8)",
    "INSERT INTO sanctions {numbers} SELECT n, 'mute', '', n, CASE WHEN n <= 10 THEN n END FROM numbers",
    """INSERT INTO reports {numbers} SELECT n, n, n / 2, '', n / 3, '', 'CODE', 'nim', '', '[]',
       CASE WHEN n <= 5 THEN 'open' ELSE 'closed' END, '' FROM numbers""",
    "INSERT INTO operator_log {numbers} SELECT n, n, '', '', '{{}}', 'done' FROM numbers",
    "INSERT INTO tokens {numbers} SELECT {digest}, n, n FROM numbers",
    "INSERT INTO profiles {numbers} SELECT n, CASE WHEN n > {size} - 10 THEN 'rare' ELSE 'nim' END, '0' FROM numbers",
    """INSERT INTO ratings {numbers}
       SELECT n, CASE WHEN n <= 10 THEN 'rare' ELSE 'nim' END, 0, 0, n, 1, 1, 0, 0 FROM numbers""",
    """INSERT INTO rooms (id, code, game, version, opening, opening_seq, snapshot, snapshot_seq, saved_at, closed_at)
       {numbers} SELECT n, 'CODE', 'nim', 1, CASE WHEN n < {size} / 2 THEN {digest} END, 0, {digest}, 0, 0, n
       FROM numbers WHERE n < {size} * 3 / 4""",
    "INSERT INTO journal {numbers} SELECT n, 1, {digest} FROM numbers",
    """INSERT INTO matches {numbers} SELECT n, CASE WHEN n <= 10 THEN 'rare' ELSE 'nim' END, '0',
       n <= 100 OR n >= {size} / 2, CASE WHEN n > {size} - 20 THEN n END, 1, n, 'C' || (n / 2) FROM numbers""",
    "INSERT INTO standing_rooms (game, code) VALUES ('nim', 'GONE')",
    "INSERT INTO run_lists {numbers} SELECT 'nim', '', n, n, n FROM numbers",
    # All of these sleep but ten, and the first three of them are due.
    """INSERT INTO rooms (id, code, game, version, snapshot, snapshot_seq, saved_at, slept_at, wake_at) {numbers}
       SELECT -n, 'C' || n, 'nim', 1, {digest}, 0, 0, 0, CASE WHEN n > 10 THEN n - 13 END FROM numbers""",
    "INSERT INTO seats {numbers} SELECT n / 2, -n, true, false FROM numbers",
    "INSERT INTO results {numbers} SELECT n, 0, 1, 'name', 1, '{{}}', false, true FROM numbers",
    "INSERT INTO results {numbers} SELECT n, 1, 2, 'name', 2, '{{}}', false, true FROM numbers WHERE n <= 100",
    """INSERT INTO farewells (account, made_at, document) {numbers} SELECT n / 64, n, {digest} FROM numbers""",
    "INSERT INTO room_keys {numbers} SELECT 'key' || n, {digest}, n, 'CODE', n FROM numbers",
    "INSERT INTO recordings {numbers} SELECT n, 'nim', n, n > 10, 1, 9, 9, n, '[]' FROM numbers",
    "INSERT INTO recording_pieces {numbers} SELECT (n + 3) / 4, n / 2 * 2, n, {digest} FROM numbers",
    "INSERT INTO recording_lists {numbers} SELECT 0, 'nim', n, n FROM numbers WHERE n <= {size} / 4",
    "INSERT INTO profile_edits {numbers} SELECT n, 'nim', n FROM numbers",
    "INSERT INTO webhooks {numbers} SELECT 'msg' || n, '', n, n, n, n > {size} / 2, 0, NULL, {digest} FROM numbers",
    # Each tournament has ten entrants and ten pairings. The first is open, the second is played, and the rest are over.
    """INSERT INTO tournaments {numbers} SELECT n, '', 'nim', 'swiss', '{{}}', 0,
       CASE n WHEN 1 THEN 'open' WHEN 2 THEN 'playing' ELSE 'finished' END, 1, 1, NULL, 0 FROM numbers""",
    "INSERT INTO entrants {numbers} SELECT n / 10 + 1, n, '', n, 'entered', NULL FROM numbers",
    """INSERT INTO pairings {numbers} SELECT n / 10 + 2, 1, n, 1, n + 9, 19, NULL, NULL, n, 'CODE', 'tournament-' || n,
       CASE WHEN n < 5 THEN 'waiting' WHEN n < 10 THEN 'playing' END FROM numbers""",
    # Three stakes are unclaimed and three are due. Of the rest, rooms hold half, and half could not be returned.
    """INSERT INTO stakes {numbers} SELECT n, n, 'nim', 1, CASE WHEN n <= 3 THEN n END,
       CASE WHEN n > {size} / 2 THEN n / 2 END, CASE WHEN n > 3 AND n <= {size} / 2 THEN n END, 0 FROM numbers""",
]
# What a query may cost. Reading one table through costs at least SIZE rows, or three times as many steps.
BUDGET = {"sqlite": SIZE // 3, "postgresql": SIZE // 30}
ROWS_READ = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
               WHERE relnamespace = 'public'::regnamespace"""
NIM = Mock()
NIM.name = "nim"


def fill(connection):
    is_sqlite = connection.dialect.name == "sqlite"
    digest = "CAST(n AS BLOB)" if is_sqlite else "CAST(CAST(n AS TEXT) AS BYTEA)"
    for statement in FILLING:
        connection.exec_driver_sql(statement.format(numbers=NUMBERS, digest=digest, size=SIZE))
    # PostgreSQL gathers statistics by itself. SQLite does not, and the server does not ask it to.
    if not is_sqlite:
        connection.exec_driver_sql("ANALYZE")


def cost_of(connection, query):
    """What the query gives, and what that cost. Its changes are undone."""
    with connection.begin_nested() as savepoint:
        if connection.dialect.name == "sqlite":
            steps, driver = [], connection.connection.driver_connection
            driver.set_progress_handler(lambda: steps.append(1), 1)
            answer = query(connection)
            driver.set_progress_handler(None, 0)
            cost = len(steps)
        else:
            before = connection.exec_driver_sql(ROWS_READ).scalar()
            answer = query(connection)
            cost = connection.exec_driver_sql(ROWS_READ).scalar() - before
        savepoint.rollback()
    return answer, cost


def listing(game=None, account=None, everything=False, before=None):
    return lambda link: len(replays.listed(link, game, account, everything=everything, before=before, limit=20))


def finish_match(connection):
    room = SIZE + 1
    stored = {"code": "CODE", "game": "nim", "version": 1, "opening": b"", "snapshot": b"", "snapshot_seq": 0}
    connection.execute(insert(schema.rooms).values(id=room, saved_at=0, **stored))
    connection.execute(insert(schema.matches).values((room, "nim", "0", True, None, 1, room)))
    connection.execute(insert(schema.results).values((room, 0, 1, "name", 1, "{}", False, True)))
    return listing(account=1)(connection)


def write_stakes(connection):
    changes = {SIZE: StakeChange(2), SIZE - 1: StakeChange(0, released=True)}
    stakes.write(connection, Batch(stakes={SIZE // 2: changes}, closed=[Closing(SIZE // 3, "CODE", 0, keep=False)]))
    return len(stakes.read_due(connection, "nim", 0, 20))


def return_stakes(connection):
    first, second, _ = stakes.read_again(connection, stakes.read_due(connection, "nim", 6, 20))
    stakes.remove(connection, first.id)
    stakes.postpone(connection, second.id, SIZE)
    return [debt.id for debt in stakes.read_due(connection, "nim", 6, 20)]


def add_farewell(connection):
    farewells.write(connection, Batch(farewells={1: [Farewell(5, 0, lambda changes: b"new")]}))
    documents = farewells.take(connection, farewells.ids_of(connection, 5, 0))
    return len(documents), documents[0], documents[-1]


def follow_tournament_rooms(connection):
    closed = [Closing(5, "CODE", 0, keep=True, was_set_aside=True)]
    pairings.write(connection, Batch(keys={1: RoomKey("tournament-1", b"", "CODE")}, closed=closed))
    return sorted((each.pairing.board, each.pairing.attempt) for each in pairings.read_waiting(connection, 2, 20))


# Each query, and what it must give.
READS = {
    "public replays": (listing(), 20),
    "public replays of a game": (listing("nim"), 20),
    "public replays of a rare game": (listing("rare"), 10),
    "public replays of no game": (listing("chess"), 0),
    "old public replays": (listing(before=6), 5),
    "all replays": (listing(everything=True), 20),
    "all replays of a rare game": (listing("rare", everything=True), 10),
    "a busy account's replays": (listing(account=1), 20),
    "a busy account's replays of a rare game": (listing("rare", 1), 10),
    "an idle account's replays": (listing(account=2), 20),
    "a newcomer's replays": (listing(account=3), 0),
    "one replay": (lambda link: replays.read(link, f"{5:016x}").accounts, [1, 2]),
    "old recordings": (lambda link: len(recordings.listed(link, replays.PUBLIC, "nim", 500, 20)), 20),
    "a run's recording": (lambda link: recordings.read(link, "nim-5").parts, [18, 20]),
    "a part of a recording": (lambda link: recordings.read_part(link, recordings.read(link, f"{5:016x}"), 18), b"1819"),
    "a leaderboard": (lambda link: len(leaderboards.read_page(link, "nim", 0, 20, None).players), 20),
    # A rank costs an entry of the index for each player ahead, and nothing for those behind.
    "a later page": (lambda link: leaderboards.read_page(link, "nim", 200, 20, None).players[0].rating, SIZE - 200),
    "a row off the page": (lambda link: leaderboards.read_page(link, "nim", 0, 20, SIZE - 200).you.rank, 201),
    "an account's ratings": (lambda link: [own.rank for own in leaderboards.read_own(link, SIZE - 9, ["nim"])], [10]),
    "a rare game's leaderboard": (lambda link: len(leaderboards.read_page(link, "rare", 0, 20, None).players), 8),
    "runs": (lambda link: runs.read_page(link, NIM, None, None, 5, 0)[0], SIZE),
    "old runs": (lambda link: len(runs.read_page(link, NIM, None, SIZE - 9, 5, SIZE - 13)[1]), 3),
    "a sleeping room": (lambda link: len(rooms.read_by_code(link, ["C500"], 0)), 1),
    "the rooms that are due": (lambda link: rooms.due_codes(link, 0), ["C11", "C12", "C13"]),
    "the latest sleeping rooms": (lambda link: len(rooms.sleeping_snapshots(link, "", 20)), 20),
    "a sleeping room for the operator": (lambda link: len(rooms.sleeping_snapshots(link, "C500", 20)), 1),
    "an account's seats": (lambda link: sorted(seat.code for seat in rooms.seats_of(link, 50)), ["C100", "C101"]),
    "an account's rooms": (lambda link: sorted(room.code for room in rooms.rooms_of(link, 50)), ["C100", "C101"]),
    "an account's farewells": (lambda link: len(farewells.ids_of(link, 5, farewells.KEPT_SECONDS + 380)), 4),
    "runs with options": (lambda link: runs.read_page(link, NIM, b"1", SIZE, 5, 0)[0], 0),
    "a private room's result": (lambda link: len(private_results.read(link, "nim", "C20", 2)), 2),
    "the result of others' room": (lambda link: private_results.read(link, "nim", "C2000", 2), []),
    "a run's standings": (lambda link: len(results.read_standings(link, "nim", SIZE)), 1),
    "a standing room": (lambda link: standing_rooms.read(link, ["nim"])["nim"].code, "GONE"),
    "the first members": (lambda link: len(profiles.read_members(link, "nim", 0, 20)), 20),
    "later members": (lambda link: len(profiles.read_members(link, "nim", SIZE // 2, 20)), 20),
    "a rare game's members": (lambda link: len(profiles.read_members(link, "rare", 0, 20)), 10),
    "bans": (lambda link: [account.id for account in accounts.banned(link, 200)], [8, 7]),
    "the newest accounts": (lambda link: account_search.search(link, "", 20, 0)[0].account, SIZE),
    "accounts by a name's start": (lambda link: len(account_search.search(link, "1", 20, 0)), 20),
    "muted accounts": (lambda link: account_search.under_sanction(link, "mute", 20, 0)[0].account, SIZE),
    "banned accounts": (lambda link: len(account_search.under_sanction(link, "ban", 20, 0)), 2),
    "the banned among some": (lambda link: sanctions.banned_among(link, [6, 7], 0), {7}),
    "open reports": (lambda link: len(reports.read_page(link, "open", None, 20)), 5),
    "old closed reports": (lambda link: len(reports.read_page(link, "closed", 500, 20)), 20),
    "the reports about an account": (lambda link: len(reports.read_page(link, 5, None, 20)), 3),
    "the operator's log": (lambda link: operator_log.read_page(link, 500, 20)[0].id, 499),
    "a token": (lambda link: accounts.read_token(link, b"5", 0)[0].id, 5),
    "a room's key": (lambda link: room_keys.read(link, "key5").room, 5),
    "a named account": (lambda link: named_accounts.find(link, named_accounts.AccountName(account=5), None).id, 5),
    "a profile's version": (lambda link: profile_edits.read(link, 5, "nim").edits, 5),
    "why a room is set aside": (lambda link: set_aside.cause_for(link, "C500"), None),
    "whether a webhook is due": (lambda link: webhooks.is_any_due(link, 0), False),
    "the oldest webhooks": (lambda link: len(webhooks.read_oldest(link, given_up=True, limit=20)), 20),
    "tournaments": (lambda link: len(tournaments.read_page(link, ["open", "playing", "finished"], None, 20)), 20),
    "running tournaments": (lambda link: len(tournaments.read_playing(link)), 1),
    "a whole tournament": (lambda link: len(tournaments.read_whole(link, 500).pairings), 10),
    "an account's tournaments": (lambda link: [own.room for own in entrants.read_own(link, 12, 20)], ["CODE"]),
    "whether a round goes on": (lambda link: pairings.has_undecided(link, 500), False),
    "matches to end": (pairings.read_closing, []),
    "a login": (lambda link: accounts.read_login(link, "5@example.com").account, 5),
    "a name": (lambda link: accounts.find(link, "name5").id, 5),
    "an account's state": (lambda link: notices.read_states(link, [5])[5].digests, {b"5"}),
}
WRITES = {
    "purging sanctions": (lambda link: sanctions.purge_page(link, 20), 10),
    "pruning a recording": (lambda link: recordings.delete_oldest_part(link, True), 2),
    "pruning reports": (lambda link: reports.prune(link, reports.KEPT_SECONDS + 4), 3),
    "pruning the operator's log": (lambda link: operator_log.prune(link, operator_log.KEPT_SECONDS + 4), 3),
    "a new name": (lambda link: accounts.rename(link, Account(5, "name5", None), "new"), None),
    "upgrading a guest": (lambda link: accounts.upgrade(link, Account(50, "", None), "new", "a@b.c", "hash").id, 50),
    "deleting an account": (lambda link: accounts.remove(link, b"1", 0).id, 1),
    "a purge with nothing to do": (lambda link: accounts.purge_page(link, 0), 0),
    "a page of a large purge": (lambda link: accounts.purge_page(link, SIZE), 20),
    "entering a tournament": (lambda link: entrants.enter(link, 1, 500, "name", None), None),
    "starting a tournament": (lambda link: tournament_rounds.start(link, 1, 0), None),
    "withdrawing": (lambda link: entrants.withdraw(link, 2, 12), None),
    "a tournament's rooms": (follow_tournament_rooms, [(2, 1), (3, 1), (4, 1), (5, 2)]),
    "claiming webhooks": (lambda link: len(webhooks.claim(link, SIZE, SIZE + 20, 20)), 20),
    "pruning webhooks": (lambda link: webhooks.prune(link, 0), 0),
    "pruning journals": (lambda link: journal.prune(link, 11), 10),
    "one farewell too many": (add_farewell, (64, b"321", b"new")),
    "pruning farewells": (lambda link: farewells.prune(link, farewells.KEPT_SECONDS + 11), 10),
    "what a game owes": (lambda link: settling.read_owed(link, "nim", limit=1000), []),
    "what a room owes": (lambda link: settling.read_owed(link, "nim", [5, 6]), []),
    "listing a finished match": (finish_match, 20),
    "a batch's stakes": (write_stakes, 3),
    "returning stakes": (return_stakes, [6]),
    "a page of many owed stakes": (lambda link: len(stakes.read_due(link, "nim", SIZE, 20)), 20),
    "stranded stakes": (lambda link: sorted(stakes.read_stranded(link, 1, [2])), [1, 3]),
    "a stake left behind": (lambda link: stakes.is_cut_off_from_one(link, SIZE // 3, "nim"), False),
    "an unclaimed stake": (lambda link: stakes.release_unclaimed(link, [1, SIZE]), True),
}


async def test_no_query_reads_a_table_through(database_url, monkeypatch):
    def measure(connection, queries, plans):
        if plans is not None:
            connection.exec_driver_sql(f"SET LOCAL plan_cache_mode = {plans}")
            connection.connection.driver_connection.prepare_threshold = 0
        for name, (query, expected) in queries.items():
            answer, cost = cost_of(connection, query)
            assert answer == expected, name
            assert cost <= BUDGET[connection.dialect.name], name

    monkeypatch.setattr(accounts, "PURGED_AT_ONCE", 20)
    async with opened(database_url) as database:
        await database.run(fill)
        # PostgreSQL plans a statement for its values at first, and may later keep one plan for all values.
        for plans in ["force_custom_plan", "force_generic_plan"] if database.remote else [None]:
            await database.read(measure, READS, plans)
            await database.run(measure, WRITES, plans)
