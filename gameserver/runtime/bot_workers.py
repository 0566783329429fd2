"""Shares a few worker processes fairly among the search bots of all games.

Searches run in processes because a thread would hold the interpreter's lock, and so slow every room.
"""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gameserver.bots.levels import LEVELS, Question
from gameserver.runtime.bot_process import BotProcess, Failure
from gameserver.runtime.plugins import NamedGame, for_another_process

# After one of a game's searches has got stuck, its bots play at random for this long.
SUSPENSION_SECONDS = 60

log = logging.getLogger(__name__)


class SearchFailed(Exception):
    """There is no answer, so the bot should play at random. The cause is in the log already."""


class _Request(NamedTuple):
    question: Question
    answer: asyncio.Future[bytes]


class BotWorkers:
    """At most `workers` searches run at once. Games take turns, and while searches wait, each gets less time."""

    def __init__(self, game_files: Sequence[Path], workers: int, only: Sequence[NamedGame] | None = None) -> None:
        self._processes = [BotProcess(game_files, for_another_process(only)) for _ in range(workers)]
        self._idle = list(self._processes)
        self._threads = ThreadPoolExecutor(workers, "bot worker")  # Each waits for one process.
        self._queues: dict[str, deque[_Request]] = {}  # by game, in the order of their next turns
        self._unanswered: Counter[str] = Counter()  # by game, whether waiting or running
        self._suspended_until: dict[str, float] = {}  # by game

    async def ask(self, question: Question) -> bytes:
        """The action that the search chose, as MessagePack. Raises `SearchFailed`."""
        game = question.game
        if time.monotonic() < self._suspended_until.get(game, 0):
            raise SearchFailed(game)
        request = _Request(question, asyncio.get_running_loop().create_future())
        self._queues.setdefault(game, deque()).append(request)
        self._unanswered[game] += 1
        try:
            self._start_searches()
            return await request.answer
        finally:
            self._unanswered -= Counter([game])

    def close(self) -> None:
        for game in list(self._queues):
            self._fail_waiting(game)
        for process in self._processes:
            process.close()
        self._threads.shutdown()

    def _start_searches(self) -> None:
        while self._idle and self._queues:
            request = self._take_next()
            if request.answer.cancelled():
                continue
            # The process that was used last is taken first, so that a quiet server starts only one.
            process = self._idle.pop()
            seconds = self._budget(request.question)
            search = asyncio.wrap_future(self._threads.submit(process.search, request.question, seconds))
            search.add_done_callback(partial(self._finish, process, request))

    def _take_next(self) -> _Request:
        """The oldest request of the game whose turn it is. That game then goes to the back of the line."""
        game = next(iter(self._queues))
        queue = self._queues.pop(game)
        request = queue.popleft()
        if queue:
            self._queues[game] = queue
        return request

    def _budget(self, question: Question) -> float:
        """Each game with bots to move has an equal share of the workers, which its own searches divide."""
        share = len(self._processes) / len(self._unanswered)
        return LEVELS[question.level].seconds * min(1, share / self._unanswered[question.game])

    def _finish(self, process: BotProcess, request: _Request, search: asyncio.Future[bytes | Failure]) -> None:
        self._idle.append(process)
        error = search.exception()
        reply = search.result() if error is None else Failure(repr(error), stuck=False)
        if isinstance(reply, bytes):
            if not request.answer.done():
                request.answer.set_result(reply)
        else:
            _fail(request)
            if not process.closed:
                self._note_failure(request.question.game, reply)
        self._start_searches()

    def _note_failure(self, game: str, failure: Failure) -> None:
        if not failure.stuck:
            log.error("The search bot failed at %s, and plays this move at random: %s", game, failure.cause)
            return
        log.error(
            "The search bot failed at %s, and plays at random for %s s: %s", game, SUSPENSION_SECONDS, failure.cause
        )
        self._suspended_until[game] = time.monotonic() + SUSPENSION_SECONDS
        self._fail_waiting(game)

    def _fail_waiting(self, game: str) -> None:
        for request in self._queues.pop(game, ()):
            _fail(request)


def _fail(request: _Request) -> None:
    if not request.answer.done():
        request.answer.set_exception(SearchFailed(request.question.game))
