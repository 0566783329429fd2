"""Which web pages may call the server."""

import re
from collections.abc import Iterable

from aiohttp import web
from aiohttp.typedefs import Handler

from gameserver.game.refusals import Rejected

LOCALHOST = ("http://localhost:*", "https://localhost:*")

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\[[0-9a-f:]+\])(:(\d+|\*))?")
_PORT = re.compile(r":\d+$")
_DEFAULT_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")


def read_origin(typed: str) -> str:
    """An origin as browsers send it. `*` is every origin, and `:*` every port."""
    origin = _DEFAULT_PORT.sub(r"\1\2", typed.strip().lower().removesuffix("/"))
    if origin != "*" and not _ORIGIN.fullmatch(origin):
        raise ValueError(f"{typed!r} is not an origin, such as https://example.com or http://localhost:*")
    return origin


class Cors:
    def __init__(self) -> None:
        self._origins: set[str] = set()

    def allow(self, origins: Iterable[str]) -> None:
        self._origins.update([read_origin(origin) for origin in origins])

    def allows(self, origin: str, request: web.Request) -> bool:
        if not _ORIGIN.fullmatch(origin):
            # A page that was opened from a file has the origin "null".
            return "*" in self._origins and origin == "null"
        is_own_page = origin.partition("://")[2] == request.host.lower()
        with_any_port = _PORT.sub("", origin) + ":*"
        return is_own_page or not self._origins.isdisjoint(("*", origin, with_any_port))

    @web.middleware
    async def middleware(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Refuse other origins here, because browsers send WebSocket handshakes and simple POSTs with no preflight."""
        origin = request.headers.get("Origin")
        if origin is not None:
            if not self.allows(origin, request):
                raise Rejected("bad_origin")
            if request.method == "OPTIONS":
                return _answer_preflight(request)
        return await handler(request)

    async def add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.add("Vary", "Origin")
        origin = request.headers.get("Origin")
        if origin is not None and self.allows(origin, request):
            response.headers["Access-Control-Allow-Origin"] = origin
            # The server sets no cookie, so this grants nothing; a client with `withCredentials` needs it.
            response.headers["Access-Control-Allow-Credentials"] = "true"


def _answer_preflight(request: web.Request) -> web.Response:
    allowed_headers = request.headers.get("Access-Control-Request-Headers", "")
    if not allowed_headers or not allowed_headers.isascii():
        allowed_headers = "Authorization, Content-Type"
    headers = {
        "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE, OPTIONS",
        "Access-Control-Allow-Headers": allowed_headers,
        "Access-Control-Max-Age": "7200",
    }
    return web.Response(status=204, headers=headers)
