"""The operator's route that says which games are loaded, and why others are not."""

import msgspec
from aiohttp import web

from gameserver.runtime.plugins import Catalogue
from gameserver.transports.operator.guard import guarded
from gameserver.transports.relay import Relay


class BrokenGame(msgspec.Struct, frozen=True):
    source: str
    cause: str


class LoadedGames(msgspec.Struct):
    """In a cluster, each list has those of any node."""

    loaded: list[str]
    broken: list[BrokenGame]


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
        for other in [] if self._relay is None else await self._relay.to_others(request):
            if other is not None and other.status == 200:
                theirs = msgspec.json.decode(other.body, type=LoadedGames)
                loaded += theirs.loaded
                broken += theirs.broken
        return LoadedGames(list(dict.fromkeys(loaded)), list(dict.fromkeys(broken)))
