"""Reads have connections of their own, write nothing, and are refused when they are slow or too many."""

import asyncio
import threading
from contextlib import asynccontextmanager

import pytest
from sqlalchemy import func, insert, select, text
from sqlalchemy.exc import InternalError

from gameserver.game.refusals import Rejected
from gameserver.storage import read_limits, schema
from tests.support.databases import opened
from tests.support.live import PATIENCE, eventually, serving

ENDLESS = text("WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n FROM numbers) SELECT count(*) FROM numbers")


@pytest.fixture(params=["sqlite", "postgresql", "memory"])
def any_url(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").fresh()
    return "sqlite://" if request.param == "memory" else f"sqlite:///{tmp_path}/test.db"


def add_account(connection):
    connection.execute(insert(schema.accounts).values(name="ana", created_at=0))


def count_accounts(connection):
    return connection.scalar(select(func.count()).select_from(schema.accounts))


@asynccontextmanager
async def occupied(method):
    """Keep the thread behind `run`, `read` or `look_up` inside a transaction."""
    began, release = threading.Event(), threading.Event()

    def wait(connection):
        count_accounts(connection)
        began.set()
        release.wait(PATIENCE)

    task = asyncio.create_task(method(wait))
    await eventually(began.is_set)
    try:
        yield task
    finally:
        release.set()
        await asyncio.gather(task, return_exceptions=True)


async def code_of(call):
    with pytest.raises(Rejected) as refusal:
        await call
    return refusal.value.code


async def test_a_read_sees_what_is_committed_and_cannot_write(any_url):
    async with opened(any_url) as database:
        for count, method in enumerate([database.read, database.look_up], 1):
            with pytest.raises((Rejected, InternalError)):
                await method(add_account)
            await database.run(add_account)
            assert await method(count_accounts) == count


async def test_a_read_that_would_never_end_is_refused_and_the_next_one_works(any_url, monkeypatch, caplog):
    def endless_statement(connection):
        connection.scalar(ENDLESS)

    def endless_statements(connection):
        while True:
            count_accounts(connection)

    monkeypatch.setattr(read_limits, "READ_SECONDS", 0.3)
    async with opened(any_url) as database:
        for work in (endless_statement, endless_statements):
            assert await code_of(database.read(work)) == "unavailable"
        await database.run(add_account)
        assert await database.read(count_accounts) == 1
    assert caplog.text.count("A read of the database failed") == 2


async def test_a_read_sees_one_moment(database):
    loop = asyncio.get_running_loop()

    def count_around_a_write(connection):
        before = count_accounts(connection)
        asyncio.run_coroutine_threadsafe(database.run(add_account), loop).result(PATIENCE)
        return before, count_accounts(connection)

    assert await database.read(count_around_a_write) == (0, 0)


async def test_reads_past_the_queue_s_length_are_refused(database_url, monkeypatch):
    monkeypatch.setattr("gameserver.storage.database.MAX_WAITING_READS", 2)
    async with opened(database_url) as database:
        async with occupied(database.read):
            queued = asyncio.create_task(database.read(count_accounts))
            await asyncio.sleep(0)
            assert await code_of(database.read(count_accounts)) == "unavailable"
        assert await queued == 0


async def test_a_read_that_waits_too_long_is_refused_and_never_run(database, monkeypatch):
    ran = []
    async with occupied(database.read):
        with monkeypatch.context() as patch:
            patch.setattr("gameserver.storage.database.READ_WAIT_SECONDS", 0.01)
            assert await code_of(database.read(ran.append)) == "unavailable"
    assert (await database.read(count_accounts), ran) == (0, [])


async def test_players_sign_in_and_move_while_a_listing_is_stuck(tmp_path, database_url):
    async with serving(tmp_path, database=database_url) as site, occupied(site.server.core.database.read) as stuck:
        ana, ben = await site.player("ana", await site.account("ana")), await site.player("ben")
        await site.match("nim", ana, ben)
        await ana.ok("take", 1)
        assert not stuck.done()


async def test_routes_answer_while_a_write_is_stuck(tmp_path, database_url):
    paths = ["/api/me", "/api/replays", "/api/games/nim/leaderboard", "/data/user_stats?name=ana", "/api/runs"]
    paths += ["/api/leaderboard"]
    async with serving(tmp_path, database=database_url, operator_token="operator-token-for-tests") as site:
        token = await site.account("ana")
        site.server.core.accounts.forget(1)
        async with occupied(site.server.core.database.run) as stuck:
            assert [(await site.call("GET", path, token))[0] for path in paths] == [200] * len(paths)
            assert (await site.call("GET", "/api/operator/status", "operator-token-for-tests"))[0] == 200
            assert not stuck.done()
