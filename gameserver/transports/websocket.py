"""aiohttp's WebSocket, with a short cut for events. It is the only module that touches that class's internals.

Waking the reading task for each frame resumes every middleware above it, which costs more than most moves.
"""

import logging
from typing import Any, Literal, Protocol

from aiohttp import WebSocketError, WSCloseCode, WSMsgType, web
from aiohttp._websocket.reader import WebSocketDataQueue, WebSocketReader

QUEUED_BYTES = 64 * 1024
_TEXT = WSMsgType.TEXT

log = logging.getLogger(__name__)


class Ear(Protocol):
    def admit(self) -> bool:
        """Count a frame of any kind. False if it is one too many, and the socket has been ended."""

    def receive(self, packet: bytes) -> None:
        """An event, as it came."""


class _Queue(WebSocketDataQueue):
    __slots__ = ("direct", "ear")
    ear: Ear
    direct: bool

    def feed_data(self, message: Any, size: int) -> None:
        if not self.ear.admit():
            raise WebSocketError(WSCloseCode.POLICY_VIOLATION, "Too many frames")
        if self.direct and message.type is _TEXT and (packet := message.data).startswith(b"42"):
            try:
                self.ear.receive(packet)
            except Exception:
                log.exception("An event failed")
                raise  # which closes the socket
        else:
            self.direct = False  # what follows must wait its turn
            super().feed_data(message, size)


class WebSocket(web.WebSocketResponse[Literal[False]]):
    _reader: _Queue

    def __init__(self, most_bytes: int, close_seconds: float, ear: Ear) -> None:
        # Compression would cost 100 KB for each browser, and a deflate for each copy of a message.
        super().__init__(compress=False, decode_text=False, max_msg_size=most_bytes, timeout=close_seconds)
        self._ear = ear

    async def receive_beside(self) -> Any:
        """The next message. Events that come before it are given to the ear as they are read."""
        self._reader.direct = not self._reader._buffer
        return await self.receive()

    def _post_start(self, request: web.BaseRequest, protocol: str | None, writer: Any) -> None:
        assert self._loop is not None
        self._ws_protocol, self._writer = protocol, writer
        self._reader = _Queue(request.protocol, QUEUED_BYTES, loop=self._loop)
        self._reader.ear, self._reader.direct = self._ear, False
        self._parser = WebSocketReader(self._reader, self._max_msg_size, compress=False, decode_text=False)
        request.protocol.set_parser(self._parser)
        request.protocol.keep_alive(False)
