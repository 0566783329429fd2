"""A match's state, and the actions of a turn."""

import msgspec

from games.gatovid.cards import Body, Card
from gameserver import Action

HAND_SIZE = 3
PILES = range(4)


class PlayCard(Action, tag="play_card"):
    """Each card reads the fields that it needs. The numbered ones are a transplant's."""

    slot: int
    target: str | None = None
    organ_pile: int | None = None
    target1: str | None = None
    organ_pile1: int | None = None
    target2: str | None = None
    organ_pile2: int | None = None


class Discard(Action, tag="play_discard"):
    slot: int


class Pass(Action, tag="play_pass"):
    pass


class Draw(Action, tag="play_draw"):
    """Another name for passing."""


Move = PlayCard | Discard | Pass | Draw


class State(msgspec.Struct):
    names: list[str]
    deck: list[Card]  # drawn from the front; spent cards go to the back
    hands: list[list[Card]]
    bodies: list[Body]
    turn: int
    turns: int = 0  # how many have ended
    discarding: bool = False
    finished: list[int] = []  # seats, first place first
    left: list[int] = []

    @property
    def playing(self) -> list[int]:
        """The seats still in play, in turn order from the current one."""
        count = len(self.names)
        seats = ((self.turn + step) % count for step in range(count))
        return [seat for seat in seats if seat not in self.finished and seat not in self.left]

    def rivals(self, seat: int) -> list[int]:
        return [other for other in self.playing if other != seat]
