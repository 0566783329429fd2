"""The request that every route gets. Its body is inflated as it is read, and never past the limit.

aiohttp could inflate bodies too, but would go on with one that has been refused.
"""

import zlib
from contextlib import suppress

from aiohttp import web

from gameserver.game.refusals import Rejected

MAX_BODY_BYTES = 256 * 1024

_INFLATED = web.RequestKey("inflated", bytes)


class InflatingRequest(web.Request):
    async def read(self) -> bytes:
        body = await super().read()
        encoding = self.headers.get("Content-Encoding", "").lower() if self.body_exists else ""
        if encoding in ("br", "zstd"):
            raise Rejected("bad_request", cause="a body may be compressed with gzip or deflate")
        if encoding not in ("gzip", "deflate"):
            return body
        if _INFLATED not in self:
            self[_INFLATED] = _inflate(body, encoding)
        return self[_INFLATED]


def _inflate(body: bytes, encoding: str) -> bytes:
    """It stops at the limit, so a body costs no more for being able to grow further."""
    if encoding == "gzip":
        inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
    else:
        # Some clients leave zlib's header out.
        inflater = zlib.decompressobj(zlib.MAX_WBITS if body and body[0] & 0xF == zlib.DEFLATED else -zlib.MAX_WBITS)
    with suppress(zlib.error):
        if len(inflated := inflater.decompress(body, MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
            raise Rejected("too_large", limit=MAX_BODY_BYTES)
        if inflater.eof and not inflater.unused_data:
            return inflated
    raise Rejected("bad_request", cause="the body does not match its encoding")
