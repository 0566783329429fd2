"""Deadlines that count only the time in which this process runs.

When the process wakes from a stop or a stall, the event loop may run its overdue timers before it reads its sockets.
An ordinary timer would then blame a peer whose answer came in time and is waiting to be read.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

STEPS = 20
# A timer that is no later than this shows a busy process, not a stalled one.
USUAL_LAG_SECONDS = 0.25


class Deadline:
    """Calls `on_expiry` once the process has run for `seconds`, and one step more.

    It waits in short steps, so that it notices a stall wherever it falls. The extra step lets the event loop read
    whatever arrived at the last moment.
    """

    __slots__ = ("_on_expiry", "_remaining", "_step", "_step_began", "_timer")

    def __init__(self, seconds: float, on_expiry: Callable[[], object]) -> None:
        self._on_expiry = on_expiry
        self._step = seconds / STEPS
        self._remaining = seconds + self._step
        self._begin_step()

    def cancel(self) -> None:
        self._timer.cancel()

    def _begin_step(self) -> None:
        # The loop's own clock will not do: uvloop's stands still while a callback runs.
        self._step_began = time.monotonic()
        self._timer = asyncio.get_running_loop().call_later(self._step, self._end_step)

    def _end_step(self) -> None:
        elapsed = time.monotonic() - self._step_began
        stalled = elapsed > self._step + USUAL_LAG_SECONDS
        if not stalled:
            self._remaining -= min(elapsed, self._step)
        # Timers may fire a little early, so the steps need not add up exactly.
        if self._remaining > self._step / 2:
            self._begin_step()
        else:
            self._on_expiry()


@asynccontextmanager
async def running_timeout(seconds: float) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, but time in which the process stood still is given back."""
    async with asyncio.timeout(None) as timeout:
        deadline = Deadline(seconds, lambda: timeout.reschedule(0))
        try:
            yield
        finally:
            deadline.cancel()


async def running_sleep(seconds: float) -> None:
    """Like `asyncio.sleep`, but time in which the process stood still does not count."""
    expired = asyncio.Event()
    deadline = Deadline(seconds, expired.set)
    try:
        await expired.wait()
    finally:
        deadline.cancel()
