"""The server's end of a WebSocket (RFC 6455), as a protocol of the event loop.

An event reaches its handler in the call that read it, and messages reach the transport in the call that sends them.
An open WebSocket has no task and no timer.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol

from aiohttp import WSCloseCode

from gameserver.adapters.session import DroppableMessage, Message
from gameserver.runtime.running_time import Deadline
from gameserver.transports.packets import (
    MAX_BACKLOG_BYTES,
    MAX_PACKET_BYTES,
    control_frame,
    message_frames,
    text_frames,
)

# After our close frame, the client has this long to hang up.
CLOSE_SECONDS = 2
# Frames are charged to the rate limit in lots, so that most of them cost only a subtraction.
FRAMES_PER_CHARGE = 50

_CONTINUATION, _TEXT, _BINARY, _CLOSE, _PING, _PONG = 0x0, 0x1, 0x2, 0x8, 0x9, 0xA
_FINAL = 0x80
_WHOLE_TEXT = _FINAL | _TEXT
_MAX_CONTROL_BYTES = 125
# The codes that a close frame may carry: those that are registered, and those left to libraries and applications.
_CLOSE_CODES = range(1000, 1004), range(1007, 1015), range(3000, 5000)

_from_bytes = int.from_bytes

log = logging.getLogger(__name__)


class FrameHandler(Protocol):
    """Is told what arrives on one WebSocket."""

    def admit(self, frames: int) -> bool:
        """Count frames of any kind. Returns False if they exceed the rate limit."""

    def receive_text(self, packet: bytes) -> None:
        """Handle a text message that is not an event."""

    def websocket_closed(self) -> None:
        """Nothing more will arrive, and nothing more can be sent."""


class _Violation(Exception):
    def __init__(self, code: WSCloseCode) -> None:
        self.code = code


class WebSocket(asyncio.Protocol):
    """It reads nothing before `serve` and `resume` have been called. Binary messages are read and dropped."""

    __slots__ = (
        *("_transport", "_on_lost", "_handler", "_on_event", "_is_open", "_is_reading", "_closing_deadline"),
        *("_unread", "_needed_bytes", "_fragments", "_fragments_opcode", "_frames_to_charge", "_first_write_bytes"),
    )
    _handler: FrameHandler
    _on_event: Callable[[bytes], None]

    def __init__(self, transport: asyncio.Transport, unread: bytes, on_lost: Callable[[], None]) -> None:
        """Take over a transport whose upgrade has been answered. `unread` is what came behind the request."""
        self._transport = transport
        self._on_lost = on_lost
        self._is_open = True
        self._is_reading = False
        self._closing_deadline: Deadline | None = None
        # The start of a frame, or what arrived before a pause. It is parsed once it has the size that is needed.
        self._unread: bytearray | None = bytearray(unread)
        self._needed_bytes = 0
        self._fragments: bytearray | None = None
        self._fragments_opcode = _TEXT
        self._frames_to_charge = FRAMES_PER_CHARGE
        # The size of the write that began the present backlog.
        self._first_write_bytes = 0
        transport.set_protocol(self)

    def serve(self, handler: FrameHandler, on_event: Callable[[bytes], None]) -> None:
        """`on_event` gets each Socket.IO event, still encoded. Its reader checks the UTF-8, and can answer a fault."""
        self._handler, self._on_event = handler, on_event

    # Reading

    def pause(self) -> None:
        """Hand over no further frame, not even one that has already arrived, until `resume`."""
        self._is_reading = False
        self._transport.pause_reading()

    def resume(self) -> None:
        if self._is_open:
            self._is_reading = True
            self._transport.resume_reading()
            self.data_received(b"")

    def data_received(self, data: bytes) -> None:
        if self._unread is not None:
            self._unread += data
            if len(self._unread) < self._needed_bytes:
                return
            data, self._unread = bytes(self._unread), None
        start, available, needed = 0, len(data), 0
        try:
            while start + 1 < available and self._is_reading:
                # Without its mask bit, the second byte is the size of a short frame.
                first, size = data[start], data[start + 1] ^ 0x80
                is_whole_text = first == _WHOLE_TEXT and self._fragments is None
                if is_whole_text and size < 126:
                    payload_at = start + 6
                else:
                    payload_at, size = self._read_head(data, start)
                end = payload_at + size
                if end > available:
                    needed = end - start
                    break
                # As two large integers, the payload and the repeated mask are combined in one operation.
                mask = (data[payload_at - 4 : payload_at] * (size // 4 + 1))[:size]
                payload = (_from_bytes(data[payload_at:end]) ^ _from_bytes(mask)).to_bytes(size)
                start = end
                self._frames_to_charge -= 1
                if not self._frames_to_charge:
                    self._charge_frames()
                if is_whole_text and payload[:2] == b"42":
                    self._on_event(payload)
                else:
                    self._receive_frame(first, payload)
        except _Violation as violation:
            self.close(violation.code)
        except Exception:
            log.exception("An event failed")
            self.close(WSCloseCode.INTERNAL_ERROR)
        if start < available and self._is_open:
            self._unread, self._needed_bytes = bytearray(data[start:]), needed

    def _read_head(self, data: bytes, start: int) -> tuple[int, int]:
        """Returns where the frame's payload begins, and its size. If the size is cut off: where that ends, and 0."""
        first, second = data[start], data[start + 1]
        # The reserved bits count as part of the opcode. No extension is agreed, so any of them makes it unknown.
        opcode, size = first & ~_FINAL, second & 0x7F
        if opcode in (_CLOSE, _PING, _PONG):
            is_allowed = first >= _FINAL and size <= _MAX_CONTROL_BYTES
        elif self._fragments is None:
            is_allowed = opcode in (_TEXT, _BINARY)
        else:
            is_allowed = opcode == _CONTINUATION
        is_masked = second >= 0x80
        if not is_allowed or not is_masked:
            raise _Violation(WSCloseCode.PROTOCOL_ERROR)
        mask_at = start + 2
        if size >= 126:
            mask_at += 2 if size == 126 else 8
            if mask_at > len(data):
                return mask_at, 0
            size = _from_bytes(data[start + 2 : mask_at])
        earlier = len(self._fragments or b"") if opcode == _CONTINUATION else 0
        if earlier + size > MAX_PACKET_BYTES:
            raise _Violation(WSCloseCode.MESSAGE_TOO_BIG)
        return mask_at + 4, size

    def _charge_frames(self) -> None:
        self._frames_to_charge = FRAMES_PER_CHARGE
        if not self._handler.admit(FRAMES_PER_CHARGE):
            raise _Violation(WSCloseCode.POLICY_VIOLATION)

    def _receive_frame(self, first: int, payload: bytes) -> None:
        opcode = first & ~_FINAL
        if opcode == _PING:
            self._write_frames(control_frame(_PONG, payload))
        elif opcode == _CLOSE:
            self.close(_read_close_code(payload))
        elif opcode == _CONTINUATION:
            assert self._fragments is not None
            self._fragments += payload
            if first & _FINAL:
                message, self._fragments = bytes(self._fragments), None
                self._receive_message(self._fragments_opcode, message)
        elif not first & _FINAL:
            self._fragments, self._fragments_opcode = bytearray(payload), opcode
        elif opcode != _PONG:
            self._receive_message(opcode, payload)

    def _receive_message(self, opcode: int, message: bytes) -> None:
        if opcode != _TEXT:
            return
        if message.startswith((b"42", b"45")):
            self._on_event(message)
        else:
            _check_text(message)
            self._handler.receive_text(message)

    # Writing

    def write_messages(self, messages: Sequence[Message]) -> None:
        """Droppable ones are left out while the client is behind."""
        transport = self._transport
        if transport.get_write_buffer_size():
            self._write_frames(message_frames([each for each in messages if type(each) is not DroppableMessage]))
        elif self._is_open and not transport.is_closing():
            frames = message_frames(messages)
            self._first_write_bytes = len(frames)
            transport.write(frames)

    def write(self, packets: Sequence[bytes]) -> None:
        self._write_frames(text_frames(packets))

    def _write_frames(self, frames: bytes) -> None:
        transport = self._transport
        if not self._is_open or transport.is_closing():
            return
        waiting = transport.get_write_buffer_size()
        transport.write(frames)
        if not waiting:
            self._first_write_bytes = len(frames)
        elif transport.get_write_buffer_size() > MAX_BACKLOG_BYTES + self._first_write_bytes:
            # The handler hears of it in `connection_lost`, and not in the middle of a delivery.
            transport.abort()

    # Closing

    def close(self, code: int = WSCloseCode.OK) -> None:
        """Send a close frame, and drop whatever still arrives until the client hangs up.

        Closing the connection with unread bytes would reset it, and the client might lose our last frames.
        """
        if not self._is_open:
            return
        transport = self._transport
        if not transport.is_closing():
            transport.write(control_frame(_CLOSE, code.to_bytes(2)))
        # The write may have found that the client has gone.
        if not transport.is_closing():
            transport.resume_reading()
            with suppress(OSError):
                transport.write_eof()
            self._closing_deadline = Deadline(CLOSE_SECONDS, transport.abort)
        self._stop()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._closing_deadline is not None:
            self._closing_deadline.cancel()
        self._on_lost()
        if self._is_open:
            self._stop()

    def _stop(self) -> None:
        self._is_open = self._is_reading = False
        self._unread = self._fragments = None
        handler = self._handler
        # They refer back to this object. Without the cycle, all are freed without the garbage collector.
        del self._handler, self._on_event
        handler.websocket_closed()


def _read_close_code(payload: bytes) -> int:
    if not payload:
        return WSCloseCode.OK
    code = _from_bytes(payload[:2])
    if not any(code in codes for codes in _CLOSE_CODES):
        raise _Violation(WSCloseCode.PROTOCOL_ERROR)
    _check_text(payload[2:])
    return code


def _check_text(text: bytes) -> None:
    try:
        text.decode()
    except UnicodeDecodeError:
        raise _Violation(WSCloseCode.INVALID_TEXT) from None
