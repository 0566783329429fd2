"""Players who are away, and what `leave` means on a socket that is in no room."""

import pytest

from tests.support.world import on_turn


def drop_and_return_later(player, code):
    """As a client that reconnects by itself."""
    player.connect(returns=True).ok("join", code)
    player.drop()


def test_a_client_that_reconnects_by_itself_keeps_a_public_seat_for_ten_seconds(world):
    code, (ana, ben, _) = world.public_match(3)
    drop_and_return_later(ana, code)
    world.wait(9.9)
    drop_and_return_later(ana, code)
    world.wait(9.9)
    assert not any("is_ai" in entry for entry in ben.view["players"])
    world.wait(0.1)
    assert ben.view["players"][0]["is_ai"] is True


def test_the_turn_runs_while_a_player_reconnects_and_stops_once_all_are_away(world):
    code, players = world.match()
    first, second = on_turn(players)
    second.drop()
    drop_and_return_later(first, code)
    world.wait(500)
    first.connect().ok("join", code)
    assert first.view["remaining_turn_secs"] == 20


def test_a_crash_turns_a_short_hold_into_the_whole_wait_after_a_restart(world):
    code, (ana, ben, cat) = world.public_match(3)
    drop_and_return_later(ana, code)
    world.restart()
    for player in ben, cat:
        player.connect().ok("join", code)
    world.wait(59)
    ana.connect().ok("join", code)


@pytest.mark.parametrize("seconds", [0, 100], ids=["awake", "asleep"])
def test_leave_gives_up_the_one_seat_that_the_account_was_cut_off_from(world, seconds):
    code, (ana, *others) = world.match(3)
    for player in ana, *others:
        player.drop()
    world.wait(seconds)
    world.restart()
    ana.connect().ok("leave")
    assert (ana.refused("leave"), ana.refused("join", code)) == ("not_in_room", "seat_lost")


@pytest.mark.parametrize("seconds", [0, 100], ids=["awake", "asleep"])
def test_with_several_such_seats_leave_succeeds_and_gives_up_none(world, seconds):
    ana, codes = world.player("ana"), []
    for _ in range(2):
        ana.ok("create_game", {"game": "nim"})
        codes.append(ana.last("create_game")["code"])
        ana.ok("add_bot")
        ana.ok("start_game")
        ana.drop()
        ana.connect()
    world.wait(seconds)
    ana.ok("leave")
    for code in codes:
        ana.twin().ok("join", code)


def test_a_second_leave_does_not_reach_a_seat_in_an_earlier_room(world):
    code, (ana, _) = world.match()
    ana.drop()
    ana.connect().ok("create_game")
    ana.ok("leave")
    assert ana.refused("leave") == "not_in_room"
    ana.ok("join", code)


def test_leave_from_another_socket_spares_a_seat_that_is_in_use(world):
    _, (ana, _) = world.match()
    assert ana.twin().refused("leave") == "not_in_room"
    ana.ok("chat", "still here")


def test_match_time_leaves_out_pauses_and_outages(world):
    code, (ana, ben) = world.match()
    world.wait(5)
    ana.ok("pause_game", True)
    world.wait(100)
    ana.ok("pause_game", False)
    world.wait(7)
    world.restart(after=1000)
    for player in ana, ben:
        player.connect().ok("join", code)
    world.wait(1)
    assert world.room(code).record.clock.time(world.now) == pytest.approx(13)


def test_a_restart_gives_an_abandoned_room_only_the_outage_back(world):
    code, (ana, _) = world.match(game="nim")
    ana.ok("pause_game", True)
    idle_at = world.room(code).record.timers["idle"]
    for _ in range(3):
        world.wait(1)
        world.restart(after=7)
    assert world.room(code).record.timers["idle"] == idle_at + 3 * 7
