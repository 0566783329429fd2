"""Serves the web pages, and each game's own view."""

import base64
import hashlib
import inspect
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from string import Template

from aiohttp import web

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.transports.paths import ROOT_ROUTE, own_path, way_to_root

WEB = Path(__file__).parents[1] / "web"
# Only `serve --reload` serves these.
AUTHOR_FILES = WEB / "author"
PAGES = (
    "/r/{code}",
    "/w/{code}",
    "/g/{game}/{page}",
    "/g/{game}/{page}/{id}",
    "/replays",
    "/replays/{id}",
    "/recordings",
    "/recordings/{id}",
    "/leaderboards",
    "/tournaments",
    "/tournaments/{id}",
    "/operator",
    "/account",
    "/sign-in",
    "/sign-up",
)

_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def view_files(plugin: Plugin) -> dict[str, Path]:
    """The files of a game's view, by the name that each is served under.

    They are a package's `view*` files, or `nim.js` and `nim.css` beside a lone `nim.py`.
    """
    source = Path(inspect.getfile(type(plugin.game)))
    if source.with_name("__init__.py").exists():
        files = {path.name: path for path in source.parent.glob("view*")}
    else:
        files = {f"view{suffix}": source.with_suffix(suffix) for suffix in (".js", ".css")}
    return {name: path for name, path in files.items() if path.suffix in (".js", ".css", ".svg") and path.is_file()}


def wants_page(request: web.Request) -> bool:
    """Whether a browser is opening the address. Some HTTP libraries accept HTML too, but only browsers name XHTML."""
    return "application/xhtml+xml" in request.headers.get("Accept", "") and not own_path(request).startswith("/api/")


def send_page(request: web.Request, template: Path = WEB / "index.html", status: int = 200) -> web.Response:
    """At an address that has no page, the page's script says so."""
    if not own_path(request):
        # Relative links need the slash after the path at which we are mounted.
        return web.Response(status=308, headers={"Location": f"./{request.rel_url.raw_name}/"})
    root = way_to_root(request)
    # Games' views import from `/static/`, wherever we are served.
    import_map = json.dumps({"imports": {"/static/": f"{root}static/"}})
    digest = base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()
    policy = _POLICY.replace("script-src 'self'", f"script-src 'self' 'sha256-{digest}'")
    page = _read_template(template).substitute(root=root, import_map=import_map)
    headers = _HEADERS | {"Content-Security-Policy": policy}
    return web.Response(text=page, status=status, headers=headers, content_type="text/html")


@cache
def _read_template(path: Path) -> Template:
    return Template(path.read_text(encoding="utf-8"))


class Pages:
    """Only files that were listed are served, so no path in a request reaches the disk."""

    def __init__(self, plugins: Mapping[str, Plugin]) -> None:
        self._plugins = plugins
        files = [path for path in WEB.rglob("*") if path.suffix in _TYPES and path.parent != AUTHOR_FILES]
        self._static = {path.relative_to(WEB).as_posix(): path for path in files}

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._page, name=ROOT_ROUTE),
            *(web.get(path + end, self._page) for path in PAGES for end in ("", "/")),
            web.get("/static/{file:.+}", self._asset),
            web.get("/games/{game}/{file}", self._view),
        ]

    async def _page(self, request: web.Request) -> web.Response:
        return send_page(request)

    async def _asset(self, request: web.Request) -> web.StreamResponse:
        name = request.match_info["file"]
        return send_page(request) if name == "index.html" else send_file(self._static.get(name))

    async def _view(self, request: web.Request) -> web.FileResponse:
        plugin = self._plugins.get(request.match_info["game"])
        files = {} if plugin is None else view_files(plugin)
        return send_file(files.get(request.match_info["file"]))


def send_file(path: Path | None) -> web.FileResponse:
    if path is None:
        raise Rejected("not_found")
    return web.FileResponse(path, headers=_HEADERS | {"Content-Type": f"{_TYPES[path.suffix]}; charset=utf-8"})
