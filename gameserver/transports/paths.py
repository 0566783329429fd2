"""The path under which the server is served, by an application that has mounted it or by a proxy."""

import re

from aiohttp import web

ROOT_ROUTE = "gameserver.root"
"""The name of the route for `/`. aiohttp puts the prefix of a mounted application before it."""

_PREFIX = re.compile(r"(/[\w.~%-]+)*/?", re.ASCII)


def own_path(request: web.Request) -> str:
    """The request's path as it would be at the root of a host, still percent-encoded."""
    return request.rel_url.raw_path.removeprefix(_mount_path(request))


def way_to_root(request: web.Request) -> str:
    """The relative URL of our first page. It is right behind any proxy, with nothing to configure."""
    return "../" * (own_path(request).count("/") - 1) or "./"


def base_path(request: web.Request) -> str:
    """Such as `/play`, for an answer that needs a whole URL. A proxy tells its part in `X-Forwarded-Prefix`."""
    forwarded = request.headers.get("X-Forwarded-Prefix", "")
    return (forwarded.removesuffix("/") if _PREFIX.fullmatch(forwarded) else "") + _mount_path(request)


def server_url(request: web.Request) -> str:
    """It is made of what the caller has sent, so it may go only to that caller."""
    scheme = "https" if request.headers.get("X-Forwarded-Proto") == "https" else request.scheme
    host = request.headers.get("Host", "").encode(errors="replace").decode()
    return f"{scheme}://{host}{base_path(request)}"


def _mount_path(request: web.Request) -> str:
    return request.app.router[ROOT_ROUTE].canonical.removesuffix("/")
