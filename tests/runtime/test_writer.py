"""The fence on PostgreSQL, without the lease in memory that usually stops a node first."""

from contextlib import AsyncExitStack
from unittest.mock import AsyncMock, Mock

import pytest

from gameserver.hub.batch import Batch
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
