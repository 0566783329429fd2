"""What each seat may see, and what it may not."""

from random import Random

import msgspec

from gameserver_holdem import betting
from gameserver_holdem.cards import DECK
from gameserver_holdem.state import LastHand, State


class SeatView(msgspec.Struct):
    seat: int
    chips: int
    bet: int
    in_hand: bool


class View(msgspec.Struct):
    hand_number: int
    big_blind: int
    button: int | None
    seats: list[SeatView]
    board: list[str]
    pot: int
    """With the bets of this round."""
    last_hand: LastHand | None
    you: int | None
    cards: list[str] = []
    to_call: int | None = None
    """Only on your turn."""
    raise_to: tuple[int, int] | None = None
    """The least and the most, if you may raise now."""


def view_for(state: State, viewer: int | None) -> View:
    seated = {seat: player for seat, player in sorted(state.players.items()) if not player.has_left}
    seats = [SeatView(seat, player.chips, player.bet, player.in_hand) for seat, player in seated.items()]
    view = View(
        state.hand_number, state.big_blind, state.button, seats, state.board, state.pot, state.last_hand, viewer
    )
    if viewer in seated:
        view.cards = seated[viewer].cards
        if viewer == state.turn:
            view.to_call = betting.to_call(state, viewer)
            if allowed := betting.raises(state, viewer):
                view.raise_to = allowed[0], allowed[-1]
    return view


def redeal_unseen(state: State, viewer: int, random: Random) -> State:
    """A copy in which the deck and the other players' cards are dealt anew."""
    copy = msgspec.convert(msgspec.to_builtins(state), State)
    seen = state.board + view_for(state, viewer).cards
    unseen = [card for card in DECK if card not in seen]
    random.shuffle(unseen)
    for seat, player in copy.players.items():
        if seat != viewer:
            player.cards = [unseen.pop() for _ in player.cards]
    copy.deck = unseen[: len(state.deck)]
    return copy
