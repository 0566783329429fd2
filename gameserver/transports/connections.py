"""Limits on TCP connections, which apply before there is a request to refuse."""

import asyncio
from collections import Counter
from typing import Any, cast

from aiohttp import web

from gameserver.runtime.settings import Settings
from gameserver.transports.callers import address_of_peer

# Bodies are inflated in `refusals`: aiohttp would go on inflating one that has been refused.
HTTP_OPTIONS: dict[str, Any] = {"access_log": None, "keepalive_timeout": 75, "auto_decompress": False}
SPARE_CONNECTIONS = 512  # beside two for each socket; the process has twice as many spare files
MOST_PIPELINED = 2  # requests parsed ahead of their turn, each of which may hold a body


class Connections:
    """The protocol factory of the public port."""

    def __init__(self, http: web.Server, settings: Settings, per_address: int | None) -> None:
        self._http = http
        self._proxies = settings.trusted_proxies
        self._patience = settings.sign_in_seconds
        self._per_address = per_address
        self._free = 2 * settings.max_sockets + SPARE_CONNECTIONS
        self._open: Counter[str | None] = Counter()  # trusted proxies are under None

    def __call__(self) -> asyncio.Protocol:
        return _Connection(self, self._http, self._patience)

    def admit(self, connection: "_Connection", host: str) -> bool:
        address = connection.address = address_of_peer(host, self._proxies)
        if not self._free or (address is not None and self._open[address] == self._per_address):
            return False
        self._free -= 1
        self._open[address] += 1
        return True

    def release(self, address: str | None) -> None:
        self._free += 1
        self._open[address] -= 1
        if not self._open[address]:
            del self._open[address]


class _Connection(web.RequestHandler):
    """Dropped at the second look in a row that finds no first request yet, or its output no further read."""

    __slots__ = ("_all", "_interval", "_stuck", "_unread", "_watch", "address")
    address: str | None

    def __init__(self, connections: Connections, http: web.Server, patience: float) -> None:
        super().__init__(http, loop=asyncio.get_running_loop(), **HTTP_OPTIONS)
        cast(Any, self._parser)._max_msg_queue_size = self._max_msg_queue_size = MOST_PIPELINED
        self._msg_queue_resume_size = MOST_PIPELINED // 2
        self._all, self._interval = connections, patience / 2
        self._watch: asyncio.TimerHandle | None = None
        self._stuck, self._unread = False, 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        stream, peer = cast(asyncio.Transport, transport), transport.get_extra_info("peername")
        if peer is None or not self._all.admit(self, peer[0]):  # without a peer it has been reset already
            stream.abort()
            return
        self._watch = self._loop.call_later(self._interval, self._look, stream)
        super().connection_made(transport)

    def connection_lost(self, exc: BaseException | None) -> None:
        if self._watch is not None:
            self._watch.cancel()
            self._watch = None
            self._all.release(self.address)
        super().connection_lost(exc)

    def _look(self, transport: asyncio.Transport) -> None:
        unread = transport.get_write_buffer_size()
        stuck = not self._request_count or 0 < unread == self._unread
        if stuck and self._stuck:
            transport.abort()  # `close` would wait for the client to read
        else:
            self._stuck, self._unread = stuck, unread
            self._watch = self._loop.call_later(self._interval, self._look, transport)
