"""A context that remembers where each event and each line of chat was made."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

from gameserver.game.announcements import Announcement
from gameserver.game.context import Context
from gameserver.tools.check.faults import Place
from gameserver.tools.check.watch import Watch


class Origin(NamedTuple):
    announcement: Announcement
    method: str
    """The hook that was running. One step may run several, as `on_timeout` and then `apply`."""
    place: Place


class TracedContext(Context):
    __slots__ = ("_origins", "_watch")

    def __init__(self, options: object, seed: int, watch: Watch) -> None:
        """It has no seats yet."""
        super().__init__([], options, seed)
        self._watch = watch
        self._origins: dict[int, Origin] = {}  # By the id of the announcement, which its origin keeps alive.

    def say(self, code: str, /, **fields: object) -> None:
        super().say(code, **fields)
        self._note_origin()

    def tell(self, seats: Iterable[int], code: str, /, **fields: object) -> None:
        super().tell(seats, code, **fields)
        self._note_origin()

    def emit(self, name: str, data: object, to: Iterable[int] | None = None) -> None:
        super().emit(name, data, to)
        self._note_origin()

    def origin_of(self, announcement: Announcement) -> Origin:
        return self._origins[id(announcement)]

    def _note_origin(self) -> None:
        announcement, frame = self._announcements[-1], sys._getframe(2)
        place = Place(frame.f_code.co_filename, frame.f_lineno)
        self._origins[id(announcement)] = Origin(announcement, self._watch.last, place)
