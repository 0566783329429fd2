"""The queue of players who search for one game with the same options."""

from collections import OrderedDict
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from gameserver.game.plugin import Plugin
from gameserver.hub.listing import SearchKey
from gameserver.rooms.policy import RoomPolicy

# The uncertainty of a newcomer's rating.
CLOSE_SKILL = 25 / 3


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
        completing = next(islice(self.searches.values(), self._plugin.fewest_matched - 1, None), None)
        return None if completing is None else completing.since + self._wait

    def next_group(self, now: float) -> list[Search]:
        """Those to match now, if any. At the deadline, the head of the queue gets the nearest of the others."""
        size, searches, deadline = self._plugin.game.max_players, self.searches.values(), self.deadline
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
