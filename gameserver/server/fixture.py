"""A plugin that pytest finds by itself. It imports the server only for a test that asks for one."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from gameserver.game.base import Game
    from gameserver.server.server import Server


@pytest.fixture
def game_server(tmp_path: Path) -> Iterator[Callable[..., "Server"]]:
    """`game_server(Nim, **settings)` starts a real server on a free port, and gives it. It stops with the test."""
    from gameserver.server.server import Server

    with ExitStack() as stack:

        def start(*games: "type[Game] | str", **settings: Any) -> Server:
            usual: dict[str, Any] = {
                "database": f"sqlite:///{mkdtemp(dir=tmp_path)}/games.db",
                "port": 0,
                "bot_seconds": 0,
            }
            return stack.enter_context(_on_its_own_thread(Server(games or None, **usual | settings)))

        yield start


@contextmanager
def _on_its_own_thread(server: "Server") -> Iterator["Server"]:
    """So the test may block, or have an event loop of its own."""
    started: Future[None] = Future()
    test_ended: Future[None] = Future()

    async def serve() -> None:
        async with server:
            started.set_result(None)
            await asyncio.wrap_future(test_ended)

    with ThreadPoolExecutor(1, "game server") as thread:
        serving = thread.submit(asyncio.run, serve())
        try:
            wait([started, serving], return_when=FIRST_COMPLETED)
            if started.done():
                yield server
        finally:
            test_ended.set_result(None)
            serving.result()
