"""One worker process for search bots: the server's handle on it, and the program that it runs."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from msgspec.msgpack import encode

from gameserver.bots.levels import Question, answer
from gameserver.game.faults import Interrupted
from gameserver.game.plugin import Plugin
from gameserver.runtime.game_frames import GameFrames
from gameserver.runtime.plugins import Catalogue, NamedGame, discover
from gameserver.runtime.watchdog import CALL_SECONDS, TICK_SECONDS, UNWIND_SECONDS, ticking

# A new process has this long to import the games.
START_SECONDS = 60
# This long past a search's budget, the process should have interrupted it, and is killed.
KILL_SECONDS = CALL_SECONDS + 1


class Failure(NamedTuple):
    """Why a search gave no action."""

    cause: str
    stuck: bool  # It hung or cost its process, so asking again would hold up other games.
    ends_process: bool = False


class BotProcess:
    """The process starts when it is first needed, and again after it is lost."""

    def __init__(self, game_files: Sequence[Path], only: list[NamedGame] | None) -> None:
        self.closed = False
        self._find_games = partial(discover, list(game_files), "en", only)
        self._process: BaseProcess | None = None
        self._lifecycle = threading.Lock()  # `close` comes from another thread than `search`.

    def search(self, question: Question, seconds: float) -> bytes | Failure:
        """The chosen action, or why there is none. This blocks, so call it off the event loop."""
        try:
            if self._process is None or not self._process.is_alive():
                self._start()
            self._pipe.send((question, seconds))
            reply = self._receive(seconds + KILL_SECONDS)
        except TimeoutError:
            reply = Failure("its worker stopped answering and was killed", stuck=True, ends_process=True)
        except (EOFError, OSError) as error:
            reply = Failure(f"its worker was lost: {error!r}", stuck=True, ends_process=True)
        if isinstance(reply, Failure) and reply.ends_process:
            self._kill()
        return reply

    def close(self) -> None:
        self.closed = True
        self._kill()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        with self._lifecycle:
            if self.closed:
                raise EOFError
            self._pipe, far_end = context.Pipe()
            with far_end:
                process = context.Process(target=_serve, args=(far_end, self._find_games))
                process.start()
            self._process = process
        # The process sends an empty message when it is ready, so that its start is not charged to a search.
        self._receive(START_SECONDS)

    def _receive(self, seconds: float) -> bytes | Failure:
        """The wait is counted in slices, so a stop of the server and its workers costs only one."""
        for _ in range(round(seconds / TICK_SECONDS)):
            if self._pipe.poll(TICK_SECONDS):
                reply: bytes | Failure = self._pipe.recv()
                return reply
        raise TimeoutError

    def _kill(self) -> None:
        with self._lifecycle:
            if self._process is not None:
                self._process.kill()
                self._process.join()
                self._process = None


def _serve(pipe: Connection, find_games: Callable[[], Catalogue]) -> None:
    # Ctrl-C reaches the whole process group, and it is the server's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(10)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    searcher = _Searcher(pipe, find_games().plugins)
    try:
        pipe.send(b"")
        while True:
            pipe.send(searcher.search(*pipe.recv()))
    except (EOFError, ConnectionError):
        return  # The server has gone.


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


class _Searcher:
    """Runs in the worker, and interrupts a search that is `CALL_SECONDS` past its budget."""

    def __init__(self, pipe: Connection, plugins: dict[str, Plugin]) -> None:
        self._pipe = pipe
        self._plugins = plugins
        self._game_frames = GameFrames(self._plugins)

    def search(self, question: Question, seconds: float) -> bytes | Failure:
        if question.game not in self._plugins:
            return Failure("its worker cannot import the game. Define the class at the top of a module", stuck=False)
        deadline = time.monotonic() + seconds
        interruption: str | None = None

        def on_tick(frame: FrameType | None, elapsed: float) -> None:
            nonlocal interruption
            overrun = elapsed - seconds
            if interruption is None and overrun >= CALL_SECONDS:
                place = self._game_frames.describe(self._game_frames.on_stack(frame))
                interruption = f"it was interrupted {CALL_SECONDS} s past its budget, in {place}"
                raise Interrupted(interruption)
            if interruption is not None and overrun >= CALL_SECONDS + UNWIND_SECONDS:
                # The game has caught the interruption and carries on, so only the end of the process can stop it.
                self._pipe.send(Failure(interruption, stuck=True, ends_process=True))
                os._exit(1)

        try:
            with ticking(on_tick):
                action = encode(answer(self._plugins[question.game], question, lambda: time.monotonic() < deadline))
        except BaseException:
            if interruption is None:
                return Failure(traceback.format_exc().rstrip(), stuck=False)
        return action if interruption is None else Failure(interruption, stuck=True)
