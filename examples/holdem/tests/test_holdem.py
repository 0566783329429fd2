"""Hold'em, played through the real room. With the default options the blinds are 5 and 10, and everybody has 200."""

import json
from random import Random

import pytest
from gameserver_holdem import Call, Check, Fold, Holdem, Profile, Raise
from gameserver_holdem.cards import DECK

from gameserver import Rejected
from gameserver.testing import Table

PAUSE, TURN, AWAY = 3, 20, 300  # Seconds.
DRY_BOARD = "2c 7d 9h Js 3s"


def dealt(*stacks, hands=(), board=DRY_BOARD):
    """The first hand. The last seat has the big blind, so seat 0 acts first."""
    table = Table(Holdem, len(stacks))
    for seat, stack in enumerate(stacks):
        table.state.players[seat].chips = stack
    table.advance(PAUSE)
    for seat, cards in enumerate(hands):
        table.state.players[seat].cards = cards.split()
    if hands:
        table.state.deck = board.split()[::-1]
    return table


def play(table, *moves):
    for move in moves:
        table.act(table.state.turn, move)


def check_down(table):
    while table.state.turn is not None:
        play(table, Call() if table.view(table.state.turn)["to_call"] else Check())


def shown(table, field):
    return {each["seat"]: each[field] for each in table.view(None)["seats"]}


def chips(table):
    return list(shown(table, "chips").values())


def pots(table):
    return [(pot["chips"], pot["seats"]) for pot in table.view(None)["last_hand"]["pots"]]


def refusal(call, *arguments, **named):
    with pytest.raises(Rejected) as refused:
        call(*arguments, **named)
    return refused.value.code


def lines(table, seat):
    return [data["msg"] for event, data in table.events(seat) if event == "chat"]


# Blinds and betting


def test_the_alarm_deals_and_the_blinds_go_round():
    table = Table(Holdem, 3)
    assert table.view(0)["cards"] == []
    for number, (button, bets) in enumerate([(0, [0, 5, 10]), (1, [10, 0, 5]), (2, [5, 10, 0]), (0, [0, 5, 10])], 1):
        table.advance(PAUSE - 0.1)
        assert table.view(0)["current_turn"] is None
        table.advance(0.1)
        assert table.view(0)["hand_number"] == number
        assert (table.view(0)["button"], table.state.turn) == (button, button)
        assert list(shown(table, "bet").values()) == bets
        play(table, Fold(), Fold())


def test_heads_up_the_button_has_the_small_blind_and_is_first_only_before_the_flop():
    table = dealt(200, 200)
    assert (table.view(0)["button"], shown(table, "bet"), table.state.turn) == (0, {0: 5, 1: 10}, 0)
    play(table, Call(), Check())
    assert (len(table.view(0)["board"]), table.state.turn) == (3, 1)


@pytest.mark.parametrize(("leaver", "bets"), [(0, {1: 10, 2: 5}), (1, {0: 10, 2: 5}), (2, {0: 10, 1: 5})])
def test_nobody_has_the_big_blind_twice_when_three_become_two(leaver, bets):
    table = dealt(200, 200, 200)
    play(table, Fold(), Fold())
    table.send(leaver, "leave")
    table.advance(PAUSE)
    assert shown(table, "bet") == bets


def test_the_big_blind_may_raise_when_all_have_called():
    table = dealt(200, 200, 200)
    play(table, Call(), Call())
    assert (table.view(2)["to_call"], table.view(2)["raise_to"]) == (0, [20, 200])
    assert refusal(table.act, 2, Call()) == "nothing_to_call"


def test_a_short_big_blind_is_called_in_full():
    table = dealt(200, 200, 4)
    assert (table.view(0)["to_call"], table.view(0)["raise_to"]) == (10, [20, 200])


def test_blinds_that_leave_nothing_to_decide_go_straight_to_the_showdown():
    table = dealt(200, 4)
    assert table.state.turn is None
    assert [size for size, _ in pots(table)] == [8]


def test_a_raise_is_at_least_as_large_as_the_last():
    table = dealt(200, 200, 200)
    assert refusal(table.act, 0, Check()) == "cannot_check"
    assert {refusal(table.act, 0, Raise(to)) for to in (-20, 0, 19, 201, 2**62)} == {"bad_raise"}
    play(table, Raise(37))
    assert table.view(1)["raise_to"] == [64, 200]
    play(table, Raise(64), Call(), Call())
    assert table.view(1)["raise_to"] == [10, 136]


def test_a_short_all_in_does_not_reopen_the_betting():
    table = dealt(200, 65, 200)
    play(table, Raise(50), Raise(65))
    assert table.view(2)["raise_to"] == [105, 200]
    play(table, Call())
    assert table.view(0)["to_call"] == 15
    assert refusal(table.act, 0, Raise(200)) == "cannot_raise"


def test_short_all_ins_that_add_up_to_a_full_raise_reopen_it():
    table = dealt(200, 70, 90, 200)
    play(table, Raise(50), Raise(70), Raise(90), Call())
    assert table.view(0)["raise_to"] == [130, 200]


def test_nobody_raises_against_players_who_are_all_in():
    table = dealt(50, 200)
    play(table, Raise(50))
    assert table.send(1, "get_actions")["actions"] == [{"event": "fold"}, {"event": "call"}]


# Pots


def test_a_bet_that_nobody_calls_goes_back_and_no_cards_are_shown():
    table = dealt(200, 200, 200)
    play(table, Raise(80), Fold(), Fold())
    assert chips(table) == [215, 195, 190]
    assert table.view(None)["last_hand"]["shown"] == []
    assert lines(table, None)[-1] == "Player 1 wins 25"


def test_each_side_pot_goes_to_the_best_hand_that_paid_for_it():
    table = dealt(25, 60, 100, 200, hands=["Ac Ad", "Kc Kd", "Qc Qd", "4c 5d"])
    play(table, Raise(25), Raise(60), Raise(100), Call())
    assert pots(table) == [(4 * 25, [0]), (3 * 35, [1]), (2 * 40, [2])]
    assert chips(table) == [100, 105, 80, 100]


def test_the_largest_stack_can_win_every_pot():
    table = dealt(200, 25, 60, hands=["Ac Ad", "Kc Kd", "Qc Qd"])
    play(table, Raise(200), Call(), Call())
    assert pots(table) == [(75, [0]), (70, [0])]
    assert chips(table) == [285, 0, 0]


def test_a_folded_players_bets_stay_in_the_pots_that_they_reached():
    table = dealt(30, 200, 200, 200, hands=["Kc Kd", "Ac Ad", "Qc Qd", "4c 5d"])
    play(table, Raise(30), Raise(50), Call(), Call())
    play(table, Raise(20), Call(), Fold())
    check_down(table)
    assert pots(table) == [(4 * 30, [0]), (3 * 20 + 2 * 20, [2])]
    assert chips(table) == [120, 150, 230, 130]


def test_a_side_pot_is_split_with_its_odd_chip_to_the_left_of_the_button():
    table = dealt(21, 200, 200, 200, hands=["Ac Ad", "Kc Kd", "4c 5d", "Kh Ks"])
    play(table, Raise(21), Raise(46), Call(), Call())
    check_down(table)
    assert table.view(0)["button"] == 1
    assert pots(table) == [(84, [0]), (75, [3, 1])]
    assert chips(table) == [84, 154 + 37, 154, 154 + 38]


def test_two_odd_chips_go_to_two_players():
    table = dealt(200, 200, 200, 200, hands=["2c 3d", "2d 3h", "2h 3c", "4c 4d"], board="Ts Js Qs Ks As")
    play(table, Call(), Call(), Fold())
    check_down(table)
    assert chips(table) == [190 + 12, 190 + 11, 195, 190 + 12]


def test_hole_cards_reach_others_only_at_a_showdown():
    table = dealt(200, 200, 200)
    cards = {seat: table.view(seat)["cards"] for seat in range(3)}

    def known_to(viewer):
        received = json.dumps(table.events(viewer))
        return {seat for seat in cards if any(f'"{card}"' in received for card in cards[seat])}

    play(table, Fold(), Call(), *[Check()] * 6)
    assert [known_to(viewer) for viewer in (0, 1, 2, None)] == [{0}, {1}, {2}, set()]
    play(table, Check())
    assert [known_to(viewer) for viewer in (0, 1, 2, None)] == [{0, 1, 2}, {1, 2}, {1, 2}, {1, 2}]


def test_resample_changes_only_what_the_seat_cannot_see():
    table, game = dealt(200, 200, 200), Holdem()
    play(table, Call(), Call(), Check())
    other = game.resample(table.state, 1, Random(1))
    assert game.view(other, 1) == game.view(table.state, 1)
    assert other.players[0].cards != table.state.players[0].cards
    held = [card for player in other.players.values() for card in player.cards]
    assert sorted(held + other.board + other.deck) == sorted(DECK)


# Coming and going


def test_the_buy_in_comes_from_the_profile_and_the_chips_go_back_to_it():
    table = dealt(200, 200)
    assert table.profile(0).gold == table.profile(1).gold == 800
    play(table, Fold())
    table.send(0, "leave")
    table.send(1, "leave")
    assert [table.profile(0), table.profile(1)] == [Profile(995, 1000), Profile(1005, 1005)]
    assert table.cancelled


def test_a_seat_needs_the_whole_buy_in_and_a_free_chair():
    table = Table(Holdem, 5)
    assert refusal(table.join, profile=Profile(gold=199)) == "cannot_afford"
    assert table.profile(table.join(profile=Profile(gold=200))).gold == 0
    assert refusal(table.join) == "room_full"
    assert refusal(Table, Holdem, options={"buy_in": 9}) == "small_buy_in"


def test_a_newcomer_waits_for_the_next_hand():
    table = dealt(200, 200)
    seat = table.join()
    assert (table.view(seat)["cards"], shown(table, "in_hand")[seat]) == ([], False)
    play(table, Fold())
    table.advance(PAUSE)
    assert len(table.view(seat)["cards"]) == 2


def test_leaving_on_turn_passes_the_turn():
    table = dealt(200, 200, 200)
    play(table, Call())
    table.send(1, "leave")
    assert (table.profile(1).gold, table.view(2)["pot"], table.state.turn) == (995, 25, 2)


def test_leaving_out_of_turn_gives_nobody_more_time():
    table = dealt(200, 200, 200, 200)
    table.advance(TURN - 1)
    table.send(2, "leave")
    assert table.state.turn == 0
    table.advance(1)
    assert table.state.turn == 1


def test_a_bet_stands_when_its_player_leaves_even_all_in():
    table = dealt(200, 50, 80, hands=["Ac Ad", "Kc Kd", "Qc Qd"])
    play(table, Raise(200))
    table.send(0, "leave")
    assert table.profile(0).gold == 800
    play(table, Call(), Call())
    assert pots(table) == [(150, [1]), (180, [2])]


def test_a_side_pot_that_all_its_players_have_left_is_not_lost():
    table = dealt(200, 30, 200)
    play(table, Raise(100), Call())
    table.send(0, "leave")
    table.send(2, "leave")
    assert chips(table) == [140]


def test_coming_back_during_the_hand_takes_no_bet_back():
    table = dealt(200, 200, 200)
    play(table, Raise(60))
    table.send(0, "leave")
    table.rejoin(0)
    assert (table.profile(0).gold, table.view(0)["pot"], shown(table, "in_hand")[0]) == (740, 75, False)
    play(table, Fold())
    assert chips(table) == [200, 195, 265]


def test_the_last_player_takes_the_pot_and_waits_for_company():
    table = dealt(200, 200)
    play(table, Raise(150))
    table.send(0, "leave")
    table.advance(600)
    assert (chips(table), table.view(1)["hand_number"]) == ([350], 1)
    table.join()
    table.advance(PAUSE)
    assert table.view(1)["hand_number"] == 2


def test_a_hand_that_is_cut_short_would_be_a_tie_among_those_still_in_it():
    table = dealt(200, 30, 200, 200)
    play(table, Raise(20), Raise(30), Raise(100), Call(), Fold())
    values = [Holdem().stake_value(table.state, seat) for seat in range(4)]
    assert values == [180, 36, 100 + 37 + 70, 100 + 37 + 70]


def test_a_player_with_no_chips_sits_out_until_they_buy_in_again():
    table = dealt(200, 200, 200, hands=["Ac Ad", "Kc Kd", "Qc Qd"])
    play(table, Raise(200), Call(), Fold())
    assert ["no chips" in lines(table, seat)[-1] for seat in range(3)] == [False, True, False]
    table.advance(PAUSE)
    assert shown(table, "in_hand") == {0: True, 1: False, 2: True}
    table.send(1, "leave")
    table.rejoin(1)
    assert (table.profile(1).gold, shown(table, "chips")[1]) == (600, 200)


def test_a_timeout_checks_if_it_can_and_else_folds():
    table = dealt(200, 200, 200)
    table.advance(TURN)
    play(table, Call())
    table.advance(TURN)
    assert shown(table, "in_hand") == {0: False, 1: True, 2: True}
    assert len(table.view(0)["board"]) == 3


def test_the_third_timeout_in_a_row_costs_the_seat_and_returns_the_chips():
    table = dealt(200, 200)
    table.drop(1)
    play(table, Call())
    table.advance(2 * TURN)
    play(table, Check())
    table.advance(TURN)
    assert (shown(table, "chips"), table.profile(1).gold) == ({0: 210}, 990)


def test_a_lost_connection_does_not_cost_an_all_in_player_the_pot():
    table = dealt(50, 200, 200, hands=["Ac Ad", "Kc Kd", "Qc Qd"])
    play(table, Raise(50))
    table.drop(0)
    table.advance(TURN - 1)
    check_down(table)
    table.rejoin(0)
    assert chips(table) == [150, 150, 150]


def test_a_player_who_stays_away_is_paid_out():
    table = dealt(200, 200)
    table.send(0, "leave")
    table.drop(1)
    table.advance(AWAY - 1)
    assert table.profile(1).gold == 800
    table.advance(1)
    assert table.profile(1).gold == 1005


# Bots and play chips


def test_bots_sit_only_where_the_buy_in_is_0():
    assert refusal(Table, Holdem, 2, bots=1) == "no_bots"


def test_play_chips_are_refilled_and_never_reach_a_profile():
    table = Table(Holdem, 1, bots=3, options={"buy_in": 0}, profiles=[Profile(gold=0)])
    stacks = []
    while table.view(0)["hand_number"] < 25:
        if table.state.turn == 0:
            # The last of them is all-in, where that is allowed.
            play(table, Holdem().legal_actions(table.state, 0)[-1])
        stacks.append(shown(table, "chips")[0])
        table.advance(1)
    assert len(set(stacks)) > 2
    assert sum(chips(table)) + table.view(0)["pot"] > 4000
    table.send(0, "leave")
    assert table.profile(0).gold == 0


@pytest.mark.parametrize("level", [None, "easy"])
def test_a_bot_calls_an_all_in_with_four_aces(level):
    for seed in range(5):
        table = Table(Holdem, 1, bots=1, level=level, options={"buy_in": 0}, seed=seed)
        table.advance(PAUSE)
        table.state.players[0].cards, table.state.players[1].cards = ["Kc", "Kd"], ["Ac", "Ad"]
        table.state.board, table.state.deck = ["Ah", "As", "2c"], ["7d", "9h"]
        play(table, Raise(1000))
        table.advance(1)
        assert pots(table) == [(2000, [1])]


# All of it together


@pytest.mark.parametrize("seed", range(6))
def test_gold_is_never_made_or_lost(seed):
    random, game = Random(seed), Holdem()
    table = Table(Holdem, 3, seed=seed, options={"buy_in": random.choice([25, 61, 200])})
    everybody, away = [0, 1, 2], set()
    for _ in range(400):
        state, roll = table.state, random.random()
        seated = [seat for seat, player in state.players.items() if not player.has_left]
        seat = random.choice(everybody)
        if roll < 0.03 and len(seated) < 6:
            everybody.append(table.join())
        elif roll < 0.15 and (seat in away or seat not in seated):
            if seat in seated or (len(seated) < 6 and table.profile(seat).gold >= 200):
                table.rejoin(seat)
                away.discard(seat)
        elif roll < 0.12 and len(seated) > 1:
            unbet = table.profile(seat).gold + state.players[seat].chips
            table.send(seat, "leave")
            assert table.profile(seat).gold == unbet
        elif roll < 0.13 and seat in seated:
            table.drop(seat)
            away.add(seat)
        elif roll < 0.17 or state.turn is None or state.turn in away:
            table.advance(PAUSE if state.turn is None else TURN)
        elif roll < 0.3 and (limits := table.view(state.turn)["raise_to"]):
            play(table, Raise(random.randint(*limits)))
        else:
            play(table, random.choice(game.legal_actions(state, state.turn)[1:]) if roll < 0.9 else Fold())
        if table.cancelled:
            break
        seated = {seat: player for seat, player in state.players.items() if not player.has_left}
        at_table = 1000 * len(everybody) - sum(table.profile(seat).gold for seat in everybody)
        assert sum(game.stake_value(state, seat) for seat in seated) == at_table
        assert sum(player.chips for player in seated.values()) + state.pot == at_table
        assert min(player.chips for player in seated.values()) >= 0
    # With nobody left to move, the table empties by itself.
    table.advance(2 * 3600)
    assert table.cancelled
    assert table.state.hand_number > 10
    assert sum(table.profile(seat).gold for seat in everybody) == 1000 * len(everybody)
