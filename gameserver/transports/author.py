"""The author's page and its routes. They show every secret, so only `serve --reload` has them."""

import inspect
from collections.abc import Sequence
from ipaddress import ip_address
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.codes import read_code
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.plugins import Catalogue, GameSource
from gameserver.transports.bodies import answer
from gameserver.transports.operator.games import BrokenGame, broken_games
from gameserver.transports.pages import AUTHOR_FILES, send_file, send_page

AUTHOR_PATH = "/author"

_PROXY_HEADERS = "Forwarded", "X-Forwarded-For", "X-Real-IP"


class AuthorsGames(msgspec.Struct):
    own: list[str]
    """The names of those that came from a `--game`."""
    broken: list[BrokenGame]


class Author:
    def __init__(self, cluster: Cluster, catalogue: Catalogue, game_files: Sequence[Path]) -> None:
        self._cluster = cluster
        self._catalogue = catalogue
        self._game_paths = [GameSource.read(given).path.resolve() for given in game_files]
        self._files = {path.name: path for path in AUTHOR_FILES.iterdir() if path.suffix != ".html"}

    def routes(self) -> list[web.RouteDef]:
        handlers = {
            AUTHOR_PATH: self._page,
            f"{AUTHOR_PATH}/": self._page,
            f"{AUTHOR_PATH}/{{file}}": self._file,
            "/api/author/games": self._games,
            "/api/author/state/{code}": self._state,
        }
        return [web.get(path, _only_from_this_machine(handler)) for path, handler in handlers.items()]

    async def _page(self, request: web.Request) -> web.StreamResponse:
        return send_page(request, AUTHOR_FILES / "index.html")

    async def _file(self, request: web.Request) -> web.StreamResponse:
        return send_file(self._files.get(request.match_info["file"]))

    async def _games(self, request: web.Request) -> web.StreamResponse:
        own = [name for name, plugin in self._catalogue.plugins.items() if self._is_own(plugin)]
        return answer(AuthorsGames(own, broken_games(self._catalogue)))

    def _is_own(self, plugin: Plugin) -> bool:
        source = Path(inspect.getfile(type(plugin.game))).resolve()
        return any(source.is_relative_to(path) for path in self._game_paths)

    async def _state(self, request: web.Request) -> web.StreamResponse:
        """The state is null in a lobby. What JSON cannot hold, such as a library's object, is given as its `repr`."""
        code = read_code(request.match_info["code"])
        await self._cluster.wake(code)
        room = self._cluster.core.hub.find(code).room
        state = None if room.record.phase == "lobby" else room.match.engine.state
        return answer({"state": _as_json(state)})


def _as_json(value: object) -> object:
    return _with_text_keys(msgspec.to_builtins(value, enc_hook=repr))


def _with_text_keys(value: object) -> object:
    """A state's keys may be tuples, which JSON does not allow."""
    if isinstance(value, dict):
        return {str(key): _with_text_keys(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_text_keys(item) for item in value]
    return value


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _is_from_the_author(request: web.Request) -> bool:
    # The name in `Host` counts too: a tunnel connects from this machine, and any site can point its name here.
    is_local = is_loopback(request.remote) and is_loopback(_name_in(request.host))
    is_proxied = any(header in request.headers for header in _PROXY_HEADERS)
    # The origins that may call the rest of the server may not read this.
    is_own_page = request.headers.get("Origin") in (None, f"http://{request.host}")
    return is_local and is_own_page and not is_proxied


def _only_from_this_machine(handler: Handler) -> Handler:
    async def guarded(request: web.Request) -> web.StreamResponse:
        if not _is_from_the_author(request):
            raise Rejected("not_found", "The author's page answers only at localhost, on the server's own machine")
        return await handler(request)

    return guarded


def _name_in(host_header: str) -> str:
    """`localhost` from `localhost:8080`, and `::1` from `[::1]:8080`."""
    if host_header.startswith("["):
        return host_header[1:].partition("]")[0]
    return host_header.partition(":")[0].lower()
