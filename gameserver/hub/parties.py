"""Forms matches from a queue in which some search together. A party is never split, and plays on one team."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms.policy import RoomPolicy

if TYPE_CHECKING:
    from gameserver.hub.queue import Search


def check_party(plugin: Plugin, policy: RoomPolicy, size: int) -> None:
    """Refuse a party that no public match with this policy could hold beside an opponent."""
    if policy.open_table or plugin.has_standing_room:
        raise Rejected("no_parties")
    seats = plugin.game.max_players
    limit = min(seats - 1, math.ceil(seats / (policy.teams or 1)))
    if size > limit:
        raise Rejected("party_too_large", limit=limit)


def group_around(head: "Search", searches: Iterable["Search"]) -> list["Search"]:
    """The head and as many others as fit, the nearest in skill first. It is empty if they make no match."""
    plugin, teams = head.plugin, head.policy.teams or 1
    group = [head]
    for search in sorted(searches, key=lambda search: abs(search.skill - head.skill)):
        if headcount(group) == plugin.game.max_players:
            break
        if search is not head and _split([*group, search], teams, plugin.game.max_players) is not None:
            group.append(search)
    # A match that is not full has smaller teams, for which a party may be too large.
    while len(group) > 1 and _split(group, teams, headcount(group)) is None:
        group.remove(max(reversed(group[1:]), key=lambda search: len(search.accounts)))
    return group if len(group) > 1 and headcount(group) >= plugin.fewest_matched else []


def teams_for(group: Sequence["Search"]) -> dict[int, int]:
    """Each account's team, if there are teams and a party to keep together."""
    teams = group[0].policy.teams
    if teams is None or headcount(group) == len(group):
        return {}
    return _split(group, teams, headcount(group)) or {}


def policy_for(group: Sequence["Search"]) -> RoomPolicy:
    """Without teams a party's players are rivals, and could lose to each other on purpose, so nobody is rated."""
    policy = group[0].policy
    has_party = headcount(group) > len(group)
    return replace(policy, rated=False) if has_party and policy.teams is None else policy


def headcount(searches: Iterable["Search"]) -> int:
    return sum(len(search.accounts) for search in searches)


def _split(group: Sequence["Search"], teams: int, seats: int) -> dict[int, int] | None:
    """Each account's team, with the seats shared evenly among the teams. The largest party goes where most are free."""
    smaller, larger_teams = divmod(seats, teams)
    free = [smaller + (team < larger_teams) for team in range(teams)]
    team_of: dict[int, int] = {}
    for search in sorted(group, key=lambda search: -len(search.accounts)):
        team = free.index(max(free))
        free[team] -= len(search.accounts)
        if free[team] < 0:
            return None
        team_of |= dict.fromkeys(search.accounts, team)
    return team_of
