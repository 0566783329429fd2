"""Keeps a session's events in order while one of them waits, for the database or for another node."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Protocol

from gameserver.adapters.session import Session
from gameserver.game.refusals import Rejected

# A session may always have so many events waiting. It may have more, while all together have under `MAX_QUEUED_IN_ALL`.
MAX_QUEUED = 64
MAX_QUEUED_IN_ALL = 5000

Job = Callable[[], Awaitable[None]]

log = logging.getLogger(__name__)


class Refuser(Protocol):
    def refuse(self, session: Session, ack: int | None, refusal: Rejected) -> None: ...


class SessionQueues:
    """A session has a queue, and a task that works through it, only while it has jobs."""

    def __init__(self, dispatcher: Refuser) -> None:
        self.waiting: dict[Session, deque[tuple[int | None, Job]]] = {}
        self._dispatcher = dispatcher
        self._jobs = 0
        self._tasks: set[asyncio.Task[None]] = set()

    def add_event(self, session: Session, ack: int | None, job: Job) -> bool:
        """If the job raises `Rejected`, that is the event's answer. False if it is refused for lack of space."""
        if len(self.waiting.get(session, ())) >= MAX_QUEUED and self._jobs >= MAX_QUEUED_IN_ALL:
            self._dispatcher.refuse(session, ack, Rejected("unavailable"))
            return False
        self._queue_for_a_job(session).append((ack, job))
        return True

    def add_first(self, session: Session, job: Job, ack: int | None = None) -> None:
        self._queue_for_a_job(session).appendleft((ack, job))

    def after_all(self, session: Session, finish: Callable[[], None]) -> None:
        """Call it now, or when the session's jobs are done."""

        async def job() -> None:
            finish()

        if session in self.waiting:
            self._queue_for_a_job(session).append((None, job))
        else:
            finish()

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _queue_for_a_job(self, session: Session) -> deque[tuple[int | None, Job]]:
        self._jobs += 1
        if session not in self.waiting:
            self.waiting[session] = deque()
            task = asyncio.create_task(self._work(session))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return self.waiting[session]

    async def _work(self, session: Session) -> None:
        queue = self.waiting[session]
        while queue:
            ack, job = queue.popleft()
            self._jobs -= 1
            try:
                await job()
            except Rejected as refusal:
                self._dispatcher.refuse(session, ack, refusal)
            except Exception:
                log.exception("An event failed on its way to its room")
                self._dispatcher.refuse(session, ack, Rejected("server_error"))
        del self.waiting[session]
