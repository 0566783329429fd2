"""A WebSocket client that costs little, so that one process can keep a server busy without being the limit itself."""

import asyncio
import base64
import random
from collections.abc import Callable
from typing import cast

from yarl import URL

_REQUEST = (
    "GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {key}\r\n\r\n"
)
_FINAL, _TEXT, _CLOSE, _PING, _PONG = 0x80, 0x1, 0x8, 0x9, 0xA


class LoadSocket(asyncio.Protocol):
    """It trusts the server, and hands each message to `on_message` in the call that read it."""

    _transport: asyncio.Transport

    def __init__(self, on_message: Callable[[bytes], None]) -> None:
        self._on_message = on_message
        # Its result is what ended the connection.
        self.ended: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        self._is_upgraded = False
        self._unread = self._fragments = b""

    async def connect(self, url: URL) -> None:
        """Returns once the request has been sent. If it is refused, the connection ends."""
        assert url.raw_host is not None and url.port is not None
        loop = asyncio.get_running_loop()
        await loop.create_connection(lambda: self, url.raw_host, url.port, ssl=url.scheme == "https" or None)
        key = base64.b64encode(random.randbytes(16)).decode()
        self._transport.write(_REQUEST.format(path=url.raw_path_qs, host=url.host_port_subcomponent, key=key).encode())

    def send(self, payload: bytes, opcode: int = _TEXT) -> None:
        if self._transport.is_closing():
            return
        size = len(payload)
        if size < 126:
            head = bytes((_FINAL | opcode, 0x80 | size))
        elif size < 1 << 16:
            head = bytes((_FINAL | opcode, 0x80 | 126)) + size.to_bytes(2)
        else:
            head = bytes((_FINAL | opcode, 0x80 | 127)) + size.to_bytes(8)
        mask = random.randbytes(4)
        masked = int.from_bytes(payload) ^ int.from_bytes((mask * (size // 4 + 1))[:size])
        self._transport.write(head + mask + masked.to_bytes(size))

    def say_goodbye(self) -> None:
        """The server answers by closing, after it has read all that was sent."""
        self.send(b"", _CLOSE)

    def abort(self, cause: Exception) -> None:
        if not self.ended.done():
            self.ended.set_result(cause)
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.ended.done():
            self.ended.set_result(ConnectionError("the server closed a socket"))

    def data_received(self, data: bytes) -> None:
        data = self._unread + data
        try:
            self._unread = self._read_frames(data) if self._is_upgraded else self._read_answer(data)
        except Exception as error:
            self.abort(error)

    def _read_answer(self, data: bytes) -> bytes:
        head, head_end, frames = data.partition(b"\r\n\r\n")
        if not head_end:
            return data
        status = head.partition(b"\r\n")[0].partition(b" ")[2].decode(errors="replace")
        if not status.startswith("101"):
            raise ConnectionError(f"a request for a WebSocket got {status!r}")
        self._is_upgraded = True
        return self._read_frames(frames)

    def _read_frames(self, data: bytes) -> bytes:
        """Returns the start of a frame that has not all arrived."""
        start = 0
        while start + 1 < len(data):
            first, size, payload_at = data[start], data[start + 1], start + 2
            if size >= 126:
                payload_at += 2 if size == 126 else 8
                size = int.from_bytes(data[start + 2 : payload_at])
            if payload_at + size > len(data):
                break
            start = payload_at + size
            payload = data[payload_at:start]
            if first == _FINAL | _PING:
                self.send(payload, _PONG)
            elif first == _FINAL | _CLOSE:
                self._transport.close()
            elif first < _FINAL:
                self._fragments += payload
            elif first != _FINAL | _PONG:
                message, self._fragments = self._fragments + payload, b""
                self._on_message(message)
        return data[start:]
