"""Keeps each game's standing room open: as one run ends, the next begins under the same code."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from random import Random

import msgspec

from gameserver.game.plugin import Plugin
from gameserver.game.realtime import RealtimeGame
from gameserver.game.refusals import Rejected
from gameserver.rooms.directory import Directory, Table
from gameserver.rooms.records import Cancel, Start

RETRY_SECONDS = 10  # after a run that the game's own fault ended

log = logging.getLogger(__name__)


class StandingRooms:
    def __init__(self, rooms: Directory, plugins: Mapping[str, Plugin], random: Random) -> None:
        self.tables: dict[str, Table] = {}  # by game
        self._rooms = rooms
        self._plugins = plugins
        self._random = random
        self._runs: dict[str, int] = {}  # by game, the number of its latest run
        self._retry_at: dict[str, float] = {}

    def begin(self, finished: Mapping[str, int], now: float) -> None:
        """Adopt restored runs and open the rest. `finished` has the last run of each game that this server holds."""
        self._runs |= {name: max(run, self._runs.get(name, 0)) for name, run in finished.items()}
        restored = [
            table
            for table in self._rooms.tables.values()
            if table.room.record.run is not None and table not in self.tables.values()
        ]
        for table in sorted(restored, key=lambda table: table.room.record.run or 0):
            name, run = table.room.plugin.name, table.room.record.run or 0
            if run <= self._runs.get(name, 0) or not table.room.plugin.stands:  # it was set aside, and overtaken
                self._rooms.run(table, Cancel(), now)
            else:
                if name in self.tables:
                    self._rooms.run(self.tables[name], Cancel(), now)
                self.tables[name], self._runs[name] = table, run
        wanting = [name for name in finished if self._plugins[name].stands and name not in self.tables]
        self._retry_at = {name: self._retry_at.get(name, now) for name in wanting}
        self.advance(now)

    def next_deadline(self) -> float | None:
        return min(self._retry_at.values(), default=None)

    def advance(self, now: float) -> None:
        for name, table in list(self.tables.items()):
            if table.room.record.phase == "finished":
                self._rotate(table, now)
            elif table.room.record.phase == "closed":
                del self.tables[name]
                self._retry_at[name] = now + RETRY_SECONDS
        for name in [name for name, when in self._retry_at.items() if when <= now]:
            self._retry_at[name] = now + RETRY_SECONDS
            if self._rooms.has_code and self._open(self._plugins[name], None, None, now):
                del self._retry_at[name]

    def _rotate(self, old: Table, now: float) -> None:
        rooms, room = self._rooms, old.room
        players, spectators = list(old.seated.values()), list(old.spectators)
        loadouts = {seat.account: seat.loadout for seat in room.record.seats}
        rooms.run(old, Cancel(), now)
        del self.tables[room.plugin.name]
        table = self._open(room.plugin, room.state, room.record.code, now)
        for client in (*players, *spectators):
            with suppress(Rejected):
                if table is not None and table.room.record.phase == "playing":
                    if client in spectators:
                        rooms.watch(client, table, now)
                    else:
                        rooms.seat(client, table, now, loadouts[client.account])
            if client.table is None:
                rooms.send(client, "game_cancelled")

    def _open(self, plugin: Plugin, previous: object, code: str | None, now: float) -> Table | None:
        assert isinstance(plugin.game, RealtimeGame)
        run, table = self._runs.get(plugin.name, 0) + 1, None
        try:
            options = plugin.read_options(msgspec.to_builtins(plugin.game.standing_options(previous, self._random)))
        except Exception:
            log.exception("%s gave no options for its standing room", plugin.name)
        else:
            table = self._rooms.open(plugin, options, now, run=run, code=code)
            if self._rooms.run(table, Start(0), now):
                self.tables[plugin.name], self._runs[plugin.name] = table, run
                return table
            self._rooms.run(table, Cancel(), now)
        self._retry_at[plugin.name] = now + RETRY_SECONDS
        return None
