"""Cuts a frame into messages that are small enough for the broker, and puts it together again. No I/O here.

This happens as a frame is published, not when it is queued. A frame that is sent again may go through another NATS
server, with a lower limit.
"""

from collections.abc import Callable
from itertools import count

import msgspec

from gameserver.cluster.channel import Frame

# The most that a fragment adds to its data: 9 bytes for each of four integers, and a few for its framing.
HEADER_BYTES = 48


class Fragment(msgspec.Struct, array_like=True, tag=5):
    sender: int
    frame_number: int
    offset: int
    total_bytes: int
    data: bytes


_encode = msgspec.msgpack.Encoder().encode
_decode_message: Callable[[bytes], Frame | Fragment] = msgspec.msgpack.Decoder(Frame | Fragment).decode
_decode_frame: Callable[[bytearray], Frame] = msgspec.msgpack.Decoder(Frame).decode


class Splitter:
    def __init__(self) -> None:
        self._frame_numbers = count()

    def split(self, frame: Frame, max_bytes: int) -> list[bytes]:
        """The messages to publish, in order. A frame that fits is one message, with nothing added."""
        encoded = _encode(frame)
        if len(encoded) <= max_bytes:
            return [encoded]
        number = next(self._frame_numbers)
        size = max_bytes - HEADER_BYTES
        return [
            _encode(Fragment(frame.sender, number, offset, len(encoded), encoded[offset : offset + size]))
            for offset in range(0, len(encoded), size)
        ]


class Joiner:
    """A frame that misses a fragment is dropped whole, and its channel sends it again."""

    def __init__(self) -> None:
        # For each sender, the number of the frame that is arriving, and its bytes so far.
        self._arriving: dict[int, tuple[int, bytearray]] = {}

    def join(self, message: bytes) -> Frame | None:
        """The frame that this message is, or completes."""
        fragment = _decode_message(message)
        if not isinstance(fragment, Fragment):
            return fragment
        number, received = self._arriving.pop(fragment.sender, (None, bytearray()))
        if number != fragment.frame_number:
            received.clear()
        if fragment.offset != len(received):
            return None
        received += fragment.data
        if len(received) == fragment.total_bytes:
            return _decode_frame(received)
        self._arriving[fragment.sender] = fragment.frame_number, received
        return None
