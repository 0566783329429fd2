"""Counts each caller's requests in the last second."""

from collections import deque
from collections.abc import Hashable


class Windows:
    """Sliding seconds. A request that is refused here does not fill its window."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._times: dict[Hashable, deque[float]] = {}
        self._sweep_at = 1024

    def enter(self, key: Hashable, now: float) -> float:
        """0 if the request is let in, else the seconds until it would be."""
        if (times := self._times.get(key)) is None:
            if len(self._times) >= self._sweep_at:
                self._times = {key: times for key, times in self._times.items() if times[-1] > now - 1}
                self._sweep_at = max(1024, 2 * len(self._times))
            times = self._times[key] = deque(maxlen=self._size)
        if len(times) == self._size and times[0] + 1 > now:
            return times[0] + 1 - now
        times.append(now)
        return 0
