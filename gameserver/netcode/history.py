"""A room's entities at each recent tick, and the snapshots that bring a client from one tick to another."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from gameserver.game.faults import LimitError
from gameserver.netcode import compact_layout, plain_layout
from gameserver.netcode.blend import Entity, around, blend
from gameserver.netcode.shapes import Shape
from gameserver.netcode.spatial_index import SpatialIndex
from gameserver.netcode.stream import Picture, Sight, Stream
from gameserver.netcode.world import Change, Version, Versions, World

MAX_SNAPSHOT_BYTES = 3 * 1024 * 1024
# A client that has been told of more shapes gets a whole snapshot, with which it forgets those that are out of use.
MAX_KNOWN_SHAPES = 1024

_NO_SHAPES = frozenset[Shape]()


class _Encoding(msgspec.Struct, gc=False):
    """A snapshot's JSON before and after its `seq`, which is all that differs between those who share it."""

    head: bytes
    tail: bytes
    picture: Picture


class History:
    """It holds the newest entities, and for each tick only what that tick has replaced."""

    __slots__ = ("_encoded", "_frames", "_length", "_pictures", "_replaced", "_world", "index", "tick")

    def __init__(self, length: int, index: SpatialIndex | None = None) -> None:
        self.tick: int | None = None
        self.index = index
        """For a game with sight by distance, where the entities of the newest tick are."""
        self._length = length
        self._world = World(index)
        self._frames: dict[int, Versions] = {}  # By tick, oldest first.
        # These three are worked out for the newest tick, as its viewers need them.
        self._replaced: dict[int, Versions] = {}
        self._pictures: dict[tuple[Sight, frozenset[Shape]], Picture] = {}
        self._encoded: dict[tuple[Picture | None, Sight, bool, int], _Encoding] = {}

    def record(self, tick: int, entities: Mapping[Any, object]) -> None:
        """The newest tick may be recorded again, since players come and go while the clock stands still."""
        frames, replaced = self._frames, self._world.update(entities)
        if tick == self.tick:
            if not replaced:
                return
            replaced |= frames[tick]
        frames[tick] = replaced
        self.tick, self._replaced, self._pictures, self._encoded = tick, {}, {}, {}
        if len(frames) > self._length:
            del frames[next(iter(frames))]

    def trim(self, streams: Iterable[Stream]) -> None:
        """Forget the ticks that none of these can have as a base. A short history stays in the processor's cache."""
        if self.tick is not None:
            needed = min([self.tick] + [next(iter(stream.sent)) for stream in streams if stream.sent])
            while (oldest := next(iter(self._frames))) < needed:
                del self._frames[oldest]

    def is_confirmed(self, stream: Stream, sight: Sight) -> bool:
        """Whether the client is known to have all that it may see of the newest tick."""
        return stream.confirmed is not None and self._is_newest(stream.confirmed, sight)

    def snapshot(self, stream: Stream, sight: Sight, seq: int, now: float) -> bytes:
        """The JSON of the newest tick: a delta from what the stream confirmed, or whole if that is too old.

        A tick that the stream has been sent before is whole too.
        """
        tick, sent, base, revision = self.tick, stream.sent, stream.confirmed, 0
        assert tick is not None
        sent_at: float | None = now
        if tick in sent:
            if self._is_newest(sent[tick][0], sight):
                sent_at = None
            else:
                stream.revise(tick)
            base, revision = None, stream.revision_of(tick)
        key = base, sight, stream.compact, revision
        if (encoding := self._encoded.get(key)) is None:
            encoding = self._encoded[key] = self._encode(tick, *key)
        sent[tick] = encoding.picture, sent_at
        stream.unconfirmed += 1
        if len(sent) > self._length:
            del sent[next(iter(sent))]
        return b"%b%d%b" % (encoding.head, seq, encoding.tail)

    def entity_at(self, moment: float, key: str, *, rounded: bool = False) -> Entity | None:
        """As a client shows it at that fractional tick. One of protocol 2 has it `rounded` to its steps."""
        before, after, share = around(self._frames, moment)
        old, new = self._version_at(before, key), self._version_at(after, key)
        if new is None:
            return None
        earlier = None if old is None else old.shown(rounded=rounded)
        return blend(earlier, new.shown(rounded=rounded), share, new.shape.blends).copy()

    def _is_newest(self, picture: Picture, sight: Sight) -> bool:
        return picture.tick == self.tick and picture.frame is self._frames[picture.tick] and picture.sight == sight

    def _version_at(self, tick: int, key: str) -> Version | None:
        for later, replaced in self._frames.items():
            if later > tick and key in replaced:
                return replaced[key]
        return self._world.versions.get(key)

    def _encode(self, tick: int, base: Picture | None, sight: Sight, compact: bool, revision: int) -> _Encoding:
        if base is None or self._frames.get(base.tick) is not base.frame or len(base.shapes) > MAX_KNOWN_SHAPES:
            since, shapes, changes = None, _NO_SHAPES, self._everything(sight)
        else:
            since, shapes, changes = base.tick, base.shapes, self._changes(base, sight)
        if compact:
            head, tail, shapes = compact_layout.write(tick, since, revision, changes, shapes)
        else:
            head, tail = plain_layout.write(tick, since, revision, changes)
        if len(tail) > MAX_SNAPSHOT_BYTES:
            raise LimitError(f"a snapshot of {len(tail)} bytes is over the limit of {MAX_SNAPSHOT_BYTES}")
        picture = self._pictures.setdefault((sight, shapes), Picture(tick, self._frames[tick], sight, shapes))
        return _Encoding(head, tail, picture)

    def _everything(self, sees: Sight) -> list[Change]:
        versions = self._world.versions
        # Sorted, so that a client which draws in this order shows the same picture each time.
        return [(key, None, versions[key]) for key in (versions if sees is None else sorted(sees)) if key in versions]

    def _changes(self, base: Picture, sees: Sight) -> list[Change]:
        """For a viewer with limited sight, nothing here goes through the entities that it neither saw nor sees."""
        versions, replaced, saw = self._world.versions, self._replaced_since(base.tick), base.sight
        if saw is None and sees is None:
            return [(key, old, new) for key, old in replaced.items() if (new := versions.get(key)) is not old]
        everything = frozenset([*versions, *replaced]) if saw is None or sees is None else frozenset()
        saw, sees = everything if saw is None else saw, everything if sees is None else sees
        changes = []
        for key in (replaced.keys() & sees) | (saw ^ sees):
            newest = versions.get(key)
            old = replaced.get(key, newest) if key in saw else None
            new = newest if key in sees else None
            if old is not new:
                changes.append((key, old, new))
        return changes

    def _replaced_since(self, base: int) -> Versions:
        """The entities that have changed after that tick, as they were in it."""
        if (replaced := self._replaced.get(base)) is None:
            replaced = self._replaced[base] = {}
            for tick in reversed(self._frames):
                if tick == base:
                    break
                replaced |= self._frames[tick]
        return replaced
