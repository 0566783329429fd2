"""`gameserver serve`: reads the settings, and runs the server until a signal stops it."""

import asyncio
import logging
import math
import os
import re
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click
from watchfiles import PythonFilter, awatch

from gameserver.game.advice import advise
from gameserver.hub.codes import MAX_OPEN_ROOMS
from gameserver.rooms.timing import Timing
from gameserver.runtime.plugins import Catalogue, GameSource, discover
from gameserver.runtime.settings import Settings, StartError
from gameserver.storage.engines import DatabaseError
from gameserver.storage.leases import Evicted
from gameserver.tools.choice import GamePath, database_setting, setting
from gameserver.tools.collector import short_collections
from gameserver.tools.logs import FORMATS, console, start_log
from gameserver.tools.process import allow_files, calm_collector, run
from gameserver.transports.author import AUTHOR_PATH, is_loopback
from gameserver.transports.cors import read_origin
from gameserver.transports.server import Server

# This long after a signal the process exits, whatever still hangs.
STOP_SECONDS = 9
_DEFAULT = Settings()
_EVERY_ADDRESS = "", "0.0.0.0", "::"

log = logging.getLogger(__name__)


def _list_of(read: Callable[[str], object]) -> Callable[[str], list[object]]:
    return lambda typed: [read(item) for item in typed.replace(",", " ").split()]


def _lower_case(typed: str) -> str:
    return typed.strip().lower()


def _non_negative(typed: str) -> float:
    if not 0 <= (amount := float(typed)) < math.inf:
        raise ValueError(f"{typed} is not a number from 0 up")
    return amount


def _positive(typed: str) -> float:
    if not (amount := _non_negative(typed)):
        raise ValueError("it must be above 0")
    return amount


def _operator_token(typed: str) -> str:
    if len(typed := typed.strip()) < 16 or not (typed.isascii() and typed.isprintable()):
        raise ValueError("it needs at least 16 ASCII characters")
    return typed


def _node_name(typed: str) -> str:
    if not re.fullmatch(r"[a-z0-9-]{0,32}", typed := _lower_case(typed)):
        raise ValueError("it takes up to 32 ASCII letters, digits and hyphens")
    return typed


def _broker_url(typed: str) -> str:
    # The library's own error would quote the password.
    with suppress(ValueError):
        url = urlsplit(typed)
        if url.scheme in ("nats", "tls") and url.hostname and url.port != 0:
            return url.geturl()
    raise click.BadParameter("it must be a URL, such as nats://127.0.0.1:4222, with any password percent-encoded")


@click.command()
@setting("--host", default=_DEFAULT.host, help="The address to listen on.")
@setting("--port", default=_DEFAULT.port, type=click.IntRange(0, 65535), help="0 picks a free one.")
@setting("--udp-port", type=click.IntRange(0, 65535), help="Also take realtime inputs as datagrams. Off by default.")
@database_setting
@setting(
    "--nats", default="", type=_list_of(_broker_url), metavar="URL", help="Be a node of a cluster. Needs PostgreSQL."
)
@setting(
    "--node-name", default="", type=_node_name, metavar="NAME", help="Starts each session id, for a proxy to route by."
)
@setting(
    "--replay-days",
    default=_DEFAULT.replay_days,
    type=_non_negative,
    metavar="DAYS",
    help="How long journals are kept.",
)
@setting("--log-format", default="text", type=click.Choice(FORMATS, case_sensitive=False))
@setting(
    "--game",
    "game_files",
    multiple=True,
    type=GamePath(),
    help="Host this file's or folder's games too, or with PATH:Class one of them.",
)
@setting("--reload", is_flag=True, help="Restart when a --game is saved, keeping the rooms, and serve /author.")
@setting(
    "--default-game",
    type=_lower_case,
    metavar="NAME",
    help="For clients that name none, in place of the installed default.",
)
@setting(
    "--language", default=_DEFAULT.language, type=_lower_case, metavar="CODE", help="Of the texts sent to players."
)
@setting(
    "--cors-origins",
    default="",
    type=_list_of(read_origin),
    metavar="LIST",
    help="The web origins that may call the server, in place of localhost and the games' own.",
)
@setting(
    "--trusted-proxies",
    default="",
    type=_list_of(ip_network),
    metavar="LIST",
    help="Addresses or networks whose X-Forwarded-For is believed.",
)
@setting(
    "--operator-token",
    type=_operator_token,
    metavar="TOKEN",
    help="Opens the operator's page and routes. Off by default.",
)
@setting("--webhook-url", metavar="URL", help="Is told when a match starts, ends or is cancelled.")
@setting("--webhook-secret", metavar="SECRET", help="Signs the webhooks. It starts with whsec_.")
@setting("--thinkers", default=_DEFAULT.thinkers, type=click.IntRange(1, 256), help="Search bots that think at once.")
@setting("--no-rate-limits", is_flag=True, help="For load tests from one address.")
@setting("--max-rooms", default=_DEFAULT.max_rooms, type=click.IntRange(1, MAX_OPEN_ROOMS), help="Awake at once.")
@setting("--max-sockets", default=_DEFAULT.max_sockets, type=click.IntRange(1), help="Open at once.")
@setting("--token-days", default=_DEFAULT.token_days, type=_positive, metavar="DAYS", help="How long a token lasts.")
@setting(
    "--ping-seconds",
    default=_DEFAULT.ping_seconds,
    type=click.IntRange(1, 3600),
    help="Between pings, and again for the answer.",
)
@setting(
    "--bot-seconds", default=_DEFAULT.timing.bot, type=_non_negative, metavar="S", help="Before each move of a bot."
)
@setting(
    "--grace-seconds",
    default=_DEFAULT.timing.grace,
    type=_positive,
    metavar="S",
    help="For players to come back after a restart.",
)
@setting(
    "--abandon-seconds",
    default=_DEFAULT.timing.abandon,
    type=_positive,
    metavar="S",
    help="Before a room in which no human does anything is closed.",
)
def serve(
    reload: bool,
    log_format: str,
    no_rate_limits: bool,
    bot_seconds: float,
    grace_seconds: float,
    abandon_seconds: float,
    **rest: Any,
) -> None:
    """Host every installed game, and those given with --game."""
    # Cached bytecode is compared with its source by whole seconds, so after a quick edit it could be stale.
    sys.dont_write_bytecode |= reload
    start_log(log_format)
    timing = Timing(bot=bot_seconds, grace=grace_seconds, abandon=abandon_seconds)
    settings = Settings(rate_limits=not no_rate_limits, timing=timing, authors_page=reload, **rest)
    if reload and not settings.game_files:
        raise click.UsageError("--reload needs a --game to watch")
    catalogue = discover(settings.game_files, settings.language)
    allow_files(settings.max_sockets)
    calm_collector()
    try:
        with suppress(KeyboardInterrupt):
            if run(_serve(settings, catalogue, reload)):
                os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
        return
    except (DatabaseError, StartError) as error:
        cause = str(error)
    except OSError as error:
        ports = f"{settings.port}" if settings.udp_port is None else f"{settings.port} and UDP port {settings.udp_port}"
        cause = f"Cannot listen on {settings.host} port {ports}: {error}"
    if log_format == "text":
        raise click.ClickException(cause)
    log.error("%s", cause)
    sys.exit(1)


async def _serve(settings: Settings, catalogue: Catalogue, reload: bool) -> bool:
    """Whether to start again."""
    server = Server(settings, catalogue, watchdog=True)
    _report(settings, catalogue, server.core.default_game)
    stop, signalled = asyncio.Event(), threading.Timer(STOP_SECONDS, os._exit, [1])
    signalled.daemon = True

    def on_signal() -> None:
        stop.set()
        if not signalled.is_alive():
            signalled.start()

    if sys.platform != "win32":
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, on_signal)
    try:
        async with server.running() as work:
            work.add_done_callback(lambda _: stop.set())
            console.info("Games: %s", ", ".join(catalogue.plugins) or "none")
            hub = server.core.hub
            if rooms := sum(hub.statistics().rooms.values()) - len(hub.standing_codes()):
                console.info("Rooms restored: %d", rooms)
            if server.datagrams is not None:
                console.info("Datagrams on port %d", server.datagrams.port)
            if reload:
                _point_to_authors_page(settings.host, server.url)
            console.info("Listening on %s", server.url)
            with short_collections(lambda: len(server.sockets.wire)):
                if reload:
                    return await _wait_for_a_save(settings, stop)
                await stop.wait()
            return False
    except Evicted:
        log.error("This server has lost its lease, and others have its rooms. It starts again")
        return not signalled.is_alive()


def _point_to_authors_page(host: str, url: str) -> None:
    if is_loopback(host):
        console.info("Play every seat at %s%s", url, AUTHOR_PATH)
    elif host in _EVERY_ADDRESS:
        console.info("Play every seat at http://localhost:%s%s, on this machine only", urlsplit(url).port, AUTHOR_PATH)
    else:
        console.info("The author's page is out of reach: it answers only at localhost, and --host is %s", host)


async def _wait_for_a_save(settings: Settings, stop: asyncio.Event) -> bool:
    """Until a game's file is saved. False if `stop` comes first."""
    paths = [GameSource.read(given).path for given in settings.game_files]
    folders = {path if path.is_dir() else path.parent for path in paths}
    saved = PythonFilter(extra_extensions=(".toml", ".json", ".js", ".css", ".svg"))
    deep = any(path.is_dir() for path in paths)
    async for _ in awatch(*filter(Path.exists, folders), watch_filter=saved, stop_event=stop, recursive=deep):
        console.info("A file has changed")
        return True
    return False


def _report(settings: Settings, catalogue: Catalogue, default_game: str) -> None:
    for source, cause in catalogue.broken:
        log.error("The game %s is not loaded: %s", source, cause)
    for plugin in catalogue.plugins.values():
        for advice in advise(plugin):
            log.warning("In the game %s, %s", plugin.name, advice.text)
    if default_game not in catalogue.plugins:
        log.warning("The default game %r is not loaded, so clients must name their game", default_game)
    languages = {"en"}.union(*(plugin.game.texts for plugin in catalogue.plugins.values()))
    if settings.language not in languages:
        raise StartError(f"No game has texts in {settings.language!r}. Choose: {', '.join(sorted(languages))}")
