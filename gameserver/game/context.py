"""What the rules may know and do beyond their own state."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from random import Random
from typing import Any

from gameserver.game.announcements import Announcement, Line, make_event, read_audience


def _no_entity(seat: int, entity: int | str) -> None:
    return None


def _no_delay(seat: int) -> float:
    return 0


class Context:
    """Handed to the methods that may change state. Build one yourself to test rules without a server."""

    __slots__ = (
        *("names", "seats", "options", "loadouts", "now", "teams", "profiles", "stakes", "cancelled"),
        *("tick", "new_id", "rewind", "rtt", "_seed", "_random", "_announcements"),
    )

    def __init__(
        self,
        names: Sequence[str],
        options: Any = None,
        seed: int | bytes = 0,
        loadouts: Sequence[Any] = (),
        now: float = 0.0,
        teams: Sequence[int] = (),
        profiles: Sequence[Any] = (),
        stakes: Sequence[int | None] = (),
    ) -> None:
        self.names = names
        self.seats = len(names)
        self.options = options
        self.loadouts = loadouts or [None] * len(names)
        """What each seat brought, as the game's `loadout_type`; None if it brought nothing."""
        self.now = now
        """The match time: seconds since the start, less pauses and outages."""
        self.teams = teams or range(len(names))
        """Each seat's team, from 0. Where the policy has no teams, each seat is its own."""
        self.profiles = profiles or [None] * len(names)
        """A copy of each seat's profile as it was at joining, after the stake; None for a bot."""
        self.stakes = stakes or [None] * len(names)
        """What `take_stake` took for each seat; None for a bot."""
        self.cancelled = False
        """Whether `cancel` has been called."""
        self.tick = 0
        """In a realtime game, the number of this tick. The first `step` has 1."""
        self.new_id: Callable[[], int] = count(1).__next__
        """In a realtime game, gives an entity id that this match has never used."""
        self.rewind: Callable[[int, int | str], dict[str, Any] | None] = _no_entity
        """In `step`, an entity as a seat saw it when it sent this tick's input; None if it did not exist then."""
        self.rtt: Callable[[int], float] = _no_delay
        """In a realtime game, a seat's round trip in seconds, as the server has measured it."""
        self._seed = seed
        self._random: Random | None = None
        self._announcements: list[Announcement] = []

    @property
    def random(self) -> Random:
        """The only randomness that rules may use: a replay draws the same numbers from it."""
        # Seeding costs more than most moves do, and most moves draw nothing, so it waits for the first draw.
        if self._random is None:
            self._random = Random(self._seed)
        return self._random

    def say(self, code: str, /, **fields: object) -> None:
        """Write a system line in the room's chat: the entry `code` of the game's `texts`, or else `code` itself."""
        self._announcements.append(Line(code, fields))

    def tell(self, seats: Iterable[int], code: str, /, **fields: object) -> None:
        """As `say`, for those seats only."""
        self._announcements.append(Line(code, fields, read_audience(seats, self.seats, "ctx.tell")))

    def emit(self, name: str, data: object, to: Iterable[int] | None = None) -> None:
        """Send a `game_event` to some seats, or to everybody who is connected. It is no part of any view."""
        audience = None if to is None else read_audience(to, self.seats, "ctx.emit")
        self._announcements.append(make_event(name, data, audience))

    def cancel(self) -> None:
        """End the match, once this method of the rules has returned, with no result, rating or `settle`."""
        self.cancelled = True


def take_announcements(ctx: Context) -> list[Announcement]:
    """What the rules have said, told and emitted since the last call."""
    announcements, ctx._announcements = ctx._announcements, []
    return announcements
