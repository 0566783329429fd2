"""Socket.IO events and WebSocket frames as bytes. Nothing here is decoded or encoded twice."""

import re
import struct
from collections.abc import Iterable
from functools import cache

import msgspec

from gameserver.game.refusals import Rejected
from gameserver.rooms.directory import Message

MAX_EVENT_BYTES = 16 * 1024

_EVENT_HEAD = re.compile(rb"4(?:2|5\d+-)(?:/,)?(\d{0,16})")
_read_array = msgspec.json.Decoder(list[object]).decode
_short_head, _head, _long_head = (struct.Struct(layout).pack for layout in ("!BB", "!BBH", "!BBQ"))


def split_event(packet: bytes) -> tuple[int | None, bytes]:
    """The id that an event wants acknowledged, read before its JSON so that broken JSON gets an answer too."""
    if packet.startswith(b"42["):
        return None, packet[2:]
    if (head := _EVENT_HEAD.match(packet)) is None:
        return None, b""
    return int(head[1]) if head[1] else None, packet[head.end() :]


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


def write_messages(messages: Iterable[Message]) -> list[bytes]:
    packets = []
    for name, data in messages:
        if isinstance(name, int):
            packets.append(b"43%d[%b]" % (name, data or b""))
        else:
            packets.append(_opening(name) + b"]" if data is None else b"".join((_opening(name), b",", data, b"]")))
    return packets


@cache
def _opening(name: str) -> bytes:
    """The names of the server's events are few, and plain ASCII."""
    return b'42["%b"' % name.encode()


def text_frames(packets: Iterable[bytes]) -> bytes:
    """One unmasked text frame for each packet (RFC 6455, section 5.2), joined so that they cost one write."""
    parts: list[bytes] = []
    for packet in packets:
        size = len(packet)
        if size < 126:
            parts += (_short_head(0x81, size), packet)
        elif size < 1 << 16:
            parts += (_head(0x81, 126, size), packet)
        else:
            parts += (_long_head(0x81, 127, size), packet)
    return b"".join(parts)


CLOSE_FRAME = _head(0x88, 2, 1000)
