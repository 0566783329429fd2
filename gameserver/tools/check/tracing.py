"""Finds the line of a fault that raised nothing, by playing its trial again under Python's tracer."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

from gameserver.tools.check.faults import Fault, Place
from gameserver.tools.check.source import Source, line_naming
from gameserver.tools.check.watch import Watch

# A large state is slow to measure after each line. After this much processor time, what has been found must do.
TRACE_SECONDS = 2


def locate(fault: Fault, watch: Watch, source: Source, play_again: Callable[[], object]) -> None:
    """Give the fault its one method and its line."""
    if fault.place is None:
        tracer = _Tracer(fault, watch, source)
        watch.run_hook = tracer.run_hook
        try:
            play_again()
        finally:
            watch.run_hook = None
        if tracer.change is not None:
            fault.methods, fault.place = (tracer.change[0],), tracer.change[1]
        else:
            fault.place = tracer.answered_at or source.defined_at(fault.methods[0], fault.key)
    fault.cause = fault.cause.replace("{method}", " or ".join(fault.methods))


class _Tracer:
    def __init__(self, fault: Fault, watch: Watch, source: Source) -> None:
        self._fault, self._watch, self._source = fault, watch, source
        self._seconds_left = float(TRACE_SECONDS)
        self.change: tuple[str, Place] | None = None
        """The last method and line to change what the fault measures."""
        self.answered_at: Place | None = None
        """In the last call of the likeliest method, the line that names the key, or else the one that returned."""

    def run_hook(self, name: str, call: Callable[[], Any], state: object) -> Any:
        fault = self._fault
        if name not in fault.methods or self._watch.step < (fault.since or 0) or self._seconds_left <= 0:
            return call()
        began, lines, measured = time.thread_time(), list[Place](), self._measure(state)

        def trace(frame: FrameType, event: str, _argument: object) -> Any:
            nonlocal measured
            if not self._source.has(frame.f_code.co_filename) or time.thread_time() - began > self._seconds_left:
                return None
            if lines and (now := self._measure(state)) != measured:
                self.change, measured = (name, lines[-1]), now
            if event in ("line", "return"):
                lines.append(Place(frame.f_code.co_filename, frame.f_lineno))
            # What changes next is done by the rest of the caller's line.
            caller = frame.f_back
            if event == "return" and caller is not None and self._source.has(caller.f_code.co_filename):
                lines.append(Place(caller.f_code.co_filename, caller.f_lineno))
            return trace

        other_tracer = sys.gettrace()
        sys.settrace(trace)
        try:
            return call()
        finally:
            sys.settrace(other_tracer)
            self._seconds_left -= time.thread_time() - began
            if name == fault.methods[0]:
                is_whole = lines and self._seconds_left > 0
                self.answered_at = (line_naming(fault.key, lines) or lines[-1]) if is_whole else None

    def _measure(self, state: object) -> object:
        # Between two lines of a method, the state may be anything.
        with suppress(Exception):
            return None if self._fault.measure is None else self._fault.measure(state)
        return "unreadable"
