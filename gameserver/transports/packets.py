"""Socket.IO events and WebSocket frames as bytes. Nothing here is decoded or encoded twice."""

import json
import re
import struct
from collections.abc import Iterable, Sequence

import msgspec

from gameserver.adapters.session import Message
from gameserver.game.refusals import Rejected

MAX_EVENT_BYTES = 16 * 1024
MAX_PACKET_BYTES = 256 * 1024
# A client is dropped when this much is waiting for it. The write that began the backlog is not counted, so that one
# large snapshot does not drop a client that is reading it.
MAX_BACKLOG_BYTES = 1024 * 1024

_EVENT_HEAD = re.compile(rb"4(?:2|5\d+-)(?:/,)?(\d{0,16})")
_read_array = msgspec.json.Decoder(list[object]).decode
# The head of a WebSocket frame has its length in 7, 16 or 64 bits.
_short_head = struct.Struct("!BB").pack
_medium_head = struct.Struct("!BBH").pack
_long_head = struct.Struct("!BBQ").pack
_SHORT_HEADS = [_short_head(0x81, size) for size in range(126)]


def split_event(packet: bytes) -> tuple[int | None, bytes]:
    """Returns an event's acknowledgement id, if any, and its JSON still encoded. Broken JSON can so be answered."""
    if packet.startswith(b"42["):
        return None, packet[2:]
    head = _EVENT_HEAD.match(packet)
    if head is None:
        return None, b""
    ack_id = int(head[1]) if head[1] else None
    return ack_id, packet[head.end() :]


def read_event(packet: bytes, body: bytes) -> tuple[str, list[object]]:
    if len(body) > MAX_EVENT_BYTES:
        raise Rejected("too_large", limit=MAX_EVENT_BYTES)
    if packet.startswith(b"45"):
        raise Rejected("bad_request", cause="events carry JSON, not binary data")
    try:
        items = _read_array(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Rejected("bad_request", cause=error) from None
    if not items or not isinstance(items[0], str):
        raise Rejected("bad_request", cause="an event starts with its name")
    return items[0], items[1:]


def is_malformed(body: bytes) -> bool:
    """Whether no Socket.IO library could have written this event.

    This parser is more lenient than `read_event`'s, since libraries do write NaN or half of a surrogate pair.
    """
    try:
        items = json.loads(body)
    except (ValueError, RecursionError):
        return True
    return not isinstance(items, list) or not items


def message_packet(name: str | int, data: bytes | None) -> bytes:
    """The server's event names need no escaping."""
    if isinstance(name, int):
        return b"43%d[%b]" % (name, data or b"")
    return b'42["%b"]' % name.encode() if data is None else b'42["%b",%b]' % (name.encode(), data)


def message_frames(messages: Sequence[Message]) -> bytes:
    """The same as `text_frames` of each `message_packet`, with no call for a message of the usual kinds."""
    parts: list[bytes] = []
    for name, data in messages:
        if type(name) is str and data is not None:
            packet = b'42["%b",%b]' % (name.encode(), data)
        elif type(name) is int:
            packet = b"43%d[%b]" % (name, data or b"")
        else:
            packet = message_packet(name, data)
        size = len(packet)
        if size < 126:
            parts += (_SHORT_HEADS[size], packet)
        elif size < 1 << 16:
            parts += (_medium_head(0x81, 126, size), packet)
        else:
            parts.append(text_frames([packet]))
    return b"".join(parts)


def control_frame(opcode: int, payload: bytes) -> bytes:
    return _short_head(0x80 | opcode, len(payload)) + payload


def text_frames(packets: Iterable[bytes]) -> bytes:
    """One unmasked text frame for each packet (RFC 6455, section 5.2), joined so that they cost one write."""
    parts: list[bytes] = []
    for packet in packets:
        size = len(packet)
        if size < 126:
            parts += (_SHORT_HEADS[size], packet)
        elif size < 1 << 16:
            parts += (_medium_head(0x81, 126, size), packet)
        else:
            parts += (_long_head(0x81, 127, size), packet)
    return b"".join(parts)
