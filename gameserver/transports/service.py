"""Puts the parts together into a running service, starts it, and stops it in the right order."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.typedefs import Handler

from gameserver.game.refusals import Rejected
from gameserver.runtime.backup_folder import BackupFolder
from gameserver.runtime.cluster import Cluster
from gameserver.runtime.jwt_verifier import JwtVerifier
from gameserver.runtime.plugins import Catalogue, explain
from gameserver.runtime.settings import Settings, StartError
from gameserver.runtime.single_node import SingleNode
from gameserver.runtime.tournament_director import TournamentDirector
from gameserver.storage.database import Database
from gameserver.storage.engines import INSTALL_CLUSTER
from gameserver.transports.api import Api
from gameserver.transports.author import Author
from gameserver.transports.callers import OPERATOR, PROXIES, RELAY_SECRET
from gameserver.transports.connections import Connections, serving_http
from gameserver.transports.cors import LOCALHOST, Cors, read_origin
from gameserver.transports.game_host import GameHost
from gameserver.transports.history import History
from gameserver.transports.moderation_routes import ModerationRoutes
from gameserver.transports.operator.back_end import BackEndRoutes
from gameserver.transports.operator.database import DatabaseRoutes
from gameserver.transports.operator.games import GameRoutes
from gameserver.transports.operator.guard import LOG_DATABASE
from gameserver.transports.operator.moderation import ModeratorRoutes
from gameserver.transports.operator.players import PlayerRoutes
from gameserver.transports.operator.rooms import RoomRoutes
from gameserver.transports.operator.set_aside import SetAsideRoutes
from gameserver.transports.operator.settings import SettingsRoutes
from gameserver.transports.operator.tournaments import OrganiserRoutes
from gameserver.transports.operator.webhooks import WebhookRoutes
from gameserver.transports.pages import Pages
from gameserver.transports.paths import own_path
from gameserver.transports.play import Play, is_play_path
from gameserver.transports.recordings import RecordingRoutes
from gameserver.transports.refusals import refusing
from gameserver.transports.relay import Relay
from gameserver.transports.route_table import RouteTable
from gameserver.transports.sign_in_routes import SignInRoutes
from gameserver.transports.sockets import Sockets
from gameserver.transports.specifications.serving import specification_routes
from gameserver.transports.tournament_routes import TournamentRoutes
from gameserver.transports.udp import Datagrams

if TYPE_CHECKING:
    from gameserver.cluster.node import Node

log = logging.getLogger(__name__)


class Service:
    url: str
    """Set once it listens."""

    def __init__(self, settings: Settings, catalogue: Catalogue, *, watchdog: bool = False) -> None:
        """The watchdog takes the signal SIGALRM, so it is only for a program that owns its process.

        A game whose routes cannot be served is moved to the catalogue's broken ones.
        """
        self._settings = settings
        self._has_watchdog = watchdog
        self._jwt_verifier = JwtVerifier(settings)
        database = Database(settings.database, shared=bool(settings.nats))
        self._backup_folder = BackupFolder(database.url)
        node = _make_node(settings, catalogue, database) if settings.nats else None
        self._cluster: Cluster = node or SingleNode(settings, catalogue.plugins, database)
        self.core = core = self._cluster.core
        self.datagrams = None if settings.udp_port is None else Datagrams(core.dispatcher, core.clock)
        self.sockets = Sockets(core, self._cluster.events, self.datagrams, settings)
        self._relay = None if node is None else Relay(node)
        self._director = TournamentDirector(self._cluster)
        self._cors = Cors()
        self._cors.allow(settings.cors_origins or LOCALHOST)
        self._routes = RouteTable(self._core_routes(catalogue))
        self._add_games(catalogue)
        core.metrics.add_gauge("broken_games", "Games that failed to load", lambda: len(catalogue.broken))

    def application(self) -> web.Application:
        """Each call gives a new one, since aiohttp can either run an application or mount it."""
        middlewares = [refusing(self._word_refusal, self.core.limits), self._cors.middleware]
        app = web.Application(middlewares=middlewares)
        if self._relay is not None:
            app.middlewares.append(self._relay_to_holder)
            app[RELAY_SECRET] = self._relay.secret
        app[PROXIES] = self._settings.trusted_proxies
        app[OPERATOR] = self._settings.operator_token or ""
        app[LOG_DATABASE] = self.core.database
        app.on_response_prepare.append(self._cors.add_headers)
        self._routes.add_to(app)
        return app

    def _core_routes(self, catalogue: Catalogue) -> Iterator[web.RouteDef]:
        core, cluster, relay = self.core, self._cluster, self._relay
        yield from Api(core, cluster).routes()
        yield from SignInRoutes(core, self._jwt_verifier, self._settings).routes()
        yield from History(core.database, core.accounts, catalogue.plugins, core.limits).routes()
        yield from RecordingRoutes(core).routes()
        yield from RoomRoutes(core, cluster, relay).routes()
        yield from PlayerRoutes(core, cluster, relay).routes()
        yield from ModeratorRoutes(core).routes()
        yield from ModerationRoutes(cluster, relay).routes()
        yield from GameRoutes(catalogue, relay).routes()
        yield from SettingsRoutes(self._settings, self._jwt_verifier, relay).routes()
        yield from DatabaseRoutes(core.database.url, self._backup_folder).routes()
        yield from WebhookRoutes(core).routes()
        yield from BackEndRoutes(core, relay, self._settings.jwt_issuer).routes()
        yield from SetAsideRoutes(core, cluster, relay).routes()
        yield from TournamentRoutes(cluster, self._director).routes()
        yield from OrganiserRoutes(core, self._director).routes()
        yield from Pages(catalogue.plugins).routes()
        for path in ("/socket.io/", "/socket.io"):
            yield from (web.route(method, path, self._socket_io) for method in ("GET", "POST"))
        yield from Play(cluster).routes()
        yield from specification_routes()
        if self._settings.authors_page:
            yield from Author(cluster, catalogue, self._settings.game_files).routes()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[asyncio.Task[None]]:
        """Serve while the block lasts. The task that it gives ends early if the server fails or is evicted."""
        port = self._settings.port
        async with AsyncExitStack() as stack:
            if self._has_watchdog:
                stack.enter_context(self.core.watchdog.running())
            await stack.enter_async_context(self.core.opened())
            await self._cluster.prepare()
            await stack.enter_async_context(self._jwt_verifier.running())
            await stack.enter_async_context(self._backup_folder.running())
            http = await stack.enter_async_context(serving_http(self.application()))
            listener = None if port is None else await self._listen(http, port, stack)
            await self._take_datagrams(stack)
            stack.callback(self.sockets.wire.close)
            stack.callback(self._cluster.http.searches.cancel)
            if self._relay is not None:
                loopback = Connections(http, self._settings, per_address=None)
                await stack.enter_async_context(self._relay.running(loopback))
            await stack.enter_async_context(self._cluster.running())
            committing = await stack.enter_async_context(self.core.running())
            stack.enter_context(self._director.running())
            if listener is not None:
                # It is closed first, so that nobody connects during the last commit.
                stack.callback(listener.close)
            yield committing

    async def _listen(self, http: web.Server, port: int, stack: AsyncExitStack) -> asyncio.Server:
        host = self._settings.host
        connections = Connections(http, self._settings, self.core.limits.connections_per_address)
        with _explaining(f"{host} port {port}"):
            listener = await stack.enter_async_context(connections.listening(host, port))
        port = listener.sockets[0].getsockname()[1]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        return listener

    async def _take_datagrams(self, stack: AsyncExitStack) -> None:
        host, port, datagrams = self._settings.host, self._settings.udp_port, self.datagrams
        if datagrams is not None and port is not None:
            with _explaining(f"{host} UDP port {port}"):
                endpoint, _ = await asyncio.get_running_loop().create_datagram_endpoint(lambda: datagrams, (host, port))
            stack.callback(endpoint.close)

    @web.middleware
    async def _relay_to_holder(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """A realtime game's routes read its rooms, so they are served by the node that has those."""
        assert self._relay is not None
        plugin = self._routes.owners.get(request.match_info.route)
        relayed = await self._relay.to_holder(request, plugin.name) if plugin and plugin.realtime else None
        return await handler(request) if relayed is None else relayed

    def _add_games(self, catalogue: Catalogue) -> None:
        for name, plugin in list(catalogue.plugins.items()):
            try:
                origins = [read_origin(origin) for origin in plugin.game.origins]
                self._routes.add_game(plugin, list(plugin.game.routes(GameHost(plugin, self.core))))
            except (Exception, SystemExit) as error:
                del catalogue.plugins[name]
                catalogue.broken.append((name, explain(error)))
                continue
            if not self._settings.cors_origins:
                self._cors.allow(origins)

    def _word_refusal(self, request: web.Request, refusal: Rejected) -> bytes:
        self.core.metrics.note_refusal(refusal.code)
        if (plugin := self._routes.owners.get(request.match_info.route)) is None:
            texts = self.core.adapter.default_texts
            return texts.refusal_with_fields(refusal) if is_play_path(own_path(request)) else texts.refusal(refusal)
        try:
            return plugin.texts.refusal(refusal, plugin.game.refusal_fields(refusal.code))
        except BaseException:
            log.exception("%s failed on refusal_fields", plugin.name)
            return plugin.texts.refusal(refusal)

    async def _socket_io(self, request: web.Request) -> web.StreamResponse:
        return await self.sockets.wire.handle(request)


@contextmanager
def _explaining(address: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StartError(f"Cannot listen on {address}: {error}") from None


def _make_node(settings: Settings, catalogue: Catalogue, database: Database) -> "Node":
    if not database.remote:
        raise StartError("--nats needs a postgresql:// database, which all nodes share")
    if find_spec("nats") is None:
        raise StartError(f"--nats {INSTALL_CLUSTER}")
    from gameserver.cluster.node import Node

    return Node(settings, catalogue.plugins, database)
