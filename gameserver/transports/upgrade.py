"""Answers a request for a WebSocket, and takes its connection away from aiohttp."""

import base64
import hashlib

from aiohttp import web

from gameserver.transports.connection import connection_of, dismiss_handler, is_lost
from gameserver.transports.websocket import WebSocket

# RFC 6455, section 1.3.
_ACCEPT_SUFFIX = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


async def answer_upgrade(request: web.Request) -> web.StreamResponse:
    """It agrees to no extension. Compression would cost 100 KB for each browser, and a deflate for each message."""
    key = request.headers.get("Sec-WebSocket-Key", "")
    if not key.isascii() or not web.WebSocketResponse(compress=False).can_prepare(request):
        raise web.HTTPBadRequest(text="This is not a WebSocket handshake", headers={"Sec-WebSocket-Version": "13"})
    digest = hashlib.sha1(key.encode() + _ACCEPT_SUFFIX, usedforsecurity=False).digest()
    accept = base64.b64encode(digest).decode()
    headers = {"Upgrade": "websocket", "Connection": "upgrade", "Sec-WebSocket-Accept": accept}
    response = web.StreamResponse(status=101, headers=headers)
    await response.prepare(request)
    await response.write_eof()
    return response


def take_websocket(request: web.Request) -> WebSocket:
    """Call it after `answer_upgrade`. Nothing of aiohttp's outlives the request then."""
    transport, connection = request.transport, connection_of(request)
    if transport is None or is_lost(request):
        raise ConnectionResetError
    if connection is not None:
        return WebSocket(transport, connection.end_http(), on_lost=connection.release)
    # The connection is of an application that has mounted ours. A client sends no frame before it has our answer.
    dismiss_handler(request.protocol)
    return WebSocket(transport, b"", on_lost=lambda: None)
