from functools import cached_property
from typing import Any

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from gameserver.game.requests import read_body
from gameserver.game.schemas import describe
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.core import Core
from gameserver.transports.api_bodies import (
    GameEntry,
    Games,
    Guest,
    Health,
    Login,
    OwnAccount,
    Readiness,
    SignedIn,
    SignUp,
)
from gameserver.transports.bodies import answer
from gameserver.transports.callers import address_of, bearer_of
from gameserver.transports.pages import view_files
from gameserver.transports.play_bodies import Done


class Api:
    def __init__(self, core: Core, cluster: Cluster) -> None:
        self._core = core
        self._accounts = core.accounts
        self._cluster = cluster

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/healthz", self._health),
            web.get("/readyz", self._ready),
            web.get("/metrics", self._metrics),
            web.get("/api/games", self._games),
            web.post("/api/guests", self._add_guest),
            web.post("/api/accounts", self._sign_up),
            web.post("/api/login", self._log_in),
            web.post("/api/logout", self._log_out),
            web.get("/api/me", self._me),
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

    async def _add_guest(self, request: web.Request) -> web.Response:
        token, name = await self._accounts.add_guest(address_of(request), (await read_body(request, Guest)).name)
        return answer(SignedIn(token, name))

    async def _sign_up(self, request: web.Request) -> web.Response:
        form = await read_body(request, SignUp)
        account = await self._accounts.sign_up(address_of(request), form.name, form.email, form.password)
        return answer(OwnAccount(account.name, account.email))

    async def _log_in(self, request: web.Request) -> web.Response:
        form = await read_body(request, Login)
        token = await self._accounts.log_in(address_of(request), form.email, form.password)
        return answer(SignedIn(token, (await self._accounts.holder(token)).account.name))

    async def _log_out(self, request: web.Request) -> web.Response:
        await self._accounts.log_out(bearer_of(request))
        return answer(Done())

    async def _me(self, request: web.Request) -> web.Response:
        account = (await self._accounts.holder(bearer_of(request))).account
        return answer(OwnAccount(account.name, account.email))
