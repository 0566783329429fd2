"""All that there is to know about a table. Seats lie clockwise in the order of their numbers."""

from collections.abc import Iterable

import msgspec


class Player(msgspec.Struct):
    chips: int
    """Those in front of the player, which have not been bet."""
    is_bot: bool = False
    has_left: bool = False

    # The rest is about the running hand.

    cards: list[str] = []
    folded: bool = False
    in_pot: int = 0
    """All that the player has bet in this hand."""
    bet: int = 0
    """The part of that from this round of betting."""
    acted_at: int | None = None
    """How high the table's bet stood after the player's last action in this round."""

    @property
    def in_hand(self) -> bool:
        return bool(self.cards) and not self.folded


class Pot(msgspec.Struct):
    chips: int
    seats: list[int]
    """Those who can win it, or who have won it, from the left of the button."""


class ShownHand(msgspec.Struct):
    seat: int
    cards: list[str]
    category: str


class LastHand(msgspec.Struct):
    """How a hand ended. Everybody may see this."""

    board: list[str]
    shown: list[ShownHand]
    pots: list[Pot]


class State(msgspec.Struct):
    big_blind: int
    play_chips: bool
    """The chips are free, and worth nothing."""
    hand_number: int
    players: dict[int, Player] = {}
    """By seat."""
    button: int | None = None
    big_blind_seat: int | None = None
    deal_at: float | None = None
    """The match time of the next deal."""
    last_hand: LastHand | None = None

    # The rest is about the running hand.

    turn: int | None = None
    """None between hands."""
    deck: list[str] = []
    board: list[str] = []
    bet: int = 0
    """What each player must have bet in this round to stay in."""
    full_raise: int = 0
    """The size of the last full bet or raise. The next must be at least as large."""

    @property
    def pot(self) -> int:
        return sum(player.in_pot for player in self.players.values())

    @property
    def contenders(self) -> list[int]:
        """The seats that are still in the hand, from the left of the button."""
        return clockwise((seat for seat, player in self.players.items() if player.in_hand), after=self.button)


def clockwise(seats: Iterable[int], after: int | None) -> list[int]:
    """Once round the table, starting on the left of a seat, which may be empty by now."""
    return sorted(seats, key=lambda seat: (after is not None and seat <= after, seat))
