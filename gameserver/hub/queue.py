"""The queue of players who search for one game with the same options."""

from collections import OrderedDict
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from gameserver.game.plugin import Plugin
from gameserver.hub.listing import SearchKey
from gameserver.hub.parties import group_around, headcount
from gameserver.rooms.policy import RoomPolicy

# The uncertainty of a newcomer's rating.
CLOSE_SKILL = 25 / 3
# In a queue with parties, a match is tried around so many of the first searches.
MAX_HEADS = 16


class SearchListener(Protocol):
    def match_found(self, code: str) -> None: ...

    def search_replaced(self) -> None:
        """Another search by the same account has taken this one's place."""


@dataclass(eq=False, slots=True)
class Search:
    plugin: Plugin
    options: bytes
    policy: RoomPolicy
    account: int
    skill: float
    """Above or below a newcomer's."""
    node: int | None
    """The other node that the player is connected to."""
    listener: SearchListener
    since: float = 0
    party: tuple[int, ...] = ()
    """All who search together, `account` among them. `skill` is then their mean."""

    @property
    def accounts(self) -> tuple[int, ...]:
        return self.party or (self.account,)

    @property
    def key(self) -> SearchKey:
        return self.plugin.name, self.options


class Queue:
    """A full table of close skills is matched at once. Any other is, `wait` seconds after enough were searching."""

    def __init__(self, plugin: Plugin, wait: float) -> None:
        self.searches: OrderedDict[int, Search] = OrderedDict()
        """By account, so that nobody is matched with themselves. The head of the queue is first."""
        self._plugin = plugin
        self._wait = wait

    @property
    def deadline(self) -> float | None:
        players = 0
        for number, search in enumerate(self.searches.values()):
            players += len(search.accounts)
            # A party alone has no opponent.
            if players >= self._plugin.fewest_matched and (number > 0 or players == 1):
                return search.since + self._wait
        return None

    def next_group(self, now: float) -> list[Search]:
        """Those to match now, if any. At the deadline, the head of the queue gets the nearest of the others."""
        size, searches, deadline = self._plugin.game.max_players, self.searches.values(), self.deadline
        is_due = deadline is not None and deadline <= now
        if any(len(search.party) > 1 for search in searches):
            return self._next_with_parties(is_due)
        if is_due:
            head = next(iter(searches))
            return sorted(searches, key=lambda search: abs(search.skill - head.skill))[:size]
        if len(searches) < size:
            return []
        ranked = sorted(searches, key=lambda search: search.skill)
        spreads = [high.skill - low.skill for low, high in zip(ranked, ranked[size - 1 :], strict=False)]
        if min(spreads) > CLOSE_SKILL:
            return []
        first = spreads.index(min(spreads))
        return ranked[first : first + size]

    def _next_with_parties(self, is_due: bool) -> list[Search]:
        """A party that fits with nobody does not hold up those behind it."""
        searches = self.searches.values()
        for head in islice(searches, MAX_HEADS):
            group = group_around(head, searches)
            skills = [search.skill for search in group]
            is_ideal = headcount(group) == self._plugin.game.max_players and max(skills) - min(skills) <= CLOSE_SKILL
            if group and (is_due or is_ideal):
                return group
        return []
