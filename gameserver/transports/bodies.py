"""JSON answers for the core's routes."""

import msgspec
from aiohttp import web


def answer(value: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(value)
    headers = {"Cache-Control": "no-store"}
    return web.Response(body=body, status=status, content_type="application/json", headers=headers)
