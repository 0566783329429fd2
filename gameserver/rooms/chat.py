"""A room's latest lines of chat, each with its audience. They are stored, so they outlast sleep and restarts."""

from collections import Counter
from typing import TYPE_CHECKING

import msgspec

from gameserver.game.announcements import Audience, Line, is_for

if TYPE_CHECKING:
    from gameserver.rooms.seats import Seat

LINES_PER_VIEWER = 50
MAX_LINES = 1000
# The code and each field of a game's line are stored up to this length.
MAX_STORED_CHARACTERS = 1000
# Old lines are looked for once in so many.
TRIM_EVERY = 16


class StoredLine(msgspec.Struct, array_like=True, gc=False):
    """Add fields only with defaults."""

    speaker: str | None
    """A player's name, or None for a line of the game."""
    text: str
    """What the player typed, or the code of the game's text."""
    fields: dict[str, str]
    to: Audience
    missed_by: tuple[int, ...] = ()
    """Those of `to` who were away, and have not been back since."""
    account: int | None = None
    """The speaker's."""


class ChatLog:
    __slots__ = ("_lines", "_seats", "_trim_at")

    def __init__(self, lines: list[StoredLine], seats: "list[Seat]") -> None:
        self._lines = lines
        self._seats = seats
        self._trim_at = LINES_PER_VIEWER + TRIM_EVERY

    def add_players_line(self, seat: int, text: str, to: Audience) -> None:
        self._add(StoredLine(self._seats[seat].name, text, {}, to, account=self._seats[seat].account))

    def add_games_line(self, line: Line) -> None:
        fields = {key: str(value)[:MAX_STORED_CHARACTERS] for key, value in line.fields.items()}
        self._add(StoredLine(None, str(line.code)[:MAX_STORED_CHARACTERS], fields, line.to))

    def last_lines(self, viewer: int | None) -> list[StoredLine]:
        """Oldest first. The viewer None is a spectator."""
        return [line for line in self._lines if is_for(line.to, viewer)][-LINES_PER_VIEWER:]

    def take_missed(self, seat: int) -> list[StoredLine]:
        """The lines for some seats only that this one has missed, oldest first."""
        heard = [line for line in self._lines if is_for(line.to, seat)]
        # How many older lines are still stored depends on what others have said in secret.
        missed = [line for line in heard[-LINES_PER_VIEWER:] if seat in line.missed_by]
        for line in heard:
            if seat in line.missed_by:
                line.missed_by = tuple(other for other in line.missed_by if other != seat)
        return missed

    def _add(self, line: StoredLine) -> None:
        if line.to:
            seats = self._seats
            line.missed_by = tuple(n for n in line.to if seats[n].holder == "player" and seats[n].absence is not None)
        self._lines.append(line)
        if len(self._lines) >= self._trim_at:
            self._trim()

    def _trim(self) -> None:
        """Keep each line that is among the last that some viewer could hear."""
        kept: list[StoredLine] = []
        public = 0
        private: Counter[int] = Counter()  # By seat.
        for line in reversed(self._lines):
            if public >= LINES_PER_VIEWER or len(kept) >= MAX_LINES:
                break
            if line.to is None:
                kept.append(line)
                public += 1
            elif any(public + private[seat] < LINES_PER_VIEWER for seat in line.to):
                kept.append(line)
                private.update(line.to)
        self._lines[:] = reversed(kept)
        self._trim_at = len(kept) + TRIM_EVERY
