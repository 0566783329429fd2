"""What the routes of moderation have in common in what they take."""

from typing import Annotated

import msgspec

from gameserver.game.refusals import Rejected
from gameserver.rooms.names import has_forbidden_character

MAX_WORDS = 500  # characters

Id = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
Words = Annotated[str, msgspec.Meta(max_length=MAX_WORDS)]


def read_words(field: str, typed: str) -> str:
    """One line that a person has typed for another to read. Raises `Rejected`."""
    words = " ".join(typed.split())
    if has_forbidden_character(words):
        raise Rejected("bad_request", cause=f"`{field}` has a character that cannot be shown")
    return words
