"""Keeps the queues. It sends searches to open tables, and opens a public room for each group that is matched."""

from gameserver.game.refusals import Rejected
from gameserver.hub.capacity import Capacity
from gameserver.hub.listing import SearchKey
from gameserver.hub.no_shows import NoShows
from gameserver.hub.open_tables import OpenTables
from gameserver.hub.parties import entrants_of, policy_for
from gameserver.hub.placement import Placement
from gameserver.hub.queue import Queue, Search
from gameserver.hub.registry import Registry
from gameserver.hub.table_directory import TableDirectory
from gameserver.hub.timers import Timers
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.teams import Layout

# A group for which no room can be opened keeps its places, and is tried again after this time.
RETRY_SECONDS = 0.25


class Matchmaker:
    def __init__(
        self,
        registry: Registry,
        capacity: Capacity,
        placement: Placement,
        no_shows: NoShows,
        tables: OpenTables,
        directory: TableDirectory,
        wait: float,
    ) -> None:
        self._registry = registry
        self._capacity = capacity
        self._placement = placement
        self._no_shows = no_shows
        self._tables = tables
        self._directory = directory
        self._wait = wait
        # All of them, under each of their accounts, whether queued, held back, or waiting for a table on another node.
        self._searches: dict[tuple[SearchKey, int], Search] = {}
        self._queues: dict[SearchKey, Queue] = {}
        self._deadlines: Timers[SearchKey] = Timers()
        self._held_back: Timers[Search] = Timers()

    def __len__(self) -> int:
        return len(self._searches)

    def next_deadlines(self) -> list[float | None]:
        return [self._deadlines.next(), self._held_back.next(), self._directory.next_deadline()]

    def add(self, search: Search, now: float) -> None:
        search.since = now
        replaced = self._searches.get((search.key, search.account))
        if replaced is not None and not replaced.party and not search.party:
            # The new one takes its place in the queue.
            search.since = replaced.since
            self._held_back.set(replaced, None)
            self._directory.end_wait(replaced)
            replaced.listener.search_replaced()
        else:
            self._replace_those_of(search)
        self._list(search)
        self._enqueue(search, now)

    def _replace_those_of(self, search: Search) -> None:
        """An account is in one search of a queue, alone or in a party, so that it is never matched with itself."""
        for account in search.accounts:
            if (replaced := self._searches.get((search.key, account))) is not None:
                self.remove(replaced)
                replaced.listener.search_replaced()

    def _list(self, search: Search) -> None:
        for account in search.accounts:
            self._searches[search.key, account] = search

    def remove(self, search: Search) -> None:
        for account in search.accounts:
            del self._searches[search.key, account]
        self._held_back.set(search, None)
        self._directory.end_wait(search)
        self._dequeue(search)

    def note_seat_answer(self, node: int, code: str, account: int, *, promised: bool) -> None:
        search = self._directory.waiting_search(node, code, account)
        if search is not None and promised:
            self._send_to(code, search)
        elif search is not None:
            self._directory.send_back(search)

    def advance(self, now: float) -> None:
        for search in self._held_back.pop_all(now):
            search.since = now
            self._enqueue(search, now)
        for key, sent_back in self._directory.take_changes(now).items():
            for search in reversed(sent_back):
                # It may have been stopped or replaced since.
                if self._searches.get((key, search.account)) is search:
                    self._put_in_queue(search, first=True)
            self._match(key, now)
        for key in self._deadlines.pop_all(now):
            self._match(key, now)

    def _enqueue(self, search: Search, now: float) -> None:
        if not self._must_wait(search, now):
            priorities = [self._no_shows.take_priority(search.plugin.name, each, now) for each in search.accounts]
            self._put_in_queue(search, first=any(priorities))
        self._match(search.key, now)

    def _put_in_queue(self, search: Search, *, first: bool) -> None:
        # An open table takes latecomers, so there is no better match to wait for.
        wait = 0 if search.policy.open_table else self._wait
        queue = self._queues.setdefault(search.key, Queue(Layout.of(search.plugin, search.policy), wait))
        queue.searches[search.account] = search
        if first:
            queue.searches.move_to_end(search.account, last=False)

    def _dequeue(self, search: Search) -> None:
        queue = self._queues.get(search.key)
        if queue is not None and queue.searches.pop(search.account, None) is not None:
            self._deadlines.set(search.key, queue.deadline)
            if not queue.searches:
                del self._queues[search.key]

    def _must_wait(self, search: Search, now: float) -> bool:
        """Hold back a player who has missed a match lately, even one who is in the queue already."""
        until = max(self._no_shows.waits_until(search.plugin.name, account) or now for account in search.accounts)
        if until <= now:
            return False
        self.remove(search)
        self._list(search)
        self._held_back.set(search, until)
        return True

    def _match(self, key: SearchKey, now: float) -> None:
        while True:
            self._send_to_tables(key, now)
            if (queue := self._queues.get(key)) is None:
                return
            group = queue.next_group(now)
            if not group:
                self._deadlines.set(key, queue.next_chance(now))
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

    def _send_to_tables(self, key: SearchKey, now: float) -> None:
        """Take out of the queue all for whom an open table has a seat."""
        queue = self._queues.get(key)
        if queue is None or not next(iter(queue.searches.values())).policy.open_table:
            return
        for search in list(queue.searches.values()):
            if not self._must_wait(search, now):
                self._send_to_table(search, now)

    def _send_to_table(self, search: Search, now: float) -> None:
        # A table of this node that refuses has corrected its listing, so it does not come up again.
        while table := self._directory.best_table(search.key, search.plugin.game.version, search.account):
            code = table.listing.code
            if table.place != "here":
                self._dequeue(search)
                self._directory.wait_for(table, search)
                if table.place != "moving":
                    self._placement.ask_for_seat(table.place, code, search.account)
                return
            if self._tables.promise(code, search.account, now):
                self._send_to(code, search)
                return

    def _open_room(self, group: list[Search], now: float) -> None:
        first = group[0]
        invited = [account for search in group for account in search.accounts]

        def note_entrants(record: RoomRecord) -> None:
            record.entrants = entrants_of(group)

        hosted = self._registry.open(
            first.plugin,
            first.options,
            "public",
            policy_for(group),
            now,
            invited=invited,
            prepare=note_entrants,
        )
        # Run the match on its first player's node. Otherwise the queue's node would run them all.
        if (node := self._placement.node_for_match(first.plugin, first.node)) is not None:
            self._registry.give(hosted, node, now)
        for search in group:
            self._send_to(hosted.code, search)

    def _send_to(self, code: str, search: Search) -> None:
        self.remove(search)
        search.listener.match_found(code)
