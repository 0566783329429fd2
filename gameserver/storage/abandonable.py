"""Runs game code on a thread of its own, so that the caller can give up on it."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Generic, TypeVar

from gameserver.game.faults import Interrupted, PluginError
from gameserver.game.tracing import interrupt_next_line

T = TypeVar("T")

SLICE_SECONDS = 0.05
GENTLE_INTERRUPTIONS = 5  # These let a call's `finally` clauses run.
MAX_INTERRUPTIONS = 100  # of one abandoned call


class Exited(PluginError):
    """Game code raised `SystemExit`, or something else that `except Exception` would let through."""


class _Insistent(Interrupted):
    """For a call that has caught the earlier interruptions. Python builds it on the thread that it interrupts."""

    def __init__(self) -> None:
        super().__init__("the call was abandoned")
        frames: list[FrameType] = []
        frame = sys._getframe().f_back
        while frame is not None and frame.f_code is not AbandonableCall._run.__code__:
            frames.insert(0, frame)
            frame = frame.f_back
        if frames:
            interrupt_next_line(frames, str(self))


class AbandonableCall(Generic[T]):
    """`work` starts at once. It must change nothing that others use, since it may be stopped at any line."""

    _result: T

    def __init__(self, work: Callable[[], T]) -> None:
        self.seconds = 0.0
        """How long the call took, once it has ended."""
        self._error: BaseException | None = None
        self._cpu_clock: int | None = None
        # The thread cannot end while this is held, so an interruption never hits a new thread that has its id.
        self._ending = threading.Lock()
        self._ended = False
        self._thread = threading.Thread(target=self._run, args=[work], name="game call", daemon=True)
        self._thread.start()

    def wait(self, seconds: float) -> bool:
        """Whether the call has ended. The wait is counted in slices, so a stop of the process costs only one."""
        for _ in range(max(1, round(seconds / SLICE_SECONDS))):
            self._thread.join(SLICE_SECONDS)
            if self._ended:
                return True
        return False

    def result(self) -> T:
        """What a call that has ended returned. Raises what it raised, or `Exited`."""
        if self._error is None:
            return self._result
        if isinstance(self._error, Exception):
            raise self._error
        raise Exited(f"it raised {self._error!r}") from self._error

    def cpu_seconds(self) -> float:
        """The processor time that a running call has used, or 0 on a platform that does not tell."""
        with suppress(OSError):  # The clock goes when the thread ends.
            if self._cpu_clock is not None:
                return time.clock_gettime(self._cpu_clock)
        return 0

    def current_frame(self) -> FrameType | None:
        return sys._current_frames().get(self._thread.ident or 0)

    def abandon(self) -> None:
        """Stop the call if it still runs, without waiting. A loop left running would slow every other thread.

        A call that is asleep or blocked keeps its thread until it wakes, and is stopped then.
        """
        if not self._ended:
            threading.Thread(target=self._interrupt, name="game call stopper", daemon=True).start()

    def _run(self, work: Callable[[], T]) -> None:
        began = time.monotonic()
        # An interruption can arrive just after the work has ended.
        with suppress(Interrupted):
            try:
                if hasattr(time, "pthread_getcpuclockid"):
                    self._cpu_clock = time.pthread_getcpuclockid(threading.get_ident())
                self._result = work()
            except BaseException as error:
                self._error = error
            self.seconds = time.monotonic() - began
            with self._ending:
                self._ended = True

    def _interrupt(self) -> None:
        thread_id = ctypes.c_ulong(self._thread.ident or 0)
        for attempt in range(MAX_INTERRUPTIONS):
            interruption = Interrupted if attempt < GENTLE_INTERRUPTIONS else _Insistent
            with self._ending:
                if self._ended or not self._thread.is_alive():
                    return
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread_id, ctypes.py_object(interruption))
            self._thread.join(SLICE_SECONDS)
