"""A seat's inputs, in order. One is applied each tick, so sending faster gains no speed."""

from collections import deque
from typing import Any

MAX_QUEUED = 4
LAG_TICKS = 40  # with two or more waiting all the time, after which one is dropped: a burst must not lag for ever


class InputQueue:
    def __init__(self) -> None:
        self.applied = 0  # the number of the last input that was applied
        self.seen: float | None = None  # the tick that its sender was looking at
        self.rtt = 0.0
        self._newest = -1
        self._lagging = 0
        self._waiting: deque[tuple[int, float | None, Any]] = deque(maxlen=MAX_QUEUED)

    def __len__(self) -> int:
        return len(self._waiting)

    def put(self, seq: int, seen: float | None, value: Any) -> None:
        """A repeat or a latecomer is dropped, a gap is not waited for, and a full queue loses its oldest."""
        if seq > self._newest:
            self._newest = seq
            self._waiting.append((seq, seen, value))

    def put_unnumbered(self, value: Any) -> None:
        """For one that came by a route. It takes the place of any that wait."""
        self._waiting.clear()
        self._waiting.append((self.applied, None, value))

    def take(self) -> Any:
        self._lagging = self._lagging + 1 if len(self._waiting) > 2 else 0
        if self._lagging > LAG_TICKS:
            self._waiting.popleft()
        self.applied, self.seen, value = self._waiting.popleft()
        return value
