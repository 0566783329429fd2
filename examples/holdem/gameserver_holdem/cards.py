"""The deck, and which of two hands is better. A card is its rank and its suit, as in "As" and "Td"."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

RANKS = {letter: rank for rank, letter in enumerate("23456789TJQKA", start=2)}
DECK = tuple(letter + suit for letter in RANKS for suit in "cdhs")


class Category(IntEnum):
    HIGH_CARD = 0
    PAIR = 1
    TWO_PAIR = 2
    THREE_OF_A_KIND = 3
    STRAIGHT = 4
    FLUSH = 5
    FULL_HOUSE = 6
    FOUR_OF_A_KIND = 7
    STRAIGHT_FLUSH = 8


# By how many cards there are of each rank.
GROUPS = {
    (4, 1): Category.FOUR_OF_A_KIND,
    (3, 2): Category.FULL_HOUSE,
    (3, 1, 1): Category.THREE_OF_A_KIND,
    (2, 2, 1): Category.TWO_PAIR,
    (2, 1, 1, 1): Category.PAIR,
}


class Strength(NamedTuple):
    """The greater one wins. Suits never break a tie."""

    category: Category
    ranks: list[int]
    """In the order in which they break ties."""


def strength(cards: Sequence[str]) -> Strength:
    """Of the best five among these cards."""
    return max(_strength_of_five(five) for five in combinations(cards, 5))


def _strength_of_five(cards: Sequence[str]) -> Strength:
    counts = Counter(RANKS[card[0]] for card in cards)
    ranks = sorted(counts, key=lambda rank: (counts[rank], rank), reverse=True)
    if len(ranks) < 5:
        return Strength(GROUPS[tuple(counts[rank] for rank in ranks)], ranks)
    if ranks == [14, 5, 4, 3, 2]:
        # In the lowest straight, the ace counts as one.
        ranks = [5, 4, 3, 2, 1]
    is_flush = len({card[1] for card in cards}) == 1
    if ranks[0] - ranks[4] == 4:
        return Strength(Category.STRAIGHT_FLUSH if is_flush else Category.STRAIGHT, ranks)
    return Strength(Category.FLUSH if is_flush else Category.HIGH_CARD, ranks)
