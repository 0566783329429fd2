"""A game that raises or breaks the contract harms one room at most."""

import itertools

import msgspec
import pytest

from gameserver import TurnGame
from gameserver.game.faults import Interrupted
from tests.support.nim import Nim, Take
from tests.support.race import Race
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


def crash_on_nine(self, state, seat, action):
    if action.count == 9:
        raise IndexError
    Nim.validate(self, state, seat, action)


def test_an_exception_in_validate_refuses_that_action_and_never_counts_against_the_room(caplog):
    world = faulty(validate=crash_on_nine)
    code, players = world.public_match(2, "faulty")
    assert {players[0].refused("take", 9) for _ in range(50)} == {"game_error"}
    assert caplog.text.count("faulty failed on validate") == 10 and "IndexError" in caplog.text
    world.play_out(code, players)
    assert len(world.rows("ratings")) == 2


def test_the_same_holds_for_a_realtime_input(caplog):
    world = World(type("Faulty", (Race,), {"validate": lambda self, state, seat, sent: 1 / sent.forward}))
    _, [ana] = world.match(1, "race")
    assert {ana.refused("input", {"seq": 1, "forward": False}) for _ in range(5)} == {"game_error"}
    ana.ok("input", {"seq": 1, "forward": True})
    world.wait(0.06)
    assert ana.entities["0"]["x"] == 1


@pytest.mark.parametrize("error", [SystemExit, KeyboardInterrupt, GeneratorExit])
def test_an_exit_is_a_fault_like_any_other(caplog, error):
    def apply(self, state, seat, action, ctx):
        if action.count == 3:
            raise error

    _, (one, _) = faulty(apply=apply).match(game="faulty")
    assert one.refused("take", 3) == "game_error"
    one.ok("take", 1)


class Bag(msgspec.Struct):
    stones: int
    turn: int = 0
    extra: int | str = 0


def holding(extra):
    """Taking three stones puts that value in the state."""

    class Holder(TurnGame[Bag, Take]):
        name, min_players, max_players = "holder", 2, 2
        to_act, legal_actions, view, result = Nim.to_act, Nim.legal_actions, Nim.view, Nim.result

        def setup(self, ctx):
            return Bag(1000)

        def apply(self, state, seat, action, ctx):
            Nim.apply(self, state, seat, action, ctx)
            state.extra = extra() if action.count == 3 else state.extra

    return Holder


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (lambda: 2**70, "can't serialize ints"),
        (lambda: "\ud800", "surrogates not allowed"),
        (lambda: "x" * 9_000_000, "over the limit of 8,388,608"),
    ],
)
def test_a_move_that_makes_the_state_unstorable_is_refused_and_the_third_sets_the_match_aside(caplog, extra, cause):
    world = World(holding(extra))
    code, (one, other) = world.match(game="holder")
    one.ok("take", 1)
    assert [other.refused("take", 3) for _ in range(3)] == ["game_error"] * 3
    assert "holder went past a limit" in caplog.text and cause in caplog.text
    assert (one.names()[-1], one.refused("join", code)) == ("game_cancelled", "room_set_aside")
    world.restart(holding(lambda: 0))
    other.connect().ok("join", code)
    other.ok("take", 3)
    assert other.view["stones"] == 996


def test_a_state_that_does_not_read_back_sets_the_match_aside_with_every_acknowledged_move(caplog):
    world = World(holding(lambda: 0.5))
    code, players = world.match(game="holder")
    moves = 0
    while "game_cancelled" not in players[0].names():
        moves += players[moves % 2].send("take", 3) is None
    assert "Expected `int | str`, got `float`" in caplog.text
    world.restart(holding(lambda: 0))
    players[0].connect().ok("join", code)
    assert players[0].view["stones"] == 1000 - 3 * moves < 1000


def test_too_many_legal_actions_are_named(caplog):
    world = faulty(legal_actions=lambda *_: [Take(count) for count in range(20_000)])
    code, (one, _) = world.match(game="faulty")
    assert one.refused("get_actions") == one.refused("take", 1) == "game_error"
    assert "legal_actions gave 20,000 actions, over the limit of 10,000" in caplog.text
    world.wait(30)
    assert one.refused("join", code) == "room_set_aside"


def test_a_realtime_state_that_cannot_be_stored_sets_the_match_aside_at_its_last_checkpoint(caplog):
    class Growing(Race):
        def step(self, state, inputs, ctx):
            state.seats = 2**70 if ctx.tick > 40 else 1

    world = World(Growing)
    code, [ana] = world.match(1, "race")
    world.wait(10)
    assert ana.refused("join", code) == "room_set_aside"
    world.restart(Race)
    ana.connect().ok("join", code)
    assert ana.last("snapshot")["tick"] >= 29


def chancy(draws):
    """Its matches end when something outside the state says so, as with the `random` module."""

    def apply(self, state, seat, action, ctx):
        state.stones, state.turn = next(draws), 1 - seat

    return type("Chancy", (Nim,), {"apply": apply})


def test_a_match_that_has_ended_stays_over_though_its_rules_do_not_replay():
    world = World(chancy(iter([5, 0])))
    code, players = world.match(game="nim")
    for player in players:
        player.ok("take", 1)
    world.restart(chancy(itertools.repeat(5)))
    players[0].connect().ok("join", code)
    assert (players[0].view["finished"], players[0].refused("take", 1)) == (True, "match_over")


def test_a_match_that_replays_to_an_end_that_it_never_had_is_set_aside():
    world = World(chancy(iter([5])))
    code, (one, _) = world.match(game="nim")
    one.ok("take", 1)
    world.restart(chancy(iter([0])))
    assert (one.connect().refused("join", code), world.rows("matches")) == ("room_set_aside", [])


def test_a_room_whose_timer_fails_keeps_no_other_rooms_timer_from_firing(caplog):
    world = World(holding(lambda: 0))
    code, (leader,) = world.lobby(1, "holder")
    leader.ok("add_bot", "easy")
    leader.ok("start_game")
    _, (other,) = world.lobby(1, "nim")
    other.ok("add_bot")
    other.ok("start_game")
    for player in leader, other:
        player.ok("take", 1)
    stones = other.view["stones"]
    world.state(code).extra = 2**70
    world.wait(world.timing.bot)
    assert other.view["stones"] < stones
    assert leader.refused("join", code) == "room_set_aside"


def test_a_bots_action_that_belies_its_types_gives_way_to_a_random_one(caplog):
    world = faulty(bot=lambda *_: Take(2 / 2))
    _, (leader,) = world.lobby(1, "faulty")
    leader.ok("add_bot")
    leader.ok("start_game")
    world.wait(1000)
    assert leader.view["finished"] is True and "Expected `int`, got `float`" in caplog.text


def test_an_unstorable_value_that_a_view_shows_sets_the_match_aside_too(caplog):
    world = World(type("Shown", (holding(lambda: "\ud800"),), {"view": lambda self, state, seat: {"x": state.extra}}))
    code, (one, _) = world.match(game="holder")
    assert [one.refused("take", 3) for _ in range(3)] == ["game_error"] * 3
    assert one.refused("join", code) == "room_set_aside"


def hang(*_):
    """As the watchdog ends a call."""
    hang.calls += 1
    raise Interrupted("it ran for too long")


@pytest.mark.parametrize("game", [Nim, Race])
def test_after_a_bot_has_hung_no_room_of_its_game_asks_it_for_a_while(caplog, game):
    hang.calls, world = 0, World(type("Stuck", (game,), {"bot": hang}))
    for _ in range(8):
        _, (leader,) = world.lobby(1, game.name)
        leader.ok("add_bot")
        leader.ok("start_game")
        leader.send("take", 1)
        world.wait(1)
    assert (hang.calls, len(world.codes()), leader.seen("game_cancelled")) == (1, 8, [])


def test_a_standing_room_that_hangs_opens_again_only_after_ever_longer_rests(caplog):
    methods = {"step": hang, "standing_options": lambda self, previous, random: self.options_type()}
    hang.calls, world = 0, World(type("Stuck", (Race,), methods))
    calls = []
    for _ in range(4):
        world.wait(250)
        calls.append(hang.calls)
    assert calls == [1, 2, 2, 3]
