"""A turn room that nobody is in leaves memory, and comes back as it was."""

import pytest

from tests.support.nim import Nim
from tests.support.race import Race
from tests.support.world import World, on_turn


def put_to_sleep(world, code, players):
    for player in players:
        player.drop()
    assert world.hub.is_awake(code)
    world.wait(world.timing.sleep)
    assert not world.hub.holds(code)


def test_it_stores_whose_turn_it_is_and_wakes_with_the_time_that_the_turn_had_left(world):
    code, players = world.match()
    first, _ = on_turn(players)
    view = first.view
    world.wait(12)
    put_to_sleep(world, code, players)
    assert [row.account for row in world.rows("seats") if row.to_act] == [first.account]
    assert (world.hub.statistics().rooms["gatovid"], world.hub.next_deadline()) == (1, None)
    world.wait(1000)
    first.connect().ok("join", code)
    assert first.view.items() >= {**view, "remaining_turn_secs": 18}.items()
    assert (world.hub.statistics().rooms["gatovid"], world.hub.statistics().sleeping) == (1, 0)


def test_a_spectator_keeps_it_awake_and_can_wake_it(world):
    code, players = world.match()
    fan = world.player("fan")
    fan.ok("watch", code)
    for player in players:
        player.drop()
    world.wait(100)
    put_to_sleep(world, code, [fan])
    fan.connect().ok("watch", code)
    assert "bodies" in fan.view


@pytest.mark.parametrize("game", [Race, type("Scarce", (Nim,), {"max_rooms": 5})])
def test_realtime_rooms_and_those_of_a_game_with_few_rooms_stay_awake(game):
    world = World(game)
    code, players = world.match(2, game.name)
    for player in players:
        player.drop()
    world.wait(100)
    assert world.hub.is_awake(code)


def test_its_timer_wakes_it_and_only_an_outage_postpones_that(world):
    code, players = world.match()
    put_to_sleep(world, code, players)
    world.wait(1000)
    world.restart(after=5000)
    assert not world.hub.holds(code)
    world.wait(world.timing.abandon - 1000 - world.timing.sleep - 1)
    assert (world.codes(), world.hub.holds(code)) == ([code], False)
    world.wait(2)
    assert world.codes() == world.rows("seats") == []


def test_it_takes_an_outage_off_its_match_when_it_is_loaded(world):
    code, players = world.match(game="nim")
    world.wait(20)
    put_to_sleep(world, code, players)
    world.restart(after=5000)
    for player in players:
        player.connect().ok("join", code)
    assert world.room(code).record.clock.time(world.now) == pytest.approx(20)
    world.play_out(code, players)
    assert [row.seconds for row in world.rows("matches")] == [pytest.approx(20 + world.timing.sleep)]


def test_the_limit_on_rooms_counts_those_awake_and_never_refuses_a_waking_one():
    world = World(max_rooms=1)
    code, players = world.match()
    put_to_sleep(world, code, players)
    world.match()
    assert world.player("late").refused("create_game") == "server_full"
    players[0].connect().ok("join", code)


def test_one_whose_game_has_changed_is_set_aside_as_it_wakes(world):
    code, players = world.match(game="nim")
    put_to_sleep(world, code, players)
    world.restart(type("Changed", (Nim,), {"version": 2}))
    assert players[0].connect().refused("join", code) == "room_set_aside"
    world.restart()
    players[0].connect().ok("join", code)


def test_a_clean_stop_puts_it_to_sleep_at_once(world):
    code, players = world.match()
    for player in players:
        player.drop()
    world.hub.save_all(world.now)
    world.flush()
    world.restart()
    assert (world.hub.holds(code), world.hub.statistics().sleeping) == (False, 1)
