"""Pairings and standings, over whole tournaments that are played on paper."""

from collections import Counter
from functools import cache
from itertools import combinations
from random import Random

import pytest
from msgspec.structs import replace

from gameserver.tournaments import round_robin
from gameserver.tournaments.document import document_of
from gameserver.tournaments.endings import next_attempt
from gameserver.tournaments.records import Entrant, Pairing, Tournament
from gameserver.tournaments.rounds import count_rounds, plan_next_round


class Paper:
    """An entrant's account is their seed."""

    def __init__(self, format, size, rounds=None):
        rounds = rounds or count_rounds(format, size)
        self.tournament = Tournament(1, "Cup", "nim", format, "{}", 0, "playing", 0, rounds, None, 0)
        self.entrants = [Entrant(seed, f"p{seed}", seed) for seed in range(1, size + 1)]
        self.pairings = []

    def play_round(self, decide):
        """Gives its first attempts, or None after the last round."""
        self.entrants, paired = plan_next_round(self.tournament, self.entrants, self.pairings)
        for pairing in paired or ():
            while pairing is not None:
                self.pairings.append(pairing if pairing.ending else decide(pairing))
                pairing = next_attempt(self.pairings[-1], self.tournament.format)
        self.tournament.round += paired is not None
        return paired

    def play(self, decide):
        while self.play_round(decide) is not None:
            pass
        return self.standings()

    def standings(self):
        return document_of(self.tournament, self.entrants, self.pairings).standings

    def seats_of(self, account):
        return [each.players.index(account) for each in self.pairings if each.second and account in each.players]


def won_by(winner, pairing):
    return replace(pairing, ending="draw" if winner is None else "win", winner=winner)


def better_seed(pairing):
    return won_by(min(pairing.players), pairing)


def by_chance(seed):
    random = Random(seed)
    return lambda pairing: won_by(random.choice([*pairing.players, None]), pairing)


def test_a_round_robin_of_six_is_the_berger_table():
    table = " | ".join(
        " ".join(f"{first}-{second}" for first, second in round_robin.pair(range(1, 7), round)) for round in range(1, 6)
    )
    assert table == "1-6 2-5 3-4 | 6-4 5-3 1-2 | 2-6 3-1 4-5 | 6-5 1-4 2-3 | 3-6 4-2 5-1"


@pytest.mark.parametrize("size", [*range(2, 12), 64])
def test_in_a_round_robin_all_meet_once_rest_once_and_alternate_seats(size):
    paper = Paper("round_robin", size)
    standings = paper.play(by_chance(size))
    met = [tuple(sorted(pairing.players)) for pairing in paper.pairings if pairing.second]
    assert sorted(met) == list(combinations(range(1, size + 1), 2))
    assert sum(line.points for line in standings) == len(met)
    assert {line.byes for line in standings} == {size % 2}
    for line in standings:
        seats = "".join(map(str, paper.seats_of(line.account)))
        assert abs(seats.count("0") - seats.count("1")) <= 1 and "000" not in seats and "111" not in seats


def fewest_repeats(players, met):
    """By trying every pairing. An odd one out sits idle."""

    @cache
    def fewest(left):
        if len(left) < 2:
            return 0
        top, *others = sorted(left)
        counts = [(frozenset({top, other}) in met) + fewest(left - {top, other}) for other in others]
        return min(counts + ([fewest(left - {top})] if len(left) % 2 else []))

    return fewest(frozenset(players))


@pytest.mark.parametrize("size", range(2, 13))
def test_swiss_repeats_no_pair_that_another_pairing_would_spare(size):
    for seed in range(6):
        paper, decide, met = Paper("swiss", size, rounds=size + 1), by_chance(seed), set()
        while (paired := paper.play_round(decide)) is not None:
            playing = [entrant.account for entrant in paper.entrants if entrant.status == "entered"]
            assert sorted(account for pairing in paired for account in pairing.players) == playing
            pairs = [frozenset(pairing.players) for pairing in paired if pairing.second]
            assert sum(pair in met for pair in pairs) == fewest_repeats(playing, met)
            met.update(pairs)
            if seed % 3 == 0 and paper.tournament.round == 2:
                paper.entrants[seed % size].status = "withdrawn"


@pytest.mark.parametrize("size", [5, 9, 16, 33, 256])
def test_swiss_rotates_byes_balances_seats_and_finds_one_winner(size):
    paper = Paper("swiss", size)
    standings = paper.play(by_chance(size))
    assert max(line.byes for line in standings) == size % 2
    assert sum(line.points for line in standings) == len(paper.pairings)
    for line in standings:
        seats = paper.seats_of(line.account)
        assert abs(seats.count(0) - seats.count(1)) <= 2
    first, second, *_ = Paper("swiss", size).play(better_seed)
    assert (first.seed, first.points) == (1, paper.tournament.last_round) and second.points < first.points


def test_swiss_pairs_the_upper_half_with_the_lower_and_then_equal_points():
    paper = Paper("swiss", 9)
    assert [each.players for each in paper.play_round(better_seed)] == [(1, 5), (6, 2), (3, 7), (8, 4), (9,)]
    assert [each.players for each in paper.play_round(better_seed)][:2] == [(4, 1), (2, 3)]


@pytest.mark.parametrize("size", [2, 3, 5, 8, 13, 100])
def test_in_a_knockout_the_best_seeds_get_the_byes_and_meet_last(size):
    paper = Paper("knockout", size)
    standings = paper.play(better_seed)
    byes = [pairing.first for pairing in paper.pairings if pairing.second is None]
    assert sorted(byes) == list(range(1, 2**paper.tournament.last_round - size + 1))
    assert sorted(paper.pairings[-1].players) == [1, 2] == [line.seed for line in standings[:2]]
    assert Counter(line.losses for line in standings) == {0: 1, 1: size - 1}


def test_a_drawn_knockout_match_is_played_again_with_seats_swapped_and_at_last_goes_to_the_better_seed():
    paper = Paper("knockout", 2)
    standings = paper.play(lambda pairing: won_by(None, pairing))
    assert [pairing.players for pairing in paper.pairings] == [(1, 2), (2, 1), (1, 2)]
    assert [(line.seed, line.points, line.tie_breaks["rounds_won"]) for line in standings] == [(1, 1.5, 1), (2, 1.5, 0)]


def test_when_both_miss_a_knockout_match_their_next_opponent_has_a_bye():
    paper = Paper("knockout", 4)
    standings = paper.play(lambda each: replace(each, ending="no_show") if 1 in each.players else better_seed(each))
    assert (paper.pairings[-1].ending, standings[0].seed) == ("bye", 2)


def test_two_missed_matches_in_a_row_withdraw_an_entrant_who_then_loses_the_rest_unplayed():
    paper = Paper("round_robin", 6)
    missed = lambda each: replace(each, ending="no_show", winner=each.opponent_of(1))  # noqa: E731
    last = paper.play(lambda each: missed(each) if 1 in each.players else better_seed(each))[-1]
    assert (last.seed, last.status, last.losses) == (1, "withdrawn", 5)
    assert [each.ending for each in paper.pairings if 1 in each.players] == ["no_show"] * 2 + ["forfeit"] * 3


def ranking(format, size, results):
    """Each result is the two players and the winner."""
    paper = Paper(format, size)
    paper.tournament.round = 1
    paper.pairings = [won_by(winner, Pairing(1, 1, 1, first, second)) for first, second, winner in results]
    return [(line.seed, line.points, *line.tie_breaks.values()) for line in paper.standings()]


def test_ties_are_broken_as_the_manual_says():
    # 2 has beaten 1, and 4 has beaten 3.
    results = [(1, 2, 2), (1, 3, 1), (1, 4, 1), (2, 3, 3), (2, 4, 2), (3, 4, 4)]
    assert ranking("round_robin", 4, results) == [(2, 2, 1, 3, 2), (1, 2, 0, 2, 2), (4, 1, 1, 1, 1), (3, 1, 0, 2, 1)]
    # 3 has met stronger opponents than 2 has. Nothing tells 5 from 6 but the seed.
    results = [(1, 3, 1), (2, 4, 2), (1, 2, 1), (3, 7, 3), (7, 8, 7), (5, 6, None)]
    assert [line[0] for line in ranking("swiss", 8, results)] == [1, 3, 2, 7, 5, 6, 4, 8]


def test_a_removed_entrant_is_last_and_equal_names_are_numbered():
    paper = Paper("swiss", 4)
    paper.play(better_seed)
    paper.entrants = [replace(entrant, name="Ana") for entrant in paper.entrants]
    paper.entrants[0].status = "removed"
    assert [line.name for line in paper.standings()] == ["Ana (2)", "Ana (3)", "Ana (4)", "Ana"]
