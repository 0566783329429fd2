"""Puts the parts together into a server, starts it, and stops it in the right order."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.util import find_spec
from random import SystemRandom
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.typedefs import Handler
from sqlalchemy.exc import SQLAlchemyError

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms.hub import Hub
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.bot_workers import BotWorkers
from gameserver.runtime.limits import Limits
from gameserver.runtime.plugins import Catalogue, explain
from gameserver.runtime.runner import Runner
from gameserver.runtime.sessions import Roster
from gameserver.runtime.settings import Settings, StartError
from gameserver.runtime.settlements import Settlements
from gameserver.storage import journal
from gameserver.storage.database import Database, cause_of
from gameserver.storage.engines import INSTALL_CLUSTER
from gameserver.storage.settling import Settler
from gameserver.transports import game_routes
from gameserver.transports.api import Api
from gameserver.transports.callers import OPERATOR, PROXIES
from gameserver.transports.connections import HTTP_OPTIONS, Connections
from gameserver.transports.cors import LOCALHOST, Cors, read_origin
from gameserver.transports.history import History
from gameserver.transports.operator import Operator
from gameserver.transports.pages import Pages
from gameserver.transports.refusals import MAX_BODY_BYTES, refusing
from gameserver.transports.relay import Relay
from gameserver.transports.sockets import Sockets
from gameserver.transports.udp import Datagrams

if TYPE_CHECKING:
    from gameserver.cluster.node import Node

SAVE_SECONDS = 4  # for the last commit
CLOSE_SECONDS = 2  # for requests in flight
PURGE_SECONDS = 3600

log = logging.getLogger(__name__)


class Server:
    """A game whose routes cannot be served is moved to the catalogue's broken ones."""

    url: str

    def __init__(self, settings: Settings, catalogue: Catalogue) -> None:
        self._settings = settings
        self._database = Database(settings.database, shared=bool(settings.nats))
        self._route_owners: dict[web.AbstractRoute, Plugin] = {}
        limits, cors = Limits(settings.rate_limits), Cors()
        self._connections_per_address = limits.connections_per_address
        roster = Roster(limits.sockets_per_account)
        self._accounts = Accounts(self._database, roster, limits, settings.token_days * 24 * 3600)
        hub = Hub(catalogue.plugins, settings.default_game, settings.timing, SystemRandom(), settings.max_rooms)
        self._bot_workers = BotWorkers(settings.game_files, settings.thinkers)
        settler = Settler(catalogue.plugins)
        self._settlements = Settlements(self._database, self._accounts, settler)
        self.runner = Runner(hub, self._database, self._accounts, roster, limits, self._bot_workers, settler)
        self.sockets = Sockets(self.runner, self._accounts, limits, settings)
        middlewares = [refusing(self._word_refusal, limits), cors.middleware]
        self._app = web.Application(middlewares=middlewares, client_max_size=MAX_BODY_BYTES)
        self._node = self._make_node(limits) if settings.nats else None
        self._relay = None if self._node is None else Relay(self._app, self._node, self.runner)
        if self._node is not None:
            self.sockets.front = self._node.edge
            self._app.middlewares.append(self._find_holder)
        self._app[PROXIES] = settings.trusted_proxies
        self._app[OPERATOR] = settings.operator_token or ""
        self._app.on_response_prepare.append(cors.add_headers)
        self._app.add_routes(Api(self._accounts, self.runner, self._node.standing if self._node else dict).routes())
        self._app.add_routes(History(self._database, self._accounts, catalogue.plugins, limits).routes())
        self._app.add_routes(Operator(self.runner, self._accounts, self._relay).routes())
        self._app.add_routes(Pages(catalogue.plugins).routes())
        for path in ("/socket.io/", "/socket.io"):
            self._app.add_routes([web.route(method, path, self._socket_io) for method in ("GET", "POST")])
        cors.allow(settings.cors_origins or LOCALHOST)
        self._mount_games(catalogue, cors)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[asyncio.Task[None]]:
        """Serve while the block lasts. The task that it gives ends early if the server fails or is evicted."""
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._database.close)
            stack.callback(self._accounts.passwords.close)
            stack.callback(self._bot_workers.close)
            await self._database.open()
            await self.runner.recover()
            http = web.AppRunner(self._app, shutdown_timeout=CLOSE_SECONDS, **HTTP_OPTIONS)
            await http.setup()
            stack.push_async_callback(http.cleanup)
            assert http.server is not None
            connections = Connections(http.server, self._settings, self._connections_per_address)
            loop, host = asyncio.get_running_loop(), self._settings.host
            listener = await loop.create_server(connections, host, self._settings.port, backlog=4096)
            stack.callback(listener.close)
            port = listener.sockets[0].getsockname()[1]
            self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            if self._settings.udp_port is not None:
                endpoint, self.sockets.udp = await loop.create_datagram_endpoint(
                    lambda: Datagrams(self.runner), (host, self._settings.udp_port)
                )
                stack.callback(endpoint.close)
            stack.callback(self.sockets.wire.close)
            if self._node is not None and self._relay is not None:
                await stack.enter_async_context(self._relay.running(http))
                await stack.enter_async_context(self._node.running())
            work = asyncio.create_task(self.runner.run())
            for chore in (
                self._purge(),
                self._settlements.run(),
                self.runner.metrics.watch_loop(),
                connections.watch(),
            ):
                stack.callback(asyncio.create_task(chore).cancel)
            try:
                yield work
            finally:
                self.runner.stop()
                listener.close()
                try:
                    await asyncio.wait_for(work, SAVE_SECONDS)
                except TimeoutError:
                    log.error("Stopping without a last commit. Every move that was acknowledged is stored")

    def _make_node(self, limits: Limits) -> "Node":
        if not self._database.remote:
            raise StartError("--nats needs a postgresql:// database, which all nodes share")
        if find_spec("nats") is None:
            raise StartError(f"--nats {INSTALL_CLUSTER}")
        from gameserver.cluster.node import Node

        return Node(self._settings.nats, self._database, self.runner, self._accounts, limits)

    @web.middleware
    async def _find_holder(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        plugin = self._route_owners.get(request.match_info.route)
        relayed = self._relay and plugin and plugin.pinned and await self._relay.to_holder(request, plugin.name)
        return relayed if isinstance(relayed, web.Response) else await handler(request)

    def _mount_games(self, catalogue: Catalogue, cors: Cors) -> None:
        for name, plugin in list(catalogue.plugins.items()):
            try:
                origins = [read_origin(origin) for origin in plugin.game.origins]
                host = game_routes.GameHost(plugin, self._accounts, self.runner, self._database)
                routes = game_routes.mount(self._app, plugin, host)
            except Exception as error:
                del catalogue.plugins[name]
                catalogue.broken.append((name, explain(error)))
                continue
            self._route_owners |= dict.fromkeys(routes, plugin)
            if not self._settings.cors_origins:
                cors.allow(origins)

    def _word_refusal(self, request: web.Request, refusal: Rejected) -> bytes:
        self.runner.metrics.note_refusal(refusal.code)
        if (plugin := self._route_owners.get(request.match_info.route)) is None:
            return self.runner.hub.default_texts.refusal(refusal)
        return plugin.texts.refusal(refusal, plugin.game.refusal_fields(refusal.code))

    async def _socket_io(self, request: web.Request) -> web.StreamResponse:
        return await self.sockets.wire.handle(request)

    async def _purge(self) -> None:
        while True:
            try:
                await self._accounts.purge()
                while await self._database.run(journal.prune, time.time() - self._settings.replay_days * 24 * 3600):
                    pass
            except (SQLAlchemyError, Rejected) as error:
                log.warning("Expired tokens and old journals stay stored for now: %s", cause_of(error))
            await asyncio.sleep(PURGE_SECONDS)
