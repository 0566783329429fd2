"""A deck list, and the rules that it must keep."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated

import msgspec

from games.kards.cards import Card

MAIN_NATIONS = "germany", "britain", "japan", "soviet", "usa"
DECK_SIZE = 39  # the HQ makes 40
MOST_ALLIED = 12
COPIES = {"standard": 4, "limited": 3, "special": 2, "elite": 1}


class Deck(msgspec.Struct, forbid_unknown_fields=True):
    nation: str
    cards: Annotated[dict[str, Annotated[int, msgspec.Meta(ge=0, le=1000)]], msgspec.Meta(max_length=200)]


def build(deck: Deck, known: Mapping[str, Card]) -> tuple[str, list[Card]]:
    """Its main nation and its cards. Raises `ValueError` with the rule that it breaks."""
    if (nation := deck.nation.strip().lower()) not in MAIN_NATIONS:
        raise ValueError(f"the main nation must be one of {', '.join(MAIN_NATIONS)}, not {nation[:40]!r}")
    counts: Counter[str] = Counter()
    for typed, count in deck.cards.items():
        if (key := typed.strip().lower()) not in known:
            raise ValueError(f"there is no card {typed[:40]!r}")
        counts[key] += count
        if counts[key] > (most := COPIES[known[key].rarity]):
            raise ValueError(f"{key} is {known[key].rarity}, so a deck holds at most {most}, not {counts[key]}")
    cards = [known[key] for key in sorted(counts.elements())]
    if len(cards) != DECK_SIZE:
        raise ValueError(f"a deck has {DECK_SIZE} cards beside its HQ, not {len(cards)}")
    allied = [card for card in cards if card.nation != nation]
    if len(allies := sorted({str(card.nation) for card in allied})) > 1:
        raise ValueError(f"a deck has one ally, not {' and '.join(allies)}")
    if len(allied) > MOST_ALLIED:
        raise ValueError(f"a deck has at most {MOST_ALLIED} cards of its ally, not {len(allied)}")
    if elite := next((card for card in allied if card.rarity == "elite"), None):
        raise ValueError(f"{elite.id} is elite, so it cannot serve as an ally")
    return nation, cards
