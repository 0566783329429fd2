"""Fires the hub's timers on time, and gives the rooms back the time of each outage first."""

import asyncio
import logging
import math

from gameserver.hub.bots import BotSearch
from gameserver.hub.hub import Hub
from gameserver.runtime.availability import Availability
from gameserver.runtime.bot_workers import BotWorkers, SearchFailed
from gameserver.runtime.clock import Clock
from gameserver.runtime.courier import Courier
from gameserver.runtime.metrics import Metrics
from gameserver.runtime.watchdog import Watchdog

PULSE_SECONDS = 0.25
# No timer fires during a commit that has taken this long, since players cannot see the moves that it holds.
FREEZE_SECONDS = 0.4
# An alarm that rings this late may be ahead of moves that came in time, and still wait unread in their sockets.
LATE_SECONDS = 0.1
# Event loops round timers to the millisecond, and one that rang early would only be set again.
ROUNDING_SECONDS = 0.001

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(
        self,
        hub: Hub,
        clock: Clock,
        availability: Availability,
        courier: Courier,
        watchdog: Watchdog,
        bot_workers: BotWorkers,
        metrics: Metrics,
    ) -> None:
        self._hub = hub
        self._clock = clock
        self._availability = availability
        self._courier = courier
        self._watchdog = watchdog
        self._bot_workers = bot_workers
        self._metrics = metrics
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_at: float | None = None
        self._commit_began = math.inf
        self._searches: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Look for outages, until cancelled."""
        try:
            while True:
                self.catch_up(self._clock.now())
                due = self._clock.now() + PULSE_SECONDS
                await asyncio.sleep(PULSE_SECONDS)
                self._metrics.note_loop_lag(max(0, self._clock.now() - due))
        finally:
            for search in self._searches:
                search.cancel()

    def catch_up(self, now: float) -> None:
        """If an outage has just ended, give its time back before anything else happens to a room."""
        if (seconds := self._availability.take_outage(now)) is not None:
            log.warning("Nobody could play for %.1f s. Every room gets that time back", seconds)
            self._hub.recover(seconds, now)
            self._availability.note_running(self._clock.now())
            self._availability.changed.set()

    def commit_begins(self, now: float) -> None:
        self._commit_began = now

    def commit_ends(self) -> None:
        self._commit_began = math.inf

    def set_alarm(self) -> None:
        when = None if self._availability.stopping else self._hub.next_deadline()
        if when == self._alarm_at:
            return
        if self._alarm is not None:
            self._alarm.cancel()
        self._alarm_at, self._alarm = when, None
        if when is not None:
            delay = max(0, when - self._clock.now()) + ROUNDING_SECONDS
            self._alarm = asyncio.get_running_loop().call_later(delay, self._ring, self._clock.now() + delay)

    def renew_alarm(self) -> None:
        """One that has rung while nobody could play has not been set again."""
        if self._alarm is None:
            self.set_alarm()

    def _ring(self, expected_at: float) -> None:
        if self._clock.now() > expected_at + LATE_SECONDS:
            # The loop reads its sockets before it runs another timer.
            self._alarm = asyncio.get_running_loop().call_later(ROUNDING_SECONDS, self._ring, math.inf)
        else:
            self._alarm_at = self._alarm = None
            self.fire_timers()

    def fire_timers(self) -> None:
        now = self._clock.now()
        self.catch_up(now)
        # In both cases, the runner sets the alarm again once play can go on.
        if not self._availability.can_play or now - self._commit_began > FREEZE_SECONDS:
            return
        try:
            if self._hub.advance(now, must_yield=lambda: self._watchdog.fired):
                self._metrics.tick_seconds.append(self._clock.now() - now)
        except Exception:
            log.exception("A timer failed")
        self._courier.send_droppable()
        for search in self._hub.take_bot_searches():
            task = asyncio.create_task(self._search(search))
            self._searches.add(task)
            task.add_done_callback(self._searches.discard)
        self.set_alarm()
        # Most ticks leave nothing for the commit loop.
        if self._hub.has_writes() or self._courier.has_messages():
            self._availability.changed.set()

    async def _search(self, search: BotSearch) -> None:
        try:
            action = await self._bot_workers.ask(search.question)
        except SearchFailed:
            action = None
        if not self._availability.stopping:
            self.catch_up(self._clock.now())
            self._hub.answer_bot_search(search, action, self._clock.now())
            self._availability.changed.set()
