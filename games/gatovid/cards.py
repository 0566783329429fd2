"""The 71 cards, and the piles that they form."""

from typing import Literal

import msgspec

Color = Literal["red", "green", "blue", "yellow", "all"]
Treatment = Literal["transplant", "organ_thief", "infection", "latex_glove", "medical_error"]


class Card(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Unused fields are left out, not null: the web client tells a treatment by the key being there."""

    card_type: Literal["organ", "virus", "medicine", "treatment"]
    color: Color | None = None
    treatment_type: Treatment | None = None

    @property
    def kind(self) -> str:
        return self.treatment_type or self.card_type


class Pile(msgspec.Struct, frozen=True, gc=False):
    """One of a body's four places: an organ, bare or under one virus, one medicine or two medicines."""

    organ: Card | None = None
    modifiers: tuple[Card, ...] = ()

    @property
    def cards(self) -> tuple[Card, ...]:
        return (self.organ, *self.modifiers) if self.organ else ()

    @property
    def bare(self) -> bool:
        return self.organ is not None and not self.modifiers

    @property
    def infected(self) -> bool:
        return bool(self.modifiers) and self.modifiers[0].card_type == "virus"

    @property
    def healthy(self) -> bool:
        return self.organ is not None and not self.infected

    @property
    def immune(self) -> bool:
        return len(self.modifiers) == 2

    def matches(self, card: Card) -> bool:
        """The top card's colour decides, and wild on either side matches."""
        top = self.cards[-1].color
        return top == card.color or "all" in (top, card.color)


Body = list[Pile]
EMPTY = Pile()

_COLORS: tuple[Color, ...] = ("red", "green", "blue", "yellow")
_COPIES = {
    **{Card("organ", color): 5 for color in _COLORS},
    **{Card("virus", color): 4 for color in _COLORS},
    **{Card("medicine", color): 4 for color in _COLORS},
    Card("organ", "all"): 1,
    Card("virus", "all"): 4,
    Card("medicine", "all"): 4,
    Card("treatment", treatment_type="transplant"): 3,
    Card("treatment", treatment_type="organ_thief"): 3,
    Card("treatment", treatment_type="infection"): 2,
    Card("treatment", treatment_type="latex_glove"): 1,
    Card("treatment", treatment_type="medical_error"): 1,
}
DECK = tuple(card for card, copies in _COPIES.items() for _ in range(copies))
