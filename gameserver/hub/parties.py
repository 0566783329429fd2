"""Chooses who shares a match, from a queue in which some search together. A party is never split."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms.policy import RoomPolicy
from gameserver.rooms.teams import Entrant, Layout

if TYPE_CHECKING:
    from gameserver.hub.queue import Search

# So many ways to fill the teams are kept at a time, divided by the number of seats. Up to 12 seats that is all of them.
MAX_FILLINGS = 1280

_Filling = tuple[int, ...]
"""How many players each team has, the fullest first."""


def check_party(plugin: Plugin, policy: RoomPolicy, size: int) -> None:
    """Refuse a party that no public match with this policy could hold beside an opponent."""
    if policy.open_table or plugin.has_standing_room:
        raise Rejected("no_parties")
    layout = Layout.of(plugin, policy)
    limit = min(layout.most_seats - 1, layout.team_sizes(layout.most_seats)[0])
    if size > limit:
        raise Rejected("party_too_large", limit=limit)


def policy_for(group: Sequence["Search"]) -> RoomPolicy:
    """Without teams a party's players are rivals, and could lose to each other on purpose, so nobody is rated."""
    policy = group[0].policy
    has_party = headcount(group) > len(group)
    return replace(policy, rated=False) if has_party and policy.teams is None else policy


def entrants_of(group: Sequence["Search"]) -> list[Entrant]:
    """For a match whose teams are to be balanced. Those of an open table change as players come and go."""
    policy = group[0].policy
    if policy.teams is None or policy.open_table:
        return []
    return [Entrant(search.accounts, search.skill) for search in group]


def headcount(searches: Iterable["Search"]) -> int:
    return sum(search.size for search in searches)


def first_group(layout: Layout, searches: Sequence["Search"]) -> list["Search"]:
    """The first search that can have a match, and then the others of its fullest match, the nearest in skill."""
    tried_sizes = set()
    for head in searches:
        # Whether a search can have a match depends on nothing but its size.
        if head.size in tried_sizes:
            continue
        tried_sizes.add(head.size)
        others = [search for search in searches if search is not head]
        others.sort(key=lambda search: abs(search.skill - head.skill))
        if group := _fullest_group(layout, [head], others):
            return group
    return []


def full_group(layout: Layout, searches: Sequence["Search"], spread: float) -> list["Search"]:
    """A match with a player in every seat, whose skills lie within the spread. Earlier searches are preferred."""
    for lowest in _bands(layout, searches, spread):
        group = _fullest_group(layout, [], [search for search in searches if 0 <= search.skill - lowest <= spread])
        if headcount(group) == layout.most_seats:
            return group
    return []


def _bands(layout: Layout, searches: Sequence["Search"], spread: float) -> Iterator[float]:
    """The lowest skill of each band that has enough players. Of bands that offer the same sizes, it gives one."""
    ranked = sorted(searches, key=lambda search: search.skill)
    sizes: Counter[int] = Counter()
    tried = set()
    end = 0
    for lowest in ranked:
        while end < len(ranked) and ranked[end].skill - lowest.skill <= spread:
            sizes[ranked[end].size] += 1
            end += 1
        offer = frozenset((size, min(count, layout.most_seats // size)) for size, count in sizes.items())
        if offer not in tried and sum(size * count for size, count in offer) >= layout.most_seats:
            tried.add(offer)
            yield lowest.skill
        sizes[lowest.size] -= 1


def _fullest_group(layout: Layout, head: list["Search"], others: Iterable["Search"]) -> list["Search"]:
    """The head, if there is one, and the others that bring most players. Of equal groups, the one found first."""
    largest = layout.team_sizes(layout.most_seats)
    start = (headcount(head), *[0] * (layout.teams - 1))
    groups = {start: head}
    seats_offered: Counter[int] = Counter()
    for search in others:
        # No match could use more searches of one size than fill it.
        seats_offered[search.size] += search.size
        if seats_offered[search.size] > layout.most_seats:
            continue
        for filling, group in list(groups.items()):
            for fuller in _fillings_with(filling, search.size):
                if fuller not in groups and _fits(fuller, largest):
                    groups[fuller] = [*group, search]
        groups = _most_promising(groups, layout)
    matches = [group for filling, group in groups.items() if _is_match(layout, filling, len(group))]
    return max(matches, key=headcount, default=[])


def _fillings_with(filling: _Filling, size: int) -> Iterator[_Filling]:
    for players in set(filling):
        teams = list(filling)
        teams[teams.index(players)] += size
        yield tuple(sorted(teams, reverse=True))


def _fits(filling: _Filling, sizes: Sequence[int]) -> bool:
    return all(players <= size for players, size in zip(filling, sizes, strict=True))


def _is_match(layout: Layout, filling: _Filling, searches: int) -> bool:
    players = sum(filling)
    return layout.has_enough(players, searches) and _fits(filling, layout.team_sizes(layout.seat_counts(players)[-1]))


def _most_promising(groups: dict[_Filling, list["Search"]], layout: Layout) -> dict[_Filling, list["Search"]]:
    """Of the fullest, those that leave whole teams free for parties, and those that need no bots to be even."""
    limit = max(8, MAX_FILLINGS // layout.most_seats)
    if len(groups) <= limit:
        return groups
    tightest = heapq.nlargest(limit // 2, groups, key=lambda filling: (sum(filling), filling))
    evenest = heapq.nsmallest(limit // 2, groups, key=lambda filling: (-sum(filling), filling))
    return {filling: groups[filling] for filling in (*tightest, *evenest)}
