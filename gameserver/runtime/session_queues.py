"""Keeps a session's events in order while one of them waits, for the database or for another node."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable

from gameserver.adapters.protocol1.session import Session
from gameserver.game.refusals import Rejected
from gameserver.runtime.dispatcher import Dispatcher

MAX_QUEUED = 256

Job = Callable[[], Awaitable[None]]

log = logging.getLogger(__name__)


class SessionQueues:
    """A session has a queue, and a task that works through it, only while it has jobs."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self.waiting: dict[Session, deque[tuple[int | None, Job]]] = {}
        self._dispatcher = dispatcher
        self._tasks: set[asyncio.Task[None]] = set()

    def add_event(self, session: Session, ack: int | None, job: Job) -> None:
        """If the job raises `Rejected`, that is the event's answer."""
        if len(self.waiting.get(session, ())) >= MAX_QUEUED:
            self._dispatcher.refuse(session, ack, Rejected("unavailable"))
        else:
            self._queue_of(session).append((ack, job))

    def add_first(self, session: Session, job: Job) -> None:
        self._queue_of(session).appendleft((None, job))

    def after_all(self, session: Session, finish: Callable[[], None]) -> None:
        """Call it now, or when the session's jobs are done."""

        async def job() -> None:
            finish()

        if session in self.waiting:
            self.waiting[session].append((None, job))
        else:
            finish()

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _queue_of(self, session: Session) -> deque[tuple[int | None, Job]]:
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
            try:
                await job()
            except Rejected as refusal:
                self._dispatcher.refuse(session, ack, refusal)
            except Exception:
                log.exception("An event failed on its way to its room")
                self._dispatcher.refuse(session, ack, Rejected("server_error"))
        del self.waiting[session]
