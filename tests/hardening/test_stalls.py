"""Clients that connect and then do too little."""

import asyncio
import resource
import socket
from contextlib import suppress
from functools import partial

import pytest

from tests.cluster.nodes import until
from tests.hardening.target import PROXY
from tests.hardening.visitors import POLL, Visitor, frame, request, until_closed, upgrade
from tests.support.live import PATIENCE, eventually, serving

HEALTH = request(b"GET /healthz")


async def deaf(visitor, sent):
    """A connection that sends, never reads, and ends when the server has dropped it."""
    loop = asyncio.get_running_loop()
    with socket.socket() as client, pytest.raises(ConnectionError):
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.setblocking(False)
        client.bind((visitor.address, 0))
        await loop.sock_connect(client, ("127.0.0.1", visitor.port))
        await loop.sock_sendall(client, sent)
        raise OSError(await eventually(lambda: client.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)), "dropped")


async def test_whoever_stalls_is_dropped_and_an_idle_connection_is_not(visitor):
    """Together, as each takes the server's real 10 s or more."""

    async def silent(sent, answer=b""):
        assert answer in await until_closed((await visitor.tcp(sent))[0])

    async def dripping():
        reader, writer = await visitor.tcp(b"GET /healthz HTTP/1.1\r\nA: ")
        closed = asyncio.create_task(until_closed(reader))
        while not (await asyncio.wait([closed], timeout=0.5))[0]:
            writer.write(b"b")
        assert await closed == b""

    async def half_a_body():
        assert await visitor.status_for(request(b"POST /api/guests", body=b"{     }")[:-3]) == 400

    async def half_an_upgrade(*frames):
        await silent(upgrade((await visitor.polling()).replace("polling", "websocket")) + b"".join(frames), b" 101 ")

    async def no_sign_in_on_polling():
        path = await visitor.polling()
        while (await visitor.fetch("GET", path))[0] == 200:
            await visitor.fetch("POST", path, data="3")

    async def no_sign_in_on_a_websocket():
        await (await visitor.raw()).until_closed()

    reader, writer = await visitor.tcp(HEALTH)
    await reader.readuntil(b"}")
    stalls = {
        "no request": silent(b""),
        "half a request": silent(HEALTH[:20]),
        "an endless header": dripping(),
        "half a body": half_a_body(),
        "an upgrade without a probe": half_an_upgrade(),
        "an upgrade that ends at the probe": half_an_upgrade(frame(b"2probe")),
        "no sign-in on polling": no_sign_in_on_polling(),
        "no sign-in on a WebSocket": no_sign_in_on_a_websocket(),
        "pipelined requests, never read": deaf(visitor, request(b"GET /api/games") * 20_000),
    }
    tasks = [asyncio.create_task(stall, name=name) for name, stall in stalls.items()]
    _, held = await asyncio.wait(tasks, timeout=PATIENCE - 1)
    assert [task.get_name() for task in held if task.cancel()] == []
    await asyncio.gather(*tasks)
    writer.write(HEALTH)
    assert b" 200 " in await reader.readline()


@pytest.mark.parametrize("transport", ["websocket", "polling"])
async def test_a_player_who_asks_and_never_reads_is_dropped(visitor, transport):
    """It answers pings blindly, so only the backlog can end it."""
    leader, token = await visitor.member("ana"), await visitor.guest("deaf")
    join = b'42["join","%b"]' % (await visitor.lobby("tictactoe", leader)).encode()
    asking = [b'421["get_room"]'] * 2000 + [b"3"]
    if transport == "polling":
        path = await visitor.polling(token)

        async def has_joined():
            """It reads no refusal, such as `unavailable` from a stalled server, so it asks until it is seated."""
            await visitor.fetch("POST", path, data=join)
            return len((await leader.send("get_room"))["players"]) == 2

        await until(has_joined)
        send = partial(visitor.fetch, "POST", path, data=b"\x1e".join(asking))
    else:
        reader, writer = await visitor.tcp(upgrade() + frame(b'40{"token":"%b"}' % token.encode()) + frame(join))
        await reader.readuntil(b"users_waiting")
        writer.transport.pause_reading()

        async def send():
            with suppress(ConnectionError):
                writer.write(b"".join(map(frame, asking)))
                await writer.drain()

    for _ in range(200):
        await send()
        if len((await leader.send("get_room"))["players"]) == 1:
            break
    assert leader.seen("users_waiting") == [1, 2, 1]


async def test_requests_behind_a_waiting_one_are_not_read_ahead(target, visitor):
    before, queued = target.memory(), request(b"POST /healthz", body=bytes(200_000)) * 30
    for _ in range(20):
        await visitor.tcp(request(b"GET " + (await visitor.polling()).encode()) + queued)
    for _ in range(100):  # turns of the server's loop, in which it could read them
        await visitor.fetch("GET", "/healthz")
    assert target.memory() - before < 20 * len(queued) / 3


async def test_pipelined_requests_are_all_answered_in_order(visitor):
    pair = HEALTH + request(b"POST /api/guests", body=b" " * 100_000)
    reader, _ = await visitor.tcp(pair * 20 + request(b"GET /none", b"Connection: close"))
    statuses = [answer[:3] for answer in (await until_closed(reader)).split(b"HTTP/1.1 ")[1:]]
    assert statuses == [b"200", b"400"] * 20 + [b"404"]


@pytest.fixture
def many_files():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


async def connect_idle(visitor, count):
    """They send a request, so that no deadline frees their places."""
    opened = []
    for _ in range(count // 100):
        opened += await asyncio.gather(*(visitor.tcp(HEALTH) for _ in range(100)))
        for reader, _ in opened[-100:]:
            await reader.readuntil(b"}")
    return opened


async def admitted(visitor):
    with suppress(ConnectionError):
        return bool(await (await visitor.tcp(HEALTH))[0].readline())
    return False


@pytest.mark.usefixtures("many_files")
async def test_an_address_holds_3000_connections(visit):
    crowd = visit()
    opened = await connect_idle(crowd, 3000)
    assert (await admitted(crowd), await admitted(visit())) == (False, True)
    opened[0][1].write_eof()
    await until_closed(opened[0][0])
    assert await admitted(crowd)


@pytest.mark.usefixtures("many_files")
async def test_a_trusted_proxy_holds_more(visit):
    await connect_idle(visit(PROXY), 3000)
    assert await admitted(visit(PROXY))


@pytest.mark.usefixtures("many_files")
async def test_all_addresses_together_leave_the_server_its_files(tmp_path):
    async with serving(tmp_path, max_sockets=44) as site:
        await connect_idle(Visitor(site.url, site.stack), 2 * 44 + 512)
        assert not await admitted(Visitor(site.url, site.stack))


async def test_an_address_holds_1000_sockets(visit):
    crowd, statuses = visit(), []
    for _ in range(21):
        statuses += [status for status, _ in await asyncio.gather(*(crowd.fetch("GET", POLL) for _ in range(50)))]
    assert (set(statuses[:1000]), statuses[-1]) == ({200}, 429)
    assert (await visit().fetch("GET", POLL))[0] == 200
