"""The ranking of hands, which needs no table."""

from collections import Counter
from itertools import combinations, pairwise

import pytest
from gameserver_holdem.cards import DECK, Category, strength


def test_hands_rank_in_order():
    ladder = [
        ("7c 5d 4h 3s 2c", Category.HIGH_CARD),
        ("Qc Kd Ah 2s 3c", Category.HIGH_CARD),
        ("2c 2d Ah Ks Qc", Category.PAIR),
        ("3c 3d 6h 5s 2c", Category.PAIR),
        ("3c 3d 6h 5s 4c", Category.PAIR),
        ("Qc Qd Jh Js Ac", Category.TWO_PAIR),
        ("Kc Kd 2h 2s Ac", Category.TWO_PAIR),
        ("Kc Kd 3h 3s 2c", Category.TWO_PAIR),
        ("Kc Kd 3h 3s 4c", Category.TWO_PAIR),
        ("2c 2d 2h As Kc", Category.THREE_OF_A_KIND),
        ("Ac 2d 3h 4s 5c", Category.STRAIGHT),
        ("2d 3h 4s 5c 6c", Category.STRAIGHT),
        ("Tc Jd Qh Ks Ac", Category.STRAIGHT),
        ("Kc Qc Jc Tc 8c", Category.FLUSH),
        ("Ac 6c 4c 3c 2c", Category.FLUSH),
        ("2c 2d 2h As Ac", Category.FULL_HOUSE),
        ("3c 3d 3h 2s 2c", Category.FULL_HOUSE),
        ("2c 2d 2h 2s Ac", Category.FOUR_OF_A_KIND),
        ("3c 3d 3h 3s 2c", Category.FOUR_OF_A_KIND),
        ("Ac 2c 3c 4c 5c", Category.STRAIGHT_FLUSH),
        ("Tc Jc Qc Kc Ac", Category.STRAIGHT_FLUSH),
    ]
    strengths = [strength(cards.split()) for cards, _ in ladder]
    assert [each.category for each in strengths] == [category for _, category in ladder]
    assert all(weaker < stronger for weaker, stronger in pairwise(strengths))


@pytest.mark.parametrize(
    ("seven", "five"),
    [
        ("Ac Ad Kc Kd Qc Qd 2h", "Ah As Kh Ks Qh"),
        ("9c 9d 9h 4c 4d 4h Ah", "9c 9d 9s 4c 4s"),
        ("Ac 2d 3h 4s 5c 6d Kh", "2c 3d 4h 5s 6s"),
        ("5h 6h 7h 8h 9c Kh 2d", "5s 6s 7s 8s Ks"),
        ("8c 8d 8h 8s 3c 3d Jh", "8c 8d 8h 8s Jc"),
    ],
)
def test_only_the_best_five_cards_count(seven, five):
    assert strength(seven.split()) == strength(five.split())


def test_a_short_deck_has_as_many_of_each_hand_as_arithmetic_says():
    deck = [card for card in DECK if card[0] in "A23456" and card[1] != "s"]
    counts = Counter(strength(five).category for five in combinations(deck, 5))
    # Of the 6 choices of five ranks, 2 are straights. Each has 3**5 choices of suits, of which 3 are flushes.
    assert counts == {
        Category.STRAIGHT_FLUSH: 2 * 3,
        Category.FLUSH: 4 * 3,
        Category.STRAIGHT: 2 * 240,
        Category.HIGH_CARD: 4 * 240,
        Category.FULL_HOUSE: 6 * 5 * 3,
        Category.THREE_OF_A_KIND: 6 * 10 * 3**2,
        Category.TWO_PAIR: 15 * 3**2 * 4 * 3,
        Category.PAIR: 6 * 3 * 10 * 3**3,
    }
