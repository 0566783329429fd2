"""What the rules may know and do beyond their own state."""

from collections.abc import Callable, Sequence
from itertools import count
from random import Random
from typing import Any

Line = tuple[str, dict[str, object]]
"""A system line for the chat: the code of its text, and the fields to fill in."""


class Context:
    """Handed to the methods that may change state. Build one yourself to test rules without a server."""

    __slots__ = (
        "_lines",
        "_random",
        "_seed",
        "loadouts",
        "names",
        "new_id",
        "options",
        "rewind",
        "rtt",
        "seats",
        "tick",
    )

    def __init__(
        self, names: Sequence[str], options: Any = None, seed: int | bytes = 0, loadouts: Sequence[Any] = ()
    ) -> None:
        self.names = names
        self.seats = len(names)
        self.options = options
        self.loadouts = loadouts or [None] * len(names)
        """What each seat brought, as the game's `loadout_type`; None if it brought nothing."""
        self.tick = 0
        """In a realtime game, the number of this tick. The first `step` has 1."""
        self.new_id: Callable[[], int] = count(1).__next__
        """In a realtime game, gives an entity id that this match has never used."""
        self.rewind: Callable[[int, int | str], dict[str, Any] | None] = lambda seat, entity: None
        """In `step`, an entity as a seat saw it when it sent this tick's input; None if it did not exist then."""
        self.rtt: Callable[[int], float] = lambda seat: 0
        """In a realtime game, a seat's round trip in seconds, as the server has measured it."""
        self._seed = seed
        self._random: Random | None = None
        self._lines: list[Line] = []

    @property
    def random(self) -> Random:
        """The only randomness that rules may use: a replay draws the same numbers from it."""
        # Seeding costs more than most moves do, and most moves draw nothing, so it waits for the first draw.
        if self._random is None:
            self._random = Random(self._seed)
        return self._random

    def say(self, code: str, /, **fields: object) -> None:
        """Write a system line in the room's chat: the entry `code` of the game's `texts`, or else `code` itself."""
        self._lines.append((code, fields))


def take_lines(ctx: Context) -> list[Line]:
    """What the rules said since the last call."""
    lines, ctx._lines = ctx._lines, []
    return lines
