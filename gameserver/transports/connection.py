"""One TCP connection. It stands in front of aiohttp's protocol, and gives it one request at a time.

So the bytes behind a request are still ours when that request turns the connection into a WebSocket.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol, cast

from aiohttp import web
from aiohttp.abc import AbstractAccessLogger

from gameserver.transports.framing import Framing, Malformed

# A connection is dropped when this many checks in a row find no first request yet, or the same output unread.
STUCK_CHECKS = 3
KEEPALIVE_SECONDS = 75
HANG_UP_CHECK_SECONDS = 0.25
# Reading stops when this much waits behind a request that has not been answered.
READ_AHEAD_BYTES = 64 * 1024

_REFUSAL = (
    b"HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain; charset=utf-8\r\nConnection: close\r\n"
    b"Content-Length: %d\r\n\r\n%b"
)


class Admission(Protocol):
    def admit(self, connection: "Connection", host: str) -> bool: ...

    def release(self, connection: "Connection") -> None: ...


class Connection(asyncio.Protocol):
    __slots__ = (
        *("_admission", "_server", "_handler", "_framing", "_awaits_answer", "_is_paused", "_has_had_request"),
        *("_is_idle", "_idle_seconds", "_stuck_checks", "_unread_bytes", "transport", "on_hang_up"),
    )
    transport: asyncio.Transport
    _framing: Framing

    def __init__(self, admission: Admission, server: web.Server) -> None:
        self._admission = admission
        self._server = server
        # It is None unless the connection is open and speaks HTTP.
        self._handler: web.RequestHandler | None = None
        self._awaits_answer = self._is_paused = self._has_had_request = False
        # It is idle from an answer until aiohttp begins with another request.
        self._is_idle = False
        self._idle_seconds = 0.0
        self._stuck_checks = self._unread_bytes = 0
        self.on_hang_up: Callable[[], None] | None = None

    @property
    def speaks_http(self) -> bool:
        return self._handler is not None

    # What the event loop calls

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        # A connection that has already been reset has no peer.
        peer = transport.get_extra_info("peername")
        if peer is None or not self._admission.admit(self, peer[0]):
            self.transport.abort()
            return
        self._framing = Framing()
        self._handler = self._server()
        self._handler.connection_made(transport)

    def data_received(self, data: bytes) -> None:
        if self._handler is not None:
            self._framing.unread += data
            self._pass_on()

    def pause_writing(self) -> None:
        if self._handler is not None:
            self._handler.pause_writing()

    def resume_writing(self) -> None:
        if self._handler is not None:
            self._handler.resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        self.release()
        handler, self._handler = self._handler, None
        if handler is not None:
            handler.connection_lost(exc)
        if self.on_hang_up is not None:
            self.on_hang_up()

    # Requests

    def _pass_on(self) -> None:
        if self._handler is None or self.transport.is_closing():
            return
        framing = self._framing
        try:
            if framing.in_body:
                self._handler.data_received(framing.take_body())
            if not framing.in_body and not self._awaits_answer and (head := framing.take_head()) is not None:
                self._awaits_answer = True
                self._handler.data_received(head + framing.take_body() if framing.in_body else head)
        except Malformed as error:
            # A body may still be arriving for a request that has had its answer.
            if self._awaits_answer or not framing.in_body:
                cause = str(error).encode()
                self.transport.write(_REFUSAL % (len(cause), cause))
            self.transport.close()
            return
        if len(framing.unread) > READ_AHEAD_BYTES:
            self._is_paused = True
            self.transport.pause_reading()
        elif self._is_paused:
            self._is_paused = False
            self.transport.resume_reading()

    def note_request(self) -> None:
        self._has_had_request, self._is_idle = True, False

    def note_answer(self) -> None:
        self._awaits_answer, self._is_idle, self._idle_seconds = False, True, 0
        if self._framing.unread:
            # aiohttp has yet to finish with the request, and may close the connection after it.
            asyncio.get_running_loop().call_soon(self._pass_on)

    def end_http(self) -> bytes:
        """Let aiohttp go, and return what has arrived behind the present request.

        The transport's next protocol must call `release` when the connection is lost.
        """
        handler, self._handler = self._handler, None
        assert handler is not None
        dismiss_handler(handler)
        unread = bytes(self._framing.unread)
        del self._framing
        return unread

    def release(self) -> None:
        self._admission.release(self)

    def check_progress(self, seconds_since_check: float) -> None:
        unread = self.transport.get_write_buffer_size()
        has_read_nothing = unread > 0 and unread == self._unread_bytes
        if not self._has_had_request or has_read_nothing:
            self._stuck_checks += 1
        elif unread > 0:
            # This is the first check to find this output waiting.
            self._stuck_checks = 1
        else:
            self._stuck_checks = 0
        self._unread_bytes = unread
        if self._stuck_checks == STUCK_CHECKS:
            # `close` would wait for the client to read.
            self.transport.abort()
        elif self._is_idle:
            # The time up to the next check is added now, so the time before the first one does not count.
            if self._idle_seconds >= KEEPALIVE_SECONDS:
                self.transport.close()
            self._idle_seconds += seconds_since_check


class AnswerNotifier(AbstractAccessLogger):
    """It logs nothing. An access logger is the one hook that aiohttp calls after every answer has been written."""

    def log(self, request: web.BaseRequest, response: web.StreamResponse, time: float) -> None:
        if (connection := connection_of(request)) is not None:
            connection.note_answer()


def connection_of(request: web.BaseRequest) -> Connection | None:
    """None once the connection is lost or has become a WebSocket, and in an application that has mounted ours."""
    protocol = None if request.transport is None or is_lost(request) else request.transport.get_protocol()
    return protocol if isinstance(protocol, Connection) else None


def is_lost(request: web.BaseRequest) -> bool:
    return request.transport is None or request.transport.is_closing()


def dismiss_handler(handler: web.RequestHandler) -> None:
    """Without its transport, aiohttp cleans up as for a lost connection, but has nothing to close."""
    handler.transport = None
    handler.connection_lost(None)


@contextmanager
def on_hang_up(request: web.Request, callback: Callable[[], None]) -> Iterator[None]:
    """For a handler that waits. aiohttp can only tell it by cancelling every handler whose client has gone."""
    with ExitStack() as stack:
        if (connection := connection_of(request)) is not None:
            connection.on_hang_up = callback
            stack.callback(setattr, connection, "on_hang_up", None)
        elif is_lost(request):
            callback()
        else:
            stack.callback(asyncio.create_task(_watch_for_hang_up(request, callback)).cancel)
        yield


async def _watch_for_hang_up(request: web.Request, callback: Callable[[], None]) -> None:
    """Another application's connection tells us of nothing, so we have to look."""
    while not is_lost(request):  # noqa: ASYNC110
        await asyncio.sleep(HANG_UP_CHECK_SECONDS)
    callback()
