"""Finds NaN and infinity, which JSON would carry as null and so hide."""

import math
import re
from contextlib import suppress

import msgspec

_PACKED_NON_FINITE = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")  # a MessagePack double with every exponent bit set


def has_non_finite(view: object) -> bool:
    with suppress(OverflowError):  # an integer too wide for the quick test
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
