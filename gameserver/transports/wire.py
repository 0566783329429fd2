"""Serves Socket.IO. This is the only module that touches the internals of python-socketio and python-engineio.

The libraries check each request, route it to its socket and run the Socket.IO handshake. Their socket is replaced:
it spends a task on each frame in and a queue hop on each frame out, and its queue has no bound.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

import engineio
import msgspec
import socketio
from aiohttp import web

from gameserver.game.refusals import Rejected
from gameserver.transports.heartbeats import Heartbeats
from gameserver.transports.packets import MAX_PACKET_BYTES
from gameserver.transports.socket import Listener, Socket

# Left to themselves, the libraries would configure loggers that an application may share. Below this level they would
# quote packets, with their tokens.
_LIBRARY_LOG = logging.getLogger(__name__)
_LIBRARY_LOG.setLevel(logging.ERROR)


class _Engine(engineio.AsyncServer):
    sockets: dict[str, Socket]

    def __init__(self, accept: Callable[[web.Request, Socket], Listener], sid_prefix: str, **options: object) -> None:
        super().__init__(**options)
        self.accept = accept
        self.heartbeats = Heartbeats(self.ping_interval, self.ping_timeout)
        self._sid_prefix = sid_prefix
        self._tasks: set[asyncio.Task[None]] = set()

    async def _handle_connect(self, environ: dict[str, Any], transport: str, _jsonp: object) -> web.StreamResponse:
        request = environ["aiohttp.request"]
        if request.query.get("transport") != transport:
            # The library takes a missing one for polling.
            raise Rejected("bad_request", cause="`transport` must be polling or websocket")
        socket = Socket(self, self._sid_prefix + self.generate_id(), request)
        self.sockets[socket.sid] = socket
        await self.handlers["connect"](socket.sid, {"listener": socket.listener})
        opening = {
            "sid": socket.sid,
            "upgrades": [] if transport == "websocket" else ["websocket"],
            "pingInterval": self.ping_interval * 1000,
            "pingTimeout": self.ping_timeout * 1000,
            "maxPayload": MAX_PACKET_BYTES,
        }
        socket.write([b"0" + msgspec.json.encode(opening)])
        if transport == "websocket":
            return await socket.open_websocket(request)
        return await socket.poll()

    async def pass_to_library(self, socket: Socket, packet: bytes) -> None:
        if socket.closed:
            return
        try:
            await self.handlers["message"](socket.sid, packet[1:].decode())
        except (ValueError, RecursionError):
            socket.end()

    async def send(self, sid: str, data: str) -> None:
        # The socket may have closed while its token was being checked.
        if sid in self.sockets:
            await super().send(sid, data)

    def _ok(self, **options: object) -> Mapping[str, object]:
        """The answer to a POST. The protocol has it in lower case, and the library in capitals."""
        return {**super()._ok(**options), "response": b"ok"}

    def _log_error_once(self, message: str, message_key: str) -> None:
        """Log nothing. A bad request is the client's fault, and the answer tells the client so."""

    def forget(self, socket: Socket) -> None:
        self.sockets.pop(socket.sid, None)
        self.start(self.handlers["disconnect"](socket.sid, self.reason.TRANSPORT_CLOSE))

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


class _Manager(socketio.AsyncManager):
    def basic_enter_room(self, sid: str, namespace: str, room: str | None, eio_sid: str | None = None) -> None:
        # The library gives each client a room of its own, and then searches all rooms at every disconnection.
        if room is None:
            super().basic_enter_room(sid, namespace, room, eio_sid)


class _Server(socketio.AsyncServer):
    def _engineio_server_class(self) -> type:
        return _Engine

    async def _send_packet(self, eio_sid: str, packet: socketio.packet.Packet) -> None:
        # The library's own two refusals are bare strings, as in protocol 4. Today's clients read an object.
        is_bare_refusal = packet.packet_type == socketio.packet.CONNECT_ERROR and isinstance(packet.data, str)
        if is_bare_refusal and packet.namespace != "/":
            packet.data = {"message": "Invalid namespace"}
        elif is_bare_refusal and (socket := self.eio.sockets.get(eio_sid)):
            refusal = Rejected("bad_request", cause="this socket has already sent its token")
            packet.data = _connect_error(socket.listener, refusal).error_args
        await super()._send_packet(eio_sid, packet)
        if packet.packet_type == socketio.packet.CONNECT and (socket := self.eio.sockets.get(eio_sid)):
            socket.listener.greet()


def _connect_error(listener: Listener, refusal: Rejected) -> socketio.exceptions.ConnectionRefusedError:
    worded = msgspec.json.decode(listener.word(refusal))
    return socketio.exceptions.ConnectionRefusedError(worded["error"], worded)


class Wire:
    """`accept` gives each new socket its listener, or raises to refuse the request."""

    def __init__(self, accept: Callable[[web.Request, Socket], Listener], ping_seconds: int, name: str) -> None:
        self._server = _Server(
            # python-socketio passes the options that it does not know on to `_Engine`.
            accept=accept,
            # A proxy reads the node's name from a session's id, and sends the session's requests there.
            sid_prefix=f"{name}." if name else "",
            client_manager=_Manager(),
            logger=_LIBRARY_LOG,
            engineio_logger=_LIBRARY_LOG,
            async_mode="aiohttp",
            # An empty list turns the library's check of origins off. Our own check runs before it.
            cors_allowed_origins=[],
            ping_interval=ping_seconds,
            ping_timeout=ping_seconds,
        )
        self._engine: _Engine = self._server.eio
        self._server.on("connect", self._sign_in)

    def __len__(self) -> int:
        return len(self._engine.sockets)

    async def handle(self, request: web.Request) -> web.StreamResponse:
        response: web.StreamResponse = await self._engine.handle_request(request)
        return response

    def close(self) -> None:
        for socket in list(self._engine.sockets.values()):
            socket.end()

    async def _sign_in(self, _sid: str, environ: dict[str, Listener], auth: object) -> None:
        listener = environ["listener"]
        refusal = await listener.sign_in(auth)
        if refusal is not None:
            raise _connect_error(listener, refusal)
