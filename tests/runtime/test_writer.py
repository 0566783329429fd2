"""The fence on PostgreSQL, without the lease in memory that usually stops a node first."""

from contextlib import AsyncExitStack
from unittest.mock import AsyncMock, Mock

import pytest

from gameserver.game.host import Standing
from gameserver.hub.batch import Batch
from gameserver.rooms.results import Result
from gameserver.runtime.clock import Clock
from gameserver.runtime.writer import Writer
from gameserver.storage import leases
from gameserver.storage.cashier import Cashier
from gameserver.storage.database import Database
from gameserver.storage.settling import Settler
from tests.support.services import query


@pytest.fixture
async def node(postgres):
    async with AsyncExitStack() as stack:
        database = Database(url := postgres.fresh(), shared=True)
        stack.push_async_callback(database.close)
        await database.open()
        await database.run(leases.enrol, database.node, b"", ())
        yield url, Writer(database, Mock(refresh=AsyncMock()), {}, Settler({}), Cashier({}, database.node), Clock())


async def test_an_evicted_node_writes_nothing(node):
    url, writer = node
    await writer.write(Batch(entries=[(1, 1, b"kept")]))
    query(url, "DELETE FROM nodes")
    with pytest.raises(leases.Evicted):
        await writer.write(Batch(entries=[(1, 2, b"stale")]))
    assert query(url, "SELECT entry FROM journal") == [(b"kept",)]


async def test_a_batch_whose_commit_lost_its_answer_is_not_written_again(node):
    url, writer = node
    batch = Batch(entries=[(1, seq, b"move") for seq in range(300)])
    await writer._database.run(writer._transact, batch, room_by_room=False)
    await writer.write(batch)
    await writer.write(Batch(entries=[(1, 300, b"next")]))
    assert query(url, "SELECT count(*), max(seq) FROM journal") == [(301, 300)]


async def test_other_nodes_are_told_whose_ratings_a_forfeit_has_changed(node):
    url, writer = node
    await writer._database.run(leases.enrol, 7, b"", ())
    query(url, "INSERT INTO accounts (name, created_at) VALUES ('stayer', 0), ('leaver', 0)")
    standings = [Standing(1, "stayer", 1, {}, False), Standing(2, "leaver", 2, {}, True)]
    await writer.write(Batch(forfeits=[(1, "nim", Result(standings, 0, b"{}", True, None, rated=True))]))
    assert query(url, "SELECT account, wins, losses FROM ratings ORDER BY account") == [(1, 1, 0), (2, 0, 1)]
    assert query(url, "SELECT node, account FROM notices ORDER BY account") == [(7, 1), (7, 2)]
