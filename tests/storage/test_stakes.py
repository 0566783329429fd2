"""Stakes leave profiles and go back to them, through the real storage code and on a virtual clock."""

import re
import threading
from unittest.mock import Mock

import pytest
from msgspec.structs import replace
from sqlalchemy import delete

from gameserver import Rejected
from gameserver.adapters.live_room import RouteRoom
from gameserver.game.host import Account
from gameserver.hub import quarantine
from gameserver.storage import profiles, schema
from tests.support.live import PATIENCE
from tests.support.pot import PURSE, LivePot, Options, Pot, Profile
from tests.support.world import World


@pytest.fixture(autouse=True)
def patient_transactions(monkeypatch):
    """On a busy machine even a quick hook can take longer than a transaction waits."""
    monkeypatch.setattr(profiles, "TRANSACTION_WAIT_SECONDS", PATIENCE)


@pytest.fixture
def world():
    return World(Pot, LivePot)


def chips(*players, game="pot"):
    return [player.profile(game).chips for player in players]


def amounts(world):
    return sorted(row.amount for row in world.rows("stakes"))


def meanwhile(player, happen):
    """Have something happen between the player's next stake and its join."""

    def pay(terms):
        del player.pay
        taken = player.pay(terms)
        happen()
        return taken

    player.pay = pay


def test_a_stake_leaves_the_profile_before_the_join_and_goes_back_with_the_leave(world):
    code, (ana, ben) = world.match(2, "pot")
    assert (chips(ana, ben), amounts(world), ana.view["purse"]) == ([90, 90], [10, 10], 90)
    ana.ok("bet", 4)
    ben.ok("collect")
    assert amounts(world) == [6, 14]
    ben.ok("leave")
    assert (chips(ana, ben), amounts(world)) == ([90, 104], [6])
    ben.ok("join", code)
    assert (chips(ben), ben.view["stack"], ben.view["purse"]) == ([94], 10, 94)
    ana.ok("finish")
    assert (chips(ana, ben), amounts(world)) == ([96, 104], [])


def test_a_player_who_cannot_pay_is_refused_in_the_games_words_at_every_door(world):
    code, _ = world.match(1, "pot")
    poor = world.player("poor")
    poor.set_profile("pot", chips=9)
    for event, argument in [("create_game", {"game": "pot"}), ("search_game", {"game": "pot"}), ("join", code)]:
        assert poor.send(event, argument) == {"code": "too_poor", "error": "You need 10 chips"}
    assert (poor.profile("pot"), world.codes(), amounts(world)) == (Profile(chips=9), [code], [10])
    assert poor.refused("stop_searching") == "not_searching"


def test_a_search_costs_nothing_until_its_join(world):
    code, players = world.found(3, "pot")
    assert (world.rows("profiles"), amounts(world)) == ([], [])
    players[0].ok("join", code)
    assert (chips(*players), amounts(world)) == ([90, PURSE, PURSE], [10])


class PatientPot(Pot):
    def room_policy(self, options, default, *, public):
        return replace(super().room_policy(options, default, public=public), return_seconds=None)


def test_a_search_leads_back_to_the_table_that_has_all_of_a_players_chips():
    world = World(PatientPot)
    ana, all_in = world.player("ana"), {"game": "pot", "options": {"buy_in": PURSE}}
    ana.ok("search_game", all_in)
    ana.ok("join", code := ana.last("found_game")["code"])
    assert ana.twin().refused("search_game", all_in) == "too_poor"
    ana.drop()
    ana.connect().ok("search_game", all_in)
    assert ana.last("found_game")["code"] == code
    ana.ok("join", code)
    assert amounts(world) == [PURSE]


def test_a_return_to_a_held_seat_and_a_join_that_is_sure_to_fail_take_nothing(world):
    code, (ana, *_) = world.match(3, "pot")
    ana.drop()
    world.restart(Pot)
    ana.connect().ok("join", code)
    late = world.player("late")
    assert late.refused("join", code) == "room_full"
    assert late.refused("create_game", {"game": "pot", "options": {"ante": 1}}) == "bad_options"
    assert (ana.profile("pot"), late.profile("pot")) == (Profile(90, taken=1), Profile())


def test_a_join_that_fails_after_the_stake_gets_all_of_it_back(world, caplog):
    code, _ = world.match(1, "pot")
    ben = world.player("ben")
    game = world.plugins["pot"].game
    game.on_join = lambda state, seat, ctx: 1 / 0 if seat else Pot.on_join(game, state, seat, ctx)
    assert ben.refused("join", code) == "game_error"
    assert (ben.profile("pot"), amounts(world)) == (Profile(PURSE, taken=1, returned=1), [10])


def test_two_connections_that_join_at_once_pay_once(world):
    code, _ = world.match(1, "pot")
    ben = world.player("ben")
    meanwhile(ben, lambda: ben.twin().ok("join", code))
    ben.ok("join", code)
    assert (ben.profile("pot"), amounts(world)) == (Profile(90, taken=2, returned=1), [10, 10])


@pytest.mark.parametrize("amount", [-1, 2**63, 1.0, True, None, ZeroDivisionError(), SystemExit()])
def test_a_take_stake_that_fails_or_gives_no_amount_takes_nothing(world, amount, caplog):
    world.plugins["pot"].game.take_stake = Mock(side_effect=[amount])
    assert world.player("ana").refused("create_game", {"game": "pot"}) == "game_error"
    assert (world.rows("profiles"), world.rows("stakes"), world.codes()) == ([], [], [])
    assert "pot" in caplog.text


def test_a_return_that_raises_stays_owed_and_is_tried_ever_less_often(world, caplog):
    _, (ana, ben) = world.match(2, "pot")
    game = world.plugins["pot"].game
    ana.ok("bet", 3)
    ben.ok("collect")
    game.return_stake = lambda profile, amount: Pot.return_stake(game, profile, amount) or 1 / (amount - 7)
    ana.ok("finish")
    assert (chips(ana, ben), amounts(world)) == ([90, 103], [7])
    for _ in range(20):
        world.wait(1)
    assert re.findall(r"tried again in (\d+) s", caplog.text) == ["1", "2", "4", "8", "16"]
    world.restart(Pot, after=0)
    assert (ana.profile("pot"), amounts(world)) == (Profile(97, taken=1, returned=1), [])


def test_a_return_that_hangs_holds_up_one_commit_and_loses_nothing(world, monkeypatch, caplog):
    _, (ana, ben) = world.match(2, "pot")
    game, unstuck = world.plugins["pot"].game, threading.Event()
    game.return_stake = stuck = Mock(side_effect=lambda *_: unstuck.wait(PATIENCE))
    with monkeypatch.context() as patch:
        patch.setattr(profiles, "TRANSACTION_WAIT_SECONDS", 0.25)
        ana.ok("leave")
        ben.ok("leave")
    unstuck.set()
    assert (chips(ana, ben), amounts(world)) == ([90, 90], [10, 10])
    assert "return_stake ran for more than 0.25 s" in caplog.text
    assert stuck.call_count <= 1
    del game.return_stake
    world.wait(profiles.REFUSAL_SECONDS)
    assert (chips(ana, ben), amounts(world)) == ([PURSE, PURSE], [])


def test_a_stake_stays_owed_to_an_unreadable_profile_until_that_is_mended(world, caplog):
    _, (ana,) = world.match(1, "pot")
    ana.set_profile("pot", chips="many")
    ana.ok("leave")
    assert (world.rows("profiles")[0].data, amounts(world)) == ('{"chips": "many"}', [10])
    assert ana.refused("create_game", {"game": "pot"}) == "bad_profile"
    ana.set_profile("pot", chips=5)
    world.wait(1)
    assert (chips(ana), amounts(world)) == ([15], [])


def test_a_profile_that_the_database_refuses_keeps_only_its_own_stakes_owed(world, caplog):
    _, (ana, ben) = world.match(2, "pot")
    twin = ana.twin()
    twin.ok("create_game", {"game": "pot"})
    # It refuses the profile with one of her stakes back, and would take the one with both.
    once = f"NEW.account = {ana.account} AND NEW.data LIKE '%\"returned\":1%'"
    refusal = f"BEFORE UPDATE ON profiles WHEN {once} BEGIN SELECT RAISE(ABORT, 'no'); END"
    world.connection.exec_driver_sql(f"CREATE TRIGGER refusing {refusal}")
    for code in world.codes():
        world.hub.close_room(code, world.now)
    world.flush()
    assert (chips(ana, ben), amounts(world)) == ([80, PURSE], [10, 10])
    world.connection.exec_driver_sql("DROP TRIGGER refusing")
    world.wait(1)
    assert (ana.profile("pot"), amounts(world)) == (Profile(PURSE, taken=2, returned=2), [])


def test_what_is_owed_to_a_deleted_account_is_dropped_with_a_log_line(world, caplog):
    _, (ana, ben) = world.match(2, "pot")
    world.connection.execute(delete(schema.accounts).where(schema.accounts.c.id == ana.account))
    ben.ok("finish")
    assert (chips(ana, ben), amounts(world)) == ([90, PURSE], [])
    assert f"a stake of 10 is dropped, since account {ana.account} is deleted" in caplog.text
    assert ana.refused("create_game", {"game": "pot"}) == "unauthorized"


def test_a_room_that_is_set_aside_keeps_its_stakes_and_they_wait_for_their_game(world, monkeypatch):
    monkeypatch.setattr(quarantine, "KEEP_SECONDS", 100)
    code, (ana, ben) = world.match(2, "pot")
    ben.ok("bet", 4)
    world.restart(LivePot)
    world.wait(1000)
    assert [row.room is not None for row in world.rows("stakes")] == [True, True]
    world.hub.close_set_aside(world.hub.rooms_set_aside(code), world.now)
    world.flush()
    assert (world.codes(), amounts(world)) == ([], [6, 14])
    world.restart(Pot)
    assert (chips(ana, ben), amounts(world)) == ([104, 96], [])


def test_a_replayed_journal_does_not_return_a_stake_again_or_hold_one_that_is_owed(world, caplog):
    code, (ana, ben, cat) = world.match(3, "pot")
    ben.ok("leave")
    cat.set_profile("pot", chips="many")
    cat.ok("leave")
    world.restart(Pot)
    ana.connect().ok("join", code)
    assert ben.profile("pot") == Profile(PURSE, taken=1, returned=1)
    assert {row.account: row.room for row in world.rows("stakes")} == {
        ana.account: world.hub.find(code).id,
        cat.account: None,
    }


def test_a_realtime_match_that_crashes_pays_what_its_checkpoint_says(world):
    code, (ana, ben) = world.match(2, "livepot")
    ben.ok("input", {"seq": 1, "bet": 4})
    world.wait(2)
    ben.ok("input", {"seq": 2, "bet": 1})
    world.wait(0.5)
    assert (world.state(code).pot, amounts(world)) == (5, [6, 14])
    world.restart(LivePot)
    for player in (ana, ben):
        player.connect().ok("join", code)
    ben.ok("input", {"seq": 1, "collect": True})
    world.wait(0.5)
    ben.ok("leave")
    assert (chips(ana, ben, game="livepot"), amounts(world)) == ([90, PURSE], [10])


class StandingPot(LivePot):
    """Each run asks for one chip more."""

    name = "standingpot"
    runs = 0

    def standing_options(self, previous, random):
        self.runs += 1
        return Options(buy_in=self.runs)


def test_a_standing_rooms_next_run_seats_nobody_who_has_not_paid_for_it():
    world = World(StandingPot)
    code, (ana, ben) = world.hub.standing_codes()["standingpot"], world.players(2)
    ana.ok("join", code)

    def end_the_run():
        ana.ok("input", {"seq": 1, "finish": True})
        world.wait(1)

    meanwhile(ben, end_the_run)
    assert ben.refused("join", code) == "unavailable"
    assert (ana.names()[-1], "takes a stake" in ana.last("chat")["msg"]) == ("game_cancelled", True)
    assert (len(world.room(code).seats), chips(ana, ben, game="standingpot")) == (0, [PURSE, PURSE])
    ana.ok("join", code)
    assert amounts(world) == [2]


def test_ways_in_that_cannot_wait_for_a_stake_give_no_new_seat(world):
    code, (ana, ben) = world.match(2, "livepot")
    ben.ok("leave")

    def enter(player):
        driver, caller = Mock(now=lambda: world.now, admit=lambda: world.now), Account(player.account, "", None)
        plugin = world.plugins["livepot"]
        return RouteRoom(world.hub, driver, plugin, code, caller=caller, address="", profile=None).enter()

    assert enter(ana) == 0
    with pytest.raises(Rejected) as refusal:
        enter(ben)
    assert refusal.value.code == "stake_needed"
    assert not world.adapter.come_back(ben.session, code, False, world.now)
    assert world.room(code).seats.held_by(ben.account) is None
