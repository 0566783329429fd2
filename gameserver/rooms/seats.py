"""Who holds each numbered seat of a room, and since when they are away."""

from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import Literal

import msgspec

from gameserver.rooms.commands import Stake
from gameserver.rooms.reasons import Reason

MAX_BOTS = 32

Excuse = Literal["reconnecting", "awaited", "http"]
"""Why an absence does not count yet.

- `reconnecting`: the client comes back by itself. Its player counts as attending.
- `awaited`: the server lost the connection. The match clock waits for the player.
- `http`: the player has no connection, and is between two requests. They count as attending, and keep the seat even
  after the excuse has run out.
"""


class Absence(msgspec.Struct, frozen=True, array_like=True, gc=False):
    since: float
    excuse: Excuse | None = None
    excused_until: float = 0


class Seat(msgspec.Struct, eq=False, omit_defaults=True, gc=False):
    """It is stored, so add fields only with defaults."""

    name: str
    account: int | None = None
    """None for a bot that the leader added."""
    profile: bytes | None = None
    """As it was when the player joined."""
    holder: Literal["player", "bot", "nobody"] = "player"
    absence: Absence | None = None
    """None while a connection is at the seat."""
    quit: bool = False
    """The player left before earning a place."""
    timeouts: int = 0
    """How many turns have expired since the player's last action."""
    loadout: bytes | None = None
    level: str | None = None
    """For a bot that is not the game's own."""
    team: int | None = None
    """If the policy has teams. In the lobby, the one that the player has chosen, if any."""
    stake: Stake | None = None
    """Until it goes back."""
    stake_value: int = 0
    """As it was last stored."""
    left_at: int = 0
    """The number of the command at which the player left the match."""
    gone: Reason | None = None
    """Why the player has lost the seat."""
    lasting: bool = False
    """The player's client knows that a seat outlasts a connection. So it waits in a lobby, and a bot may cover it."""
    visited: bool = False
    """A caller of HTTP play counts as a connection to the seat. Unlike a socket, that outlasts a restart."""
    earned_place: bool = False
    """The seat got its place before the end, with no bot covering it."""
    demoted: bool = False
    """For quitting, it has a worse place than the game gave it."""
    ready: bool = False
    wants_rematch: bool = False
    answered: tuple[int, bytes] | None = None
    """The last prompt that the player has answered, and the action."""
    action_ids: tuple[str, ...] = ()
    """Of the player's last actions that needed no turn."""
    rating_change: float | None = None

    @property
    def excuse(self) -> Excuse | None:
        return None if self.absence is None else self.absence.excuse

    @property
    def is_cut_off(self) -> bool:
        """Whether the player still holds the seat, and has lost their connection to it."""
        return self.holder == "player" and self.absence is not None and self.absence.excuse != "http"

    @property
    def has_stake(self) -> bool:
        """A stake of 0, as at a free table, does not count."""
        return self.stake is not None and (self.stake.amount > 0 or self.stake_value > 0)

    def is_away(self, now: float) -> bool:
        """As others are shown it."""
        return self.is_cut_off or (self.holder == "player" and not self.attends(now))

    def is_coverable(self, now: float) -> bool:
        """Whether the player is away with no excuse, and would keep the seat while a bot moves for them."""
        if self.holder != "player" or self.absence is None:
            return False
        return not self.attends(now) if self.excuse == "http" else self.lasting and self.excuse is None

    def attends(self, now: float) -> bool:
        absence = self.absence
        if absence is None:
            return True
        return absence.excuse == "reconnecting" or (absence.excuse == "http" and now < absence.excused_until)


class Seats:
    """Numbers close up in the lobby, and are final once the match starts."""

    __slots__ = ("_numbers", "all")

    def __init__(self, seats: list[Seat]) -> None:
        self.all = seats
        self._numbers: dict[int, int] = {}  # By account.
        self._renumber()

    def __iter__(self) -> Iterator[Seat]:
        return iter(self.all)

    def __len__(self) -> int:
        return len(self.all)

    def __getitem__(self, number: int) -> Seat:
        return self.all[number]

    def number_of(self, account: int) -> int | None:
        """The seat that the account holds, or once held."""
        return self._numbers.get(account)

    def held_by(self, account: int) -> int | None:
        """The seat that the account holds now."""
        number = self._numbers.get(account)
        return number if number is not None and self.all[number].holder == "player" else None

    @property
    def players(self) -> list[Seat]:
        """The seats that humans hold, longest-standing first."""
        return [seat for seat in self.all if seat.holder == "player"]

    @property
    def headcount(self) -> int:
        return sum(seat.holder != "nobody" for seat in self.all)

    def add(self, seat: Seat) -> int:
        self.all.append(seat)
        number = len(self.all) - 1
        if seat.account is not None:
            self._numbers[seat.account] = number
        return number

    def remove(self, seat: Seat) -> None:
        self.all.remove(seat)
        self._renumber()

    def free_name(self, wanted: str, owner: Seat | None = None) -> str:
        """Guests may share a name, and players in one room must not."""
        taken = {seat.name.casefold() for seat in self.all if seat is not owner}
        names = (wanted if number == 1 else f"{wanted} ({number})" for number in count(1))
        return next(name for name in names if name.casefold() not in taken)

    def smallest_team(self, teams: int) -> int:
        """Of several, the first."""
        sizes = Counter(seat.team for seat in self.all if seat.holder != "nobody")
        return min(range(min(teams, len(self.all))), key=sizes.__getitem__)

    def free_bot_name(self) -> str:
        taken = {seat.name for seat in self.all}
        names = (f"Bot {number}" for number in count(1))
        return next(name for name in names if name not in taken)

    # Absence

    def is_attended(self, now: float) -> bool:
        # This runs for every move, and a generator would cost more than the search.
        for seat in self.all:  # noqa: SIM110
            if seat.absence is None or seat.attends(now):
                return True
        return False

    def excused(self, *excuses: Excuse) -> list[tuple[float, int]]:
        """When the excuse runs out and the number, for each seat that has one of these excuses."""
        return [
            (seat.absence.excused_until, number)
            for number, seat in enumerate(self.all)
            if seat.absence is not None and seat.absence.excuse in excuses
        ]

    def unexcused(self) -> list[tuple[float, int]]:
        """Since when and the number, for each player who is away with no excuse."""
        return [
            (seat.absence.since, number)
            for number, seat in enumerate(self.all)
            if seat.holder == "player" and seat.absence is not None and seat.absence.excuse is None
        ]

    def longest_away(self, now: float) -> int | None:
        """Of the players who are not attending, the one who has been away longest."""
        away = [
            (seat.absence.since, number)
            for number, seat in enumerate(self.all)
            if seat.holder == "player" and seat.absence is not None and not seat.attends(now)
        ]
        return min(away)[1] if away else None

    def _renumber(self) -> None:
        self._numbers = {seat.account: number for number, seat in enumerate(self.all) if seat.account is not None}


def mark_away(seat: Seat, now: float, excuse: Excuse | None = None, until: float = 0) -> None:
    """Begin the seat's absence, or change its excuse. An HTTP request begins it anew."""
    since = now if seat.absence is None or excuse == "http" else seat.absence.since
    seat.absence, seat.visited = Absence(since, excuse, until), False
