"""A room's entities at each recent tick, and the snapshots that bring a client from one tick to another."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from gameserver.game.faults import LimitError, PluginError
from gameserver.game.finite import has_non_finite
from gameserver.netcode.blend import Entity, around, blend
from gameserver.netcode.positions import read_position
from gameserver.netcode.spatial_index import SpatialIndex

MAX_SNAPSHOT_BYTES = 3 * 1024 * 1024
# A new round trip has this weight in the average, as in TCP.
SMOOTHING = 0.125

Sight = frozenset[str] | None
"""The ids that a viewer may see; None is all of them."""


@dataclass(eq=False, slots=True)
class Stream:
    """What one connection has been sent, and how much of it is known to have arrived."""

    # For each tick, oldest first, this has what the viewer could see and when it was sent.
    sent: dict[int, tuple[Sight, float]] = field(default_factory=dict)
    confirmed: int | None = None
    unconfirmed: int = 0  # how many were sent after that one
    rtt: float | None = None  # seconds from a snapshot to its confirmation

    def confirm(self, tick: int, now: float) -> None:
        if tick in self.sent and (self.confirmed is None or tick > self.confirmed):
            for earlier in list(self.sent):
                if earlier == tick:
                    break
                del self.sent[earlier]
            self.confirmed, self.unconfirmed = tick, len(self.sent) - 1
            sample = now - self.sent[tick][1]
            self.rtt = sample if self.rtt is None else self.rtt + (sample - self.rtt) * SMOOTHING

    def wants(self, tick: int, window: int) -> bool:
        """A client that has fallen a window behind gets one snapshot in each, so no backlog grows on the way."""
        return self.confirmed is None or self.unconfirmed < window or tick >= next(reversed(self.sent)) + window


@dataclass(slots=True)
class _Frame:
    # An entity that has not changed is shared with the frame before.
    entities: dict[str, Entity]
    changed: set[str]


class History:
    __slots__ = ("_encoded", "_frames", "_given", "_length", "index", "tick")

    def __init__(self, length: int, index: SpatialIndex | None = None) -> None:
        self.tick: int | None = None
        self.index = index
        """For a game with sight by distance, where the entities of the newest tick are."""
        self._length = length
        self._frames: dict[int, _Frame] = {}
        self._given: dict[Any, object] = {}  # the last entities, as the game gave them
        self._encoded: dict[tuple[int | None, Sight, Sight], bytes] = {}

    def record(self, tick: int, entities: Mapping[Any, object]) -> None:
        old = {} if self.tick is None else self._frames[self.tick].entities
        given = self._given
        frozen = {kind for kind in set(map(type, entities.values())) if _is_frozen(kind)}
        fresh = {key: e for key, e in entities.items() if given.get(key) is not e or type(e) not in frozen}
        gone = set(map(str, given.keys() - entities.keys()))
        new, changed = old.copy(), set[str]()
        for key in gone:
            del new[key]
        converted = msgspec.to_builtins(fresh, str_keys=True)
        for key, entity in converted.items():
            before = old.get(key)
            if entity == before and before is not None:
                continue
            if not isinstance(entity, dict):
                raise PluginError(f"the entity {key} must be a Struct or a dict, not {entity!r}")
            # A field that has gone stays, as null.
            new[key] = entity if before is None or before.keys() == entity.keys() else dict.fromkeys(before) | entity
            changed.add(key)
        if has_non_finite([new.get(key) for key in changed]):
            raise PluginError("an entity holds NaN or infinity")
        if self.index is not None:
            if len(converted) != len(fresh):
                raise PluginError("entities gave the same id twice, as an integer and as a string")
            originals = dict(zip(converted, fresh.values(), strict=True))
            self.index.update({key: read_position(key, originals[key]) for key in changed}, gone)
        self.tick, self._encoded, self._given = tick, {}, dict(entities)
        self._frames[tick] = _Frame(new, changed | gone)
        if len(self._frames) > self._length:
            del self._frames[next(iter(self._frames))]

    def trim(self, streams: Iterable[Stream]) -> None:
        """Forget the ticks that none of these can have as a base. A short history stays in the processor's cache."""
        if self.tick is not None:
            needed = min([self.tick] + [next(iter(stream.sent)) for stream in streams if stream.sent])
            while (oldest := next(iter(self._frames))) < needed:
                del self._frames[oldest]

    def snapshot(self, stream: Stream, sight: Sight, seq: int, now: float) -> bytes:
        """The JSON of the newest tick: a delta from what the stream confirmed, or whole if that is too old."""
        assert self.tick is not None
        base = stream.confirmed if stream.confirmed in self._frames and stream.confirmed in stream.sent else None
        key = base, None if base is None else stream.sent[base][0], sight
        if (entities := self._encoded.get(key)) is None:
            entities = self._encoded[key] = msgspec.json.encode(self._difference(*key))
            if len(entities) > MAX_SNAPSHOT_BYTES:
                raise LimitError(f"a snapshot of {len(entities)} bytes is over the limit of {MAX_SNAPSHOT_BYTES}")
        stream.sent[self.tick] = sight, now
        stream.unconfirmed += 1
        if len(stream.sent) > self._length:
            del stream.sent[next(iter(stream.sent))]
        since = b"null" if base is None else b"%d" % base
        return b'{"tick":%d,"base":%b,"seq":%d,"entities":%b}' % (self.tick, since, seq, entities)

    def entity_at(self, moment: float, key: str) -> Entity | None:
        """As a client shows it at that fractional tick."""
        before, after, share = around(self._frames, moment)
        entity = self._frames[after].entities.get(key)
        return entity and blend(self._frames[before].entities.get(key), entity, share).copy()

    def _difference(self, base: int | None, saw: Sight, sees: Sight) -> Mapping[str, Entity | None]:
        """For a viewer with limited sight, nothing here goes through the entities that it neither saw nor sees."""
        assert self.tick is not None
        new = self._frames[self.tick].entities
        if base is None:
            # Sorted, so that a client which draws in this order shows the same picture each time.
            return new if sees is None else {key: new[key] for key in sorted(sees) if key in new}
        old = self._frames[base].entities
        keys = set[str]()
        for tick in reversed(self._frames):
            if tick == base:
                break
            changed = self._frames[tick].changed
            keys |= changed if sees is None else changed & sees
        if saw != sees:
            keys |= (frozenset(old) if saw is None else saw) ^ (frozenset(new) if sees is None else sees)
        delta: dict[str, Entity | None] = {}
        for key in keys:
            before = old.get(key) if saw is None or key in saw else None
            after = new.get(key) if sees is None or key in sees else None
            if before is after:
                continue
            if before is None or after is None:
                delta[key] = after
            elif fields := {
                name: value for name, value in after.items() if name not in before or before[name] != value
            }:
                delta[key] = fields
        return delta


def _is_frozen(kind: type) -> bool:
    """The same frozen Struct as a tick ago cannot have changed, so it costs no comparison."""
    return issubclass(kind, msgspec.Struct) and kind.__struct_config__.frozen
