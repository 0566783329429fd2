"""Pings all sockets, and ends those that do not answer. One timer serves them all."""

import asyncio
import time
from itertools import islice
from typing import Protocol

from gameserver.runtime.running_time import USUAL_LAG_SECONDS

BEAT_SECONDS = 0.02
# When more sockets than this are due, the event loop gets a turn before the rest.
SOCKETS_PER_BEAT = 100
CATCH_UP_SECONDS = 0.002


class Pinged(Protocol):
    def ping(self) -> None: ...

    def end(self) -> None: ...


class Heartbeats:
    """Every socket waits equally long, so each of the two dicts is in the order in which its sockets fall due."""

    def __init__(self, interval: float, timeout: float) -> None:
        self._interval = interval
        self._timeout = timeout
        # Pings go by the clock, because the client expects them by its own.
        self._ping_at: dict[Pinged, float] = {}
        # Timeouts go by the time in which this process ran. After a stall, a pong may be waiting to be read.
        self._end_at: dict[Pinged, float] = {}
        self._running_seconds = 0.0
        self._last_beat = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def add(self, socket: Pinged) -> None:
        now = time.monotonic()
        self._ping_at[socket] = now + self._interval
        if self._timer is None:
            self._last_beat = now
            self._timer = asyncio.get_running_loop().call_later(BEAT_SECONDS, self._beat)

    def note_pong(self, socket: Pinged) -> None:
        if self._end_at.pop(socket, None) is not None:
            self._ping_at[socket] = time.monotonic() + self._interval

    def remove(self, socket: Pinged) -> None:
        self._ping_at.pop(socket, None)
        self._end_at.pop(socket, None)

    def _beat(self) -> None:
        now = time.monotonic()
        # This is the time as of the last beat, so the loop has read its sockets since a timeout ran out.
        silent = _due(self._end_at, self._running_seconds)
        self._running_seconds += min(now - self._last_beat, BEAT_SECONDS + USUAL_LAG_SECONDS)
        self._last_beat = now
        rested = _due(self._ping_at, now)
        self._timer = None
        if self._ping_at or self._end_at:
            is_behind = SOCKETS_PER_BEAT in (len(silent), len(rested))
            delay = CATCH_UP_SECONDS if is_behind else BEAT_SECONDS
            self._timer = asyncio.get_running_loop().call_later(delay, self._beat)
        end_at = self._running_seconds + self._timeout
        for socket in rested:
            del self._ping_at[socket]
            self._end_at[socket] = end_at
            socket.ping()
        for socket in silent:
            socket.end()


def _due(times: dict[Pinged, float], now: float) -> list[Pinged]:
    due = []
    for socket, when in islice(times.items(), SOCKETS_PER_BEAT):
        if when > now:
            break
        due.append(socket)
    return due
