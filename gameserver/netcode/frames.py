"""The lines of a recording: a header, and then frames. docs/recordings.md describes them."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from gameserver.netcode.world import World

# A player can begin only at a whole frame, so there is one this often.
PART_SECONDS = 30

_encode = msgspec.json.Encoder().encode


class Header(msgspec.Struct):
    format: Literal[1]
    game: str
    tick_seconds: float


class Frame(msgspec.Struct, omit_defaults=True):
    tick: int
    whole: bool
    entities: dict[str, msgspec.Raw | None]
    """Each that is new or has changed, with all its fields. None for one that has gone."""
    blends: dict[str, dict[str, str]] = {}


def line_of(value: Header | Frame) -> bytes:
    return _encode(value) + b"\n"


class Frames:
    """Writes each frame as the difference from the one before."""

    def __init__(self, tick_seconds: float) -> None:
        self.part: int | None = None
        """The tick of the latest whole frame."""
        self._part_ticks = round(PART_SECONDS / tick_seconds)
        self._world = World(None)

    def write(self, tick: int, entities: Mapping[Any, object], *, may_begin_part: bool = True) -> bytes:
        changed, versions = self._world.update(entities), self._world.versions
        if self.part is None or (may_begin_part and tick >= self.part + self._part_ticks):
            self.part = tick
        frame = Frame(tick, self.part == tick, {})
        for name in versions if frame.whole else changed:
            version = versions.get(name)
            frame.entities[name] = None if version is None else msgspec.Raw(version.json)
            if version is not None and version.shape.blends:
                frame.blends[name] = version.shape.blends
        return line_of(frame)
