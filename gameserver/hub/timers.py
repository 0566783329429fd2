"""Deadlines by key, cheap to postpone."""

import heapq
from collections.abc import Hashable
from itertools import count
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)


class Timers(Generic[K]):
    """A key may come up early, but never late.

    Postponing a key leaves its old deadline in place, which costs nothing. When that comes up, the owner finds that
    nothing is due yet, and sets the key again.
    """

    def __init__(self) -> None:
        self._due: dict[K, float] = {}
        self._heap: list[tuple[float, int, K]] = []
        self._order = count()

    def __len__(self) -> int:
        return len(self._due)

    def set(self, key: K, when: float | None) -> None:
        if when is None:
            self._due.pop(key, None)
        elif key not in self._due or when < self._due[key]:
            self._due[key] = when
            heapq.heappush(self._heap, (when, next(self._order), key))
        else:
            return
        if len(self._heap) > 2 * len(self._due) + 16:
            self._heap = sorted((when, next(self._order), key) for key, when in self._due.items())

    def next(self) -> float | None:
        heap = self._heap
        while heap and self._due.get(heap[0][2]) != heap[0][0]:
            heapq.heappop(heap)
        return heap[0][0] if heap else None

    def pop(self, now: float) -> K | None:
        when = self.next()
        if when is None or when > now:
            return None
        key = heapq.heappop(self._heap)[2]
        del self._due[key]
        return key

    def pop_all(self, now: float) -> list[K]:
        """All that are due, before any is handled. So a key that is set again meanwhile waits for the next call."""
        return list(iter(lambda: self.pop(now), None))
