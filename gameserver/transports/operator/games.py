"""The operator's route that says which games are loaded, and why others are not."""

import msgspec
from aiohttp import web

from gameserver.runtime.plugins import Catalogue
from gameserver.transports.operator.guard import guarded
from gameserver.transports.operator.nodes import answers_of_others
from gameserver.transports.relay import Relay


class BrokenGame(msgspec.Struct, frozen=True):
    source: str
    cause: str


class LoadedGames(msgspec.Struct):
    """In a cluster, each list has those of any node."""

    loaded: list[str]
    broken: list[BrokenGame]
    left_out: list[str]
    """Those that are installed, but not named by `--only`."""


def broken_games(catalogue: Catalogue) -> list[BrokenGame]:
    return [BrokenGame(source, cause) for source, cause in catalogue.broken]


class GameRoutes:
    def __init__(self, catalogue: Catalogue, relay: Relay | None) -> None:
        self._catalogue = catalogue
        self._relay = relay

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/api/operator/games", guarded(self._games))]

    async def _games(self, request: web.Request) -> LoadedGames:
        loaded, broken = list(self._catalogue.plugins), broken_games(self._catalogue)
        left_out = set(self._catalogue.left_out)
        for theirs in await answers_of_others(self._relay, request, LoadedGames):
            loaded += theirs.loaded
            broken += theirs.broken
            left_out.update(theirs.left_out)
        return LoadedGames(list(dict.fromkeys(loaded)), list(dict.fromkeys(broken)), sorted(left_out))
