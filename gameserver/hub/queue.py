"""The queue of players who search for one game with the same options."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Protocol

from gameserver.game.plugin import Plugin
from gameserver.hub.listing import SearchKey
from gameserver.hub.parties import first_group, full_group
from gameserver.rooms.policy import RoomPolicy
from gameserver.rooms.teams import Layout

# The uncertainty of a newcomer's rating.
CLOSE_SKILL = 25 / 3
# Behind a party that fits into no match yet, others wait this many times as long, so that enough can gather for it.
PATIENCE_FOR_A_PARTY = 3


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
    def size(self) -> int:
        return len(self.party) or 1

    @property
    def key(self) -> SearchKey:
        return self.plugin.name, self.options


class Queue:
    """A full table of close skills is matched at once. Any other is, `wait` seconds after enough were searching."""

    def __init__(self, layout: Layout, wait: float) -> None:
        self.searches: OrderedDict[int, Search] = OrderedDict()
        """By account, so that nobody is matched with themselves. The head of the queue is first."""
        self._layout = layout
        self._wait = wait

    @property
    def deadline(self) -> float | None:
        """Before this, only a full table is matched."""
        players = 0
        for count, search in enumerate(self.searches.values(), 1):
            players += search.size
            if self._layout.has_enough(players, count):
                return search.since + self._wait
        return None

    def next_chance(self, now: float) -> float | None:
        """When time alone may bring a match to a queue that has none now."""
        if not self._has_parties():
            return self.deadline
        waits = self._wait, PATIENCE_FOR_A_PARTY * self._wait
        times = (search.since + wait for search in self.searches.values() for wait in waits)
        return min((time for time in times if time > now), default=None)

    def next_group(self, now: float) -> list[Search]:
        """Those to match now, if any. At the deadline, the head of the queue gets the nearest of the others."""
        if self._has_parties():
            return self._next_with_parties(now)
        size, searches, deadline = self._layout.most_seats, self.searches.values(), self.deadline
        if deadline is not None and deadline <= now:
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

    def _has_parties(self) -> bool:
        return any(search.size > 1 for search in self.searches.values())

    def _next_with_parties(self, now: float) -> list[Search]:
        searches = list(self.searches.values())
        if self._could_match_since(self._wait, now):
            group = first_group(self._layout, searches)
            if group and (group[0] is searches[0] or self._could_match_since(PATIENCE_FOR_A_PARTY * self._wait, now)):
                return group
        return full_group(self._layout, searches, CLOSE_SKILL)

    def _could_match_since(self, seconds: float, now: float) -> bool:
        """Whether those who have waited for so long would make a match."""
        return bool(first_group(self._layout, [each for each in self.searches.values() if each.since + seconds <= now]))
