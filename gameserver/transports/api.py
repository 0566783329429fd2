from functools import cached_property
from typing import Any

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from gameserver.game.schemas import describe
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.core import Core
from gameserver.transports.account_routes import AccountRoutes
from gameserver.transports.api_bodies import GameEntry, Games, Health, Readiness
from gameserver.transports.bodies import answer
from gameserver.transports.pages import view_files


class Api:
    def __init__(self, core: Core, cluster: Cluster) -> None:
        self._core = core
        self._cluster = cluster

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/healthz", self._health),
            web.get("/readyz", self._ready),
            web.get("/metrics", self._metrics),
            web.get("/api/games", self._games),
            *AccountRoutes(self._core.accounts).routes(),
        ]

    async def _health(self, request: web.Request) -> web.Response:
        """Always 200: restarting a server that waits for its database would only drop its players."""
        return answer(Health(self._core.availability.status, self._core.hub.statistics().late_ticks))

    async def _ready(self, request: web.Request) -> web.Response:
        status = self._core.availability.status
        return answer(Readiness(status), 200 if status == "ok" else 503)

    async def _metrics(self, request: web.Request) -> web.Response:
        return web.Response(body=self._core.metrics.text(), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def _games(self, request: web.Request) -> web.Response:
        rooms = self._cluster.standing_codes()
        return answer(Games([GameEntry(**about, standing=rooms.get(name)) for name, about in self._catalogue.items()]))

    @cached_property
    def _catalogue(self) -> dict[str, dict[str, Any]]:
        plugins = self._core.plugins
        return {name: describe(plugin) | {"view": sorted(view_files(plugin))} for name, plugin in plugins.items()}
