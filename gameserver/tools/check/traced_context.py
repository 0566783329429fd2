"""A context that remembers the line at which each event and each line of chat was made."""

import sys
from collections.abc import Iterable

from gameserver.game.context import Context
from gameserver.tools.check.faults import Place


class TracedContext(Context):
    __slots__ = ("places",)

    def __init__(self, options: object, seed: int) -> None:
        """It has no seats yet."""
        super().__init__([], options, seed)
        self.places: dict[str, Place] = {}
        """By an event's name or a line's code."""

    def say(self, code: str, /, **fields: object) -> None:
        self._note_caller(code)
        super().say(code, **fields)

    def tell(self, seats: Iterable[int], code: str, /, **fields: object) -> None:
        self._note_caller(code)
        super().tell(seats, code, **fields)

    def emit(self, name: str, data: object, to: Iterable[int] | None = None) -> None:
        self._note_caller(name)
        super().emit(name, data, to)

    def _note_caller(self, name: object) -> None:
        frame = sys._getframe(2)
        self.places[str(name)] = Place(frame.f_code.co_filename, frame.f_lineno)
