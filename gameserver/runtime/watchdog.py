"""Interrupts a game call that blocks the event loop.

A timer signal samples the main thread's stack ten times a second, so a game call itself pays nothing. Time is
counted in those samples and not read from a clock, so time in which the process was stopped does not count.
"""

import asyncio
import logging
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

from gameserver.game.faults import Interrupted
from gameserver.game.plugin import Plugin
from gameserver.game.tracing import interrupt_next_line
from gameserver.runtime.game_frames import GameFrames

# One game call may block the loop for this long.
CALL_SECONDS = 2
TICK_SECONDS = 0.1
# An interrupted call has this long to end, before it is interrupted again.
UNWIND_SECONDS = 0.3

log = logging.getLogger(__name__)


@contextmanager
def ticking(on_tick: Callable[[FrameType | None, float], None]) -> Iterator[None]:
    """Call `on_tick` ten times a second on the main thread, with the running frame and the seconds counted so far.

    What `on_tick` raises is raised in that frame. On a platform without interval timers it is never called.
    """
    if not hasattr(signal, "setitimer"):
        yield
        return
    seconds, cpu_before = 0.0, time.thread_time()

    def handle(_signal: int, frame: FrameType | None) -> None:
        nonlocal seconds, cpu_before
        # The signals that arrive during one long call into C are merged, so processor time makes up for them.
        cpu_now = time.thread_time()
        seconds += max(TICK_SECONDS, cpu_now - cpu_before)
        cpu_before = cpu_now
        on_tick(frame, seconds)

    previous_handler = signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
    try:
        yield
    finally:
        # The timer would outlive `execv`, and its signal would then kill the new program.
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler or signal.SIG_DFL)


class Watchdog:
    """Raises `Interrupted` in a game call that has run for `CALL_SECONDS` while the event loop did not turn."""

    def __init__(self, plugins: Mapping[str, Plugin]) -> None:
        self.fired = False
        """True from an interruption until the event loop has polled its sockets."""
        self._game_frames = GameFrames(plugins)
        self._starters: set[FrameType] = set()
        # The next two hold the calls seen since the loop last turned, each under its outermost frame.
        self._deadlines: dict[FrameType, float] = {}
        self._interrupted: set[FrameType] = set()
        self._interruptions = 0

    @contextmanager
    def running(self) -> Iterator[None]:
        """Watch while the block lasts. Enter it on the main thread, inside the event loop."""
        self._loop = asyncio.get_running_loop()
        # The program that starts the server may share a module with a game, but it is not a game call.
        self._starters = {frame for frame, _line in traceback.walk_stack(sys._getframe())}
        try:
            with ticking(self._on_tick):
                yield
        finally:
            self._starters.clear()
            self._forget_calls()
            self.fired = False

    def _on_tick(self, frame: FrameType | None, now: float) -> None:
        frames = self._game_frames.on_stack(frame, stop_at=self._starters)
        if not frames:
            return
        if not self._deadlines:
            self._loop.call_soon_threadsafe(self._forget_calls)
        call = frames[0]
        if now >= self._deadlines.setdefault(call, now + CALL_SECONDS):
            self._deadlines[call] = now + UNWIND_SECONDS
            self._interrupt(frames)

    def _forget_calls(self) -> None:
        """The loop has turned. A route's handler keeps its frame across an `await`, and now starts afresh."""
        self._deadlines.clear()
        self._interrupted.clear()

    def _interrupt(self, frames: list[FrameType]) -> NoReturn:
        message = f"{self._game_frames.describe(frames)} ran for more than {CALL_SECONDS} s and was interrupted"
        if frames[0] in self._interrupted:
            interrupt_next_line(frames, message)
        else:
            self._interrupted.add(frames[0])
            # The signal may have come in the middle of a write to the log, so the loop writes this line later.
            self._loop.call_soon_threadsafe(log.error, "%s", message)
        self.fired = True
        self._interruptions += 1
        # A callback can run before the loop next reads its sockets. One that it schedules in turn cannot.
        self._loop.call_soon_threadsafe(self._loop.call_soon, self._clear_fired, self._interruptions)
        raise Interrupted(message)

    def _clear_fired(self, interruption: int) -> None:
        if interruption == self._interruptions:
            self.fired = False
