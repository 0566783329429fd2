"""On a node: passes an HTTP request to another node, which sends it to itself over loopback."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import aiohttp
from aiohttp import web
from yarl import URL

from gameserver.cluster.messages import Http, HttpAnswer
from gameserver.game.refusals import Rejected
from gameserver.transports.callers import RELAY_HEADER, address_of, relayed_for
from gameserver.transports.connections import Connections
from gameserver.transports.paths import base_path, own_path

if TYPE_CHECKING:
    from gameserver.cluster.node import Node

RELAY_SECONDS = 10
_OF_ONE_HOP = {"connection", "content-length", "transfer-encoding", "keep-alive", "upgrade", "expect", "date", "server"}
# The first node has checked or decoded the others of these.
_NOT_PASSED_ON = {*_OF_ONE_HOP, "origin", "content-encoding", "x-forwarded-prefix", RELAY_HEADER.lower()}


class Relay:
    def __init__(self, node: "Node") -> None:
        self._node = node
        self.secret = secrets.token_urlsafe(32)
        self._loopback: tuple[aiohttp.ClientSession, int] | None = None
        node.peers.subscribe(Http, self._serve)

    @asynccontextmanager
    async def running(self, connections: Connections) -> AsyncIterator[None]:
        async with (
            connections.listening("127.0.0.1", 0) as listener,
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
                skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            ) as client,
        ):
            self._loopback = client, listener.sockets[0].getsockname()[1]
            try:
                yield
            finally:
                self._loopback = None

    async def to_holder(self, request: web.Request, game: str) -> web.Response | None:
        """None if this node holds the game, and is to answer itself."""
        if not self._node.core.availability.can_play:
            raise Rejected("unavailable")
        if (node := await self._node.finder.holder(game)) == self._node.peers.node:
            return None
        if relayed_for(request) is not None:
            raise Rejected("unavailable")
        answer = await self._pass_on(request, node)
        return web.Response(status=answer.status, headers=answer.headers, body=answer.body)

    async def to_others(self, request: web.Request) -> list[HttpAnswer | None]:
        """Each other node's answer, or None where there is none."""
        nodes = () if relayed_for(request) is not None else self._node.peers.members
        answers = await asyncio.gather(*(self._pass_on(request, node) for node in nodes), return_exceptions=True)
        return [answer if isinstance(answer, HttpAnswer) else None for answer in answers]

    async def _pass_on(self, request: web.Request, node: int) -> HttpAnswer:
        headers = [(name, value) for name, value in request.raw_headers if name.decode().lower() not in _NOT_PASSED_ON]
        headers.append((b"X-Forwarded-Prefix", base_path(request).encode()))
        query = request.rel_url.raw_query_string
        path = (own_path(request) + (f"?{query}" if query else "")).encode(errors="replace")
        question = Http(request.method, path, headers, await request.read(), address_of(request))
        try:
            async with asyncio.timeout(RELAY_SECONDS):
                return await self._node.peers.ask(node, question, HttpAnswer)
        except (TimeoutError, Rejected):
            raise Rejected("unavailable") from None

    async def _serve(self, _sender: int, asked: Http) -> HttpAnswer:
        if self._loopback is None:
            raise Rejected("unavailable")
        client, port = self._loopback
        url = URL(f"http://127.0.0.1:{port}/{asked.path.decode().removeprefix('/')}", encoded=True)
        headers = [(name.decode(), value.decode(errors="replace")) for name, value in asked.headers]
        headers.append((RELAY_HEADER, f"{self.secret} {asked.address}"))
        try:
            async with client.request(
                asked.method, url, headers=headers, data=asked.body or None, allow_redirects=False
            ) as answer:
                kept = [(str(name), value) for name, value in answer.headers.items() if name.lower() not in _OF_ONE_HOP]
                return HttpAnswer(answer.status, kept, await answer.read())
        except (aiohttp.ClientError, ValueError):
            raise Rejected("unavailable") from None
