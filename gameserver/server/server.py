"""A server inside a program that owns its process, and so its signals, its logging and its garbage collector."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self

from aiohttp import web
from aiohttp.typedefs import Handler

from gameserver.game.advice import advise
from gameserver.game.base import Game
from gameserver.runtime.plugins import Catalogue, discover
from gameserver.runtime.settings import Settings, StartError
from gameserver.server.options import lower_case, read_settings
from gameserver.storage.engines import DatabaseError
from gameserver.transports.service import Service

log = logging.getLogger(__name__)


class Server:
    """Plays while its `async with` block lasts. Mount `app` in an aiohttp application, or give it a `port`.

    `games` are classes, or the names of installed games. The first is the default, and without any list all installed
    games are served. `settings` are the flags of `gameserver serve`, as in `operator_token="..."`. The `watchdog`
    interrupts rules that hang, for which it takes the signal SIGALRM.
    """

    def __init__(
        self,
        games: Sequence[type[Game] | str] | None = None,
        database: str = Settings.database,
        *,
        game_files: Sequence[str | Path] = (),
        authors_page: bool = False,
        watchdog: bool = False,
        **settings: Any,
    ) -> None:
        _check_arguments(games, database, game_files)
        only = None if games is None else [lower_case(game) if isinstance(game, str) else game for game in games]
        files = [Path(file) for file in game_files]
        chosen = read_settings(settings, only=only, database=database, game_files=files, authors_page=authors_page)
        catalogue = discover(files, chosen.language, only)
        try:
            self._service = Service(chosen, catalogue, watchdog=watchdog)
        except DatabaseError as error:
            raise StartError(str(error)) from None
        report_on_games(chosen, catalogue, self._service.core.default_game)
        if chosen.no_guests and chosen.no_sign_up and chosen.jwt_issuer is None:
            log.warning("With no guests, no sign-up and no JWT issuer, only accounts that exist already can sign in")
        self._needs_main_thread = watchdog
        self._stack = AsyncExitStack()
        self._work: asyncio.Task[None] | None = None
        self._is_serving = False
        self._stopping = asyncio.Lock()
        self.app = self._service.application()
        """Mount it with `add_subapp`."""
        self.app.middlewares.insert(0, self._only_while_serving)
        # The application waits for its open requests before it cleans up, and our long polls end only when we stop.
        self.app.on_shutdown.append(self._stop)

    @property
    def url(self) -> str:
        """Where a server with a `port` listens, once it has started."""
        return self._service.url

    async def __aenter__(self) -> Self:
        if self._work is not None:
            raise RuntimeError("A Server runs only once. Make another")
        if self._needs_main_thread and threading.current_thread() is not threading.main_thread():
            raise StartError("The watchdog takes a signal, and so it works only on the main thread")
        try:
            self._work = await self._stack.enter_async_context(self._service.running())
        except DatabaseError as error:
            raise StartError(str(error)) from None
        self._is_serving = True
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stop()

    async def wait(self) -> None:
        """Until the server plays no more. If it has failed, or has lost its place in a cluster, `__aexit__` raises."""
        if self._work is not None:
            await asyncio.wait([self._work])

    async def _stop(self, _app: web.Application | None = None) -> None:
        async with self._stopping:
            try:
                await self._stack.aclose()
            finally:
                self._is_serving = False

    @web.middleware
    async def _only_while_serving(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._is_serving:
            raise web.HTTPServiceUnavailable(text="The game server is not running: its `async with` is not open")
        return await handler(request)


def _check_arguments(games: object, database: object, game_files: object) -> None:
    if games is not None and not (games and _is_list_of(games, (type, str))):
        raise StartError("`games` must be a list of one or more games, such as [Nim] or ['tictactoe']")
    if not isinstance(database, str):
        raise StartError("`database` must be a URL, such as 'sqlite:///games.db'")
    if not _is_list_of(game_files, (str, Path)):
        raise StartError("`game_files` must be a list of paths, such as ['nim.py']")


def _is_list_of(value: object, kinds: tuple[type, ...]) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, kinds) for item in value)


def service_of(server: Server) -> Service:
    """For our own command line. It is no part of the public API."""
    return server._service


def report_on_games(settings: Settings, catalogue: Catalogue, default_game: str) -> None:
    """A game that the operator has asked for by name must load."""
    failures = [f"The game {source} is not loaded: {cause}" for source, cause in catalogue.broken]
    if failures and settings.only is not None:
        raise StartError("\n".join(failures))
    for failure in failures:
        log.error("%s", failure)
    for plugin in catalogue.plugins.values():
        for advice in advise(plugin):
            log.warning("In the game %s, %s", plugin.name, advice.text)
    if default_game not in catalogue.plugins:
        log.warning("The default game %r is not loaded, so clients must name their game", default_game)
    languages = {"en"}.union(*(plugin.game.texts for plugin in catalogue.plugins.values()))
    if settings.language not in languages:
        raise StartError(f"No game has texts in {settings.language!r}. Choose: {', '.join(sorted(languages))}")
