"""Serves the web pages, and each game's own view."""

import inspect
from collections.abc import Mapping
from pathlib import Path

from aiohttp import web

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected

WEB = Path(__file__).parents[1] / "web"
# Only `serve --reload` serves these.
AUTHOR_FILES = WEB / "author"
PAGES = (
    "/r/{code}",
    "/w/{code}",
    "/replays",
    "/replays/{id}",
    "/leaderboards",
    "/operator",
    "/account",
    "/sign-in",
    "/sign-up",
)

_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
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
    return "application/xhtml+xml" in request.headers.get("Accept", "") and not request.path.startswith("/api/")


def missing_page() -> web.Response:
    """The page's script says that there is nothing at its address."""
    page = (WEB / "index.html").read_text(encoding="utf-8")
    return web.Response(text=page, status=404, headers=_HEADERS, content_type="text/html")


class Pages:
    """Only files that were listed are served, so no path in a request reaches the disk."""

    def __init__(self, plugins: Mapping[str, Plugin]) -> None:
        self._plugins = plugins
        files = [path for path in WEB.rglob("*") if path.suffix in _TYPES and path.parent != AUTHOR_FILES]
        self._static = {path.relative_to(WEB).as_posix(): path for path in files}

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._page),
            *(web.get(path + end, self._page) for path in PAGES for end in ("", "/")),
            web.get("/static/{file:.+}", self._asset),
            web.get("/games/{game}/{file}", self._view),
        ]

    async def _page(self, request: web.Request) -> web.FileResponse:
        return send_file(WEB / "index.html")

    async def _asset(self, request: web.Request) -> web.FileResponse:
        return send_file(self._static.get(request.match_info["file"]))

    async def _view(self, request: web.Request) -> web.FileResponse:
        plugin = self._plugins.get(request.match_info["game"])
        files = {} if plugin is None else view_files(plugin)
        return send_file(files.get(request.match_info["file"]))


def send_file(path: Path | None) -> web.FileResponse:
    if path is None:
        raise Rejected("not_found")
    return web.FileResponse(path, headers=_HEADERS | {"Content-Type": f"{_TYPES[path.suffix]}; charset=utf-8"})
