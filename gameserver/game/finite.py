"""Finds NaN and infinity, which JSON would carry as null and so hide."""

import math
import re
from contextlib import suppress

import msgspec

# This matches a MessagePack double that has every exponent bit set.
_PACKED_NON_FINITE = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")


def has_non_finite(view: object) -> bool:
    # An integer that is too wide for the quick test leaves it to the slow one.
    with suppress(OverflowError):
        if not _PACKED_NON_FINITE.search(msgspec.msgpack.encode(view)):
            return False
    pending = [msgspec.to_builtins(view)]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += value.values()
        elif isinstance(value, list | tuple):
            pending += value
        elif isinstance(value, float) and not math.isfinite(value):
            return True
    return False
