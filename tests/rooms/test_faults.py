"""A game that raises or breaks the contract harms one room at most."""

import pytest

from tests.support.nim import Nim
from tests.support.world import World


def faulty(**methods):
    return World(type("Faulty", (Nim,), {"name": "faulty", **methods}))


def raise_on_three(self, state, seat, action, ctx):
    Nim.apply(self, state, seat, action, ctx)
    if action.count == 3:
        raise KeyError("secret of the state")


def fail(*_):
    raise ValueError("boom")


def test_a_half_applied_move_is_undone_and_play_goes_on(caplog):
    world = faulty(apply=raise_on_three)
    _, (one, other) = world.match(game="faulty")
    stones = one.view["stones"]
    one.ok("take", 1)
    answer = other.send("take", 3)
    assert answer["code"] == "game_error"
    assert "secret" not in answer["error"]
    assert "secret of the state" in caplog.text
    other.ok("take", 2)
    assert one.view["stones"] == stones - 3


def test_the_third_fault_cancels_that_room_alone(caplog):
    world = faulty(apply=raise_on_three)
    code, (one, other) = world.match(game="faulty")
    _, (bystander, _) = world.match(game="faulty")
    assert [one.refused("take", 3) for _ in range(3)] == ["game_error"] * 3
    assert other.names()[-1] == "game_cancelled"
    bystander.ok("take", 1)
    world.restart()
    assert one.connect().refused("join", code) == "unknown_room"


@pytest.mark.parametrize(
    ("methods", "cause"),
    [
        ({"setup": fail}, "boom"),
        ({"view": lambda *_: {"x": [float("nan")]}}, "NaN"),
        ({"view": lambda *_: {"players": 1}}, "'players' belongs to the core"),
        ({"view": lambda *_: {"x": "x" * 300_000}}, "over the limit"),
        ({"to_act": lambda *_: []}, "to_act gave []"),
        ({"turn_number": lambda *_: (1, 2)}, "not an integer"),
        ({"result": lambda *_: [1]}, "not a place"),
        ({"setup": lambda *_: {"stones": "many"}}, "does not survive storing"),
    ],
)
def test_a_start_that_breaks_the_contract_is_refused_and_logged(caplog, methods, cause):
    world = faulty(**methods)
    _, (leader, other) = world.lobby(2, "faulty")
    assert leader.refused("start_game") == "game_error"
    assert other.seen("start_game") == []
    assert cause in caplog.text


def test_a_failing_timeout_cancels_instead_of_hanging(caplog):
    world = faulty(on_timeout=fail)
    _, (one, _) = world.match(game="faulty")
    world.wait(30)
    assert one.names()[-1] == "game_cancelled"
    assert world.hub.next_deadline() is None


def test_a_failing_bot_plays_at_random(caplog):
    world = faulty(bot=fail)
    _, (leader,) = world.lobby(1, "faulty")
    leader.ok("add_bot")
    leader.ok("start_game")
    world.wait(1000)
    assert leader.view["finished"] is True
    assert "plays at random" in caplog.text


def test_a_view_that_fails_for_spectators_does_not_stop_the_match(caplog):
    world = faulty(view=lambda self, state, seat: {"mine": [state.stones, 0][seat]})
    code, (one, _) = world.match(game="faulty")
    assert {fan.refused("watch", code) for fan in world.players(5)} == {"game_error"}
    one.ok("take", 1)
