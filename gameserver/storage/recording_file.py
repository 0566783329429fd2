"""Writes a recording to a file, for a program that runs a realtime game without a server."""

import gzip
from collections.abc import Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any, Self

from gameserver.game.realtime import RealtimeGame
from gameserver.netcode.frames import Frames, Header, line_of


class RecordingFile:
    """A context manager. The file has the format of a download, and the same ticks always give the same bytes."""

    def __init__(self, path: str | PathLike[str], game: RealtimeGame[Any, Any]) -> None:
        self._frames = Frames(game.tick_seconds)
        with ExitStack() as opened:
            file = opened.enter_context(Path(path).open("wb"))
            self._lines = opened.enter_context(gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0))
            self._lines.write(line_of(Header(1, game.name, game.tick_seconds)))
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def add(self, tick: int, entities: Mapping[Any, object]) -> None:
        """Takes what the game's `entities` gives. Each tick must be later than the one before."""
        self._lines.write(self._frames.write(tick, entities))
