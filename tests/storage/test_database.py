import asyncio
import os
import sqlite3
from contextlib import closing
from urllib.parse import quote

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert, select

from gameserver.storage import formats, schema
from gameserver.storage.engines import read_url
from tests.support.databases import opened, refusal
from tests.support.live import PROGRAM, free_port, output_of, spawned


async def test_the_migrations_give_the_tables_of_the_schema(database):
    assert await database.run(lambda link: compare_metadata(MigrationContext.configure(link), schema.metadata)) == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_commits_are_synced_to_a_file_that_only_its_owner_reads(database, tmp_path):
    def pragmas(connection):
        names = "journal_mode", "synchronous", "fullfsync"
        return [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in names]

    assert await database.run(pragmas) == ["wal", 2, 1]
    assert {os.stat(tmp_path / name).st_mode & 0o777 for name in ("test.db", "test.db-wal")} == {0o600}  # noqa: PTH116


async def test_work_that_raises_is_undone(database):
    def work(connection):
        connection.execute(insert(schema.accounts).values(name="ana", created_at=0))
        raise KeyError

    with pytest.raises(KeyError):
        await database.run(work)
    assert await database.run(lambda connection: connection.execute(select(schema.accounts)).all()) == []


async def test_a_second_server_is_refused(database, database_url):
    assert "Another server is using" in await refusal(database_url.replace("/test.db", "/./test.db"))


async def test_deleting_the_lock_file_lets_no_second_server_in(tmp_path):
    url = f"sqlite:///{tmp_path}/gameserver.db"
    async with spawned(tmp_path) as site:
        (tmp_path / "gameserver.db.lock").unlink()
        # The first attempt makes a new lock file, which nobody holds afterwards.
        for _ in range(2):
            assert "Another server is using" in await refusal(url)
        await site.guest()
    async with opened(url) as database:
        assert await database.run(lambda connection: connection.scalar(select(schema.accounts.c.name))) == "guest"


async def test_the_lock_file_of_release_1_is_held_and_heeded(tmp_path):
    url = f"sqlite:///{tmp_path}/test.db"
    with closing(sqlite3.connect(tmp_path / "test.db.lock", timeout=0)) as lock:
        async with opened(url):
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                lock.execute("BEGIN EXCLUSIVE")
        lock.execute("BEGIN EXCLUSIVE")
        assert "Another server is using" in await refusal(url)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("sqlite:///", "names no file"),
        (" SQLite:/// ", "names no file"),
        ("sqlite:///?timeout=1", "names no file"),
        ("sqlite://games.db", "sqlite:///"),
        ("", "must be a URL"),
        ("postgresql://127.0.0.1:x,127.0.0.1:y/games", "must be a URL"),
        ("postgresql:///games?host=127.0.0.1,127.0.0.1&port=1,2,3", "number of hosts and ports"),
    ],
)
async def test_a_url_that_names_no_database_is_refused(url, cause):
    assert cause in await refusal(url)


@pytest.mark.parametrize("url", ["sqlite://", "sqlite:///:memory:"])
async def test_a_database_in_memory_says_once_that_it_keeps_nothing(url, caplog):
    async with opened(url) as database:
        await database.run(
            lambda connection: connection.execute(insert(schema.accounts).values(name="a", created_at=0))
        )
        assert await database.read(lambda connection: connection.scalar(select(schema.accounts.c.name))) == "a"
    assert caplog.text.count("keeps nothing") == 1


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://test@127.0.0.1:{closed},127.0.0.1:{port}/{name}",
        "postgresql://test:a/b,c@[::1]:{closed},127.0.0.1:{port}/{name}?sslmode=disable",
        "postgresql://test@{folder}:{port}/{name}",
        "postgresql://test@{folder}/{name}?port={port}",
        "postgresql://test@{folder}%2Fmissing,{folder}/{name}?port={port}",
        "postgresql:///{name}?user=test&host={folder}&port={port}",
        "postgresql://test@/{name}?host=127.0.0.1:{closed}&host=127.0.0.1:{port}",
    ],
)
async def test_a_url_may_name_several_hosts_or_a_socket_folder(postgres, form):
    name = read_url(postgres.fresh()).database
    url = form.format(closed=free_port(), port=postgres.port, folder=quote(postgres.folder, safe=""), name=name)
    async with opened(url) as database:
        assert await database.read(lambda link: link.exec_driver_sql("SELECT current_database()").scalar()) == name


async def test_nodes_that_start_together_migrate_once(postgres):
    url = postgres.fresh()
    runs = await asyncio.gather(*(output_of(PROGRAM, "db", "upgrade", "--database", url) for _ in range(4)))
    created = f"Created the tables, in format {formats.current()}\n".encode()
    found = f"The database has format {formats.current()} already\n".encode()
    assert sorted(runs) == [created] + [found] * 3


async def test_no_refusal_shows_a_password(postgres):
    for url in (postgres.url("missing"), f"postgresql://test@127.0.0.1:{free_port()}/test"):
        for given in (
            url.replace("test@", "test:hush@"),
            f"{url}?password=hush",
            url.replace("test@", f"test:hush@127.0.0.1:{free_port()},"),
            url.replace("test@", "test:a@hush/b@"),
        ):
            assert "hush" not in await refusal(given)
    assert 'database "missing" does not exist' in await refusal(postgres.url("missing"))


async def test_bad_databases_are_named_and_left_as_they_are(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database " * 100)
    with closing(sqlite3.connect(tmp_path / "new.db")) as newer:
        newer.executescript("CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('99')")
    assert "must be a URL" in await refusal("games.db")
    assert "No such file or directory" in await refusal(f"sqlite:///{tmp_path}/missing/test.db")
    assert "not a database" in await refusal(f"sqlite:///{tmp_path}/notes.txt")
    assert "newer release" in await refusal(f"sqlite:///{tmp_path}/new.db")
    assert (tmp_path / "notes.txt").read_text() == "not a database " * 100
