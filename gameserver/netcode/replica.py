"""A client's copy of the world, rebuilt from snapshots."""

from collections.abc import Mapping, Sequence
from typing import Any

from gameserver.netcode import compact_layout, plain_layout
from gameserver.netcode.blend import Entities, around, blend
from gameserver.netcode.client_state import ClientState, Header
from gameserver.netcode.shapes import Shape

# This many ticks behind the newest are kept for interpolation.
KEPT_TICKS = 16
MAX_TICKS = 256

Snapshot = Mapping[str, Any] | Sequence[Any]
"""An object in protocol 1, and an array in protocol 2."""

_PLAIN = Shape()


def read_header(snapshot: Snapshot) -> Header:
    if isinstance(snapshot, Mapping):
        return plain_layout.read_header(snapshot)
    return compact_layout.read_header(snapshot)


class Replica:
    """What it hands out is shared between ticks: read it, and change nothing."""

    def __init__(self) -> None:
        self.tick: int | None = None
        self.revision = 0
        """How often the world has changed within that tick, as when somebody leaves during a pause."""
        self.seq = 0
        self.confirmed: Entities = {}
        self.previous: Entities = {}
        self._states: dict[int, ClientState] = {}

    def apply(self, snapshot: Snapshot) -> bool:
        """Returns False, and changes nothing, if the snapshot is no newer than the last or its base is unknown."""
        tick, base, seq, revision = read_header(snapshot)
        is_stale = self.tick is not None and (tick, revision) <= (self.tick, self.revision)
        lacks_base = base is not None and base not in self._states
        if is_stale or lacks_base:
            return False
        state = ClientState() if base is None else self._states[base].copy()
        if isinstance(snapshot, Mapping):
            plain_layout.apply(snapshot, state)
        else:
            compact_layout.apply(snapshot, state)
        self.previous = state.entities if self.tick is None else self.confirmed
        self.confirmed, self._states[tick] = state.entities, state
        self.tick, self.revision, self.seq = tick, revision, seq
        oldest = tick - MAX_TICKS if base is None else min(base, tick - KEPT_TICKS)
        for expired in [kept for kept in self._states if kept < oldest]:
            del self._states[expired]
        return True

    def at(self, moment: float, own: int | None = None) -> Entities:
        """The world at a fractional tick. The entities of the seat `own` are the confirmed ones."""
        if not self._states:
            return {}
        before, after, share = around(self._states, moment)
        old, new = self._states[before], self._states[after]
        shown = {
            key: blend(old.entities.get(key), entity, share, new.shape_of.get(key, _PLAIN).blends)
            for key, entity in new.entities.items()
        }
        if own is None:
            return shown
        others = {key: entity for key, entity in shown.items() if entity.get("owner") != own}
        return others | {key: entity for key, entity in self.confirmed.items() if entity.get("owner") == own}

    def shape_of(self, key: str | None) -> Shape:
        """How the fields of a confirmed entity are rounded and drawn."""
        return _PLAIN if self.tick is None or key is None else self._states[self.tick].shape_of.get(key, _PLAIN)
