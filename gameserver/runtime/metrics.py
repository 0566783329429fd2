"""What the server counts and times, for Prometheus and for the operator's page."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator, Sized

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric

from gameserver.rooms.hub import Hub

TIMES_KEPT = 256
LAG_SECONDS = 0.25  # between two measurements
_BUCKETS = 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10


class Metrics:
    def __init__(self, hub: Hub, sessions: Sized) -> None:
        self._hub = hub
        self._registry = registry = CollectorRegistry()
        self.tick_seconds: deque[float] = deque(maxlen=TIMES_KEPT)  # of the ticks that were due together
        self.commit_seconds: deque[float] = deque(maxlen=TIMES_KEPT)
        self._commits = self._histogram("commit_seconds", "How long a commit of the journal took")
        self._lag = self._histogram("loop_lag_seconds", "How late the event loop ran a timer")
        self._refusals = Counter("gameserver_refusals", "Events and requests refused", ["code"], registry=registry)
        hub.rooms.note_lateness = self._histogram("tick_lateness_seconds", "How late a realtime tick began").observe
        self.gauge("connections", "Signed-in sockets", lambda: len(sessions))
        self.gauge("searching", "Players in the queues that this server holds", lambda: len(hub.searching))
        ProcessCollector(registry=registry)
        registry.register(self)

    def gauge(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(f"gameserver_{name}", meaning, registry=self._registry).set_function(read)

    def note_commit(self, seconds: float) -> None:
        self.commit_seconds.append(seconds)
        self._commits.observe(seconds)

    def note_refusal(self, code: str) -> None:
        self._refusals.labels(code).inc()

    async def watch_loop(self) -> None:
        while True:
            due = time.monotonic() + LAG_SECONDS
            await asyncio.sleep(LAG_SECONDS)
            self._lag.observe(max(0, time.monotonic() - due))

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        """What is read off the hub when asked, so that a move pays nothing for it."""
        counts = dict.fromkeys(self._hub.plugins, 0)
        for table in self._hub.rooms.tables.values():
            counts[table.room.plugin.name] += 1
        rooms = GaugeMetricFamily("gameserver_rooms", "Open rooms", labels=["game"])
        for game, count in counts.items():
            rooms.add_metric([game], count)
        yield rooms
        yield CounterMetricFamily("gameserver_actions", "Moves made in turn games", self._hub.rooms.actions)

    def _histogram(self, name: str, meaning: str) -> Histogram:
        return Histogram(f"gameserver_{name}", meaning, buckets=_BUCKETS, registry=self._registry)
