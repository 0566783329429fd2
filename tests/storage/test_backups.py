"""`gameserver db backup`, beside a server and without one."""

import asyncio
import itertools
import resource
import shutil
import signal
import stat
import subprocess
from contextlib import closing
from functools import partial
from sqlite3 import connect
from types import SimpleNamespace

import pytest
from sqlalchemy import Engine, event

from gameserver.storage import backups, formats
from tests.cluster.nodes import LEDGER
from tests.storage.copies import content, documented, fails, release_1_database, succeeds
from tests.support.databases import rows
from tests.support.live import PROGRAM, eventually, output_of, serving


@pytest.fixture
def old(tmp_path):
    return release_1_database(tmp_path / "old.db")


@pytest.fixture
def file(tmp_path):
    """The backup's path, in a folder of its own."""
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups/it's a ?copy.db"


async def test_a_match_plays_on_from_a_backup_that_was_taken_among_its_moves(tmp_path):
    how = {"game_files": [LEDGER], "database": f"sqlite:///{tmp_path}/gameserver.db", "rate_limits": False}
    acknowledged = []

    async def play(player):
        for mark in itertools.count():
            await player.ok("write", mark)
            acknowledged.append(mark)

    async with serving(tmp_path, **how) as site:
        ana, ben = await site.socket("ana"), await site.player("ben")
        code = await ana.match("ledger", ben, options={"length": 1_000_000})
        # The backup must take long enough for moves to be stored while it reads.
        rows(how["database"], "CREATE TABLE ballast AS SELECT zeroblob(20000000)")
        playing = asyncio.create_task(play(ben))
        await eventually(lambda: len(acknowledged) > 40)
        before = len(acknowledged)
        await output_of(*documented("gameserver db backup"), cwd=tmp_path)
        after = len(acknowledged)
        await eventually(lambda: len(acknowledged) > after or playing.done())
        assert playing.cancel() and after > before

    await output_of(*documented("mkdir replaced"), cwd=tmp_path)
    async with serving(tmp_path, **how) as site:
        ben = await site.player("ben", ben.token)
        await ben.ok("join", code)
        kept = len((await eventually(lambda: ben.view))["marks"])
        assert before <= kept <= after + 1
        await ben.ok("write", -5)
        assert ben.view["marks"] == [*range(kept), -5]


@pytest.mark.parametrize("found", ["1", "of a later release"])
def test_any_format_is_backed_up_as_it_is(tmp_path, old, file, found):
    rows(old, f"UPDATE alembic_version SET version_num = '{found}'")
    before = (tmp_path / "old.db").read_bytes()
    assert f"in format {found}" in succeeds("backup", file, env={"GAMESERVER_DATABASE": old})
    assert list(file.parent.iterdir()) == [file]
    copy = f"sqlite:///{file.rename(tmp_path / 'copy.db')}"
    assert content(copy) == content(old) and (tmp_path / "old.db").read_bytes() == before
    assert rows(copy, "SELECT * FROM sqlite_sequence") == rows(old, "SELECT * FROM sqlite_sequence") != []


def test_until_it_is_whole_it_has_another_name_and_nobody_else_may_ever_read_it(old, file):
    seen = []

    def look(_connection, _cursor, statement, *_):
        if statement.startswith("VACUUM"):
            seen.append((file.exists(), sorted(stat.S_IMODE(path.stat().st_mode) for path in file.parent.rglob("*"))))

    for moment in "before_cursor_execute", "after_cursor_execute":
        event.listen(Engine, moment, look)
    try:
        succeeds("backup", file, "--database", old)
    finally:
        for moment in "before_cursor_execute", "after_cursor_execute":
            event.remove(Engine, moment, look)
    assert seen == [(False, [0o600, 0o700])] * 2
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_no_file_is_replaced_not_even_one_that_appears_meanwhile(tmp_path, old, file, monkeypatch):
    (tmp_path / "link").symlink_to(tmp_path / "nowhere")
    for taken in "old.db", "link", "backups":
        assert "exists already" in fails("backup", tmp_path / taken, "--database", old)
    monkeypatch.setattr(backups, "_sync", lambda _: file.write_text("another's"))
    assert "exists already" in fails("backup", file, "--database", old)
    assert file.read_text() == "another's" and list(file.parent.iterdir()) == [file]


def test_what_cannot_be_backed_up_is_named_and_nothing_is_written(tmp_path, old, file):
    (tmp_path / "notes.txt").write_text("not a database " * 100)
    with closing(connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE recipes (name)")
    for url, cause in {
        "postgresql://ana:hush@127.0.0.1/games": "pg_dump",
        f"sqlite:///{tmp_path}/missing.db": "There is no database",
        "sqlite://": "There is no database",
        "old.db": "must be a URL",
        f"sqlite:///{tmp_path}/notes.txt": "not a database",
        f"sqlite:///{tmp_path}/other.db": "none of the server's tables",
    }.items():
        said = fails("backup", file, "--database", url)
        assert cause in said and "hush" not in said
    assert "There is no folder" in fails("backup", tmp_path / "missing/copy.db", "--database", old)
    assert not list(file.parent.iterdir()) and not list(tmp_path.glob("missing*"))


def test_a_disk_that_is_too_full_is_not_filled(old, file, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_000))
    assert "the disk is too full" in fails("backup", file, "--database", old)
    assert not list(file.parent.iterdir())


def test_a_write_that_fails_halfway_leaves_nothing(old, file):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100_000, 100_000))
    command = [PROGRAM, "db", "backup", file, "--database", old]
    ended = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert ended.returncode == 1 and ended.stderr.startswith("Error: Cannot back up") and "disk" in ended.stderr
    assert not list(file.parent.iterdir())


def test_sigterm_leaves_nothing(old, file, monkeypatch):
    monkeypatch.setattr(backups, "_sync", lambda _: signal.raise_signal(signal.SIGTERM))
    assert "Aborted" in fails("backup", file, "--database", old)
    assert not list(file.parent.iterdir())


async def test_the_manual_backs_up_and_restores_postgresql(tmp_path, postgres):
    url = postgres.fresh()
    async with serving(tmp_path, database=url) as site:
        ana, ben = await site.player("ana"), await site.player("ben")
        code = await site.match("tictactoe", ana, ben)
        await ana.ok("mark", 4)
        await output_of(*documented("pg_dump", postgres, url), cwd=tmp_path)
        await ben.ok("mark", 0)
    await output_of(*documented("dropdb", postgres, url), cwd=tmp_path)
    async with serving(tmp_path, database=url) as site:
        ben = await site.player("ben", ben.token)
        await ben.ok("join", code)
        await ben.ok("mark", 0)
        assert sum(cell is not None for cell in ben.view["board"]) == 2
    assert rows(url, "SELECT * FROM alembic_version") == [(formats.current(),)]
    assert stat.S_IMODE((tmp_path / "games.dump").stat().st_mode) == 0o600
