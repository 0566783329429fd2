"""What the server counts and times, for Prometheus and for the operator's page."""

from collections import deque
from collections.abc import Callable, Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric

from gameserver.hub.reports import Statistics

TIMES_KEPT = 256
_BUCKETS = 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10


class _HubCollector:
    """Asks the hub when Prometheus does, so that a move pays nothing for being counted."""

    def __init__(self, read: Callable[[], Statistics]) -> None:
        self._read = read

    def collect(self) -> Iterator[Metric]:
        statistics = self._read()
        rooms = GaugeMetricFamily("gameserver_rooms", "Open rooms, asleep or not", labels=["game"])
        for game, count in statistics.rooms.items():
            rooms.add_metric([game], count)
        yield rooms
        yield GaugeMetricFamily("gameserver_sleeping_rooms", "Open rooms that are asleep", statistics.sleeping)
        yield GaugeMetricFamily("gameserver_searching", "Players in this server's queues", statistics.searching)
        yield CounterMetricFamily("gameserver_actions", "Moves made in turn games", statistics.moves)


class Metrics:
    def __init__(self) -> None:
        self.tick_seconds: deque[float] = deque(maxlen=TIMES_KEPT)
        """How long the ticks took that were due together."""
        self.commit_seconds: deque[float] = deque(maxlen=TIMES_KEPT)
        self._registry = registry = CollectorRegistry()
        self._commits = self._histogram("commit_seconds", "How long a commit of the journal took")
        self._lag = self._histogram("loop_lag_seconds", "How late the event loop ran a timer")
        self._tick_lateness = self._histogram("tick_lateness_seconds", "How late a realtime tick began")
        self._refusals = Counter("gameserver_refusals", "Events and requests refused", ["code"], registry=registry)
        ProcessCollector(registry=registry)

    def add_gauge(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(f"gameserver_{name}", meaning, registry=self._registry).set_function(read)

    def add_counter(self, name: str, meaning: str) -> Counter:
        return Counter(f"gameserver_{name}", meaning, registry=self._registry)

    def add_hub(self, read: Callable[[], Statistics]) -> None:
        self._registry.register(_HubCollector(read))

    def note_commit(self, seconds: float) -> None:
        self.commit_seconds.append(seconds)
        self._commits.observe(seconds)

    def note_loop_lag(self, seconds: float) -> None:
        self._lag.observe(seconds)

    def note_tick_lateness(self, seconds: float) -> None:
        self._tick_lateness.observe(seconds)

    def note_refusal(self, code: str) -> None:
        self._refusals.labels(code).inc()

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def _histogram(self, name: str, meaning: str) -> Histogram:
        return Histogram(f"gameserver_{name}", meaning, buckets=_BUCKETS, registry=self._registry)
