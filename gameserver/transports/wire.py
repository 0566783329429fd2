"""Our Engine.IO socket. This is the only module that touches the internals of python-socketio and python-engineio.

The libraries check each request, route it to its socket and run the Socket.IO handshake. Their socket is replaced:
it spends a task on each frame in and a queue hop on each frame out, and its queue has no bound.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol

import engineio
import msgspec
import socketio
from aiohttp import WSMsgType, web
from engineio.packet import Packet

from gameserver.adapters.session import DroppableMessage, Message
from gameserver.game.refusals import Rejected
from gameserver.runtime.running_time import Deadline, running_timeout
from gameserver.transports.packets import CLOSE_FRAME, message_frames, message_packet, text_frames
from gameserver.transports.websocket import FrameHandler, WebSocket

MAX_PACKET_BYTES = 256 * 1024
# A client is dropped when this much is waiting for it. The write that began the backlog is not counted, so that one
# large snapshot does not drop a client that is reading it.
MAX_BACKLOG_BYTES = 1024 * 1024
# A write up to this size is not worth adding to that limit.
SMALL_WRITE_BYTES = 4096
# One socket may try the Socket.IO handshake this many times.
MAX_HANDSHAKES = 4
# python-engineio's client refuses an answer with more packets than this.
PACKETS_PER_POLL = 16
UPGRADE_SECONDS = 10
CLOSE_SECONDS = 2

_CLOSE, _PING, _PONG, _UPGRADE, _NOOP = b"1", b"2", b"3", b"5", b"6"
_CONNECT = b"40"
_DISCONNECTS = b"41", b"41/", b"41/,"  # Some clients spell the default namespace out.
_EVENTS = b"42", b"45"  # as JSON, and with binary attachments
# The server asks for no acknowledgements, so it ignores them as it does the empty packet.
_IGNORED = b"43", b"46", _NOOP
_SEPARATOR = b"\x1e"
_DATA = WSMsgType.TEXT, WSMsgType.BINARY


class Listener(FrameHandler, Protocol):
    """Handles one socket from its handshake to its end."""

    async def sign_in(self, auth: object) -> Rejected | None:
        """Returns None to accept the Socket.IO handshake."""

    def sign_out(self) -> bool:
        """The client has left the namespace. Returns False if the socket is to end with that."""

    def word(self, refusal: Rejected) -> bytes:
        """The JSON of a refusal, in the protocol that the client last asked for."""

    def closed(self) -> None: ...


class Socket:
    """One Engine.IO session, on long polling or on a WebSocket."""

    __slots__ = (
        *("_transport", "_first_write_bytes", "_held", "_held_bytes", "_poll", "_upgrading", "_handshakes"),
        *("_awaiting_pong", "_heartbeat", "_engine", "_loop", "sid", "listener", "connected", "upgraded", "closed"),
    )

    def __init__(self, engine: "_Engine", request: web.Request) -> None:
        self.sid: str = engine.sid_prefix + engine.generate_id()
        self.listener = engine.accept(request, self)
        # python-engineio reads these three.
        self.connected = True
        self.upgraded = False
        self.closed = False
        self._engine = engine
        self._loop = asyncio.get_running_loop()
        self._transport: asyncio.Transport | None = None
        # On long polling, packets are held here until the client asks for them.
        self._held: list[bytes] = []
        self._held_bytes = 0
        # The size of the write that began the present backlog.
        self._first_write_bytes = 0
        self._poll: asyncio.Future[None] | None = None
        self._upgrading = False
        self._handshakes = 0
        self._awaiting_pong = False
        self._heartbeat: asyncio.TimerHandle | Deadline = self._loop.call_later(engine.ping_interval, self._ping)

    @property
    def congested(self) -> bool:
        """Whether something sent earlier is still waiting for the client."""
        return bool(self._held if self._transport is None else self._transport.get_write_buffer_size())

    def write_messages(self, messages: Sequence[Message]) -> None:
        """Droppable ones are left out while the client is behind."""
        transport = self._transport
        # Nearly every message takes this first way, so it asks the transport as little as it can.
        if transport is not None and not transport.is_closing() and not transport.get_write_buffer_size():
            frames = message_frames(messages)
            transport.write(frames)
            size = len(frames)
            self._first_write_bytes = size if size > SMALL_WRITE_BYTES else 0
            return
        if self.congested:
            messages = [message for message in messages if type(message) is not DroppableMessage]
        if messages:
            self.write([message_packet(*message) for message in messages])

    def write(self, packets: Sequence[bytes]) -> None:
        transport = self._transport
        if transport is None:
            self._hold_for_poll(packets)
        elif not transport.is_closing():
            waiting = transport.get_write_buffer_size()
            frames = text_frames(packets)
            transport.write(frames)
            if not waiting:
                self._first_write_bytes = len(frames)
            elif transport.get_write_buffer_size() > MAX_BACKLOG_BYTES + self._first_write_bytes:
                # This ends the loop in `run_websocket`, which then closes the socket.
                transport.abort()

    def _hold_for_poll(self, packets: Sequence[bytes]) -> None:
        if self.closed:
            return
        size = sum(map(len, packets))
        if not self._held:
            self._first_write_bytes = size
        self._held += packets
        self._held_bytes += size
        self._answer_poll()
        if self._held_bytes > MAX_BACKLOG_BYTES + self._first_write_bytes:
            self._loop.call_soon(self.end)

    def end(self) -> None:
        """Close at once. This sends no Engine.IO close packet: clients take one as a reason not to reconnect."""
        if self.closed:
            return
        self.closed = True
        self._heartbeat.cancel()
        # Keep only what a waiting poll can take. The socket is in a reference cycle, so it will be freed late.
        deliverable = PACKETS_PER_POLL if self._poll else 0
        del self._held[deliverable:]
        self._answer_poll()
        transport = self._transport
        if transport is not None and not transport.is_closing():
            transport.write(CLOSE_FRAME)
            transport.close()
            if transport.get_write_buffer_size():
                Deadline(CLOSE_SECONDS, transport.abort)
        self._engine.forget(self)
        self.listener.closed()

    # What the library calls

    async def send(self, packet: Packet) -> None:
        self.write([packet.encode().encode()])

    async def close(self, **_how: object) -> None:
        self.end()

    async def handle_get_request(self, environ: dict[str, Any]) -> web.StreamResponse:
        request: web.Request = environ["aiohttp.request"]
        if request.query.get("transport") == "websocket":
            if self._upgrading:
                return web.Response(status=400, text="This session is already upgrading")
            return await self.run_websocket(request, upgrade=True)
        if self._poll is not None:
            self.write([_CLOSE])
            self.end()
            return web.Response(status=400, text="A session has one poll at a time")
        return await self.poll()

    async def handle_post_request(self, environ: dict[str, Any]) -> None:
        body = await environ["aiohttp.request"].read()
        for packet in body.split(_SEPARATOR):
            if self.closed or not self.listener.admit():
                return
            # Skip a binary attachment. The event that it belongs to has been refused.
            if not packet.startswith(b"b"):
                await self._receive(packet)

    # The two transports

    async def poll(self) -> web.Response:
        if not self._held and not self._upgrading:
            self._poll = self._loop.create_future()
            try:
                await self._poll
            finally:
                self._poll = None
        packets = self._held[:PACKETS_PER_POLL]
        del self._held[:PACKETS_PER_POLL]
        self._held_bytes -= sum(map(len, packets))
        body = _SEPARATOR.join(packets) or _NOOP
        headers = {"Cache-Control": "no-store"}
        return web.Response(body=body, content_type="text/plain", charset="utf-8", headers=headers)

    def _answer_poll(self) -> None:
        if self._poll is not None and not self._poll.done():
            self._poll.set_result(None)

    async def run_websocket(self, request: web.Request, *, upgrade: bool) -> WebSocket:
        ws = WebSocket(MAX_PACKET_BYTES, CLOSE_SECONDS, self.listener)
        if upgrade and not await self._negotiate_upgrade(ws, request):
            return ws
        try:
            await ws.prepare(request)
            if self.closed or request.transport is None:
                return ws
            self.upgraded, self._transport = True, request.transport
            held, self._held = self._held, []
            self.write(held)
            # A client that upgrades without a probe may still have a poll waiting.
            self._answer_poll()
            while True:
                message = await ws.receive_other()
                if message.type not in _DATA or self.closed:
                    break
                if message.type is WSMsgType.TEXT:
                    await self._receive(message.data)
        finally:
            self.end()
        return ws

    async def _negotiate_upgrade(self, ws: WebSocket, request: web.Request) -> bool:
        """Returns whether the client completed the upgrade's handshake. If not, the session stays on polling."""
        self._upgrading = True
        try:
            await ws.prepare(request)
            with suppress(TimeoutError, ConnectionError):
                async with running_timeout(UPGRADE_SECONDS):
                    # The probe is for the client's own benefit, and .NET's client sends none.
                    while (packet := (await ws.receive()).data) == _PING + b"probe":
                        await ws.send_frame(_PONG + b"probe", WSMsgType.TEXT)
                        self._answer_poll()
                return bool(packet == _UPGRADE)
            return False
        finally:
            self._upgrading = False

    async def _receive(self, packet: bytes) -> None:
        kind = packet[:2]
        if kind in _EVENTS:
            # Events never pass through the library, which would let a client fire `connect` and `disconnect`.
            self.listener.receive(packet)
        elif packet == _PONG:
            self._pong()
        elif kind == _CONNECT and self._handshakes < MAX_HANDSHAKES:
            self._handshakes += 1
            await self._engine.pass_to_library(self, packet)
        elif packet in _DISCONNECTS and self.listener.sign_out():
            await self._engine.pass_to_library(self, packet)
        elif kind not in _IGNORED:
            # The client has said goodbye, or has sent something that is no packet.
            self.end()

    # Heartbeat

    def _ping(self) -> None:
        self._awaiting_pong = True
        self.write([_PING])
        self._heartbeat = Deadline(self._engine.ping_timeout, self.end)

    def _pong(self) -> None:
        if self._awaiting_pong:
            self._awaiting_pong = False
            self._heartbeat.cancel()
            self._heartbeat = self._loop.call_later(self._engine.ping_interval, self._ping)


class _Engine(engineio.AsyncServer):
    sockets: dict[str, Socket]

    def __init__(self, accept: Callable[[web.Request, Socket], Listener], sid_prefix: str, **options: object) -> None:
        super().__init__(**options)
        self.accept = accept
        self.sid_prefix = sid_prefix
        self._disconnect_tasks: set[asyncio.Task[None]] = set()

    async def _handle_connect(self, environ: dict[str, Any], transport: str, _jsonp: object) -> web.StreamResponse:
        request = environ["aiohttp.request"]
        if request.query.get("transport") != transport:
            # The library takes a missing one for polling.
            raise Rejected("bad_request", cause="`transport` must be polling or websocket")
        socket = Socket(self, request)
        self.sockets[socket.sid] = socket
        await self.handlers["connect"](socket.sid, {"socket": socket})
        opening = {
            "sid": socket.sid,
            "upgrades": [] if transport == "websocket" else ["websocket"],
            "pingInterval": self.ping_interval * 1000,
            "pingTimeout": self.ping_timeout * 1000,
            "maxPayload": MAX_PACKET_BYTES,
        }
        socket.write([b"0" + msgspec.json.encode(opening)])
        if transport == "websocket":
            return await socket.run_websocket(request, upgrade=False)
        return await socket.poll()

    async def pass_to_library(self, socket: Socket, packet: bytes) -> None:
        """For the packets that enter or leave a namespace."""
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
        task = asyncio.create_task(self.handlers["disconnect"](socket.sid, self.reason.TRANSPORT_CLOSE))
        self._disconnect_tasks.add(task)
        task.add_done_callback(self._disconnect_tasks.discard)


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
            packet.data = _connect_error(socket, refusal).error_args
        await super()._send_packet(eio_sid, packet)


def _connect_error(socket: Socket, refusal: Rejected) -> socketio.exceptions.ConnectionRefusedError:
    worded = msgspec.json.decode(socket.listener.word(refusal))
    return socketio.exceptions.ConnectionRefusedError(worded["error"], worded)


class Wire:
    """Serves Socket.IO. `accept` gives each new socket its listener, or raises to refuse the request."""

    def __init__(self, accept: Callable[[web.Request, Socket], Listener], ping_seconds: int, name: str) -> None:
        self._server = _Server(
            # python-socketio passes the options that it does not know on to `_Engine`.
            accept=accept,
            # A proxy reads the node's name from a session's id, and sends the session's requests there.
            sid_prefix=f"{name}." if name else "",
            client_manager=_Manager(),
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

    async def _sign_in(self, _sid: str, environ: dict[str, Socket], auth: object) -> None:
        socket = environ["socket"]
        refusal = await socket.listener.sign_in(auth)
        if refusal is not None:
            raise _connect_error(socket, refusal)
