"""A seat's inputs, in order. One is applied each tick, so sending faster gains no speed."""

from collections.abc import Hashable
from typing import Any

MAX_QUEUED = 4
# When inputs have been waiting for so many ticks in a row, one is dropped. Otherwise a burst would lag for ever.
LAG_TICKS = 40


class InputQueue:
    __slots__ = ("_lagging", "_newest", "applied", "rounded", "rtt", "seen", "waiting")

    def __init__(self) -> None:
        self.applied = 0  # the number of the last input that was applied
        self.seen: float | None = None  # the tick that its sender was looking at
        self.rtt = 0.0
        self.rounded = False  # whether the sender's snapshots are rounded to their steps
        # A seat may have several connections, and each numbers its own inputs.
        self._newest: dict[Hashable, int] = {}
        self._lagging = 0
        self.waiting: list[tuple[int, float | None, Any]] = []

    def put(self, seq: int, seen: float | None, value: Any, sender: Hashable) -> None:
        """A repeat or a latecomer is dropped, a gap is not waited for, and a full queue loses its oldest.

        The sender is None for a connection that has had no snapshot yet.
        """
        if sender not in self._newest:
            self._newest[sender] = self._newest.pop(None, -1)
        if seq > self._newest[sender]:
            self._newest[sender] = seq
            self.waiting.append((seq, seen, value))
            if len(self.waiting) > MAX_QUEUED:
                del self.waiting[0]

    def put_unnumbered(self, value: Any) -> None:
        """For one that came by a route. It takes the place of any that wait."""
        self.waiting = [(self.applied, None, value)]

    def take(self) -> Any:
        self._lagging = self._lagging + 1 if len(self.waiting) > 2 else 0
        if self._lagging > LAG_TICKS:
            del self.waiting[0]
        self.applied, self.seen, value = self.waiting.pop(0)
        return value
