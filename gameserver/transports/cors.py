"""Which web pages may call the server."""

import re
from collections.abc import Iterable

from aiohttp import web
from aiohttp.typedefs import Handler

from gameserver.game.refusals import Rejected
from gameserver.transports.paths import own_path

LOCALHOST = ("http://localhost:*", "https://localhost:*")

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\[[0-9a-f:]+\])(:(\d+|\*))?")
_PORT = re.compile(r":\d+$")
_WEB_SCHEMES = {"ws": "http", "wss": "https"}
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
# The origin of a page that has no host, such as one that was opened from a file.
_NO_HOST = "null"


def read_origin(typed: str) -> str:
    """An origin that is to be allowed. `*` is every origin, and `:*` every port."""
    origin = _standard_form(typed.strip())
    if origin not in ("*", _NO_HOST) and not _ORIGIN.fullmatch(origin):
        raise ValueError(f"{typed!r} is not an origin, such as https://example.com or http://localhost:*")
    return origin


def _standard_form(origin: str) -> str:
    """The origin as browsers write it. Native clients copy the scheme, port and letter case of their socket's URL."""
    scheme, separator, host = origin.lower().partition("://")
    if not separator:
        return scheme
    if scheme == "file" and not host:
        return _NO_HOST
    scheme = _WEB_SCHEMES.get(scheme, scheme)
    return f"{scheme}://{_without_default_port(host.removesuffix('/'), scheme)}"


def _without_default_port(host: str, scheme: str) -> str:
    return host.removesuffix(_DEFAULT_PORTS.get(scheme, ""))


class Cors:
    def __init__(self) -> None:
        self._origins: set[str] = set()

    def allow(self, origins: Iterable[str]) -> None:
        self._origins.update([read_origin(origin) for origin in origins])

    def allows(self, origin: str, request: web.Request) -> bool:
        if not origin.isascii() or not origin.isprintable():
            # No answer could quote it.
            return False
        if "*" in self._origins:
            return True
        origin = _standard_form(origin)
        if not _ORIGIN.fullmatch(origin):
            return origin in self._origins
        # Behind a proxy that ends TLS, only the origin tells which port a `Host` without one stands for.
        scheme, _, host = origin.partition("://")
        is_own_page = host == _without_default_port(request.host.lower(), scheme)
        with_any_port = _PORT.sub("", origin) + ":*"
        return is_own_page or not self._origins.isdisjoint((origin, with_any_port))

    @web.middleware
    async def middleware(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Refuse other origins here, because browsers send WebSocket handshakes and simple POSTs with no preflight."""
        origin = request.headers.get("Origin")
        if origin is not None:
            # Behind a proxy that changes `Host`, our own page looks foreign. Its scripts must load, to say so.
            is_script = request.method == "GET" and own_path(request).startswith("/static/")
            if not (is_script or self.allows(origin, request)):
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
