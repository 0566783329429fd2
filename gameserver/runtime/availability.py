"""Whether this server can play now, and for how long it could not."""

import asyncio
import logging
import math

from gameserver.runtime.clock import Clock

# If the event loop has not turned for this long, the process was stopped or stalled. That is an outage.
STALL_SECONDS = 2

log = logging.getLogger(__name__)


class Availability:
    def __init__(self, clock: Clock, *, needs_lease: bool) -> None:
        self.changed = asyncio.Event()
        """Set whenever there may be something to commit or to send."""
        self.stopping = False
        self.evicted = False
        self.calm_until = -math.inf
        """Up to this time, nothing here needs looking at before a request is carried out."""
        self._clock = clock
        self._missing: set[str] = set()  # The services that play waits for.
        self._lease_until = -math.inf if needs_lease else math.inf
        self._seen_running_at = math.inf
        self._outage_began: float | None = None

    @property
    def has_lease(self) -> bool:
        """Without it, the rooms may be another node's, so nothing may be sent."""
        return self._clock.now() <= self._lease_until

    @property
    def halted(self) -> bool:
        return bool(self._missing) or not self.has_lease

    @property
    def can_play(self) -> bool:
        return not self.stopping and not self.halted

    @property
    def status(self) -> str:
        if self.stopping:
            return "stopping"
        return f"waiting for the {min(self._missing, default='database')}" if self.halted else "ok"

    @property
    def running_until(self) -> float:
        """The time up to which the rooms have had their due. An outage that they have yet to get back begins there."""
        now = self._clock.now()
        self._look_for_outage(now)
        return now if self._outage_began is None else self._outage_began

    def halt(self, service: str, cause: str, since: float | None = None) -> None:
        """Refuse events and stop the timers, until `resume`."""
        if service not in self._missing:
            log.error("Play is halted until the %s is back: %s", service, cause)
            self._missing.add(service)
            self._begin_outage(self._clock.now() if since is None else since)

    def resume(self, service: str) -> None:
        if service in self._missing:
            log.warning("The %s is back", service)
            self._missing.remove(service)
            self.changed.set()

    def hold_lease(self, until: float) -> None:
        self._look_for_outage(self._clock.now())
        if not self.evicted:
            self._lease_until = until

    def evict(self) -> None:
        self.evicted = True
        self.calm_until = self._lease_until = -math.inf
        self.changed.set()

    def stop(self) -> None:
        self.stopping, self.calm_until = True, -math.inf
        self.changed.set()

    def take_outage(self, now: float) -> float | None:
        """The length of an outage that is over, once. Call it several times a second, as a sign that the loop turns."""
        self._look_for_outage(now)
        self._seen_running_at = now
        if not self.can_play:
            return None
        began, self._outage_began = self._outage_began, None
        self.calm_until = min(now + STALL_SECONDS, self._lease_until)
        return None if began is None else now - began

    def note_running(self, now: float) -> None:
        """The time since `take_outage` went into giving an outage back, and must not count as the next."""
        self._seen_running_at = now

    def _look_for_outage(self, now: float) -> None:
        if now > self._seen_running_at + STALL_SECONDS:
            self._begin_outage(self._seen_running_at)
        if -math.inf < self._lease_until < now:
            self._begin_outage(self._lease_until)

    def _begin_outage(self, since: float) -> None:
        self.calm_until = -math.inf
        self._outage_began = since if self._outage_began is None else min(since, self._outage_began)
