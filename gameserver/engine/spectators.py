"""What spectators are shown of a realtime match whose game keeps them behind the players."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from gameserver.game.faults import PluginError
from gameserver.game.plugin import Plugin
from gameserver.game.realtime import RealtimeGame
from gameserver.netcode.delay_line import DelayLine
from gameserver.netcode.history import History
from gameserver.netcode.world import id_named_by


class DelayedSpectators:
    def __init__(self, plugin: Plugin, history: History) -> None:
        assert isinstance(plugin.game, RealtimeGame)
        self.history = history
        """Of what they are shown. Its ticks are the present ones, so that a client's clock stays right."""
        self._game: RealtimeGame[Any, Any] = plugin.game
        self._has_live_entities = plugin.overrides("live_entities")
        self._line: DelayLine | None = None

    def delay(self, state: Any) -> float:
        seconds = self._game.spectator_delay(state)
        if not (isinstance(seconds, int | float) and seconds >= 0):
            raise PluginError(f"spectator_delay gave {seconds!r}, not a number of seconds from 0 to math.inf")
        return seconds

    def note_tick(self, state: Any, tick: int, in_sight: Callable[[], dict[Any, object]]) -> None:
        """`in_sight` gives a new dict of what they would see of this tick with no delay."""
        seconds, tick_seconds = self.delay(state), self._game.tick_seconds
        if seconds in (0, math.inf):
            self._line = None
            return
        line = self._line = self._line or DelayLine(tick_seconds)
        if tick >= line.takes_tick:
            entities = in_sight()
            for key in self._live_entities(state):
                entities.pop(key, None)
            line.put(tick, entities, seconds)
        line.release(tick - round(seconds / tick_seconds, 6))

    def entities(self, state: Any) -> dict[str, object]:
        seconds, line = self.delay(state), self._line
        live = {id_named_by(key): entity for key, entity in self._live_entities(state).items()}
        delay = {"kind": "delay", "seconds": None if seconds == math.inf else seconds, "tick": line and line.tick}
        return {**(line.entities if line else {}), **live, "delay": delay}

    def _live_entities(self, state: Any) -> Mapping[Any, object]:
        return self._game.live_entities(state) if self._has_live_entities else {}
