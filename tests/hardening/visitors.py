"""Clients of the target. Each comes from a loopback address of its own, so that no test spends another's limits."""

import asyncio
import json
from contextlib import suppress
from ipaddress import ip_network

import aiohttp

from tests.support.live import PATIENCE, Site

POLL = "/socket.io/?EIO=4&transport=polling"
_ADDRESSES = map(str, ip_network("127.1.0.0/16").hosts())


class Visitor(Site):
    def __init__(self, url, stack, address=None):
        self.url, self.port, self.stack = url, int(url.rpartition(":")[2]), stack
        self.address = address or next(_ADDRESSES)
        self.http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0, local_addr=(self.address, 0)))
        stack.push_async_callback(self.http.close)

    async def member(self, name="guest"):
        """A signed-in WebSocket."""
        token = await self.guest(name)
        raw = await self.raw(token)
        raw.token = token
        return raw

    async def lobby(self, game, leader, *others):
        assert await leader.send("create_game", {"game": game}) is None
        code = leader.last("create_game")["code"]
        for other in others:
            assert await other.send("join", code) is None
        return code

    async def started(self, game, leader, *others):
        code = await self.lobby(game, leader, *others)
        assert await leader.send("start_game") is None
        for other in others:
            await other.send("get_room")
        return code

    async def polling(self, token=None):
        """The path of a long-polling session, signed in if there is a token."""
        path = f"{POLL}&sid={json.loads((await self.fetch('GET', POLL))[1][1:])['sid']}"
        if token:
            await self.fetch("POST", path, data="40" + json.dumps({"token": token}))
            assert (await self.fetch("GET", path))[1].startswith(b"40{")
        return path

    async def fetch(self, method, path, **how):
        async with self.http.request(method, self.url + path, **how) as reply:
            return reply.status, await reply.read()

    async def tcp(self, sent=b""):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port, local_addr=(self.address, 0))
        self.stack.callback(_drop, writer)  # which also keeps it from being collected, and so closed
        writer.write(sent)
        return reader, writer

    async def exchange(self, sent):
        """All that comes back on a connection that sends these bytes and no more."""
        reader, writer = await self.tcp(sent)
        writer.write_eof()
        return await until_closed(reader)

    async def status_for(self, sent):
        reader, writer = await self.tcp(sent)
        line = await asyncio.wait_for(reader.readline(), PATIENCE)
        writer.transport.abort()
        return int(line.split()[1])


def _drop(writer):
    if not writer.is_closing():
        writer.transport.abort()


async def until_closed(reader):
    received = b""
    async with asyncio.timeout(PATIENCE):
        with suppress(ConnectionError):
            while chunk := await reader.read(2**16):
                received += chunk
    return received


def request(line, *headers, body=b""):
    length = [b"Content-Length: %d" % len(body)] if body else []
    return b"\r\n".join([line + b" HTTP/1.1", b"Host: localhost", *headers, *length, b"", body])


def upgrade(path="/socket.io/?EIO=4&transport=websocket"):
    key = b"Sec-WebSocket-Key: " + b"A" * 22 + b"=="
    headers = b"Connection: Upgrade", b"Upgrade: websocket", b"Sec-WebSocket-Version: 13", key
    return request(b"GET " + path.encode(), *headers)


def frame(payload, first=0x81):
    """A short WebSocket frame, under a mask of zeros."""
    return bytes([first, 0x80 | len(payload), 0, 0, 0, 0]) + payload
