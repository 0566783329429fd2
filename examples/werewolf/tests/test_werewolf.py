from collections import Counter
from random import Random

import pytest
from gameserver_werewolf import Attack, Inspect, Vote, Werewolf

from gameserver import Rejected
from gameserver.testing import Table

NIGHT, DAY = 30, 120
SEATS = WOLF, OTHER_WOLF, SEER, ANA, BEN, CARL, DORA, EVA = range(8)
EVERYBODY = {*SEATS, None}


class FixedRoles(Werewolf):
    def deal(self, seats, random):
        return ["wolf", "wolf", "seer"] + ["villager"] * (seats - 3)


@pytest.fixture
def table():
    return Table(FixedRoles, ["Wolf", "Other wolf", "Seer", "Ana", "Ben", "Carl", "Dora", "Eva"])


def night(table, victim):
    table.act(table.state.wolves[0], Attack(victim))
    table.advance(NIGHT)


def day(table, accused):
    table.act(next(seat for seat in table.state.living if seat != accused), Vote(accused))
    table.advance(DAY)


def refusal(table, seat, event, argument):
    with pytest.raises(Rejected) as refused:
        table.send(seat, event, argument)
    return refused.value.code


def who_read(table, text):
    return {
        viewer
        for viewer in EVERYBODY
        if any(event == "chat" and data["msg"] == text for event, data in table.events(viewer))
    }


def who_hears(table, seat):
    text = f"line {sum(len(table.events(viewer)) for viewer in EVERYBODY)}"
    table.send(seat, "chat", text)
    return who_read(table, text)


@pytest.mark.parametrize(("players", "wolves"), [(5, 1), (6, 1), (7, 2), (9, 2), (10, 3), (12, 3)])
def test_the_number_of_wolves_follows_the_number_of_players(players, wolves):
    roles = Table(Werewolf, players).state.roles
    assert Counter(roles) == {"wolf": wolves, "seer": 1, "villager": players - wolves - 1}


@pytest.mark.parametrize(("players", "code"), [(4, "too_few_players"), (13, "room_full")])
def test_it_takes_five_to_twelve(players, code):
    with pytest.raises(Rejected) as refused:
        Table(Werewolf, players)
    assert refused.value.code == code


def test_wolves_know_each_other_and_all_others_only_themselves(table):
    def known(viewer):
        return {seat: role for seat, role in enumerate(table.view(viewer)["roles"]) if role}

    assert known(WOLF) == known(OTHER_WOLF) == {WOLF: "wolf", OTHER_WOLF: "wolf"}
    assert (known(SEER), known(ANA), known(None)) == ({SEER: "seer"}, {ANA: "villager"}, {})
    night(table, ANA)
    day(table, WOLF)
    assert (known(ANA), known(None)) == ({ANA: "villager"}, {})


def test_night_and_day_end_by_the_clock_even_when_all_have_acted(table):
    table.act(WOLF, Attack(ANA))
    table.act(OTHER_WOLF, Attack(ANA))
    table.act(SEER, Inspect(BEN))
    table.advance(NIGHT - 0.5)
    assert (table.view(None)["phase"], table.view(None)["deaths"]) == ("night", [])
    table.advance(0.5)
    for seat in table.view(None)["living"]:
        table.act(seat, Vote(BEN if seat == CARL else CARL))
    table.advance(DAY - 0.5)
    assert table.view(None)["phase"] == "day"
    assert table.view(None)["choices"] == [CARL, CARL, CARL, None, CARL, BEN, CARL, CARL]
    table.advance(0.5)
    assert table.view(None)["deaths"] == [{"seat": ANA, "phase": "night"}, {"seat": CARL, "phase": "day"}]
    assert (table.view(None)["phase"], table.view(None)["ends_at"]) == ("night", 2 * NIGHT + DAY)


def test_the_seer_alone_is_told_what_it_saw(table):
    table.act(SEER, Inspect(WOLF))
    assert who_read(table, "You see that Wolf is a wolf") == {SEER}
    assert refusal(table, SEER, "inspect", ANA) == "not_your_turn"
    assert {viewer for viewer in EVERYBODY if table.view(viewer)["roles"][WOLF]} == {WOLF, OTHER_WOLF, SEER}
    assert {viewer for viewer in EVERYBODY if table.view(viewer)["choices"][SEER] == WOLF} == {SEER}


def test_only_wolves_see_whom_a_wolf_attacks(table):
    table.act(WOLF, Attack(ANA))
    assert {viewer for viewer in EVERYBODY if table.view(viewer)["choices"][WOLF] == ANA} == {WOLF, OTHER_WOLF}


def test_each_role_has_only_its_own_action(table):
    assert refusal(table, WOLF, "attack", OTHER_WOLF) == "illegal_action"
    assert refusal(table, WOLF, "inspect", ANA) == "illegal_action"
    assert refusal(table, SEER, "attack", ANA) == "illegal_action"
    assert refusal(table, ANA, "attack", BEN) == "not_your_turn"
    night(table, ANA)
    assert refusal(table, ANA, "vote", WOLF) == "not_your_turn"
    assert {refusal(table, BEN, "vote", target) for target in (ANA, BEN, -1, 8)} == {"illegal_action"}


def test_wolves_talk_at_night_and_the_dead_among_themselves(table):
    assert who_hears(table, WOLF) == {WOLF, OTHER_WOLF}
    assert refusal(table, ANA, "chat", "Hello?") == refusal(table, SEER, "chat", "Hello?") == "no_audience"
    night(table, ANA)
    assert who_hears(table, WOLF) == who_hears(table, BEN) == EVERYBODY
    assert who_hears(table, ANA) == {ANA}
    day(table, WOLF)
    assert who_hears(table, WOLF) == who_hears(table, ANA) == {WOLF, ANA}
    assert who_hears(table, OTHER_WOLF) == {OTHER_WOLF}


def test_a_tie_banishes_nobody(table):
    night(table, ANA)
    table.act(BEN, Vote(WOLF))
    table.act(WOLF, Vote(BEN))
    table.advance(DAY)
    assert len(table.view(None)["living"]) == 7


def test_a_lot_decides_between_the_wolves_choices():
    victims = set()
    for seed in range(8):
        table = Table(FixedRoles, 8, seed=seed)
        table.act(OTHER_WOLF, Attack(BEN))
        night(table, ANA)
        victims.add(table.state.deaths[0].seat)
    assert victims == {ANA, BEN}


def test_the_village_wins_together_with_its_dead_and_roles_are_revealed(table):
    night(table, SEER)
    day(table, WOLF)
    night(table, ANA)
    day(table, OTHER_WOLF)
    assert table.result == [2, 2, 1, 1, 1, 1, 1, 1]
    assert (table.view(None)["winner"], table.view(None)["roles"]) == ("village", table.state.roles)


def test_the_wolves_win_together_with_their_dead(table):
    for victim, accused in ((SEER, WOLF), (ANA, BEN), (CARL, DORA)):
        night(table, victim)
        day(table, accused)
    assert table.result == [1, 1, 2, 2, 2, 2, 2, 2]


def test_a_match_in_which_nobody_acts_or_stays_connected_still_ends(table):
    for seat in SEATS:
        table.drop(seat)
    table.advance(4 * NIGHT + 3 * DAY)
    assert table.view(None)["winner"] == "wolves"


def test_a_bot_takes_a_leavers_role_in_the_smallest_village_too():
    table = Table(Werewolf, 5)
    [wolf] = table.state.wolves
    table.send(wolf, "leave")
    table.advance(1)
    assert wolf in table.state.choices
    assert refusal(table, (wolf + 1) % 5, "pause_game", True) == "not_pausable"


def test_bots_use_what_they_know(table):
    table.act(SEER, Inspect(WOLF))
    table.act(WOLF, Attack(ANA))
    rules = Werewolf()

    def choices(seat):
        return {rules.bot(table.state, seat, Random(seed)) for seed in range(20)}

    assert choices(OTHER_WOLF) == {Attack(ANA)}
    table.advance(NIGHT)
    table.act(BEN, Vote(OTHER_WOLF))
    assert (choices(SEER), choices(CARL)) == ({Vote(WOLF)}, {Vote(OTHER_WOLF)})
    assert Vote(OTHER_WOLF) not in choices(WOLF)


@pytest.mark.parametrize("players", [5, 12])
def test_a_resampled_village_looks_the_same_to_its_viewer_all_through_a_match(players):
    table, rules, random = Table(Werewolf, 1, bots=players - 1), Werewolf(), Random(0)
    changed = set()
    while table.result is None:
        table.advance(25)
        for seat in range(players):
            imagined = rules.resample(table.state, seat, random)
            assert rules.view(imagined, seat) == rules.view(table.state, seat)
            assert (seat in rules.to_act(imagined)) == (seat in rules.to_act(table.state))
            assert Counter(imagined.roles) == Counter(table.state.roles)
            if imagined.roles != table.state.roles:
                changed.add(seat)
    assert changed == set(range(players))
