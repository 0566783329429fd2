"""Ways round a socket's limits."""

import asyncio
from contextlib import suppress

import pytest

from tests.hardening.visitors import Visitor, frame, until_closed, upgrade


async def test_websocket_pings_do_not_keep_half_an_upgrade_open(site, monkeypatch):
    monkeypatch.setattr("gameserver.transports.socket.UPGRADE_SECONDS", 0.5)
    visitor = Visitor(site.url, site.stack)
    reader, writer = await visitor.tcp(upgrade((await visitor.polling()).replace("polling", "websocket")))
    closed = asyncio.create_task(until_closed(reader))
    for _ in range(100):
        if (await asyncio.wait([closed], timeout=0.1))[0]:
            break
        writer.write(frame(b"", 0x89))
    assert closed.done() and b" 101 " in closed.result()


@pytest.mark.parametrize("flood", [frame(b'42["'), frame(b"6"), frame(b"", 0x8A)], ids=["broken", "noop", "pong"])
async def test_a_flood_of_frames_that_are_no_events_ends_the_socket(visitor, flood):
    raw = await visitor.member()
    raw.ws._writer.transport.write(flood * 100_000)
    with pytest.raises(ConnectionError):
        await raw.send("get_room")


async def test_an_address_may_have_16_mib_of_bodies_on_their_way(visitor):
    head = b"POST /api/guests HTTP/1.1\r\nHost: test\r\nContent-Length: 262144\r\n\r\n{"
    answers = [asyncio.create_task((await visitor.tcp(head))[0].readline()) for _ in range(66)]
    arriving = asyncio.as_completed(answers)
    assert [(await next(arriving))[9:12] for _ in range(2)] == [b"429", b"429"]
    assert sum(answer.cancel() for answer in answers) == 64
    for answer in arriving:
        with suppress(asyncio.CancelledError):
            await answer
