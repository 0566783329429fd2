"""Which searches a queue matches when some are parties, and how they are split into teams."""

from collections import Counter
from itertools import combinations, product
from random import Random

import pytest

from gameserver.hub.parties import first_group, full_group, headcount
from gameserver.hub.queue import CLOSE_SKILL, Queue, Search
from gameserver.rooms.seats import MAX_BOTS
from gameserver.rooms.teams import Entrant, Layout, line_up

WAIT = 10


def layout_of(teams, seats, *, fewest=2, bots=False):
    return Layout(teams, fewest, seats, MAX_BOTS if bots else 0)


def search_of(number, size, skill=0, since=0):
    party = tuple(range(100 * number, 100 * number + size))
    return Search(None, b"", None, party[0], skill, None, None, since, party)


def queue_of(layout, sizes):
    queue = Queue(layout, WAIT)
    for size in sizes:
        add(queue, size, 0)
    return queue


def add(queue, size, since, skill=0):
    search = search_of(len(queue.searches), size, skill, since)
    queue.searches[search.account] = search


def matched(queue, now):
    return [search.size for search in queue.next_group(now)]


def entrants_of(group):
    return [Entrant(search.accounts, search.skill) for search in group]


@pytest.mark.parametrize(
    ("layout", "sizes", "at_once", "after_the_wait"),
    [
        (layout_of(2, 4), [2, 1, 2, 1], [2, 2], [2, 2]),
        (layout_of(2, 4), [2, 1], [], [2, 1]),
        (layout_of(2, 4), [2], [], []),
        (layout_of(2, 4, fewest=1, bots=True), [2], [], [2]),
        (layout_of(2, 6), [3, 1], [], []),
        (layout_of(2, 6, bots=True), [3, 1], [], [3, 1]),
        (layout_of(2, 6), [2, 2, 2], [], [2, 2]),
        (layout_of(2, 12), [3, 3, 2, 2, 2], [3, 3, 2, 2, 2], [3, 3, 2, 2, 2]),
        (layout_of(2, 8, fewest=8), [3, 3, 2, 2, 1], [3, 2, 2, 1], [3, 2, 2, 1]),
        (layout_of(1, 4), [3, 2, 1], [3, 1], [3, 1]),
    ],
)
def test_a_full_match_starts_at_once_and_a_smaller_one_after_the_wait(layout, sizes, at_once, after_the_wait):
    queue = queue_of(layout, sizes)
    assert (matched(queue, 0), matched(queue, WAIT)) == (at_once, after_the_wait)


def test_a_full_match_of_distant_skills_waits_and_then_takes_the_nearest():
    queue = queue_of(layout_of(2, 4), [2])
    add(queue, 2, 0, skill=30)
    add(queue, 2, 0, skill=-10)
    assert queue.next_group(WAIT - 1) == []
    assert [search.skill for search in queue.next_group(WAIT)] == [0, -10]


def test_players_gather_for_a_large_party_and_do_not_pair_off_before_its_eyes():
    queue = queue_of(layout_of(2, 8), [4])
    add(queue, 1, 100)
    add(queue, 1, 105)
    assert (matched(queue, 115), queue.next_chance(115)) == ([], 130)
    assert matched(queue, 135) == [1, 1]
    add(queue, 1, 120)
    assert matched(queue, 120) == [4, 1, 1, 1]


def test_parties_that_fit_into_no_match_hold_up_no_full_one_however_many_they_are():
    queue = queue_of(layout_of(2, 8, fewest=8), [3] * 500 + [4, 2, 2])
    assert sorted(matched(queue, 0)) == sorted(matched(queue, 3 * WAIT)) == [2, 2, 4]


# Against brute force


def team_sizes(layout, players, seats):
    """Every even way to share the seats, if a match of so many players may have that many."""
    most = min(layout.most_seats, players + layout.most_bots)
    if seats <= most and (seats == most or seats < layout.teams or seats % layout.teams == 0):
        smaller = seats // layout.teams
        yield from (sizes for sizes in product((smaller, smaller + 1), repeat=layout.teams) if sum(sizes) == seats)


def gap_of(skills, sizes):
    strengths = [25 * size + skills[team] for team, size in enumerate(sizes)]
    return max(strengths) - min(strengths)


def outcomes(layout, group):
    """The seats and the gap of every match that these searches could make, the fewest seats first."""
    players = headcount(group)
    if players < layout.fewest_players or (len(group) < 2 and layout.fewest_players > 1):
        return
    for seats in range(players, layout.most_seats + 1):
        choices = product(range(layout.teams), repeat=len(group))
        for sizes, teams in product(team_sizes(layout, players, seats), choices):
            counts, skills = Counter(), Counter()
            for search, team in zip(group, teams, strict=True):
                counts[team] += search.size
                skills[team] += search.size * search.skill
            if all(counts[team] <= size for team, size in enumerate(sizes)):
                yield seats, gap_of(skills, sizes)


def random_queue(random, most_searches):
    teams = random.choice([1, 2, 2, 2, 3])
    seats = random.randint(max(2, teams), 10)
    fewest = random.choice([1, 2, 2, seats])
    layout = Layout(teams, fewest, seats, random.choice([0, 1, MAX_BOTS]))
    largest = min(seats - 1, layout.team_sizes(seats)[0])
    sizes = [random.choice([1, random.randint(1, largest)]) for _ in range(random.randint(1, most_searches))]
    return layout, [search_of(number, size, random.gauss(0, 5)) for number, size in enumerate(sizes)]


def seats_and_gap(layout, group):
    """Of the teams that the room would form. They must be even, and keep each party together."""
    lineup = line_up(layout, entrants_of(group))
    if lineup is None:
        return None
    counts, skills = Counter([*lineup.team_of.values(), *lineup.bots]), Counter()
    for search in group:
        [team] = {lineup.team_of[account] for account in search.accounts}
        skills[team] += search.size * search.skill
    sizes = [counts[team] for team in range(layout.teams)]
    assert max(sizes) - min(sizes) <= 1
    assert len(set(lineup.team_of.values())) >= min(2, len(group), layout.teams)
    return sum(sizes), gap_of(skills, sizes)


def test_no_split_has_fewer_bots_or_closer_teams():
    made = 0
    for seed in range(600):
        layout, group = random_queue(Random(seed), 6)
        best = min(outcomes(layout, group), default=None)
        assert seats_and_gap(layout, group) == pytest.approx(best), seed
        made += best is not None
    assert made > 200


def test_five_against_five_and_six_against_six_are_split_exactly():
    for seed, players in enumerate([10, 12]):
        random, layout = Random(seed), layout_of(2, players)
        group = [search_of(number, 1, random.gauss(3, 6)) for number in range(players)]
        assert seats_and_gap(layout, group) == pytest.approx(min(outcomes(layout, group)))


def test_the_first_search_that_can_have_a_match_gets_the_fullest():
    for seed in range(300):
        layout, searches = random_queue(Random(seed), 6)
        subsets = (group for count in range(1, 7) for group in combinations(searches, count))
        possible = [group for group in subsets if any(outcomes(layout, group))]
        head = next((search for search in searches if any(search in group for group in possible)), None)
        group = first_group(layout, searches)
        assert group[:1] == ([head] if head else []), seed
        assert headcount(group) == max((headcount(each) for each in possible if head in each), default=0), seed
        assert not group or seats_and_gap(layout, group), seed

        def is_ideal(group, layout=layout):
            skills = [search.skill for search in group]
            return headcount(group) == layout.most_seats and max(skills) - min(skills) <= CLOSE_SKILL

        group = full_group(layout, searches, CLOSE_SKILL)
        assert bool(group) == any(map(is_ideal, possible)), seed
        assert not group or (is_ideal(group) and seats_and_gap(layout, group)), seed


@pytest.mark.parametrize(("teams", "seats", "largest"), [(2, 100, 9), (25, 100, 4), (10, 60, 6), (2, 1024, 2)])
def test_a_large_match_is_filled_and_split(teams, seats, largest):
    random, layout = Random(seats + teams), layout_of(teams, seats)
    searches = [search_of(number, random.randint(1, largest), random.gauss(0, 2)) for number in range(seats)]
    group = first_group(layout, searches)
    assert headcount(group) == seats
    assert seats_and_gap(layout, group)[1] < (1 if teams == 2 else 25)
