"""Limits on TCP connections, which apply before there is a request to refuse."""

import asyncio
from collections import Counter
from typing import Any, cast

from aiohttp import web

from gameserver.runtime.running_time import Deadline, running_sleep
from gameserver.runtime.settings import Settings
from gameserver.transports.callers import address_of_peer
from gameserver.transports.parser import RequestParser

# Bodies are inflated in `refusals`: aiohttp would go on inflating one that has been refused.
HTTP_OPTIONS: dict[str, Any] = {"access_log": None, "keepalive_timeout": 75, "auto_decompress": False}
SPARE_CONNECTIONS = 512  # beside two for each socket; the process has twice as many spare files
STUCK_LOOKS = 3  # in a row that find no first request yet, or the same output unread, and a connection is dropped
# How long a connection stays open after its keep-alive time, in case a request is waiting to be read.
KEEPALIVE_GRACE_SECONDS = 1
READ_BUFFER_BYTES = 256 * 1024
MOST_PIPELINED = 2  # requests parsed ahead of their turn, each of which may hold a body


class Connections:
    """The protocol factory of the public port."""

    def __init__(self, http: web.Server, settings: Settings, per_address: int | None) -> None:
        self._http = http
        self._proxies = settings.trusted_proxies
        self._patience = settings.sign_in_seconds
        self._per_address = per_address
        self._most = 2 * settings.max_sockets + SPARE_CONNECTIONS
        self._admitted: dict[_Connection, str | None] = {}  # with the address of each
        self._open: Counter[str | None] = Counter()  # trusted proxies are under None

    def __call__(self) -> asyncio.Protocol:
        return _Connection(self, self._http)

    async def watch(self) -> None:
        """One sweep for all: a timer for each would keep the garbage collector busy."""
        while True:
            await running_sleep(self._patience / (STUCK_LOOKS - 1))
            for connection in list(self._admitted):
                connection.look()

    def admit(self, connection: "_Connection", host: str) -> bool:
        address = address_of_peer(host, self._proxies)
        if len(self._admitted) == self._most or (address is not None and self._open[address] == self._per_address):
            return False
        self._admitted[connection] = address
        self._open[address] += 1
        return True

    def release(self, connection: "_Connection") -> None:
        if connection in self._admitted:
            self._open[address := self._admitted.pop(connection)] -= 1
            if not self._open[address]:
                del self._open[address]


class _Connection(web.RequestHandler):
    __slots__ = ("_all", "_stream", "_stuck", "_unread")
    _stream: asyncio.Transport  # aiohttp lets go of its own reference as soon as it begins to close

    def __init__(self, connections: Connections, http: web.Server) -> None:
        loop = asyncio.get_running_loop()
        super().__init__(http, loop=loop, read_bufsize=READ_BUFFER_BYTES, **HTTP_OPTIONS)
        # aiohttp has no option for another parser, so ours replaces the one that it has just made.
        self._parser = RequestParser(
            self,
            loop,
            READ_BUFFER_BYTES,
            max_line_size=self.max_line_size,
            max_field_size=self.max_field_size,
            max_headers=self.max_headers,
            payload_exception=web.RequestPayloadError,
            auto_decompress=HTTP_OPTIONS["auto_decompress"],
            max_msg_queue_size=MOST_PIPELINED,
        )
        self._max_msg_queue_size = MOST_PIPELINED
        self._msg_queue_resume_size = MOST_PIPELINED // 2
        self._all = connections
        self._stuck = self._unread = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._stream, peer = cast(asyncio.Transport, transport), transport.get_extra_info("peername")
        if peer is not None and self._all.admit(self, peer[0]):  # without a peer it has been reset already
            super().connection_made(transport)
        else:
            self._stream.abort()

    def connection_lost(self, exc: BaseException | None) -> None:
        self._all.release(self)
        super().connection_lost(exc)

    def _process_keepalive(self) -> None:
        """aiohttp calls this to close an idle connection. After a stall, the connection may only seem idle."""
        Deadline(KEEPALIVE_GRACE_SECONDS, super()._process_keepalive)

    def look(self) -> None:
        unread = self._stream.get_write_buffer_size()
        stuck = not self._request_count or 0 < unread == self._unread
        self._stuck, self._unread = self._stuck + 1 if stuck else int(unread > 0), unread
        if self._stuck == STUCK_LOOKS:
            self._stream.abort()  # `close` would wait for the client to read
