"""A simple player. It is given only its seat's view, so it cannot cheat."""

from random import Random

from gameserver_holdem.betting import Call, Check, Fold, Move, Raise
from gameserver_holdem.cards import RANKS, Category, strength
from gameserver_holdem.views import View

STRONG, FAIR, WEAK = 0.8, 0.45, 0.15  # Guesses at the chance to win.
BLUFF_CHANCE = 0.05


def choose_move(view: View, random: Random) -> Move:
    chance = _chance_after_flop(view.cards, view.board) if view.board else _chance_before_flop(view.cards)
    if view.raise_to and (chance == STRONG or random.random() < BLUFF_CHANCE):
        least, most = view.raise_to
        return Raise(min(least + view.pot // 2, most))
    if not view.to_call:
        return Check()
    # A call pays if the chance to win is at least its share of the pot.
    return Call() if chance >= view.to_call / (view.pot + view.to_call) else Fold()


def _chance_before_flop(cards: list[str]) -> float:
    low, high = sorted(RANKS[card[0]] for card in cards)
    if low >= RANKS["Q"] or low == high >= RANKS["9"]:
        return STRONG
    return FAIR if low == high or low >= RANKS["9"] or high == RANKS["A"] else WEAK


def _chance_after_flop(cards: list[str], board: list[str]) -> float:
    category = strength(cards + board).category
    # Everybody has the pairs that lie on the board.
    pairs_on_board = len(board) - len({card[0] for card in board})
    if category >= Category.TWO_PAIR + pairs_on_board:
        return STRONG
    return FAIR if category >= Category.PAIR + pairs_on_board else WEAK
