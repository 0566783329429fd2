"""The operator has a running server back up its database."""

import stat
import threading

from sqlalchemy import Engine, event

from gameserver.runtime.backup_folder import MAX_BACKUPS
from tests.back_end.steps import Operator, operated
from tests.cluster.nodes import until
from tests.support.callers import Caller, callers, match
from tests.support.databases import rows


async def finished(operator):
    async def is_idle():
        return not (await operator.ok("GET", "database"))["file"]["backing_up"]

    await until(is_idle)
    return (await operator.ok("GET", "database"))["file"]


async def test_a_match_plays_on_from_a_backup_that_only_its_owner_reads(tmp_path):
    async with operated(tmp_path) as site:
        operator, players = Operator(site), await callers(site, site)
        code = (await match(*players))["room"]
        name = (await operator.ok("POST", "database/backup"))["name"]
        file = await finished(operator)
        backup = tmp_path / "backups" / name
        assert [(each["name"], each["bytes"]) for each in file["backups"]] == [(name, backup.stat().st_size)]
        assert (stat.S_IMODE(backup.stat().st_mode), stat.S_IMODE(backup.parent.stat().st_mode)) == (0o600, 0o700)
        assert "database/backup" in (await operator.ok("GET", "log"))["actions"][0]["action"]
        assert (await site.post("/api/operator/database/backup", players[0].token))[0] == 401

    async with operated(tmp_path, database=f"sqlite:///{backup}") as site:
        returned = [Caller(site, player.token) for player in players]
        documents = [await player.tell("join", code) for player in returned]
        [(mover, document)] = [pair for pair in zip(returned, documents, strict=True) if pair[1]["prompt"]]
        assert (await mover.act(document))["view"] != document["view"]


async def test_a_full_folder_is_refused_and_other_files_neither_count_nor_show(tmp_path):
    (folder := tmp_path / "backups").mkdir()
    for name in "notes.txt", "test-other-20260101T000000Z.db":
        (folder / name).touch()
    for day in range(MAX_BACKUPS):
        (folder / f"test-202601{day + 10}T000000Z.db").touch()
    async with operated(tmp_path) as site:
        operator = Operator(site)
        assert (await operator.refusal("POST", "database/backup"))[:2] == (409, "too_many_backups")
        (folder / "test-20260110T000000Z.db").unlink()
        name = (await operator.ok("POST", "database/backup"))["name"]
        listed = [backup["name"] for backup in (await finished(operator))["backups"]]
        assert listed[0] == name and len(listed) == MAX_BACKUPS


async def test_a_failure_is_shown_with_its_cause_until_the_next_backup(tmp_path):
    (tmp_path / "backups").write_text("a file in the folder's place")
    async with operated(tmp_path) as site:
        operator = Operator(site)
        await operator.ok("POST", "database/backup")
        assert "File exists" in (await finished(operator))["failure"]
        (tmp_path / "backups").unlink()
        await operator.ok("POST", "database/backup")
        file = await finished(operator)
        assert file["failure"] is None and len(file["backups"]) == 1


async def test_a_second_backup_is_refused_during_one_and_a_stop_gives_it_up(tmp_path):
    has_begun = threading.Event()

    def wait_for_the_stop(connection, cursor, statement, *_):
        if statement.startswith("VACUUM"):
            has_begun.set()
            site.server._backup_folder._is_stopping.wait(30)

    event.listen(Engine, "before_cursor_execute", wait_for_the_stop)
    try:
        async with operated(tmp_path) as site:
            ballast = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50000) SELECT i FROM n"
            rows(f"sqlite:///{tmp_path}/test.db", f"CREATE TABLE ballast AS {ballast}")
            operator = Operator(site)
            await operator.ok("POST", "database/backup")
            assert (await operator.refusal("POST", "database/backup"))[:2] == (409, "backup_under_way")
            await match(*await callers(site, site))
    finally:
        event.remove(Engine, "before_cursor_execute", wait_for_the_stop)
    assert has_begun.is_set() and list((tmp_path / "backups").iterdir()) == []


async def test_other_databases_are_described_without_a_password_and_are_not_backed_up(tmp_path, database_url):
    is_sqlite = database_url.startswith("sqlite")
    url = "sqlite://" if is_sqlite else f"{database_url}{'&' if '?' in database_url else '?'}password=hush"
    async with operated(tmp_path, database=url) as site:
        status = await Operator(site).ok("GET", "database")
        assert (status["kind"], status["file"]) == ("memory" if is_sqlite else "postgresql", None)
        assert "hush" not in status["url"]
        assert (await Operator(site).refusal("POST", "database/backup"))[:2] == (400, "no_backup")
