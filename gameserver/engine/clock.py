"""Match time: the seconds since a match started, less its pauses and outages."""

import msgspec


class MatchClock(msgspec.Struct, gc=False):
    """A stopwatch that is read with the wall time. It is stored with its room, and is stopped when new."""

    origin: float = 0
    """The wall time at which match time was 0, had the clock never stopped."""

    stopped_at: float | None = 0
    """The match time that it shows while it is stopped. None while it runs."""

    @property
    def running(self) -> bool:
        return self.stopped_at is None

    def time(self, now: float) -> float:
        return now - self.origin if self.stopped_at is None else self.stopped_at

    def start(self, now: float, match_time: float) -> None:
        self.origin = now - match_time
        self.stopped_at = None

    def stop(self, now: float) -> None:
        self.stopped_at = self.time(now)

    def skip(self, seconds: float) -> None:
        """Leave that much wall time out of the match."""
        self.origin += seconds
