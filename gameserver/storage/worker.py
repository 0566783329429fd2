"""A thread that runs jobs in order for an event loop.

Every commit passes through here. `ThreadPoolExecutor` would do, but its futures and locks cost more than a move.
"""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    def __init__(self, name: str) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self._is_stopped = False

    def submit(self, job: Callable[[], T]) -> asyncio.Future[T]:
        """A job whose future is cancelled before its turn does not run. Raises `RuntimeError` after `stop`."""
        if self._is_stopped:
            raise RuntimeError(f"The thread {self._thread.name} has been stopped")
        if self._thread.ident is None:
            self._thread.start()
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.put((job, future))
        return future

    def stop(self) -> None:
        """The thread ends after the jobs that it has. It does not keep the process from ending."""
        self._is_stopped = True
        self._jobs.put(None)

    def _work(self) -> None:
        while (item := self._jobs.get()) is not None:
            _run(*item)
            del item


def _run(job: Callable[[], T], future: asyncio.Future[T]) -> None:
    if future.cancelled():
        return
    result, error = None, None
    try:
        result = job()
    except BaseException as raised:
        error = raised
    # The event loop may have closed meanwhile.
    with suppress(RuntimeError):
        future.get_loop().call_soon_threadsafe(_finish, future, result, error)


def _finish(future: asyncio.Future[Any], result: object, error: BaseException | None) -> None:
    if future.cancelled():
        return
    if error is None:
        future.set_result(result)
    else:
        future.set_exception(error)
