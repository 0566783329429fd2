"""A datagram is the JSON of `[key, event, data]`. The key is the ticket in a `bind`, and then what `bound` gave."""

from typing import Any

import msgspec

# A datagram of this size passes any IPv6 path without being fragmented.
MAX_DATAGRAM_BYTES = 1200

_decode = msgspec.json.Decoder(tuple[str, str, Any]).decode


def write_datagram(key: str, event: str, data: object) -> bytes | None:
    """Returns None if the datagram would be too large."""
    packed = msgspec.json.encode((key, event, data))
    return packed if len(packed) <= MAX_DATAGRAM_BYTES else None


def read_datagram(packed: bytes) -> tuple[str, str, Any] | None:
    """Returns None if the datagram is too large or malformed."""
    if len(packed) > MAX_DATAGRAM_BYTES:
        return None
    try:
        return _decode(packed)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
