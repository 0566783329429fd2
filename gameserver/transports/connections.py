"""Listens for TCP connections, and holds them to the limits that apply before there is a request to refuse."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from aiohttp import ClientConnectionResetError, web
from aiohttp.http import HttpProcessingError

from gameserver.runtime.running_time import running_sleep
from gameserver.runtime.settings import Settings
from gameserver.transports.callers import address_of_peer
from gameserver.transports.connection import STUCK_CHECKS, AnswerNotifier, Connection, connection_of
from gameserver.transports.request import MAX_BODY_BYTES, InflatingRequest

# These are allowed in addition to two for each socket. The process reserves twice as many spare files.
SPARE_CONNECTIONS = 512
# The event loop gets a turn after this many connections have been checked.
CHECKS_AT_ONCE = 1000
# A server that stops waits this long for requests in flight.
SHUTDOWN_SECONDS = 2


def _is_not_malformed_request(record: logging.LogRecord) -> bool:
    """Drop aiohttp's records of malformed requests. They quote the request, which may hold a token.

    A client that says `Expect: 100-continue` and hangs up before the reply is no fault of the server either.
    """
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | ClientConnectionResetError))


log = logging.getLogger(__name__)
log.addFilter(_is_not_malformed_request)


@asynccontextmanager
async def serving_http(app: web.Application) -> AsyncIterator[web.Server]:
    """Gives the factory of aiohttp's protocol, for `Connections` to stand in front of.

    aiohttp's own keep-alive time is left at an hour. It counts stalls, so `Connection` closes idle connections first.
    """
    runner = web.AppRunner(
        app, shutdown_timeout=SHUTDOWN_SECONDS, access_log_class=AnswerNotifier, auto_decompress=False, logger=log
    )
    await runner.setup()
    try:
        server, loop = runner.server, asyncio.get_running_loop()
        assert server is not None

        def make_request(*parts: Any) -> web.Request:
            request = InflatingRequest(*parts, loop=loop, client_max_size=MAX_BODY_BYTES)  # type: ignore[misc]
            if (connection := connection_of(request)) is not None:
                connection.note_request()
            return request

        server.request_factory = make_request
        yield server
    finally:
        await runner.cleanup()


class Connections:
    """The connections of one port."""

    def __init__(self, http: web.Server, settings: Settings, per_address: int | None) -> None:
        self._http = http
        self._proxies = settings.trusted_proxies
        self._check_seconds = settings.sign_in_seconds / (STUCK_CHECKS - 1)
        self._per_address = per_address
        self._max_connections = 2 * settings.max_sockets + SPARE_CONNECTIONS
        # The address of each open connection. It is None for a trusted proxy.
        self._admitted: dict[Connection, str | None] = {}
        self._count_by_address: Counter[str | None] = Counter()

    @asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[asyncio.Server]:
        loop = asyncio.get_running_loop()
        listener = await loop.create_server(partial(Connection, self, self._http), host, port, backlog=4096)
        watch = asyncio.create_task(self._watch())
        try:
            yield listener
        finally:
            listener.close()
            watch.cancel()
            # aiohttp closes its own connections. The WebSockets get a turn of the loop to send their last frames.
            await asyncio.sleep(0)
            for connection in list(self._admitted):
                if not connection.speaks_http:
                    connection.transport.abort()

    async def _watch(self) -> None:
        """Drop stuck connections. One loop checks all: a timer for each would keep the garbage collector busy."""
        while True:
            await running_sleep(self._check_seconds)
            for number, connection in enumerate(list(self._admitted), 1):
                if connection in self._admitted:
                    connection.check_progress(self._check_seconds)
                if number % CHECKS_AT_ONCE == 0:
                    await asyncio.sleep(0)

    def admit(self, connection: Connection, host: str) -> bool:
        address = address_of_peer(host, self._proxies)
        server_full = len(self._admitted) == self._max_connections
        address_full = address is not None and self._count_by_address[address] == self._per_address
        if server_full or address_full:
            return False
        self._admitted[connection] = address
        self._count_by_address[address] += 1
        return True

    def release(self, connection: Connection) -> None:
        if connection in self._admitted:
            address = self._admitted.pop(connection)
            self._count_by_address[address] -= 1
            if not self._count_by_address[address]:
                del self._count_by_address[address]
