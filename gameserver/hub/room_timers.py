"""Fires the timers of rooms as they fall due: ticks, the moves of bots, and deadlines."""

from collections.abc import Callable
from random import Random

from gameserver.hub.arrangements import Arrangements
from gameserver.hub.bots import Bots
from gameserver.hub.capacity import Claimant
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.open_tables import OpenTables
from gameserver.hub.registry import Registry
from gameserver.hub.rests import Rests

# A tick is late once this share of its period has passed.
LATE_TICK = 0.25
# A timer that must wait for word from another node is looked at again after this time.
UNHEARD_SECONDS = 0.1


class RoomTimers:
    def __init__(
        self,
        registry: Registry,
        bots: Bots,
        bot_rests: Rests,
        arrangements: Arrangements,
        tables: OpenTables,
        random: Random,
        *,
        on_tick: Callable[[float], None],
        on_hang: Callable[[Claimant], None],
    ) -> None:
        self.ticks = self.late_ticks = 0
        self._registry = registry
        self._bots = bots
        self._bot_rests = bot_rests
        self._arrangements = arrangements
        self._tables = tables
        self._random = random
        self._on_tick = on_tick
        self._on_hang = on_hang

    def fire_due(self, now: float, must_yield: Callable[[], bool]) -> None:
        """Once `must_yield`, the rest stay due."""
        registry = self._registry
        for hosted in registry.timers.pop_all(now):
            if must_yield():
                registry.review(hosted, now)
            elif hosted.is_open:
                try:
                    self._fire(hosted, now)
                except Exception as error:
                    # The other rooms that are due are off the list by now, so nothing may end this loop.
                    hosted.fault(error, "a timer", now, registry.batch, unavoidable=True)
                    registry.review(hosted, now)
                if hosted.hung:
                    self._report_hang(hosted)

    def _fire(self, hosted: HostedRoom, now: float) -> None:
        registry = self._registry
        timer, due = hosted.room.next_timer() or (None, now)
        if timer is None or due > now:
            registry.review(hosted, now)
        elif timer == "tick":
            self._tick(hosted, now - due, now)
        elif timer == "bot":
            self._bots.move(hosted, now)
        elif self._arrangements.fire(hosted, timer, now):
            return
        elif timer == "join" and (until := self._tables.lobby_waits_until(hosted, now)) is not None:
            registry.timers.set(hosted, until)
        elif all(observer.heard_within(now - due) for observer in hosted.observers.all):
            registry.run(hosted, hosted.room.command_for(timer), now)
        else:
            # A move that was made in time may be stuck on its way from another node.
            registry.timers.set(hosted, now + UNHEARD_SECONDS)

    def _report_hang(self, hosted: HostedRoom) -> None:
        for seat in hosted.room.seats.players:
            if seat.account is not None and hosted.opened_from is not None:
                self._on_hang(Claimant(seat.account, hosted.opened_from))

    def _tick(self, hosted: HostedRoom, lateness: float, now: float) -> None:
        registry, engine = self._registry, hosted.room.match.ticks
        self.ticks += 1
        self.late_ticks += lateness > LATE_TICK * engine.game.tick_seconds
        self._on_tick(lateness)
        game = hosted.plugin.name
        if hosted.tick(now, self._random, registry.batch, with_bots=not self._bot_rests.is_resting(game, now)):
            registry.note_seats(hosted, now)
        if engine.bot_hung:
            engine.bot_hung = False
            self._bot_rests.begin(game, now)
        registry.review(hosted, now)
