"""Builds a gzip body from pieces that were deflated once and are shared by many bodies.

A full flush ends a piece on a byte boundary and forgets the history, so pieces join in any order (RFC 1951, 1952).
"""

import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from isal import isal_zlib

_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
_LAST_BLOCK = b"\x01\x00\x00\xff\xff"  # stored, and empty
_MOST_STORED = 0xFFFF

Bytes = bytes | memoryview


class Piece(NamedTuple):
    plain: Bytes
    deflated: Bytes


def deflate_each(texts: Iterable[bytes]) -> list[Piece]:
    deflater = isal_zlib.compressobj(1, isal_zlib.DEFLATED, -15)
    return [Piece(text, deflater.compress(text) + deflater.flush(isal_zlib.Z_FULL_FLUSH)) for text in texts]


def stored(text: bytes) -> Piece:
    """For a small piece that is sent once, where deflating costs more than it saves."""
    if len(text) > _MOST_STORED:
        return deflate_each([text])[0]
    return Piece(text, struct.pack("<BHH", 0, len(text), len(text) ^ 0xFFFF) + text)


class Head:
    """A first piece, whose checksum is worked out once."""

    def __init__(self, text: bytes) -> None:
        [self.piece] = deflate_each([text])
        self._crc = isal_zlib.crc32(text)

    def body(self, rest: Sequence[Piece], gzip: bool) -> bytes:
        if not gzip:
            return b"".join([self.piece.plain, *(piece.plain for piece in rest)])
        crc, size = self._crc, len(self.piece.plain)
        for piece in rest:
            crc, size = isal_zlib.crc32(piece.plain, crc), size + len(piece.plain)
        trailer = struct.pack("<II", crc, size)
        return b"".join([_HEADER, self.piece.deflated, *(piece.deflated for piece in rest), _LAST_BLOCK, trailer])


class ListOfParts:
    """The items of a JSON list in parts, any one of which can be left out at the cost of two slices."""

    def __init__(self, parts: dict[int, bytes]) -> None:
        keys = list(parts)
        pieces = deflate_each([*(b"," + part for part in parts.values()), *(parts[key] for key in keys[:2])])
        self._openers = pieces[len(keys) :]  # the two parts that can come first, without their commas
        del pieces[len(keys) :]
        self._places = {key: place for place, key in enumerate(keys)}
        self._plain = memoryview(b"".join(piece.plain for piece in pieces))
        self._deflated = memoryview(b"".join(piece.deflated for piece in pieces))
        self._starts = [(0, 0)]
        for piece in pieces:
            self._starts.append((self._starts[-1][0] + len(piece.plain), self._starts[-1][1] + len(piece.deflated)))

    def without(self, key: int | None) -> list[Piece]:
        count = len(self._places)
        gap = count if key is None else self._places.get(key, count)
        first = int(gap == 0)
        if first >= count:
            return []
        return [self._openers[first], self._slice(first + 1, gap), self._slice(max(gap, first) + 1, count)]

    def _slice(self, start: int, stop: int) -> Piece:
        (plain, deflated), (plain_end, deflated_end) = self._starts[min(start, stop)], self._starts[stop]
        return Piece(self._plain[plain:plain_end], self._deflated[deflated:deflated_end])
