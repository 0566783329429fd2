"""Joins pieces that were deflated one by one into a gzip file, without deflating them again.

A row of gzip files would be simpler, but browsers read only the first of them.
"""

import struct
import zlib

_RAW = -zlib.MAX_WBITS
_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
# Level 6 would save a sixth, and hold up the commit nearly three times as long.
_LEVEL = 3


def deflate(text: bytes) -> bytes:
    """A full flush ends it on a byte boundary, so that any other piece may follow (RFC 1951)."""
    deflater = zlib.compressobj(_LEVEL, wbits=_RAW)
    return deflater.compress(text) + deflater.flush(zlib.Z_FULL_FLUSH)


class GzipOfPieces:
    """Each method gives the next bytes of the file."""

    def __init__(self) -> None:
        self._crc = self._size = 0

    def begin(self, text: bytes) -> bytes:
        return _HEADER + self.add(deflate(text))

    def add(self, pieces: bytes) -> bytes:
        text = zlib.decompressobj(_RAW).decompress(pieces)
        self._crc, self._size = zlib.crc32(text, self._crc), self._size + len(text)
        return pieces

    def end(self) -> bytes:
        return zlib.compress(b"", wbits=_RAW) + struct.pack("<II", self._crc, self._size % 2**32)
