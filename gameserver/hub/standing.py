"""Keeps each game's standing room open: as one run ends, the next begins under the same code."""

import logging
from collections.abc import Mapping
from random import Random

import msgspec

from gameserver.game.faults import Interrupted
from gameserver.game.plugin import Plugin
from gameserver.game.realtime import RealtimeGame
from gameserver.game.refusals import Rejected
from gameserver.hub.batch import StandingRecord
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.placement import Placement
from gameserver.hub.registry import Registry
from gameserver.hub.rests import Rests
from gameserver.hub.schedules import Schedules
from gameserver.rooms.commands import Begin, Cancel
from gameserver.rooms.policy import choose_policy
from gameserver.rooms.timing import Timing

# After a run that the game's own fault has ended, the next begins this much later.
RETRY_SECONDS = 10

log = logging.getLogger(__name__)


class StandingRooms:
    """A game has only one, and it is the operator's choice, so it is opened even on a full server."""

    def __init__(
        self, registry: Registry, placement: Placement, plugins: Mapping[str, Plugin], timing: Timing, random: Random
    ) -> None:
        self.rooms: dict[str, HostedRoom] = {}
        """By game."""
        self._records: dict[str, StandingRecord] = {}  # By game.
        self.schedules = Schedules(registry, self._records)
        self._registry = registry
        self._placement = placement
        self._plugins = plugins
        self._timing = timing
        self._random = random
        self._rests = Rests()
        self._open_at: dict[str, float] = {}  # For each game whose room is missing, when to open it.

    def begin(self, records: Mapping[str, StandingRecord], now: float) -> None:
        """Adopt the runs that were restored, and open the rest. The keys are the games that this server holds."""
        for game, stored in records.items():
            # Once the game is held, memory is ahead of the database.
            self._records.setdefault(game, stored)
            if not self._plugins[game].realtime:
                continue
            runs = {hosted: hosted.room.record.run or 0 for hosted in self._registry.by_game[game]}
            for hosted in sorted(runs, key=runs.__getitem__):
                if runs[hosted] and hosted is not self.rooms.get(game):
                    self._adopt(hosted, runs[hosted], now)
        missing = [game for game in records if self._plugins[game].has_standing_room and game not in self.rooms]
        self._open_at = {game: self._open_at.get(game, now) for game in missing}
        self.advance(now)

    def next_deadline(self) -> float | None:
        return min(self._open_at.values(), default=None)

    def advance(self, now: float) -> None:
        for hosted in list(self.rooms.values()):
            if not hosted.is_open:
                self._lose(hosted, now)
            elif hosted.room.record.phase == "finished":
                self._begin_next_run(hosted, now)
            else:
                self.schedules.notice_lost_time(hosted, now)
        for game in [game for game, when in self._open_at.items() if when <= now]:
            self._open(self._plugins[game], None, now)

    def _adopt(self, hosted: HostedRoom, run: int, now: float) -> None:
        game = hosted.plugin.name
        record = self._records[game]
        record.code = record.code or hosted.code
        # A run that was set aside may have been overtaken meanwhile.
        if run <= record.last_run or not hosted.plugin.has_standing_room:
            self._registry.run(hosted, Cancel(), now)
            return
        if game in self.rooms:
            self._registry.run(self.rooms[game], Cancel(), now)
        self._install(hosted, run, now)

    def _install(self, hosted: HostedRoom, run: int, now: float) -> None:
        record = self._records[hosted.plugin.name]
        self.rooms[hosted.plugin.name], record.last_run, record.code = hosted, run, hosted.code
        self.schedules.apply(hosted, now)

    def _lose(self, hosted: HostedRoom, now: float) -> None:
        """Its run has ended with no result. If the operator has closed it, nothing stands in the way of the next."""
        game = hosted.plugin.name
        del self.rooms[game]
        self._placement.keep_code(hosted.code)
        if hosted.hung:
            self._open_at[game] = self._rests.begin(game, now)
        else:
            self._open_at[game] = now if hosted.room.record.closed_because == "closed" else now + RETRY_SECONDS

    def _begin_next_run(self, finished: HostedRoom, now: float) -> None:
        observers = finished.observers.all
        self._registry.run(finished, Cancel(), now)
        del self.rooms[finished.plugin.name]
        hosted = self._open(finished.plugin, finished.room.match.engine.state, now)
        for observer in observers:
            observer.follow(hosted, now)

    def _open(self, plugin: Plugin, previous: object, now: float) -> HostedRoom | None:
        record = self._records[plugin.name]
        self._open_at[plugin.name] = now + RETRY_SECONDS
        try:
            code = self._reserve_code(record)
        except Rejected:
            return None
        run = record.last_run + 1
        try:
            options = self.schedules.options(plugin, run, now) or self._options_after(plugin, previous)
            policy = choose_policy(plugin, options, "standing", self._timing)
        except BaseException as error:
            log.error("%s gave no options or no policy for its standing room", plugin.name, exc_info=error)
            if isinstance(error, Interrupted):
                self._open_at[plugin.name] = self._rests.begin(plugin.name, now)
            return None
        hosted = self._registry.open(plugin, options, "standing", policy, now, run=run, code=code)
        if not self._registry.run(hosted, Begin(), now):
            if hosted.is_open:
                self._registry.run(hosted, Cancel(), now)
            elif hosted.hung:
                self._open_at[plugin.name] = self._rests.begin(plugin.name, now)
            if code is not None:
                self._placement.keep_code(code)
            return None
        del self._open_at[plugin.name]
        self._install(hosted, run, now)
        return hosted

    def _reserve_code(self, record: StandingRecord) -> str | None:
        """None if the run needs a new one, since a run that is set aside keeps its own. Raises `Rejected`."""
        if record.code is None or record.code in self._registry.awake or record.code in self._registry.quarantine:
            record.code = None
            self._placement.check_code_available()
        else:
            self._placement.keep_code(record.code)
        return record.code

    def _options_after(self, plugin: Plugin, previous: object) -> bytes:
        assert isinstance(plugin.game, RealtimeGame)
        return plugin.read_options(msgspec.to_builtins(plugin.game.standing_options(previous, self._random)))
