"""Puts the parts together into a server, starts it, and stops it in the right order."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.typedefs import Handler

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.plugins import Catalogue, explain
from gameserver.runtime.settings import Settings, StartError
from gameserver.runtime.single_node import SingleNode
from gameserver.storage.database import Database
from gameserver.storage.engines import INSTALL_CLUSTER
from gameserver.transports import game_routes
from gameserver.transports.api import Api
from gameserver.transports.author import Author
from gameserver.transports.callers import OPERATOR, PROXIES
from gameserver.transports.connections import Connections, serving_http
from gameserver.transports.cors import LOCALHOST, Cors, read_origin
from gameserver.transports.history import History
from gameserver.transports.operator.players import PlayerRoutes
from gameserver.transports.operator.rooms import RoomRoutes
from gameserver.transports.pages import Pages
from gameserver.transports.play import Play, is_play_path
from gameserver.transports.refusals import refusing
from gameserver.transports.relay import Relay
from gameserver.transports.sockets import Sockets
from gameserver.transports.specifications.serving import specification_routes
from gameserver.transports.udp import Datagrams

if TYPE_CHECKING:
    from gameserver.cluster.node import Node

log = logging.getLogger(__name__)


class Server:
    url: str
    """Set once it listens."""

    def __init__(self, settings: Settings, catalogue: Catalogue, *, watchdog: bool = False) -> None:
        """The watchdog takes the signal SIGALRM, so it is only for a program that owns its process.

        A game whose routes cannot be served is moved to the catalogue's broken ones.
        """
        self._settings = settings
        self._has_watchdog = watchdog
        database = Database(settings.database, shared=bool(settings.nats))
        node = _make_node(settings, catalogue, database) if settings.nats else None
        self._cluster: Cluster = node or SingleNode(settings, catalogue.plugins, database)
        self.core = core = self._cluster.core
        self.datagrams = None if settings.udp_port is None else Datagrams(core.dispatcher, core.clock)
        self.sockets = Sockets(core, self._cluster.events, self.datagrams, settings)
        self._route_owners: dict[web.AbstractRoute, Plugin] = {}
        cors = Cors()
        middlewares = [refusing(self._word_refusal, core.limits), cors.middleware]
        self._app = app = web.Application(
            middlewares=middlewares if node is None else [*middlewares, self._relay_to_holder]
        )
        self._relay = None if node is None else Relay(app, node)
        app[PROXIES] = settings.trusted_proxies
        app[OPERATOR] = settings.operator_token or ""
        app.on_response_prepare.append(cors.add_headers)
        app.add_routes(Api(core, self._cluster).routes())
        app.add_routes(History(database, core.accounts, catalogue.plugins, core.limits).routes())
        app.add_routes(RoomRoutes(core, self._cluster, self._relay).routes())
        app.add_routes(PlayerRoutes(core, self._cluster, self._relay).routes())
        app.add_routes(Pages(catalogue.plugins).routes())
        for path in ("/socket.io/", "/socket.io"):
            app.add_routes([web.route(method, path, self._socket_io) for method in ("GET", "POST")])
        cors.allow(settings.cors_origins or LOCALHOST)
        self._mount_games(catalogue, cors)
        game_routes.mount_behind_games(app, Play(self._cluster).routes(), self._route_owners)
        game_routes.mount_behind_games(app, specification_routes(), self._route_owners)
        if settings.authors_page:
            author = Author(self._cluster, catalogue, settings.game_files)
            game_routes.mount_behind_games(app, author.routes(), self._route_owners)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[asyncio.Task[None]]:
        """Serve while the block lasts. The task that it gives ends early if the server fails or is evicted."""
        async with AsyncExitStack() as stack:
            if self._has_watchdog:
                stack.enter_context(self.core.watchdog.running())
            await stack.enter_async_context(self.core.opened())
            await self._cluster.prepare()
            http = await stack.enter_async_context(serving_http(self._app))
            listener = await self._listen(http, stack)
            stack.callback(self.sockets.wire.close)
            stack.callback(self._cluster.http.searches.cancel)
            if self._relay is not None:
                loopback = Connections(http, self._settings, per_address=None)
                await stack.enter_async_context(self._relay.running(loopback))
            await stack.enter_async_context(self._cluster.running())
            committing = await stack.enter_async_context(self.core.running())
            # It is closed first, so that nobody connects during the last commit.
            stack.callback(listener.close)
            yield committing

    async def _listen(self, http: web.Server, stack: AsyncExitStack) -> asyncio.Server:
        settings, loop, datagrams = self._settings, asyncio.get_running_loop(), self.datagrams
        connections = Connections(http, settings, self.core.limits.connections_per_address)
        listener = await stack.enter_async_context(connections.listening(settings.host, settings.port))
        host, port = settings.host, listener.sockets[0].getsockname()[1]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        if datagrams is not None and settings.udp_port is not None:
            endpoint, _ = await loop.create_datagram_endpoint(lambda: datagrams, (host, settings.udp_port))
            stack.callback(endpoint.close)
        return listener

    @web.middleware
    async def _relay_to_holder(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """A realtime game's routes read its rooms, so they are served by the node that has those."""
        assert self._relay is not None
        plugin = self._route_owners.get(request.match_info.route)
        relayed = await self._relay.to_holder(request, plugin.name) if plugin and plugin.realtime else None
        return await handler(request) if relayed is None else relayed

    def _mount_games(self, catalogue: Catalogue, cors: Cors) -> None:
        for name, plugin in list(catalogue.plugins.items()):
            try:
                origins = [read_origin(origin) for origin in plugin.game.origins]
                routes = game_routes.mount(self._app, plugin, game_routes.GameHost(plugin, self.core))
            except (Exception, SystemExit) as error:
                del catalogue.plugins[name]
                catalogue.broken.append((name, explain(error)))
                continue
            self._route_owners |= dict.fromkeys(routes, plugin)
            if not self._settings.cors_origins:
                cors.allow(origins)

    def _word_refusal(self, request: web.Request, refusal: Rejected) -> bytes:
        self.core.metrics.note_refusal(refusal.code)
        if (plugin := self._route_owners.get(request.match_info.route)) is None:
            texts = self.core.adapter.default_texts
            return texts.refusal_with_fields(refusal) if is_play_path(request.path) else texts.refusal(refusal)
        try:
            return plugin.texts.refusal(refusal, plugin.game.refusal_fields(refusal.code))
        except BaseException:
            log.exception("%s failed on refusal_fields", plugin.name)
            return plugin.texts.refusal(refusal)

    async def _socket_io(self, request: web.Request) -> web.StreamResponse:
        return await self.sockets.wire.handle(request)


def _make_node(settings: Settings, catalogue: Catalogue, database: Database) -> "Node":
    if not database.remote:
        raise StartError("--nats needs a postgresql:// database, which all nodes share")
    if find_spec("nats") is None:
        raise StartError(f"--nats {INSTALL_CLUSTER}")
    from gameserver.cluster.node import Node

    return Node(settings, catalogue.plugins, database)
