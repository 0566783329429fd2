"""A datagram is the JSON of `[key, event, data]`. The key is the ticket in a `bind`, and then what `bound` gave."""

from typing import Any

import msgspec

MAX_DATAGRAM_BYTES = 1200  # passes any IPv6 path in one piece

_decode = msgspec.json.Decoder(tuple[str, str, Any]).decode


def write_datagram(key: str, event: str, data: object) -> bytes | None:
    """None if it would be too large."""
    packed = msgspec.json.encode((key, event, data))
    return packed if len(packed) <= MAX_DATAGRAM_BYTES else None


def read_datagram(packed: bytes) -> tuple[str, str, Any] | None:
    try:
        return _decode(packed) if len(packed) <= MAX_DATAGRAM_BYTES else None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
