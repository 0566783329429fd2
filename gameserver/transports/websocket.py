"""aiohttp's WebSocket, changed to hand each event to its handler as soon as the frame is parsed.

Normally a frame wakes the task that reads the socket. That resumes every middleware above the task, which costs more
than most moves do. This is the only module that touches the internals of aiohttp's WebSocket.
"""

import asyncio
import logging
from typing import Any, Literal, Protocol

from aiohttp import WebSocketError, WSCloseCode, WSMsgType, web
from aiohttp._websocket.reader import WebSocketDataQueue, WebSocketReader

QUEUED_BYTES = 64 * 1024
_TEXT = WSMsgType.TEXT

log = logging.getLogger(__name__)


class FrameHandler(Protocol):
    """Is told of the frames that arrive on one socket."""

    def admit(self) -> bool:
        """Count a frame of any kind. Returns False if it exceeds the rate limit, and the socket has been closed."""

    def receive(self, packet: bytes) -> None:
        """Handle a Socket.IO event packet, which is still encoded."""


class _Queue(WebSocketDataQueue):
    """The queue between aiohttp's parser and the reading task. Events skip it while `bypass` is set."""

    __slots__ = ("_handler", "bypass")

    def __init__(self, request: web.BaseRequest, handler: FrameHandler) -> None:
        super().__init__(request.protocol, QUEUED_BYTES, loop=asyncio.get_running_loop())
        self._handler = handler
        self.bypass = False

    def feed_data(self, message: Any, size: int) -> None:
        if not self._handler.admit():
            raise WebSocketError(WSCloseCode.POLICY_VIOLATION, "Too many frames")
        if self.bypass and message.type is _TEXT and message.data.startswith(b"42"):
            try:
                self._handler.receive(message.data)
            except Exception:
                log.exception("An event failed")
                # aiohttp closes the socket when its parser raises.
                raise
        else:
            # Later events must queue behind this message, to keep their order.
            self.bypass = False
            super().feed_data(message, size)


class WebSocket(web.WebSocketResponse[Literal[False]]):
    _reader: _Queue

    def __init__(self, max_bytes: int, close_seconds: float, handler: FrameHandler) -> None:
        # Compression would cost 100 KB for each browser, and a deflate for each copy of a message.
        super().__init__(compress=False, decode_text=False, max_msg_size=max_bytes, timeout=close_seconds)
        self._handler = handler

    async def receive_other(self) -> Any:
        """Wait for the next message in the queue. Meanwhile, events go straight to the handler."""
        self._reader.bypass = not self._reader._buffer
        return await self.receive()

    def _post_start(self, request: web.BaseRequest, protocol: str | None, writer: Any) -> None:
        """This is aiohttp's own method, with our queue in place of its queue."""
        self._ws_protocol, self._writer = protocol, writer
        self._reader = _Queue(request, self._handler)
        self._parser = WebSocketReader(self._reader, self._max_msg_size, compress=False, decode_text=False)
        request.protocol.set_parser(self._parser)
        request.protocol.keep_alive(False)
