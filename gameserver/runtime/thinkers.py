"""Runs search bots in worker processes. A thread would hold the interpreter's lock, and so slow every room."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

from msgspec.msgpack import encode

from gameserver.bots.levels import LEVELS, Question, answer
from gameserver.game.plugin import Plugin
from gameserver.runtime.plugins import discover

STUCK_SECONDS = 20  # after which a worker ends itself: the game's own code has hung

_plugins: dict[str, Plugin] = {}  # in a worker


class Thinkers:
    """At most `workers` think at once. While others wait, each gets less time."""

    def __init__(self, game_files: Sequence[Path], workers: int) -> None:
        self._files, self._workers = list(game_files), workers
        self._pool: ProcessPoolExecutor | None = None
        self._slots = asyncio.Semaphore(workers)
        self._asking = 0

    async def ask(self, question: Question) -> bytes:
        self._asking += 1
        try:
            async with self._slots:
                context = multiprocessing.get_context("spawn")
                pool = self._pool = self._pool or ProcessPoolExecutor(self._workers, context, _prepare, (self._files,))
                seconds = LEVELS[question.level].seconds / max(1, self._asking / self._workers)
                try:
                    return await asyncio.wrap_future(pool.submit(_think, question, seconds))
                except BrokenExecutor:
                    self._pool = None if self._pool is pool else self._pool
                    raise
        finally:
            self._asking -= 1

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)


def _prepare(files: list[Path]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and is the server's to handle
    if sys.platform != "win32":
        os.nice(10)
    threading.Thread(target=_follow_parent, daemon=True).start()
    _plugins.update(discover(files, "en").plugins)


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


def _think(question: Question, seconds: float) -> bytes:
    deadline, watchdog = time.monotonic() + seconds, threading.Timer(STUCK_SECONDS, os._exit, [1])
    watchdog.start()
    try:
        return encode(answer(_plugins[question.game], question, lambda: time.monotonic() < deadline))
    finally:
        watchdog.cancel()
