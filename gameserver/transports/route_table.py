"""Decides which routes are served, where those of the core and of games would take the same request."""

import logging
import re
from collections.abc import Iterable

from aiohttp import web

from gameserver.game.faults import PluginError
from gameserver.game.plugin import Plugin

# No game may have the paths that the core had in release 1. A game may be older than any other, and then keeps it.
_RESERVED = re.compile(
    r"""/ | /(healthz|readyz|metrics) | /(leaderboards|operator|replays|socket\.io)/? | /(r|w|replays|static|games)/\{.*
    | /api/(accounts|games|guests|login|logout|me) | /api/games/\{game\}/leaderboard
    | /api/replays(/\{id\}(/view)?)? | /api/operator/(status|close|remove|ban|unban)""",
    re.VERBOSE,
)

log = logging.getLogger(__name__)


class RouteTable:
    def __init__(self, core_routes: Iterable[web.RouteDef]) -> None:
        self._reserved: list[web.RouteDef] = []
        self._later: list[web.RouteDef] = []
        for definition in core_routes:
            (self._reserved if _RESERVED.fullmatch(definition.path) else self._later).append(definition)
        self._taken = {_method_and_path(route) for route in _routes_of(self._reserved)}
        self._of_games: list[tuple[Plugin, list[web.AbstractRouteDef]]] = []
        self.owners: dict[web.AbstractRoute, Plugin] = {}
        """The game of each route that has been added to an application."""

    def add_game(self, plugin: Plugin, definitions: list[web.AbstractRouteDef]) -> None:
        """Take all of a game's routes, or raise and take none."""
        routes = _routes_of(definitions)
        for method, path in map(_method_and_path, routes):
            if any(path == other and (method == verb or "*" in (method, verb)) for verb, other in self._taken):
                raise PluginError(f"the route {method} {path} is already served")
        self._taken.update(map(_method_and_path, routes))
        self._of_games.append((plugin, definitions))
        self._later = [definition for definition in self._later if not _gives_way(definition, plugin, routes)]

    def add_to(self, app: web.Application) -> None:
        app.add_routes(self._reserved)
        for plugin, definitions in self._of_games:
            self.owners |= dict.fromkeys(app.add_routes(definitions), plugin)
        app.add_routes(self._later)


def _routes_of(definitions: Iterable[web.AbstractRouteDef]) -> list[web.AbstractRoute]:
    return web.UrlDispatcher().add_routes(definitions)


def _gives_way(definition: web.RouteDef, plugin: Plugin, game_routes: list[web.AbstractRoute]) -> bool:
    """Whether a route of the core is left out for a game's."""
    core_route = _routes_of([definition])[-1]
    rivals = [route for route in game_routes if route.method in (definition.method, "*")]
    # aiohttp tries the longer fixed prefix first, so a game's wider pattern wins only if ours is left out.
    wider = [route for route in rivals if _takes_path_of(route, core_route)]
    narrower = [route for route in rivals if _takes_path_of(core_route, route)]
    for route in wider or narrower:
        theirs, ours = " ".join(_method_and_path(route)), f"{definition.method} {definition.path}"
        log.warning("The route %s of %s is served in place of the core's %s", theirs, plugin.name, ours)
    return bool(wider)


def _takes_path_of(route: web.AbstractRoute, other: web.AbstractRoute) -> bool:
    """Whether the route matches the other's path, with a room's code for each variable in that."""
    path, info = re.sub(r"\{\w+\}", "K7QF", _method_and_path(other)[1]), route.get_info()
    return bool(info["pattern"].fullmatch(path)) if "pattern" in info else info.get("path") == path


def _method_and_path(route: web.AbstractRoute) -> tuple[str, str]:
    assert route.resource is not None
    return route.method, route.resource.canonical
