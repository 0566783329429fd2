"""What the routes share: the token, JSON answers, and the sloppy paths that bots call."""

from collections.abc import Awaitable, Callable

import msgspec
from aiohttp import web

Handler = Callable[[web.Request], Awaitable[web.Response]]


def token_of(request: web.Request) -> str | None:
    token = request.headers.get("X-Auth-Token")
    return None if token is None else token.strip()


def as_json(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def spellings(method: str, path: str, handler: Handler) -> list[web.RouteDef]:
    """With a slash too many at either end as well. A redirect would not do: many clients turn it into a GET."""
    return [web.route(method, before + path + after, handler) for before in ("", "/") for after in ("", "/")]
