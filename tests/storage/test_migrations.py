"""Migrating a database of format 1, also with migrations that are yet to be written or that go wrong."""

import asyncio
import sqlite3
from contextlib import ExitStack, closing, contextmanager

import pytest
import sqlalchemy as sa
from alembic import command, op
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.util import CommandError
from click.testing import CliRunner

from gameserver.game.refusals import Rejected
from gameserver.migrations.tables import altering
from gameserver.storage import accounts, engines, formats, locks, replays, schema
from gameserver.storage.database import Database
from gameserver.tools.cli import main
from tests.compat import release_1
from tests.support.databases import connected, opened, refusal, rows
from tests.support.live import PROGRAM, output_of, spawned

FORMAT_1_ROWS = """
INSERT INTO accounts (name, created_at) VALUES ('ana', 0), ('signed out', 0), ('deleted', 0);
DELETE FROM accounts WHERE name = 'deleted';
INSERT INTO tokens VALUES ('digest', 1, 1e11);
INSERT INTO profiles VALUES (1, 'nim', '{}');
INSERT INTO ratings VALUES (1, 'nim', 25, 8, 1, 1, 1);
INSERT INTO rooms (id, code, game, version, opening, snapshot, snapshot_seq, saved_at)
    VALUES (1, 'A', 'nim', 1, 'x', 'x', 0, 0), (2, 'B', 'nim', 1, 'x', 'x', 0, 0), (3, 'C', 'race', 1, NULL, 'x', 0, 0),
    (5, 'E', 'nim', 1, 'x', 'x', 0, 0);
INSERT INTO matches VALUES (1, 'nim', '{}', true, NULL, 1, 1), (2, 'nim', '{}', false, NULL, 1, 2),
    (3, 'race', '{}', true, NULL, 1, 3), (4, 'nim', '{}', true, NULL, 1, 4);
INSERT INTO results VALUES (2, 0, 1, 'ana', 1, '{}', false, true), (2, 1, 1, 'ana', 2, '{}', true, true),
    (2, 2, NULL, 'bot', 3, '{}', false, true), (3, 0, 1, 'ana', 1, '{}', false, true)
"""
only_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
only_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


@pytest.fixture
def old(database_url, monkeypatch):
    """The URL of a database in format 1."""
    monkeypatch.setattr(locks, "BUSY_SECONDS", 0)
    monkeypatch.setattr(locks, "RELEASE_SECONDS", 0.3)
    with connected(database_url) as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        config = formats._config()
        config.attributes["connection"] = connection
        command.upgrade(config, "1")
        for statement in FORMAT_1_ROWS.split(";"):
            connection.exec_driver_sql(statement)
    return database_url


@pytest.fixture
def next_migration(monkeypatch):
    """Decorates a function that is to run after the real migrations, as one more would."""
    upgrade = formats._upgrade

    def add(step):
        def upgrade_further(connection):
            upgrade(connection)
            with Operations.context(MigrationContext.configure(connection)):
                step()

        monkeypatch.setattr(formats, "_upgrade", upgrade_further)

    return add


def format_of(url):
    return rows(url, "SELECT version_num FROM alembic_version")[0][0]


def listed(connection, game=None, account=None, everything=False):
    found = replays.listed(connection, game, account, everything=everything, before=None, limit=9)
    return [int(summary.id, 16) for summary in found]


@contextmanager
def older_server(url, tmp_path, lock="pg_advisory_lock_shared"):
    """Holds what an idle server of release 1 holds."""
    with ExitStack() as stack:
        connection = stack.enter_context(connected(url))
        if connection.dialect.name == "sqlite":
            stack.enter_context(closing(sqlite3.connect(tmp_path / "test.db.lock"))).execute("BEGIN EXCLUSIVE")
            connection.exec_driver_sql("SELECT * FROM accounts").all()
        else:
            connection.exec_driver_sql(f"SELECT {lock}({engines.SERVING})")
        connection.commit()
        yield


async def test_the_replays_of_format_1_are_listed_for_those_who_saw_them(old):
    async with opened(old) as database:
        assert await database.run(listed) == await database.run(listed, "nim") == [1]
        assert await database.run(listed, account=1) == await database.run(listed, "nim", 1) == [2]
        assert await database.run(listed, everything=True) == [2, 1]
        assert await database.run(listed, "race", everything=True) == []


async def test_stored_names_that_look_alike_keep_working_and_admit_no_third(old):
    names = ["Bob", "\u0412ob", "\u3164", "Eve"]
    with connected(old) as connection:
        add = sa.text("INSERT INTO accounts (name, name_key, created_at) VALUES (:name, :key, 0)")
        connection.execute(add, [{"name": name, "key": accounts.key_of(name)} for name in names])

    async def is_refused(work, *arguments):
        with pytest.raises(Rejected) as refusal:
            await database.run(work, *arguments)
        return refusal.value.code == "name_taken"

    async with opened(old) as database:
        bob, look_alike, _, eve = found = [await database.run(accounts.find, name) for name in names]
        assert [account.name for account in found] == names
        await database.run(accounts.rename, look_alike, "\u0412OB")
        assert await is_refused(accounts.rename, look_alike, "bob")
        assert await is_refused(accounts.rename, bob, "\u0415ve")
        await database.run(accounts.rename, bob, "Robert")
        assert await is_refused(accounts.rename, eve, "B0b")
        await database.run(accounts.rename, look_alike, "Boris")
        await database.run(accounts.rename, eve, "B0b")
        # A guest's name was never reserved.
        await database.run(accounts.register, "ana", "ana@example.com", "hash", 0)


async def test_a_guest_who_signed_out_in_format_1_is_still_purged(old):
    async with opened(old) as database:
        await database.run(accounts.purge_page, 1)
    assert rows(old, "SELECT name FROM accounts") == [("ana",)]


async def test_a_room_that_fell_asleep_in_format_4_gets_its_phase(old):
    with connected(old) as connection:
        config = formats._config()
        config.attributes["connection"] = connection
        command.upgrade(config, "4")
        connection.exec_driver_sql("DELETE FROM results WHERE room = 3")
        connection.exec_driver_sql("DELETE FROM matches WHERE room = 3")
        connection.exec_driver_sql("UPDATE rooms SET slept_at = 0, wake_at = 1e11 WHERE code != 'B'")
    async with opened(old):
        phases = rows(old, "SELECT code, phase FROM rooms ORDER BY code")
    assert phases == [("A", "finished"), ("B", None), ("C", "lobby"), ("E", "playing")]


async def test_altering_tables_keeps_their_rows_ids_triggers_and_foreign_keys(old, next_migration):
    @next_migration
    def alter_every_table():
        for table in schema.metadata.tables:
            with altering(table) as batch:
                batch.add_column(sa.Column("added", sa.Integer))
        with altering("tokens") as batch:
            batch.drop_constraint("tokens_account_fkey", type_="foreignkey")

    def count(connection):
        tables = schema.tokens, schema.profiles, schema.ratings
        return [connection.scalar(sa.select(sa.func.count()).where(table.c.account == 1)) for table in tables]

    def check(connection):
        assert count(connection) == [1, 1, 1]
        assert accounts.register(connection, "ben", "ben@example.com", "hash", 0).id == 4
        match = {"room": 5, "game": "nim", "options": "{}", "public": True, "seconds": 1, "ended_at": 5}
        connection.execute(sa.insert(schema.matches), match)
        connection.execute(sa.delete(schema.accounts))
        assert accounts.register(connection, "eve", "eve@example.com", "hash", 0).id == 5
        return listed(connection), count(connection)

    async with opened(old) as database:
        assert await database.run(check) == ([5, 1], [1, 0, 0])


@only_sqlite
async def test_a_migration_that_loses_autoincrement_is_undone(old, next_migration):
    @next_migration
    def copy_accounts():
        with op.batch_alter_table("accounts", recreate="always"):
            pass

    assert "the id of a deleted one" in await refusal(old)
    assert (format_of(old), rows(old, "SELECT seq FROM sqlite_sequence")) == ("1", [(3,)])


@only_sqlite
async def test_a_migration_that_orphans_rows_is_undone(old, next_migration):
    next_migration(lambda: op.execute("DELETE FROM accounts"))
    assert "rows of account_names, profiles, ratings, tokens would refer" in await refusal(old)
    assert (format_of(old), len(rows(old, "SELECT * FROM accounts"))) == ("1", 2)


@only_sqlite
async def test_rows_that_were_orphaned_by_hand_do_not_stop_a_migration(old):
    rows(old, "DELETE FROM accounts")
    async with opened(old):
        assert format_of(old) == formats.current()


async def test_a_migration_that_fails_is_undone_and_not_taken_for_a_newer_release(old, next_migration):
    @next_migration
    def fail():
        raise CommandError("no such script")

    assert (await refusal(old)).endswith("which is unchanged. Its migration failed: no such script")
    with connected(old) as connection:
        assert (formats.stored(connection), sa.inspect(connection).has_table("replay_lists")) == ("1", False)


async def test_a_newer_format_is_refused(old):
    rows(old, "UPDATE alembic_version SET version_num = '99'")
    assert "newer release" in await refusal(old)
    assert "newer release" in CliRunner().invoke(main, ["replay", "--database", old]).output


async def test_every_constraint_of_a_new_table_has_a_name(old):
    def names(connection):
        inspector = sa.inspect(connection)
        constraints = [inspector.get_pk_constraint("replay_lists"), *inspector.get_foreign_keys("replay_lists")]
        return [constraint["name"] for constraint in constraints]

    async with opened(old) as database:
        assert await database.run(names) == ["replay_lists_pkey", "replay_lists_room_fkey"]


@only_postgresql
async def test_no_timeout_ends_a_migration(old, next_migration):
    timeouts, seen = ["idle_in_transaction_session_timeout", "statement_timeout", "lock_timeout"], []
    for name in timeouts:
        rows(old, f"ALTER DATABASE {old.rpartition('/')[2]} SET {name} = '9s'")
    next_migration(lambda: seen.extend(op.get_bind().exec_driver_sql(f"SHOW {name}").scalar() for name in timeouts))
    async with opened(old):
        assert seen == ["0", "0", "0"]


@pytest.mark.parametrize("shared", [False, True])
async def test_nothing_is_migrated_beneath_an_older_server(old, tmp_path, shared):
    with older_server(old, tmp_path, "pg_advisory_lock_shared" if shared else "pg_advisory_lock"):
        message = await refusal(old, shared=shared)
        assert ("older release" in message, "gameserver db upgrade" in message, format_of(old)) == (True, True, "1")
    database = Database(old)
    assert await database.open() == ("1", formats.current())
    await database.close()


async def test_a_real_server_of_release_1_is_left_running_and_cannot_return_after_the_upgrade(database_url, tmp_path):
    program, upgrade = release_1.extract(tmp_path / "release-1"), ["db", "upgrade", "--database", database_url]
    async with spawned(tmp_path, "--database", database_url, program=program) as site:
        result = await asyncio.to_thread(CliRunner().invoke, main, upgrade)
        assert (result.exit_code, "older release" in result.output) == (1, True)
        await site.guest()
    async with opened(database_url):
        (tmp_path / "test.db.lock").unlink(missing_ok=True)
        with pytest.raises(AssertionError, match=r"newer release|Another server"):
            async with spawned(tmp_path, "--database", database_url, program=program):
                pass


@only_sqlite
async def test_an_older_server_is_found_without_its_lock_file(old, tmp_path):
    with older_server(old, tmp_path):
        (tmp_path / "test.db.lock").unlink()
        assert ("older release" in await refusal(old), format_of(old)) == (True, "1")


@only_postgresql
async def test_an_older_node_that_is_cut_off_during_the_migration_loses_its_lease(old):
    rows(old, "INSERT INTO nodes VALUES (7, 0, 'about'); INSERT INTO commits VALUES (7, 0)")
    rows(old, "INSERT INTO claims VALUES ('E', 7, 0)")
    async with opened(old, shared=True):
        assert (rows(old, "SELECT * FROM commits"), rows(old, "SELECT name, node FROM claims")) == ([], [("E", None)])


@only_postgresql
async def test_nodes_that_start_together_upgrade_once(old):
    nodes = [Database(old, shared=True) for _ in range(4)]
    found = await asyncio.gather(*(node.open() for node in nodes), return_exceptions=True)
    for node in nodes:
        await node.close()
    now = formats.current()
    assert sorted(found) == [("1", now), (now, now), (now, now), (now, now)]


async def test_the_replay_command_asks_for_the_upgrade_and_then_reads(old):
    for arguments in ([], ["0" * 15 + "1"]):
        result = CliRunner().invoke(main, ["replay", *arguments, "--database", old])
        assert (result.exit_code, "has format 1" in result.output, "db upgrade" in result.output) == (1, True, True)
    said = await output_of(PROGRAM, "db", "upgrade", "--database", old)
    assert said.decode() == f"Upgraded from 1 to {formats.current()}\n"
    assert len(CliRunner().invoke(main, ["replay", "--database", old]).output.splitlines()) == 2
