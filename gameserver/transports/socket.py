"""One Engine.IO session, on long polling or on a WebSocket, and its upgrade from the one to the other."""

from collections.abc import Coroutine, Sequence
from typing import Any, Protocol

from aiohttp import web
from engineio.packet import Packet

from gameserver.game.refusals import Rejected
from gameserver.runtime.running_time import Deadline
from gameserver.transports.heartbeats import Heartbeats
from gameserver.transports.polling import NOOP, SEPARATOR, Polling
from gameserver.transports.upgrade import answer_upgrade, take_websocket
from gameserver.transports.websocket import WebSocket

# One socket may try the Socket.IO handshake this many times.
MAX_HANDSHAKES = 4
UPGRADE_SECONDS = 10

_CLOSE, _PING, _PONG, _UPGRADE = b"1", b"2", b"3", b"5"
_CONNECT = b"40"
_DISCONNECTS = b"41", b"41/", b"41/,"  # Some clients spell the default namespace out.
_EVENTS = b"42", b"45"  # as JSON, and with binary attachments
# The server asks for no acknowledgements, so it ignores them as it does the empty packet.
_IGNORED = b"43", b"46", NOOP


class Listener(Protocol):
    """Handles one socket from its handshake to its end."""

    async def sign_in(self, auth: object) -> Rejected | None:
        """Returns None to accept the Socket.IO handshake."""

    def greet(self) -> None:
        """The client has been sent the answer to a handshake that was accepted."""

    def sign_out(self) -> bool:
        """The client has left the namespace. Returns False if the socket is to end with that."""

    def admit(self, frames: int) -> bool:
        """Count frames of any kind. Returns False if they exceed the rate limit."""

    def receive(self, packet: bytes) -> None:
        """Handle a Socket.IO event packet, which is still encoded."""

    def word(self, refusal: Rejected) -> bytes:
        """The JSON of a refusal, in the protocol that the client last asked for."""

    def carrier_changed(self) -> None: ...

    def closed(self) -> None: ...


class Engine(Protocol):
    """What all sockets share."""

    heartbeats: Heartbeats

    def accept(self, request: web.Request, socket: "Socket", /) -> Listener: ...

    async def pass_to_library(self, socket: "Socket", packet: bytes) -> None:
        """For the packets that enter or leave a namespace."""

    def start(self, work: Coroutine[Any, Any, None]) -> None: ...

    def forget(self, socket: "Socket") -> None: ...


class Socket:
    __slots__ = ("_engine", "_handshakes", "_upgrade", "carrier", "closed", "connected", "listener", "sid", "upgraded")

    def __init__(self, engine: Engine, sid: str, request: web.Request) -> None:
        self.sid = sid
        # python-engineio reads these three.
        self.connected = True
        self.upgraded = False
        self.closed = False
        self._engine = engine
        self._handshakes = 0
        self._upgrade: _Upgrade | None = None
        self.carrier: Polling | WebSocket = Polling(on_overflow=self.end)
        try:
            self.listener = engine.accept(request, self)
        except Rejected:
            self.carrier.close()
            raise
        engine.heartbeats.add(self)

    def write(self, packets: Sequence[bytes]) -> None:
        self.carrier.write(packets)

    def ping(self) -> None:
        self.carrier.write([_PING])

    def end(self) -> None:
        """Close at once. This sends no Engine.IO close packet: clients take one as a reason not to reconnect."""
        if self.closed:
            return
        self.closed = True
        self._engine.heartbeats.remove(self)
        self.carrier.close()
        if self._upgrade is not None:
            self._upgrade.cancel()
        self._engine.forget(self)
        listener = self.listener
        # It refers back to this socket. Without the cycle, both are freed without the garbage collector.
        del self.listener
        listener.closed()

    # What the library calls

    async def send(self, packet: Packet) -> None:
        self.write([packet.encode().encode()])

    async def close(self, **_how: object) -> None:
        self.end()

    async def handle_get_request(self, environ: dict[str, Any]) -> web.StreamResponse:
        request: web.Request = environ["aiohttp.request"]
        if request.query.get("transport") == "websocket":
            return await self._begin_upgrade(request)
        assert isinstance(self.carrier, Polling)
        if self.carrier.has_poll:
            self.write([_CLOSE])
            self.end()
            return web.Response(status=400, text="A session has one poll at a time")
        return await self.poll()

    async def handle_post_request(self, environ: dict[str, Any]) -> None:
        body = await environ["aiohttp.request"].read()
        for packet in body.split(SEPARATOR):
            if self.closed or not self.listener.admit(1):
                self.end()
                return
            # Skip a binary attachment. The event that it belongs to has been refused.
            if not packet.startswith(b"b") and not self._handle(packet):
                await self._engine.pass_to_library(self, packet)

    # The two carriers

    async def poll(self) -> web.Response:
        assert isinstance(self.carrier, Polling)
        return await self.carrier.answer(may_wait=self._upgrade is None)

    async def open_websocket(self, request: web.Request) -> web.StreamResponse:
        """For a session that begins on a WebSocket."""
        try:
            response = await answer_upgrade(request)
            websocket = take_websocket(request)
        except BaseException:
            self.end()
            raise
        self._use(websocket)
        websocket.resume()
        return response

    async def _begin_upgrade(self, request: web.Request) -> web.StreamResponse:
        if not self._can_upgrade():
            return web.Response(status=400, text="This session is already upgrading")
        response = await answer_upgrade(request)
        websocket = take_websocket(request)
        upgrade = _Upgrade(self, websocket)
        # The answer may have waited for a slow client.
        if self._can_upgrade():
            self._upgrade = upgrade
            websocket.resume()
        else:
            upgrade.cancel()
        return response

    def _can_upgrade(self) -> bool:
        return self._upgrade is None and not self.upgraded and not self.closed

    def release_poll(self) -> None:
        assert isinstance(self.carrier, Polling)
        self.carrier.release_poll()

    def end_upgrade(self, upgrade: "_Upgrade", websocket: WebSocket | None) -> None:
        """With no WebSocket, the upgrade has failed and the session stays on polling."""
        if upgrade is self._upgrade:
            self._upgrade = None
        if websocket is not None:
            self._use(websocket)

    def _use(self, websocket: WebSocket) -> None:
        if self.closed:
            websocket.serve(self, self.receive_text)
            websocket.close()
            return
        polling, self.carrier, self.upgraded = self.carrier, websocket, True
        assert isinstance(polling, Polling)
        # Events never pass through the library, which would let a client fire `connect` and `disconnect`.
        websocket.serve(self, self.listener.receive)
        websocket.write(polling.take_held())
        # A client that upgrades without a probe may still have a poll waiting.
        polling.close()
        self.listener.carrier_changed()

    # What the WebSocket calls

    def admit(self, frames: int) -> bool:
        return self.listener.admit(frames)

    def receive_text(self, packet: bytes) -> None:
        if not self._handle(packet):
            assert isinstance(self.carrier, WebSocket)
            # The events behind a handshake wait until it has been answered.
            self.carrier.pause()
            self._engine.start(self._pass_on_and_resume(packet, self.carrier))

    def websocket_closed(self) -> None:
        self.end()

    async def _pass_on_and_resume(self, packet: bytes, websocket: WebSocket) -> None:
        try:
            await self._engine.pass_to_library(self, packet)
        except BaseException:
            self.end()
            raise
        websocket.resume()

    def _handle(self, packet: bytes) -> bool:
        """Returns False for a packet that is the library's to handle."""
        kind = packet[:2]
        if packet == _PONG:
            self._engine.heartbeats.note_pong(self)
        elif kind in _EVENTS:
            self.listener.receive(packet)
        elif kind == _CONNECT and self._handshakes < MAX_HANDSHAKES:
            self._handshakes += 1
            return False
        elif packet in _DISCONNECTS and self.listener.sign_out():
            return False
        elif kind not in _IGNORED:
            # The client has said goodbye, or has sent something that is no packet.
            self.end()
        return True


class _Upgrade:
    """Handles a new WebSocket until the client says that it is to carry the session."""

    def __init__(self, socket: Socket, websocket: WebSocket) -> None:
        self._socket = socket
        self._websocket = websocket
        self._deadline = Deadline(UPGRADE_SECONDS, websocket.close)
        websocket.serve(self, self.receive_text)

    def cancel(self) -> None:
        self._websocket.close()

    def admit(self, frames: int) -> bool:
        return self._socket.admit(frames)

    def receive_text(self, packet: bytes) -> None:
        # The probe is for the client's own benefit, and .NET's client sends none.
        if packet == _PING + b"probe":
            self._websocket.write([_PONG + b"probe"])
            self._socket.release_poll()
        elif packet == _UPGRADE:
            self._deadline.cancel()
            self._socket.end_upgrade(self, self._websocket)
        else:
            self.cancel()

    def websocket_closed(self) -> None:
        self._deadline.cancel()
        self._socket.end_upgrade(self, None)
