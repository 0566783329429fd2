"""How a match ended, and the places that the core gives to those who left it."""

from collections.abc import Collection, Sequence
from itertools import count

import msgspec

from gameserver.game.host import Standing


class Result(msgspec.Struct):
    standings: list[Standing]
    """In seat order."""
    seconds: float
    options: bytes
    public: bool
    run: int | None
    rated: bool = False
    teams: list[int] | None = None
    """Each seat's, if the policy has teams."""
    code: str = ""
    rating_changes: dict[int, float] = {}
    """By account. Storing a rated result fills it in."""


def rank_last(places: Sequence[int], quitters: Collection[int]) -> list[int]:
    """The places with these seats behind all others. Those keep their order, and move up into the places freed."""
    others = sorted({place for seat, place in enumerate(places) if seat not in quitters})
    if not others or all(places[seat] > others[-1] for seat in quitters):
        return list(places)
    given = sorted(set(places))
    moved_up = dict(zip(others, given, strict=False))
    last = max(given[-1], moved_up[others[-1]] + 1)
    return [last if seat in quitters else moved_up[place] for seat, place in enumerate(places)]


def places_without(leaver: int, earned: Sequence[int | None]) -> list[int]:
    """For a match that cannot go on without a seat. All who still played share the best free place, and it is last."""
    best_free = next(place for place in count(1) if place not in earned)
    places = [best_free if place is None else place for place in earned]
    places[leaver] = 1 + max((place for seat, place in enumerate(places) if seat != leaver), default=0)
    return places
