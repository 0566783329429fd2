"""What a room of magcarp is opened with."""

from typing import Annotated

import msgspec


class Options(msgspec.Struct):
    world: str | None = None  # by default the arena's first
    seconds: Annotated[int, msgspec.Meta(ge=1, le=86_400)] | None = None  # by default the world's
