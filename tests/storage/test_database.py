import asyncio
import os
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert, select

from gameserver.storage import schema
from tests.support.databases import refusal
from tests.support.live import PROGRAM, free_port, output_of


async def test_the_migrations_give_the_tables_of_the_schema(database):
    assert await database.run(lambda link: compare_metadata(MigrationContext.configure(link), schema.metadata)) == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_commits_are_synced_to_a_file_that_only_its_owner_reads(database, tmp_path):
    def pragmas(connection):
        return [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")]

    assert await database.run(pragmas) == ["wal", 2]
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


async def test_nodes_that_start_together_migrate_once(postgres):
    url = postgres.fresh()
    runs = await asyncio.gather(*(output_of(PROGRAM, "db", "upgrade", "--database", url) for _ in range(4)))
    assert sorted(runs) == [b"Created the tables, in format 2\n"] + [b"The database has format 2 already\n"] * 3


async def test_no_refusal_shows_a_password(postgres):
    for url in (postgres.url("missing"), f"postgresql://test@127.0.0.1:{free_port()}/test"):
        for given in (
            url.replace("test@", "test:hush@"),
            f"{url}?password=hush",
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
