"""A real primary and a real standby of PostgreSQL."""

import asyncio
from unittest.mock import AsyncMock, Mock

import pytest
from sqlalchemy.exc import OperationalError

from gameserver.hub.batch import Batch
from gameserver.runtime.clock import Clock
from gameserver.runtime.writer import Writer
from gameserver.storage import leases
from gameserver.storage.cashier import Cashier
from gameserver.storage.settling import Settler
from tests.support.databases import opened, refusal
from tests.support.live import PATIENCE, eventually, serving
from tests.support.services import Nats, postgresql, query, running

WAITING_FOR_REPLICA = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


@pytest.fixture
def pair():
    with postgresql() as primary, postgresql(primary) as standby:
        yield primary, standby


def url_of(*servers):
    return f"postgresql://test@{','.join(f'127.0.0.1:{server.port}' for server in servers)}/postgres"


async def configure(server, setting, value):
    query(url_of(server), f"ALTER SYSTEM SET {setting} = '{value}'")
    query(url_of(server), "SELECT pg_reload_conf()")
    await eventually(lambda: query(url_of(server), f"SHOW {setting}") == [(value,)])


async def make_synchronous(primary):
    await configure(primary, "synchronous_standby_names", "*")
    await eventually(lambda: query(url_of(primary), "SELECT sync_state FROM pg_stat_replication") == [("sync",)])


async def until_readiness(site, status):
    async with asyncio.timeout(PATIENCE):
        while (await site.call("GET", "/readyz"))[0] != status:  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def test_a_node_is_not_ready_with_only_a_standby_and_plays_on_when_it_is_promoted(pair, tmp_path, caplog):
    primary, standby = pair
    await make_synchronous(primary)
    assert "read-only" in await refusal(url_of(standby))
    with running(Nats()) as nats:
        async with serving(tmp_path, database=url_of(standby, primary), nats=[nats.url]) as site:
            ana, ben = await site.player("ana"), await site.player("ben")
            await site.match("nim", ana, ben)
            stones, newcomer = ben.view["stones"], await site.guest()
            await ana.ok("take", 2)

            await asyncio.to_thread(primary.stop)
            await until_readiness(site, 503)
            assert (await site.call("GET", "/api/me", newcomer))[0] == 503

            await asyncio.to_thread(query, url_of(standby), "SELECT pg_promote()")
            await until_readiness(site, 200)
            await ben.ok("take", 1)
            await eventually(lambda: ana.view["stones"] == stones - 3)
            assert (await site.call("GET", "/api/me", newcomer))[0] == 200


async def test_writes_and_reads_leave_a_primary_that_is_made_read_only(pair):
    def port(connection):
        return connection.exec_driver_sql("SELECT inet_server_port()").scalar()

    def write(connection):
        connection.exec_driver_sql("DELETE FROM notices")
        return port(connection)

    primary, standby = pair
    await make_synchronous(primary)
    async with opened(url_of(primary, standby)) as database:
        assert await database.run(write) == await database.read(port) == primary.port
        query(url_of(standby), "SELECT pg_promote()")
        await configure(primary, "default_transaction_read_only", "on")
        assert await database.run(write) == await database.read(port) == standby.port


async def test_a_batch_whose_wait_for_the_replica_was_cut_off_is_acknowledged_only_when_the_replica_has_it(pair):
    async def waiting_backend(write):
        await eventually(lambda: write.done() or query(url_of(primary), WAITING_FOR_REPLICA))
        assert not write.done()
        return query(url_of(primary), WAITING_FOR_REPLICA)[0][0]

    primary, standby = pair
    await make_synchronous(primary)
    async with opened(url_of(primary)) as database:
        await database.run(leases.enrol, database.node, None, ())
        writer, batch = (
            Writer(database, Mock(refresh=AsyncMock()), {}, Settler({}), Cashier({}, database.node), Clock()),
            Batch(entries=[(1, 1, b"move")]),
        )
        standby.stop()
        try:
            for cut_off in ("pg_terminate_backend", "pg_cancel_backend"):
                write = asyncio.create_task(writer.write(batch))
                query(url_of(primary), f"SELECT {cut_off}(%s)", await waiting_backend(write))
                with pytest.raises(OperationalError):
                    await write
                await eventually(lambda: query(url_of(primary), "SELECT entry FROM journal") == [(b"move",)])
            write = asyncio.create_task(writer.write(batch))
            await waiting_backend(write)
        finally:
            standby.start()
        await write
    primary.stop()
    query(url_of(standby), "SELECT pg_promote()")
    assert query(url_of(standby), "SELECT entry FROM journal") == [(b"move",)]
