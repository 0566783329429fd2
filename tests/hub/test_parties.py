"""Which searches a queue matches when some are parties."""

from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from gameserver.hub.parties import headcount, teams_for
from gameserver.hub.queue import Queue, Search
from gameserver.rooms.lobby import assign_teams
from gameserver.rooms.policy import RoomPolicy
from gameserver.rooms.seats import Seat

WAIT = 10


def queue_of(sizes, seats, teams):
    plugin = SimpleNamespace(fewest_matched=2, game=SimpleNamespace(max_players=seats))
    queue = Queue(plugin, WAIT)
    for number, size in enumerate(sizes):
        party = tuple(range(10 * number, 10 * number + size))
        queue.searches[party[0]] = Search(plugin, b"", RoomPolicy(teams=teams), party[0], 0, None, None, party=party)
    return queue


def matched(sizes, seats, teams, now):
    return [len(search.accounts) for search in queue_of(sizes, seats, teams).next_group(now)]


def test_a_full_match_starts_at_once_and_a_smaller_one_only_with_even_teams():
    assert matched([2, 1, 2, 1], 4, 2, 0) == [2, 1, 1]
    assert matched([2, 1], 4, 2, 0) == []
    assert matched([2, 1], 4, 2, WAIT) == [2, 1]
    assert matched([3, 1], 6, 2, WAIT) == matched([2], 4, 2, WAIT) == []
    assert matched([2, 2, 2], 6, 2, WAIT) == [2, 2]
    assert matched([4, 1, 1], 8, 2, WAIT) == [1, 1]
    assert matched([3, 2, 1], 4, None, 0) == [3, 1]


@given(st.lists(st.integers(1, 4), max_size=8), st.integers(2, 12), st.integers(2, 4), st.randoms())
def test_the_room_keeps_each_party_on_one_team_in_whatever_order_they_sit_down(sizes, seats, teams, random):
    group = queue_of(sizes, seats, teams).next_group(WAIT)
    assert len(group) != 1 and headcount(group) <= seats
    chosen = teams_for(group) if group else {}
    table = [Seat("", account, team=chosen.get(account)) for search in group for account in search.accounts]
    random.shuffle(table)
    assign_teams(table, teams)
    for search in group:
        assert len({seat.team for seat in table if seat.account in search.accounts}) == 1
