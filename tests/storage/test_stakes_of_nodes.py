"""On PostgreSQL, a stake is claimed or returned, but never both, whichever node gets there first."""

import asyncio
from contextlib import AsyncExitStack
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest

from gameserver.adapters.stake_terms import StakeTerms
from gameserver.game.plugin import Plugin
from gameserver.hub.batch import Batch
from gameserver.rooms.stakes import StakeChange
from gameserver.runtime.clock import Clock
from gameserver.runtime.stakes import Stakes
from gameserver.runtime.writer import Writer
from gameserver.storage import leases, profiles
from gameserver.storage.cashier import Cashier
from gameserver.storage.database import Database
from gameserver.storage.settling import Settler
from tests.support.databases import connected
from tests.support.live import PATIENCE, eventually
from tests.support.pot import Pot
from tests.support.services import query

ACCOUNT = ROOM = 1
RETURNED_ONCE = [('{"chips":100,"taken":1,"returned":1}',)]


@pytest.fixture
async def nodes(postgres, monkeypatch):
    """The database's URL, and the parts of two nodes that deal with stakes."""
    monkeypatch.setattr(profiles, "TRANSACTION_WAIT_SECONDS", PATIENCE)
    url, nodes = postgres.fresh(), []
    async with AsyncExitStack() as stack:
        for _ in range(2):
            database, plugins = Database(url, shared=True), {"pot": Plugin(Pot)}
            stack.push_async_callback(database.close)
            await database.open()
            await database.run(leases.enrol, database.node, b"", ())
            cashier, accounts = Cashier(plugins, database.node), Mock(refresh=AsyncMock())
            writer = Writer(database, accounts, plugins, Settler(plugins), cashier, Clock())
            stakes = Stakes(database, accounts, cashier, Clock(), AsyncMock())
            terms = StakeTerms(plugins["pot"], b"{}", None)
            nodes.append(
                SimpleNamespace(database=database, accounts=accounts, writer=writer, stakes=stakes, terms=terms)
            )
        query(url, "INSERT INTO accounts (id, name, created_at) VALUES (%s, 'ana', 0)", ACCOUNT)
        yield url, *nodes


async def take(node):
    return (await node.stakes.take(ACCOUNT, node.terms)).stake.id


def batch_with(stake, released=False):
    return Batch(stakes={ROOM: {stake: StakeChange(10, released)}})


def notified(url):
    """The nodes that have been told of a change to the account since this was last asked."""
    return [node for (node,) in query(url, "DELETE FROM notices RETURNING node")]


async def test_only_a_lost_nodes_stake_is_returned_by_another_and_its_late_claim_fails(nodes):
    url, one, two = nodes
    stake = await take(one)
    assert (await two.stakes._catch_up(retry_all=True), notified(url)) == (False, [two.database.node])
    await two.database.run(leases.resign, one.database.node)
    assert await two.stakes._catch_up(retry_all=False)
    with pytest.raises(leases.Evicted):
        await one.writer.write(batch_with(stake))
    assert (query(url, "SELECT data FROM profiles"), query(url, "SELECT * FROM stakes")) == (RETURNED_ONCE, [])


async def test_a_claim_that_is_stored_outlives_its_node(nodes):
    url, one, two = nodes
    await one.writer.write(batch_with(await take(one)))
    await two.database.run(leases.resign, one.database.node)
    assert not await two.stakes._catch_up(retry_all=False)
    assert query(url, "SELECT room FROM stakes") == [(ROOM,)]


async def test_a_return_whose_commit_lost_its_answer_is_made_once_and_heard_of_everywhere(nodes):
    url, one, two = nodes
    batch = batch_with(await take(one), released=True)
    notified(url)
    await one.database.run(one.writer._transact, batch, room_by_room=False)
    await one.writer.write(batch)
    one.accounts.refresh.assert_awaited_once_with({ACCOUNT})
    assert (query(url, "SELECT data FROM profiles"), notified(url)) == (RETURNED_ONCE, [two.database.node])


async def test_two_nodes_that_find_the_same_debt_return_it_once(nodes):
    url, one, two = nodes
    await take(one)
    query(url, "UPDATE stakes SET node = NULL, due_at = 0")
    waiting = "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
    # Both have read the debt by the time that they wait for its account.
    with connected(url) as blocker:
        blocker.exec_driver_sql("SELECT id FROM accounts FOR UPDATE")
        both = asyncio.gather(*(node.stakes._catch_up(retry_all=False) for node in (one, two)))
        await eventually(lambda: len(query(url, waiting)) == 2)
    assert (sorted(await both), query(url, "SELECT data FROM profiles")) == ([False, True], RETURNED_ONCE)
