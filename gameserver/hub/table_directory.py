"""The public open tables of all nodes, and which of them a search should go to.

Every node keeps the whole directory, so the one that inherits a game's queues knows the tables at once.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from gameserver.hub.listing import Listing, SearchKey
from gameserver.hub.queue import Search
from gameserver.hub.timers import Timers

# Searches wait this long for a table that is changing nodes, before another is opened for them.
MOVE_SECONDS = 5

Place = int | Literal["here", "moving"]
"""Where a table is. A number is another node's id."""


@dataclass(eq=False, slots=True)
class ListedTable:
    place: Place
    listing: Listing
    waiting: dict[int, Search] = field(default_factory=dict)
    """By account, the searches that wait for its node to promise them a seat."""

    def has_seat_for(self, account: int) -> bool:
        return self.listing.has_seat_for(account, ahead=len(self.waiting))


class TableDirectory:
    """Each place has its own entry for a table, since the messages of two nodes may arrive in either order."""

    def __init__(self) -> None:
        self._by_place: defaultdict[Place, dict[str, ListedTable]] = defaultdict(dict)
        self._with_seats: dict[SearchKey, dict[ListedTable, None]] = {}  # A search need not look at the full ones.
        self._waits: dict[Search, ListedTable] = {}
        self._moves: Timers[str] = Timers()
        # For each key whose tables have changed, the searches that have waited for one of them in vain.
        self._changes: dict[SearchKey, list[Search]] = {}

    def next_deadline(self) -> float | None:
        """A change is due at once."""
        return 0 if self._changes else self._moves.next()

    def take_changes(self, now: float) -> dict[SearchKey, list[Search]]:
        """The keys whose queues are worth another look, each with the searches that must go back into its queue."""
        for code in self._moves.pop_all(now):
            self.remove("moving", code)
        changes, self._changes = self._changes, {}
        return changes

    # Tables

    def put(self, place: Place, listing: Listing) -> None:
        if place != "moving":
            self.remove("moving", listing.code)
        table = self._by_place[place].setdefault(listing.code, ListedTable(place, listing))
        table.listing = listing
        if listing.free_seats or listing.expected:
            self._with_seats.setdefault(listing.key, {})[table] = None
            self._changes.setdefault(listing.key, [])
        else:
            self._hide(table)

    def remove(self, place: Place, code: str) -> None:
        table = self._by_place[place].pop(code, None)
        if table is None:
            return
        self._hide(table)
        if place == "moving":
            self._moves.set(code, None)
        for search in list(table.waiting.values()):
            self.send_back(search)

    def note_move(self, place: Place, code: str, now: float) -> None:
        """The table has left that place, and some node is about to list it, unless one has already."""
        listing = self._by_place[place][code].listing
        self.remove(place, code)
        if not any(code in tables for tables in self._by_place.values()):
            self.put("moving", listing)
            self._moves.set(code, now + MOVE_SECONDS)

    def lose_node(self, node: int, now: float) -> None:
        for code in list(self._by_place[node]):
            self.note_move(node, code, now)
        del self._by_place[node]

    def expected_at(self, code: str) -> set[int]:
        """The accounts that the table expected where it was last listed."""
        listings = (tables[code].listing for tables in self._by_place.values() if code in tables)
        return {account for listing in listings for account in listing.expected}

    def own_listings(self) -> list[Listing]:
        return [table.listing for table in self._by_place["here"].values()]

    def _hide(self, table: ListedTable) -> None:
        key = table.listing.key
        if key in self._with_seats:
            self._with_seats[key].pop(table, None)
            if not self._with_seats[key]:
                del self._with_seats[key]

    # Searches

    def best_table(self, key: SearchKey, version: int, account: int) -> ListedTable | None:
        """One that expects the account, or else the fullest. A table that is changing nodes comes last.

        A table of an older version than the search's gets no newcomer, since it may not read their profile.
        """

        def suits(table: ListedTable) -> bool:
            listing = table.listing
            return account in listing.expected or (listing.version >= version and table.has_seat_for(account))

        def rank(table: ListedTable) -> tuple[bool, bool, int]:
            listing = table.listing
            return account not in listing.expected, table.place == "moving", listing.free_seats - len(table.waiting)

        return min(filter(suits, self._with_seats.get(key, ())), key=rank, default=None)

    def wait_for(self, table: ListedTable, search: Search) -> None:
        table.waiting[search.account] = search
        self._waits[search] = table

    def waiting_search(self, node: int, code: str, account: int) -> Search | None:
        table = self._by_place[node].get(code)
        return None if table is None else table.waiting.get(account)

    def end_wait(self, search: Search) -> None:
        """If the search waits for a table, others may have the seat that it was counting on."""
        if (table := self._waits.pop(search, None)) is not None:
            del table.waiting[search.account]
            self._changes.setdefault(search.key, [])

    def send_back(self, search: Search) -> None:
        """The table that the search waits for has no seat for it after all."""
        self.end_wait(search)
        self._changes[search.key].append(search)
