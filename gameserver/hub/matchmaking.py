"""Keeps the queues, and opens a public room for each group that they match."""

from gameserver.game.refusals import Rejected
from gameserver.hub.capacity import Capacity
from gameserver.hub.no_shows import NoShows
from gameserver.hub.placement import Placement
from gameserver.hub.queue import Queue, Search
from gameserver.hub.registry import Registry
from gameserver.hub.timers import Timers

# A group for which no room can be opened keeps its places, and is tried again after this time.
RETRY_SECONDS = 0.25

_QueueKey = tuple[str, bytes]
"""The game and the options."""


class Matchmaker:
    def __init__(
        self, registry: Registry, capacity: Capacity, placement: Placement, no_shows: NoShows, wait: float
    ) -> None:
        self._registry = registry
        self._capacity = capacity
        self._placement = placement
        self._no_shows = no_shows
        self._wait = wait
        self._searches: dict[tuple[_QueueKey, int], Search] = {}  # All of them, whether queued or held back.
        self._queues: dict[_QueueKey, Queue] = {}
        self._deadlines: Timers[_QueueKey] = Timers()
        self._held_back: Timers[Search] = Timers()

    def __len__(self) -> int:
        return len(self._searches)

    def next_deadlines(self) -> list[float | None]:
        return [self._deadlines.next(), self._held_back.next()]

    def add(self, search: Search, now: float) -> None:
        search.since = now
        replaced = self._searches.get((_key(search), search.account))
        self._searches[_key(search), search.account] = search
        if replaced is not None:
            search.since = replaced.since
            self._held_back.set(replaced, None)
            replaced.listener.search_replaced()
        self._enqueue(search, now)

    def remove(self, search: Search) -> None:
        key = _key(search)
        del self._searches[key, search.account]
        self._held_back.set(search, None)
        queue = self._queues.get(key)
        if queue is not None and queue.searches.pop(search.account, None) is not None:
            self._deadlines.set(key, queue.deadline)
            if not queue.searches:
                del self._queues[key]

    def advance(self, now: float) -> None:
        for search in self._held_back.pop_all(now):
            search.since = now
            self._enqueue(search, now)
        for key in self._deadlines.pop_all(now):
            self._match(key, now)

    def _enqueue(self, search: Search, now: float) -> None:
        key = _key(search)
        if not self._must_wait(search, now):
            queue = self._queues.setdefault(key, Queue(search.plugin, self._wait))
            queue.searches[search.account] = search
            if self._no_shows.take_priority(search.plugin.name, search.account, now):
                queue.searches.move_to_end(search.account, last=False)
        self._match(key, now)

    def _must_wait(self, search: Search, now: float) -> bool:
        """Hold back a player who has missed a match lately, even one who is in the queue already."""
        until = self._no_shows.waits_until(search.plugin.name, search.account)
        if until is None or until <= now:
            return False
        self.remove(search)
        self._searches[_key(search), search.account] = search
        self._held_back.set(search, until)
        return True

    def _match(self, key: _QueueKey, now: float) -> None:
        while key in self._queues:
            queue = self._queues[key]
            group = queue.next_group(now)
            if not group:
                self._deadlines.set(key, queue.deadline)
                return
            if any([self._must_wait(search, now) for search in group]):  # noqa: C419
                continue
            try:
                self._capacity.make_space(group[0].plugin, None, now)
            except Rejected:
                self._deadlines.set(key, None)
                self._deadlines.set(key, now + RETRY_SECONDS)
                return
            self._open_room(group, now)

    def _open_room(self, group: list[Search], now: float) -> None:
        first = group[0]
        invited = [search.account for search in group]
        hosted = self._registry.open(first.plugin, first.options, "public", first.policy, now, invited=invited)
        # Run the match on its first player's node. Otherwise the queue's node would run them all.
        if (node := self._placement.node_for_match(first.plugin, first.node)) is not None:
            self._registry.give(hosted, node)
        for search in group:
            self.remove(search)
            search.listener.match_found(hosted.code)


def _key(search: Search) -> _QueueKey:
    return search.plugin.name, search.options
