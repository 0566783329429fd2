"""Limits on TCP connections, which apply before there is a request to refuse."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from aiohttp import web

from gameserver.runtime.running_time import Deadline, running_sleep
from gameserver.runtime.settings import Settings
from gameserver.transports.callers import address_of_peer
from gameserver.transports.parser import RequestParser

# Bodies are inflated in `refusals`: aiohttp would go on inflating one that has been refused.
HTTP_OPTIONS: dict[str, Any] = {"access_log": None, "keepalive_timeout": 75, "auto_decompress": False}
# These are allowed in addition to two for each socket. The process reserves twice as many spare files.
SPARE_CONNECTIONS = 512
# A connection is dropped when this many checks in a row find no first request yet, or the same output unread.
STUCK_CHECKS = 3
# How long a connection stays open after its keep-alive time, in case a request is waiting to be read.
KEEPALIVE_GRACE_SECONDS = 1
READ_BUFFER_BYTES = 256 * 1024
# At most this many requests are parsed ahead of their turn, because each may hold a body in memory.
MAX_PIPELINED = 2


class Connections:
    """The protocol factory of the public port."""

    def __init__(self, http: web.Server, settings: Settings, per_address: int | None) -> None:
        self._http = http
        self._proxies = settings.trusted_proxies
        self._stuck_seconds = settings.sign_in_seconds
        self._per_address = per_address
        self._max_connections = 2 * settings.max_sockets + SPARE_CONNECTIONS
        # The address of each open connection. It is None for a trusted proxy.
        self._admitted: dict[_Connection, str | None] = {}
        self._count_by_address: Counter[str | None] = Counter()

    def __call__(self) -> asyncio.Protocol:
        return _Connection(self, self._http)

    async def watch(self) -> None:
        """Drop stuck connections. One loop checks all: a timer for each would keep the garbage collector busy."""
        while True:
            await running_sleep(self._stuck_seconds / (STUCK_CHECKS - 1))
            for connection in list(self._admitted):
                connection.check_progress()

    def admit(self, connection: "_Connection", host: str) -> bool:
        address = address_of_peer(host, self._proxies)
        server_full = len(self._admitted) == self._max_connections
        address_full = address is not None and self._count_by_address[address] == self._per_address
        if server_full or address_full:
            return False
        self._admitted[connection] = address
        self._count_by_address[address] += 1
        return True

    def release(self, connection: "_Connection") -> None:
        if connection in self._admitted:
            address = self._admitted.pop(connection)
            self._count_by_address[address] -= 1
            if not self._count_by_address[address]:
                del self._count_by_address[address]


@contextmanager
def on_hang_up(request: web.Request, callback: Callable[[], None]) -> Iterator[None]:
    """For a handler that waits. aiohttp can only tell it by cancelling every handler whose client has gone."""
    connection = cast(_Connection, request.protocol)
    if connection.transport is None:
        callback()
    connection.on_lost = callback
    try:
        yield
    finally:
        connection.on_lost = None


class _Connection(web.RequestHandler):
    __slots__ = ("_connections", "_stream", "_stuck_checks", "_unread_bytes", "on_lost")
    # aiohttp drops its own reference to the transport as soon as it begins to close, so we keep one.
    _stream: asyncio.Transport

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
            max_msg_queue_size=MAX_PIPELINED,
        )
        self._max_msg_queue_size = MAX_PIPELINED
        self._msg_queue_resume_size = MAX_PIPELINED // 2
        self.on_lost: Callable[[], None] | None = None
        self._connections = connections
        self._stuck_checks = self._unread_bytes = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._stream = cast(asyncio.Transport, transport)
        # A connection that has already been reset has no peer.
        peer = transport.get_extra_info("peername")
        if peer is not None and self._connections.admit(self, peer[0]):
            super().connection_made(transport)
        else:
            self._stream.abort()

    def connection_lost(self, exc: BaseException | None) -> None:
        self._connections.release(self)
        super().connection_lost(exc)
        if self.on_lost is not None:
            self.on_lost()

    def _process_keepalive(self) -> None:
        """aiohttp calls this to close an idle connection. After a stall, the connection may only seem idle."""
        Deadline(KEEPALIVE_GRACE_SECONDS, super()._process_keepalive)

    def check_progress(self) -> None:
        unread = self._stream.get_write_buffer_size()
        has_read_nothing = unread > 0 and unread == self._unread_bytes
        if self._request_count == 0 or has_read_nothing:
            self._stuck_checks += 1
        elif unread > 0:
            # This is the first check to find this output waiting.
            self._stuck_checks = 1
        else:
            self._stuck_checks = 0
        self._unread_bytes = unread
        if self._stuck_checks == STUCK_CHECKS:
            # `close` would wait for the client to read.
            self._stream.abort()
