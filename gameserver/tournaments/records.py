"""A tournament, its entrants and its pairings. All else about it is worked out from these."""

from typing import Literal

import msgspec

Format = Literal["round_robin", "swiss", "knockout"]
Phase = Literal["open", "playing", "finished", "cancelled"]
Status = Literal["entered", "withdrawn", "removed"]
Ending = Literal["win", "draw", "bye", "no_show", "forfeit", "cancelled"]

MAX_ENTRANTS: dict[Format, int] = {"round_robin": 64, "swiss": 1024, "knockout": 1024}
MAX_SWISS_ROUNDS = 30
# Two players meet at one board at most so often, however many of their matches decide nothing.
MAX_ATTEMPTS = 3

Seats = tuple[int | None, int | None]
"""The accounts at one board, in seat order. None stands for nobody."""


class Tournament(msgspec.Struct):
    id: int
    name: str
    game: str
    format: Format
    options: str
    """As JSON."""
    wait_seconds: float
    phase: Phase
    round: int
    """The last that has been paired, from 1."""
    last_round: int | None
    """Before the start, None unless the operator has chosen it."""
    delay: str | None
    """The code of the refusal that keeps its matches from opening."""
    revision: int
    """It grows with every change to the tournament, its entrants or its pairings."""


class Entrant(msgspec.Struct, gc=False):
    account: int
    name: str
    seed: int
    """From 1. Before the start, it only has the order of entry."""
    status: Status = "entered"


class Pairing(msgspec.Struct, gc=False):
    """One match, or a bye. A match that is played again is another attempt at the same board."""

    round: int
    board: int
    attempt: int
    first: int
    second: int | None
    """None for a bye."""
    ending: Ending | None = None
    winner: int | None = None
    room: int | None = None
    code: str | None = None

    @property
    def players(self) -> tuple[int, ...]:
        return (self.first,) if self.second is None else (self.first, self.second)

    def opponent_of(self, account: int) -> int | None:
        return self.second if account == self.first else self.first
