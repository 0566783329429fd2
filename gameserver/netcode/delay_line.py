"""Holds a room's entities back, and gives them as they were some ticks ago."""

import math
import zlib
from collections import deque
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, NamedTuple

import msgspec

from gameserver.game.sync import syncs_of
from gameserver.netcode.world import World

# Ticks are left out to stay within both of these. They count bytes of JSON, which is held deflated.
MAX_BYTES_PER_SECOND = 500_000
MAX_HELD_BYTES = 120_000_000


class _Held(NamedTuple):
    tick: int
    changes: bytes
    kinds: list[type | None]
    """For each of the changes, the entity's class. None if it has gone."""


class DelayLine:
    def __init__(self, tick_seconds: float) -> None:
        self.tick: int | None = None
        """The one that `entities` shows. None until one is old enough."""
        self.entities: dict[str, object] = {}
        self.takes_tick = 0
        """The next that is worth putting in."""
        self._tick_seconds = tick_seconds
        self._newest = World(None)
        self._held: deque[_Held] = deque()

    def put(self, tick: int, entities: Mapping[Any, object], seconds: float) -> None:
        """It will be held for about that long."""
        changed = {name: self._newest.versions.get(name) for name in self._newest.update(entities)}
        changes = msgspec.json.encode({name: each and msgspec.Raw(each.json) for name, each in changed.items()})
        kinds = [None if each is None else each.kind for each in changed.values()]
        self._held.append(_Held(tick, zlib.compress(changes, 1), kinds))
        bytes_per_tick = min(MAX_BYTES_PER_SECOND, MAX_HELD_BYTES / seconds) * self._tick_seconds
        self.takes_tick = tick + math.ceil(len(changes) / bytes_per_tick)

    def release(self, up_to_tick: float) -> None:
        while self._held and self._held[0].tick <= up_to_tick:
            self.tick, changes, kinds = self._held.popleft()
            for (name, fields), kind in zip(msgspec.json.decode(zlib.decompress(changes)).items(), kinds, strict=True):
                if kind is None:
                    del self.entities[name]
                elif issubclass(kind, msgspec.Struct):
                    self.entities[name] = _stand_in(kind, tuple(fields))(*fields.values())
                else:
                    self.entities[name] = fields


@cache
def _stand_in(kind: type, names: tuple[str, ...]) -> type[msgspec.Struct]:
    """A class that takes the JSON values of a game's Struct, and is sent as that would be.

    It has the same `Sync` marks. It is frozen, so that the thousands which stay as they are cost nothing in a tick.
    """
    syncs = syncs_of(kind)
    fields: list[Any] = [
        (f"field{number}", Annotated[Any, syncs.get(name)], msgspec.field(name=name))
        for number, name in enumerate(names)
    ]
    return msgspec.defstruct(kind.__name__, fields, frozen=True)
