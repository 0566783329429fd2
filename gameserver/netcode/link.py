"""What carries inputs and snapshots, and a simulator that makes any carrier a bad one."""

import logging
from bisect import insort
from collections.abc import Callable
from typing import Any, Protocol

MOST_DELAYED = 64  # in each direction
REORDER_SECONDS = 0.1  # the most that a reordered message falls behind

Message = tuple[str, Any]

log = logging.getLogger(__name__)


class Transport(Protocol):
    """It may lose, repeat and reorder messages. No method waits."""

    def send(self, event: str, data: Any) -> bool:
        """Whether it left."""

    def poll(self) -> list[Message]:
        """What has arrived since the last call."""

    def close(self) -> None: ...


class Link:
    """Wraps a transport, in both directions. Times are milliseconds and chances percent; change them as you go."""

    def __init__(
        self,
        inner: Transport,
        clock: Callable[[], float],
        *,
        loss: float = 0,
        delay: float = 0,
        jitter: float = 0,
        reorder: float = 0,
        duplicate: float = 0,
        seed: int = 0,
    ) -> None:
        if not (all(0 <= chance <= 100 for chance in (loss, reorder, duplicate)) and delay >= 0 and jitter >= 0):
            raise ValueError("loss, reorder and duplicate must be from 0 to 100, and delay and jitter from 0 up")
        self.inner = inner
        self.loss, self.delay, self.jitter, self.reorder, self.duplicate = loss, delay, jitter, reorder, duplicate
        self.lost = self.overflowed = 0
        self._clock = clock
        self._seed = seed & 0xFFFFFFFF
        self._queues: tuple[list[tuple[float, Message]], ...] = [], []  # out and in, by when each is due
        self._latest = [0.0, 0.0]

    @property
    def delayed(self) -> int:
        return sum(map(len, self._queues))

    def send(self, event: str, data: Any) -> bool:
        self._queue(0, (event, data))
        self._flush()
        return True

    def poll(self) -> list[Message]:
        self._flush()
        for message in self.inner.poll():
            self._queue(1, message)
        return self._due(1)

    def close(self) -> None:
        self.inner.close()

    def forget(self) -> None:
        for queue in self._queues:
            queue.clear()

    def _flush(self) -> None:
        for event, data in self._due(0):
            self.inner.send(event, data)

    def _due(self, way: int) -> list[Message]:
        queue, now = self._queues[way], self._clock()
        due = [message for when, message in queue if when <= now]
        del queue[: len(due)]
        return due

    def _queue(self, way: int, message: Message) -> None:
        if self._random() * 100 < self.loss:
            self.lost += 1
            return
        for _ in range(1 + (self._random() * 100 < self.duplicate)):
            when = self._clock() + (self.delay + self.jitter * self._random()) / 1000
            if self._random() * 100 < self.reorder:
                when += REORDER_SECONDS * self._random()
            else:  # jitter alone keeps the order
                when = self._latest[way] = max(when, self._latest[way])
            if len(self._queues[way]) < MOST_DELAYED:
                insort(self._queues[way], (when, message), key=lambda entry: entry[0])
            else:
                self.overflowed += 1
                if self.overflowed == 1:
                    log.warning("The link simulator holds %d messages, and drops more", MOST_DELAYED)

    def _random(self) -> float:
        """A linear congruential generator, whose output is mixed: the JavaScript client draws the same numbers."""
        value = self._seed = (self._seed * 1664525 + 1013904223) & 0xFFFFFFFF
        for _ in range(2):
            value = (value ^ value >> 16) * 0x45D9F3B & 0xFFFFFFFF
        return (value ^ value >> 16) / 2**32
