"""The server's process is stopped for longer than its deadlines, while its clients keep theirs."""

import asyncio
import signal
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tests.hardening.visitors import Visitor, frame, request, until_closed, upgrade
from tests.support.live import eventually, spawned

HEALTH = request(b"GET /healthz")
PING = b"\x81\x012"

# The real program, with the deadlines that have no flag cut to 2 s. It stops itself from within a callback, which is
# the worst case: on waking, the event loop runs its timers before it looks at its sockets.
IMPATIENT_SERVER = f"""#!{sys.executable}
import signal

from gameserver.tools.cli import main
from gameserver.transports import connection, socket

socket.UPGRADE_SECONDS = connection.KEEPALIVE_SECONDS = 2
signal.signal(signal.SIGUSR1, lambda *_: signal.raise_signal(signal.SIGSTOP))
if __name__ == "__main__":
    main()
"""


@pytest.fixture
async def site(tmp_path):
    program = tmp_path / "impatient"
    program.write_text(IMPATIENT_SERVER)
    program.chmod(0o700)
    async with spawned(tmp_path, "--ping-seconds", "2", program=program) as site:
        yield site


@asynccontextmanager
async def stopped(site):
    status = Path(f"/proc/{site.process.pid}/status")
    site.process.send_signal(signal.SIGUSR1)
    await eventually(lambda: "(stopped)" in status.read_text())
    try:
        yield
    finally:
        site.process.send_signal(signal.SIGCONT)


async def open_websocket(visitor):
    """A signed-in socket. Gives functions that wait for a ping, answer it, and show that the socket still works."""
    raw = await visitor.member()

    async def ping():
        assert (await raw.ws.receive()).data == "2"

    async def works():
        return (await raw.send("get_room"))["code"] == "not_in_room"

    return ping, lambda: raw.ws.send_str("3"), works


async def open_polling(visitor):
    """The same on long polling."""
    path = await visitor.polling(await visitor.guest())

    async def ping():
        assert await visitor.fetch("GET", path) == (200, b"2")

    async def works():
        await visitor.fetch("POST", path, data='421["get_room"]')
        return b"not_in_room" in (await visitor.fetch("GET", path))[1]

    return ping, lambda: visitor.fetch("POST", path, data="3"), works


async def test_no_phase_of_the_heartbeat_drops_a_live_peer_and_a_dead_one_still_goes(site):
    """The sockets open at even intervals, so the stop meets each in another phase.

    Each takes 1.2 of its 2 s to answer a ping, so that many owe a pong when the stop begins.
    """

    async def answer_pings(open_socket, delay):
        await asyncio.sleep(delay)
        ping, pong, works = await open_socket(Visitor(site.url, site.stack))
        while not resumed.is_set():
            await ping()
            await asyncio.sleep(1.2)
            await pong()
        return await works()

    resumed = asyncio.Event()
    peers = [answer_pings(how, step / 5) for step in range(16) for how in (open_websocket, open_polling)]
    outcomes = asyncio.gather(*peers)
    dead, _ = await Visitor(site.url, site.stack).tcp(upgrade())
    await asyncio.sleep(3.5)
    # The first stop ends just after some deadlines. The second outlasts the interval and the timeout together.
    for seconds in 1.9, 4.2:
        async with stopped(site):
            await asyncio.sleep(seconds)
        await asyncio.sleep(0.3)
    resumed.set()
    assert await outcomes == [True] * len(peers)
    assert PING in await asyncio.wait_for(until_closed(dead), 5)


async def test_what_was_sent_in_time_during_a_stop_is_answered(site):
    visitor = Visitor(site.url, site.stack)
    path = await visitor.polling()
    upgrading, upgrading_writer = await visitor.tcp(upgrade(path.replace("polling", "websocket")))
    await upgrading.readuntil(b"\r\n\r\n")
    idle, idle_writer = await visitor.tcp(HEALTH)
    await idle.readuntil(b"}")
    async with stopped(site):
        upgrading_writer.write(frame(b"2probe"))
        idle_writer.write(HEALTH)
        await asyncio.sleep(2.1)
    assert await upgrading.read(8) == b"\x81\x063probe"
    assert b" 200 " in await idle.readline()
    # Once the server runs again, the deadlines do too.
    await until_closed(upgrading)
    await until_closed(idle)
