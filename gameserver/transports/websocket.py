"""aiohttp's WebSocket, with a short cut for events. It is the only module that touches that class's internals.

Waking the reading task for each frame resumes every middleware above it, which costs more than most moves.
"""

import logging
from collections.abc import Callable
from typing import Any, Literal

from aiohttp import WebSocketError, WSCloseCode, WSMsgType, web
from aiohttp._websocket.reader import WebSocketDataQueue, WebSocketReader

QUEUED_BYTES = 64 * 1024

log = logging.getLogger(__name__)


class _Queue(WebSocketDataQueue):
    admit: Callable[[], bool]
    hear: Callable[[bytes], None] | None = None

    def feed_data(self, message: Any, size: int) -> None:
        if not self.admit():
            raise WebSocketError(WSCloseCode.POLICY_VIOLATION, "Too many frames")
        if self.hear is not None and message.type is WSMsgType.TEXT and message.data[:2] == b"42":
            try:
                self.hear(message.data)
            except Exception:
                log.exception("An event failed")
                raise  # which closes the socket
        else:
            self.hear = None  # what follows must wait its turn
            super().feed_data(message, size)


class WebSocket(web.WebSocketResponse[Literal[False]]):
    _reader: _Queue

    def __init__(self, most_bytes: int, close_seconds: float, admit: Callable[[], bool]) -> None:
        # Compression would cost 100 KB for each browser, and a deflate for each copy of a message.
        super().__init__(compress=False, decode_text=False, max_msg_size=most_bytes, timeout=close_seconds)
        self._admit = admit

    async def receive_beside(self, hear: Callable[[bytes], None]) -> Any:
        """The next message. Events that come before it are given to `hear` as they are read."""
        self._reader.hear = None if self._reader._buffer else hear
        return await self.receive()

    def _post_start(self, request: web.BaseRequest, protocol: str | None, writer: Any) -> None:
        assert self._loop is not None
        self._ws_protocol, self._writer = protocol, writer
        self._reader = _Queue(request.protocol, QUEUED_BYTES, loop=self._loop)
        self._reader.admit = self._admit
        self._parser = WebSocketReader(self._reader, self._max_msg_size, compress=False, decode_text=False)
        request.protocol.set_parser(self._parser)
        request.protocol.keep_alive(False)
