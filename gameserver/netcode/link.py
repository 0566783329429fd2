"""The transport that carries inputs and snapshots, and a wrapper that simulates a bad network."""

import logging
from bisect import insort
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

MAX_DELAYED = 64  # in each direction
# A reordered message falls behind by at most this much.
REORDER_SECONDS = 0.1

Message = tuple[str, Any]

log = logging.getLogger(__name__)


class Transport(Protocol):
    """It may lose, repeat and reorder messages. No method waits."""

    def send(self, event: str, data: Any) -> bool:
        """Returns whether the message was sent."""

    def poll(self) -> list[Message]:
        """What has arrived since the last call."""

    def close(self) -> None: ...


@dataclass
class _Direction:
    # The delayed messages, sorted by the time at which each is due.
    queue: list[tuple[float, Message]] = field(default_factory=list)
    # When the last message that keeps its order is due.
    latest: float = 0.0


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
        self._outgoing = _Direction()
        self._incoming = _Direction()

    @property
    def delayed(self) -> int:
        return len(self._outgoing.queue) + len(self._incoming.queue)

    def send(self, event: str, data: Any) -> bool:
        self._queue(self._outgoing, (event, data))
        self._flush()
        return True

    def poll(self) -> list[Message]:
        self._flush()
        for message in self.inner.poll():
            self._queue(self._incoming, message)
        return self._due(self._incoming)

    def close(self) -> None:
        self.inner.close()

    def forget(self) -> None:
        self._outgoing.queue.clear()
        self._incoming.queue.clear()

    def _flush(self) -> None:
        for event, data in self._due(self._outgoing):
            self.inner.send(event, data)

    def _due(self, direction: _Direction) -> list[Message]:
        queue, now = direction.queue, self._clock()
        due = [message for when, message in queue if when <= now]
        del queue[: len(due)]
        return due

    def _queue(self, direction: _Direction, message: Message) -> None:
        if self._random() * 100 < self.loss:
            self.lost += 1
            return
        copies = 2 if self._random() * 100 < self.duplicate else 1
        for _ in range(copies):
            when = self._clock() + (self.delay + self.jitter * self._random()) / 1000
            if self._random() * 100 < self.reorder:
                when += REORDER_SECONDS * self._random()
            else:
                # Jitter alone keeps the order.
                when = direction.latest = max(when, direction.latest)
            if len(direction.queue) < MAX_DELAYED:
                insort(direction.queue, (when, message), key=lambda entry: entry[0])
            else:
                self.overflowed += 1
                if self.overflowed == 1:
                    log.warning("The link simulator holds %d messages, and drops more", MAX_DELAYED)

    def _random(self) -> float:
        """A linear congruential generator, whose output is mixed: the JavaScript client draws the same numbers."""
        value = self._seed = (self._seed * 1664525 + 1013904223) & 0xFFFFFFFF
        for _ in range(2):
            value = (value ^ value >> 16) * 0x45D9F3B & 0xFFFFFFFF
        return (value ^ value >> 16) / 2**32
