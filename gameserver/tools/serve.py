"""`gameserver serve`: reads the settings, and runs the server until a signal stops it."""

import asyncio
import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click
from watchfiles import PythonFilter, awatch

from gameserver.runtime.plugins import GameSource
from gameserver.runtime.settings import StartError
from gameserver.server.flags import setting
from gameserver.server.options import server_options
from gameserver.server.server import Server, service_of
from gameserver.storage.leases import Evicted
from gameserver.tools.choice import GamePath, database_setting
from gameserver.tools.collector import short_collections
from gameserver.tools.logs import FORMATS, console, start_log
from gameserver.tools.process import allow_files, calm_collector, run
from gameserver.transports.author import AUTHOR_PATH, is_loopback
from gameserver.transports.service import Service

# This long after a signal the process exits, whatever still hangs.
STOP_SECONDS = 9
_EVERY_ADDRESS = "", "0.0.0.0", "::"

log = logging.getLogger(__name__)


def _game_names(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    names = " ".join(given).replace(",", " ").split()
    if given and not names:
        raise click.BadParameter("it names no game")
    return names or None


@click.command()
@database_setting
@setting(
    "--game",
    "game_files",
    multiple=True,
    type=GamePath(),
    help="Host this file's or folder's games too, or with PATH:Class one of them.",
)
@setting("--reload", is_flag=True, help="Restart when a --game is saved, keeping the rooms, and serve /author.")
@setting("--only", multiple=True, callback=_game_names, metavar="NAMES", help="Host only these, the default first.")
@server_options
@setting("--log-format", default="text", type=click.Choice(FORMATS, case_sensitive=False))
def serve(only: list[str] | None, game_files: list[Path], reload: bool, log_format: str, **settings: Any) -> None:
    """Host every installed game, and those given with --game."""
    # Cached bytecode is compared with its source by whole seconds, so after a quick edit it could be stale.
    sys.dont_write_bytecode |= reload
    start_log(log_format)
    _warn_of_misspelt_variables()
    if reload and not game_files:
        raise click.UsageError("--reload needs a --game to watch")
    allow_files(settings["max_sockets"])
    try:
        server = Server(only, game_files=game_files, authors_page=reload, watchdog=True, **settings)
        calm_collector()
        with suppress(KeyboardInterrupt):
            if run(_serve(server, settings["host"], game_files if reload else [])):
                os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
    except StartError as error:
        if log_format == "text":
            raise click.ClickException(str(error)) from None
        log.error("%s", error)
        sys.exit(1)


def _warn_of_misspelt_variables() -> None:
    """Games have variables with the same prefix, so only one that is close to a setting's is suspect."""
    known = [str(option.envvar) for option in serve.params]
    for name in sorted(os.environ.keys() - known):
        if name.upper().startswith("GAMESERVER_") and (close := get_close_matches(name.upper(), known, 1, 0.9)):
            log.warning("The variable %s is no setting. Did you mean %s?", name, close[0])


async def _serve(server: Server, host: str, watched: list[Path]) -> bool:
    """Whether to start again. `watched` are the games whose files restart the server."""
    stop, signalled = asyncio.Event(), threading.Timer(STOP_SECONDS, os._exit, [1])
    signalled.daemon = True

    def on_signal() -> None:
        stop.set()
        if not signalled.is_alive():
            signalled.start()

    if sys.platform != "win32":
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, on_signal)
    service = service_of(server)
    try:
        async with server:
            failure = asyncio.create_task(server.wait())
            failure.add_done_callback(lambda _: stop.set())
            _print_start(service)
            if watched:
                _point_to_authors_page(host, server.url)
            console.info("Listening on %s", server.url)
            with short_collections(lambda: len(service.sockets.wire)):
                if watched:
                    return await _wait_for_a_save(watched, stop)
                await stop.wait()
            return False
    except Evicted:
        log.error("This server has lost its lease, and others have its rooms. It starts again")
        return not signalled.is_alive()


def _print_start(service: Service) -> None:
    console.info("Games: %s", ", ".join(service.core.plugins) or "none")
    hub = service.core.hub
    if rooms := sum(hub.statistics().rooms.values()) - len(hub.standing_codes()):
        console.info("Rooms restored: %d", rooms)
    if service.datagrams is not None:
        console.info("Datagrams on port %d", service.datagrams.port)


def _point_to_authors_page(host: str, url: str) -> None:
    if is_loopback(host):
        console.info("Play every seat at %s%s", url, AUTHOR_PATH)
    elif host in _EVERY_ADDRESS:
        console.info("Play every seat at http://localhost:%s%s, on this machine only", urlsplit(url).port, AUTHOR_PATH)
    else:
        console.info("The author's page is out of reach: it answers only at localhost, and --host is %s", host)


async def _wait_for_a_save(game_files: list[Path], stop: asyncio.Event) -> bool:
    """Until a game's file is saved. False if `stop` comes first."""
    paths = [GameSource.read(given).path for given in game_files]
    folders = {path if path.is_dir() else path.parent for path in paths}
    saved = PythonFilter(extra_extensions=(".toml", ".json", ".js", ".css", ".svg"))
    deep = any(path.is_dir() for path in paths)
    async for _ in awatch(*filter(Path.exists, folders), watch_filter=saved, stop_event=stop, recursive=deep):
        console.info("A file has changed")
        return True
    return False
