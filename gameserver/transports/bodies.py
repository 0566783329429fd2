"""Typed requests and JSON answers for the core's routes."""

from typing import TypeVar

import msgspec
from aiohttp import web

from gameserver.game.refusals import Rejected

T = TypeVar("T")


async def read_body(request: web.Request, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(await request.read(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Rejected("bad_request", cause=error) from None


def read_query(request: web.Request, kind: type[T]) -> T:
    try:
        return msgspec.convert({key: value for key, value in request.query.items() if value}, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Rejected("bad_request", cause=error) from None


def answer(value: object, status: int = 200) -> web.Response:
    body, headers = msgspec.json.encode(value), {"Cache-Control": "no-store"}
    return web.Response(body=body, status=status, content_type="application/json", headers=headers)
