"""What the tests of the Python `Connection` share."""

import asyncio

import pytest

from gameserver.client import Connection, Rejected
from tests.client.cable import cable_to
from tests.support.live import NIM, PATIENCE, ROOT

TALLY = ROOT / "tests/support/tally.py"
GAME_FILES = [NIM, TALLY]
# The end of an acknowledgement that is not a refusal.
DONE = b"[{}]"


async def connect(site, name, **how):
    return await site.stack.enter_async_context(await Connection.guest(site.url, name, **how))


async def connect_by_cable(site, name, token=None):
    cable = await site.stack.enter_async_context(cable_to(site.url))
    return await site.stack.enter_async_context(Connection(cable.url, token or await site.guest(name))), cable


async def start(game, leader, other):
    """Each one's room, once both know that the match has started."""
    first = await leader.create(game)
    second = await other.join(first.code)
    await first.send("start_game")
    await sees(second, phase="playing")
    return first, second


async def soon(awaitable):
    return await asyncio.wait_for(awaitable, PATIENCE)


async def sees(room, **keys):
    await soon(room.until(lambda document: all(document[key] == keys[key] for key in keys)))


async def refusal_of(awaitable):
    with pytest.raises(Rejected) as refusal:
        await soon(awaitable)
    return refusal.value.code


async def agrees(room):
    whole = await room.send("get_room")
    assert room.document | {"now": 0} == whole | {"now": 0}
