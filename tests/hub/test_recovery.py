import pytest

from games.gatovid import Gatovid
from tests.support.nim import Nim
from tests.support.world import World, on_turn


@pytest.mark.parametrize("moves", [0, 5, 13, 14, 40])
def test_a_match_comes_back_under_its_code_wherever_the_last_snapshot_was(world, moves):
    code, players = world.match(4)
    world.play_out(code, players, until=lambda: world.room(code).record.seq >= 5 + moves)
    views = [player.view for player in players]
    world.restart()
    for player, before in zip(players, views, strict=True):
        player.connect().ok("join", code)
        assert player.view.items() >= before.items()
    world.play_out(code, players)
    assert sum(player.profile().coins for player in players) == 60


def test_a_restart_is_no_disconnection_and_the_clock_waits_for_everybody(world):
    code, players = world.public_match()
    first, second = on_turn(players)
    world.wait(29)
    world.restart(after=3 * 3600)
    first.connect().ok("join", code)
    world.wait(59)
    second.connect().ok("join", code)
    world.wait(29)
    assert first.view["current_turn"] == first.name
    world.wait(1)
    assert first.view["current_turn"] == second.name


def test_a_public_player_who_misses_the_grace_period_is_replaced(world):
    code, (gone, *rest) = world.public_match(3)
    world.restart()
    for player in rest:
        player.connect().ok("join", code)
    world.wait(60)
    assert rest[0].view["players"][0]["is_ai"] is True
    assert gone.connect().refused("join", code) == "seat_lost"


def test_a_lobby_keeps_its_leader_and_closes_if_nobody_returns(world):
    code, (leader, other) = world.lobby(2)
    empty, _ = world.lobby(2)
    world.restart()
    other.connect().ok("join", code)
    leader.connect().ok("join", code)
    world.wait(60)
    leader.ok("start_game")
    assert empty not in world.codes()


def test_a_finished_match_is_shown_again_but_paid_once(world):
    code, players = world.match()
    world.play_out(code, players)
    for _ in range(2):
        world.restart()
        world.settler.settle_at_start(world.connection)
    players[0].connect().ok("join", code)
    assert players[0].view["finished"] is True
    assert sorted((player.profile().coins, player.profile().games) for player in players) == [(0, 1), (10, 1)]


def test_a_reward_that_the_game_failed_to_settle_is_paid_once_after_the_fix(caplog):
    world = World(type("Broken", (Gatovid,), {"settle": lambda *_: 1 / 0}))
    code, players = world.match()
    world.play_out(code, players)
    assert [player.profile().games for player in players] == [0, 0]
    world.restart()
    for _ in range(2):
        world.settler.settle_at_start(world.connection)
    assert [player.profile().games for player in players] == [1, 1]


@pytest.mark.parametrize(
    "change", [{"version": 2}, {"legal_actions": lambda *_: []}], ids=["new version", "rules that refuse its journal"]
)
def test_a_room_that_this_game_cannot_replay_is_set_aside_whole(world, change):
    code, (one, _) = world.match(game="nim")
    one.ok("take", 2)
    stones = one.view["stones"]
    world.restart(type("Changed", (Nim,), change))
    assert one.connect().refused("join", code) == "room_set_aside"
    world.restart()
    one.connect().ok("join", code)
    assert one.view["stones"] == stones


def test_a_room_gives_its_code_back_after_it_has_been_set_aside_for_a_week_with_no_outage(world):
    changed, day = type("Changed", (Nim,), {"version": 2}), 24 * 3600
    code, _ = world.match(game="nim")
    world.restart(changed, after=30 * day)
    world.wait(3 * day)
    world.restart(changed, after=30 * day)
    world.wait(3 * day)
    assert code in world.codes()
    world.wait(day)
    assert code not in world.codes()
    assert world.rows("rooms")[0].closed_at is not None


@pytest.mark.parametrize("start", [World.match, World.public_match])
@pytest.mark.parametrize("crash", [False, True])
def test_a_client_that_reconnects_without_joining_can_still_leave(world, start, crash):
    code, (one, _) = start(world)
    world.restart() if crash else one.drop()
    one.connect().ok("leave")
    assert code not in world.codes()
    assert one.refused("leave") == "not_in_room"
