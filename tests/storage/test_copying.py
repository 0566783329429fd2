"""`gameserver db copy`, from SQLite to PostgreSQL."""

import asyncio
import json
import math
import os
import signal
import tracemalloc
from contextlib import asynccontextmanager, suppress

import pytest
from sqlalchemy import BigInteger, MetaData, delete, insert

from gameserver.storage import copied_tables, copying
from gameserver.storage.engines import DatabaseError
from tests.cluster.nodes import LEDGER, clustered, until, writes
from tests.compat import test_databases as release_1
from tests.compat.dumps import A_CENTURY
from tests.compat.servers import RECORDED, started
from tests.storage.copies import content, documented, fails, release_1_database, succeeds
from tests.support.databases import connected, opened, refusal, rows
from tests.support.live import NIM, PROGRAM, ROOT, eventually, free_port, output_of, serving, spawned
from tests.support.services import query

POT = ROOT / "tests/support/pot.py"
WAITING = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'"
# The copy stops before its table `tokens`, for as long as somebody holds advisory lock 1.
PAUSE = """
CREATE FUNCTION pause() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
    IF current_query() ~ 'tokens.*DISABLE TRIGGER' THEN PERFORM pg_advisory_xact_lock(1); END IF;
END $$;
CREATE EVENT TRIGGER pause ON ddl_command_start EXECUTE FUNCTION pause()
"""


@pytest.fixture
def old(tmp_path):
    return release_1_database(tmp_path / "old.db")


@pytest.fixture
def new(tmp_path):
    """A database in today's format that has no rows."""
    succeeds("upgrade", "--database", url := f"sqlite:///{tmp_path}/new.db")
    return url


@pytest.fixture
def target(postgres):
    return postgres.fresh()


def awkward_value(column, number):
    """For row 1 or 2 of any table. Keys are those numbers, so that every reference finds its row."""
    kind = column.type.python_type
    if kind is int:
        is_key = column.primary_key or column.foreign_keys
        return number if is_key else (2**63 if isinstance(column.type, BigInteger) else 2**31) - number
    if column.nullable and number == 2:
        return None
    return {
        bool: number == 1,
        float: (math.pi * 1e9, math.inf)[number - 1],
        str: ("\\N\t'é\U0001f0a1\"\r\n\\.\n", "")[number - 1],
        bytes: (bytes(range(256)), b"")[number - 1],
    }[kind]


def test_every_row_of_every_table_arrives_as_it_was(new, target):
    with connected(new) as connection:
        found = MetaData()
        found.reflect(connection)
        for table in found.sorted_tables:
            # The commit log is not copied but filed, which the tests that play on after a kill check.
            if table.name not in ("alembic_version", "daybook"):
                connection.execute(delete(table))
                connection.execute(insert(table), [{c.name: awkward_value(c, n) for c in table.c} for n in (1, 2)])
    before = content(new)
    said = succeeds("copy", new, target)
    assert content(target) == before
    assert [name for name, found in before.items() if f"{name}: {len(found)} of" not in said] == [
        "alembic_version",
        "daybook",
    ]
    assert "Leaving out" not in said


def test_new_ids_follow_those_of_deleted_rows(new, target):
    additions = {
        "accounts": "(name, created_at) VALUES ('ana', 0)",
        "farewells": "(account, made_at, document) VALUES (1, 0, {})",
        "outages": "(uptime, began_at, seconds) VALUES (0, 0, 1)",
    }
    for table, addition in [*additions.items()] * 3:
        rows(new, f"INSERT INTO {table} " + addition.format("x'00'"))
    rows(new, "DELETE FROM accounts WHERE id = 3")
    rows(new, "DELETE FROM farewells")
    succeeds("copy", new, target)
    for table, addition in additions.items():
        assert rows(target, f"INSERT INTO {table} " + addition.format("''") + " RETURNING id") == [(4,)]


async def test_what_release_1_left_at_a_kill_plays_on_and_the_source_keeps_its_format(tmp_path, old, target):
    told = json.loads((RECORDED / "databases/sqlite.json").read_text())
    before = (tmp_path / "old.db").read_bytes()
    assert "migrating that from format 1" in succeeds("copy", old, env={"GAMESERVER_COPY_TO": target})
    assert (tmp_path / "old.db").read_bytes() == before and list(tmp_path.iterdir()) == [tmp_path / "old.db"]
    async with started(tmp_path, "--database", target, *A_CENTURY) as site:
        assert "Traceback" not in site.output
        await release_1.check_history(site, told)
        await release_1.check_accounts(site, told)
        await release_1.check_arena(site, told)
        await asyncio.gather(*(release_1.play_on(site, told, name) for name in told["rooms"]))
        await release_1.check_new_results(site, told)


async def test_a_cluster_plays_on_from_a_killed_server_with_its_sleeping_and_set_aside_rooms(tmp_path, postgres):
    source = f"sqlite:///{tmp_path}/gameserver.db"
    async with serving(tmp_path, database=source) as site:
        gus, hal = await site.player("gus"), await site.player("hal")
        aside = await site.match("nim", gus, hal)
        await gus.ok("take", 2)
        stones = gus.view["stones"]

    async with clustered(tmp_path, postgres) as cluster:
        # This server lacks the game nim, so it sets that room aside.
        async with spawned(tmp_path, "--game", LEDGER, "--game", POT) as site:
            assert await (await site.player("gus", gus.token)).refused("join", aside) == "room_set_aside"
            ana, ben, cy, dan, eve, fay = [
                await site.player(name) for name in ("ana", "ben", "cy", "dan", "eve", "fay")
            ]
            asleep = await site.match("ledger", cy, dan)
            await cy.ok("write", 7)
            await asyncio.gather(cy.close(), dan.close())
            awake = await site.match("ledger", ana, ben)
            table = await site.match("pot", eve, fay)
            await fay.ok("bet", 3)
            await eve.ok("collect")
            assert "is using" in await asyncio.to_thread(copy_refusal, source, cluster.database)
            await eventually(lambda: rows(source, f"SELECT 1 FROM rooms WHERE code = '{asleep}' AND wake_at"))
            for mark in range(6):
                await ana.ok("write", mark)

        await output_of(*documented("gameserver db copy", postgres, cluster.database), cwd=tmp_path)
        assert rows(source, "SELECT 1 FROM daybook") and not cluster.query("SELECT 1 FROM daybook")
        times = "SELECT code, wake_at, aside_since, seconds FROM rooms, uptime ORDER BY rooms.id"
        assert cluster.query(times) == rows(source, times)

        first, second = await cluster.add(2, games=(LEDGER, POT, NIM))
        for code, one, other, marks in (awake, ana, ben, [*range(6)]), (asleep, cy, dan, [7]):
            one, other = await rejoined(first, one, code), await rejoined(second, other, code)
            await writes(other, 99)
            await eventually(lambda one=one, marks=marks: one.view["marks"] == [*marks, 99])
        for player, chips in (fay, 97), (eve, 103):
            await (await rejoined(second, player, table)).ok("leave")
            await until(lambda player=player, chips=chips: has_chips(first, player, chips))
        hal = await rejoined(first, hal, aside)
        await hal.ok("take", 1)
        assert hal.view["stones"] == stones - 1


def copy_refusal(source, target, report=print):
    with pytest.raises(DatabaseError) as error:
        copying.copy(source, target, report)
    return str(error.value)


async def rejoined(node, player, code):
    player = await node.player(player.name, player.token)

    async def joins():
        return await player.send("join", code) is None

    await until(joins)
    return player


async def has_chips(node, player, chips):
    return (await node.call("GET", "/pot/purse", player.token))[1] == {"chips": chips}


def test_a_target_with_any_table_is_refused_and_left_as_it_is(old, target):
    rows(target, "CREATE TABLE recipes AS SELECT 1")
    assert "is not empty: it has tables (recipes)" in fails("copy", old, target)
    assert content(target) == {"recipes": {(1,)}}
    rows(target, "DROP TABLE recipes")
    succeeds("copy", old, target)
    copied = content(target)
    assert "is not empty" in fails("copy", old, target) and content(target) == copied


def test_a_value_that_postgresql_cannot_store_is_named_by_its_row_and_nothing_is_copied(new, target):
    rows(new, "INSERT INTO results VALUES (7, 0, NULL, 'hush' || char(0), 1 << 31, x'00', 2, 1)")
    rows(new, "INSERT INTO tokens VALUES (x'ab', 5, 0)")
    result = "the row of results where room = 7 AND seat = 0, "
    for complaint, repair in (
        (result + "name must be a text without a NUL", "UPDATE results SET name = 'ana'"),
        (result + "place must be a whole number of 32 bits", "UPDATE results SET place = 1"),
        (result + "rewards must be a text", "UPDATE results SET rewards = '{}'"),
        (result + "quit must be 0 or 1", "UPDATE results SET quit = 0"),
        ("the row of tokens where digest = X'AB', account names no row of accounts", "DELETE FROM tokens"),
    ):
        said = fails("copy", new, target)
        assert complaint in said and "Nothing was copied" in said and "hush" not in said
        rows(new, repair)

    # Only PostgreSQL itself knows that this is too long for an index.
    rows(new, "INSERT INTO run_lists VALUES ('hush', hex(randomblob(5000)), 1, 1, 1)")
    said = fails("copy", new, target)
    assert "at the table run_lists, index row" in said and "hush" not in said
    assert content(target) == {}


def test_what_was_added_by_hand_is_named_as_left_out(new, target):
    rows(new, "CREATE TABLE notes (line)")
    rows(new, "ALTER TABLE accounts ADD COLUMN shoe_size")
    said = succeeds("copy", new, target)
    assert "Leaving out the table notes" in said and "Leaving out the column accounts.shoe_size" in said


def test_bad_urls_are_named_without_their_passwords(tmp_path, old, postgres, target):
    secret = target.replace("test@", "test:hush@")
    (tmp_path / "empty.db").touch()
    (tmp_path / "notes.txt").write_text("not a database " * 100)
    newer = release_1_database(tmp_path / "newer.db")
    rows(newer, "UPDATE alembic_version SET version_num = '999'")
    for source, to, cause in (
        (secret, old, "from SQLite to PostgreSQL"),
        (old, old, "from SQLite to PostgreSQL"),
        ("old.db", secret, "must be a URL"),
        (f"sqlite:///{tmp_path}/missing.db", secret, "There is no database"),
        (f"sqlite:///{tmp_path}/empty.db", secret, "none of the server's tables"),
        (f"sqlite:///{tmp_path}/notes.txt", secret, "not a database"),
        (newer, secret, "newer release"),
        (old, postgres.url("missing?password=hush"), 'database "missing" does not exist'),
        (old, f"postgresql://test:hush@127.0.0.1:{free_port()}/games", "Cannot open"),
        (old, target.replace("test@", "test:a@hush@"), "%40"),
    ):
        said = fails("copy", source, to)
        assert cause in said and "hush" not in said
    assert "hush" not in succeeds("copy", old, secret)


def test_a_large_table_passes_through_little_memory_and_reports_as_it_goes(new, target, monkeypatch):
    monkeypatch.setattr(copied_tables, "BATCH_BYTES", 500_000)
    monkeypatch.setattr(copied_tables, "REPORT_SECONDS", 0)
    numbers = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 300)"
    rows(new, f"INSERT INTO journal {numbers} SELECT 1, n, zeroblob(100000) FROM numbers")
    said = []

    def report(line):
        # What was imported and read before the first row does not count.
        if line.startswith("Checking"):
            tracemalloc.start()
        said.append(line)

    try:
        copying.copy(new, target, report)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 5_000_000 and {"journal: 5 of 300", "journal: 300 of 300"} < set(said)
    assert rows(target, "SELECT sum(length(entry)) FROM journal") == [(30_000_000,)]


def test_a_connection_that_is_lost_within_a_table_is_named_and_leaves_nothing(old, target, monkeypatch):
    monkeypatch.setattr(copied_tables, "BATCH_BYTES", 1)
    monkeypatch.setattr(copied_tables, "REPORT_SECONDS", 0)
    others = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"

    def report(line):
        if line.startswith("accounts: 2 of"):
            query(target, f"SELECT pg_terminate_backend(pid, 10000) FROM ({others}) AS others")

    said = copy_refusal(old, target, report)
    assert "Nothing was copied" in said and "at the table accounts" in said and content(target) == {}


@asynccontextmanager
async def halfway(source, target, folder):
    """The command's process, which has copied the accounts and waits. It goes on when `resume` is called."""
    query(target, PAUSE)
    (folder / "temporary").mkdir()
    with connected(target) as holder:
        holder.exec_driver_sql("SELECT pg_advisory_xact_lock(1)")
        process = await asyncio.create_subprocess_exec(
            *(PROGRAM, "db", "copy", source, target),
            env=os.environ | {"TMPDIR": str(folder / "temporary")},
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            await eventually(lambda: query(target, WAITING))
            yield process, holder.rollback
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


@pytest.mark.parametrize("trouble", [signal.SIGKILL, signal.SIGTERM])
async def test_a_copy_that_is_cut_off_leaves_the_target_empty_for_the_next_try(tmp_path, old, target, trouble):
    async with halfway(old, target, tmp_path) as (process, _):
        process.send_signal(trouble)
        said = (await process.communicate())[1].decode()
    assert process.returncode != 0 and "accounts: " in said and "Traceback" not in said
    assert content(target) == {}
    assert trouble == signal.SIGKILL or not list((tmp_path / "temporary").iterdir())
    succeeds("copy", old, target)


async def test_meanwhile_a_server_is_refused_by_the_source_and_waits_for_the_whole_target(tmp_path, old, target):
    async def start_server():
        async with opened(target) as database:
            return await database.read(lambda link: link.exec_driver_sql("SELECT count(*) FROM tokens").scalar())

    async with halfway(old, target, tmp_path) as (process, resume):
        starting = asyncio.create_task(start_server())
        await eventually(lambda: len(query(target, WAITING)) == 2)
        assert "locked" in await refusal(old)
        resume()
        assert await process.wait() == 0
    assert await starting == len(content(target)["tokens"]) > 0
    assert rows(old, "SELECT * FROM alembic_version") == [("1",)]
