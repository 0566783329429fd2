"""A client's copy of the world, rebuilt from snapshots."""

from collections.abc import Mapping
from typing import Any

from gameserver.netcode.blend import Entities, around, blend_all

# This many ticks behind the newest are kept for interpolation.
KEPT_TICKS = 16
MAX_TICKS = 256


class Replica:
    """What it hands out is shared between ticks: read it, and change nothing."""

    def __init__(self) -> None:
        self.tick: int | None = None
        self.seq = 0
        self.confirmed: Entities = {}
        self.previous: Entities = {}
        self._states: dict[int, Entities] = {}

    def apply(self, snapshot: Mapping[str, Any]) -> bool:
        """Returns False, and changes nothing, if the snapshot is no newer than the last or its base is unknown."""
        tick, base = snapshot["tick"], snapshot["base"]
        is_stale = self.tick is not None and tick <= self.tick
        lacks_base = base is not None and base not in self._states
        if is_stale or lacks_base:
            return False
        state = {} if base is None else self._states[base].copy()
        for key, fields in snapshot["entities"].items():
            if fields is None:
                state.pop(key, None)
            else:
                state[key] = state.get(key, {}) | fields
        self.previous = state if self.tick is None else self.confirmed
        self.confirmed = self._states[tick] = state
        self.tick = tick
        self.seq = snapshot["seq"]
        oldest = tick - MAX_TICKS if base is None else min(base, tick - KEPT_TICKS)
        for expired in [kept for kept in self._states if kept < oldest]:
            del self._states[expired]
        return True

    def at(self, moment: float, own: int | None = None) -> Entities:
        """The world at a fractional tick. The entities of the seat `own` are the confirmed ones."""
        if not self._states:
            return {}
        before, after, share = around(self._states, moment)
        shown = blend_all(self._states[before], self._states[after], share)
        if own is None:
            return shown
        others = {key: entity for key, entity in shown.items() if entity.get("owner") != own}
        return others | {key: entity for key, entity in self.confirmed.items() if entity.get("owner") == own}
