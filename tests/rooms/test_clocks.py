"""Games that keep their own time."""

import pytest

from gameserver.game.faults import LimitError, PluginError
from gameserver.testing import Table
from tests.support.nim import Nim
from tests.support.puppet import Clocked, Move, Puppet, private_match, public_match, the_replay
from tests.support.world import World

DAY = 24 * 3600


@pytest.fixture
def world():
    return World(Puppet, Clocked)


def test_now_is_the_time_since_the_start_less_pauses():
    table = Table(Puppet)
    table.advance(5)
    table.send(1, "pause_game", True)
    table.advance(100)
    table.send(1, "pause_game", False)
    table.advance(2)
    table.act(0, Move())
    assert table.state.calls == [("move", 0, 7)]


def test_each_seat_has_its_own_deadline_and_is_shown_it():
    table = Table(Clocked, 3)
    table.act(0, Move(acting=[0, 1, 2], deadlines={0: 50, 1: 10}))
    assert [table.view(seat)["remaining_turn_secs"] for seat in range(3)] == [50, 10, None]
    table.advance(1000)
    assert table.state.calls[1:] == [("move", 1, 10), ("move", 0, 50)]


def test_all_that_is_due_runs_in_order_before_a_move_that_beats_the_timer():
    table = Table(Clocked)
    table.act(0, Move(acting=[0, 1], deadlines={0: 3, 1: 2}, alarms=[2, 4, 9]))
    table.now += 5
    table.act(1, Move())
    assert table.state.calls[1:] == [
        ("alarm", None, 2),
        ("move", 1, 2),
        ("move", 0, 3),
        ("alarm", None, 4),
        ("move", 1, 5),
    ]


def test_a_time_in_the_past_is_due_at_once_and_now_never_goes_back():
    table = Table(Clocked)
    table.advance(10)
    table.act(0, Move(alarms=[1]))
    table.advance(0)
    assert table.state.calls[-1] == ("alarm", None, 10)


def test_nobody_need_act_while_an_alarm_is_set(caplog):
    table = Table(Clocked)
    table.act(0, Move(acting=[], alarms=[5]))
    assert table.view(1)["current_turn"] is None
    table.advance(5)
    assert table.view(1)["current_turn"] == "Player 1"
    with pytest.raises(PluginError, match="no alarm, and to_act gave"):
        table.act(0, Move(acting=[]))


@pytest.mark.parametrize(
    ("alarms", "error", "cause"),
    [
        ([5, 5], PluginError, "not None or a later time"),
        ([5 + step / 1000 for step in range(200)], LimitError, "more than 100 times in one second"),
    ],
)
def test_an_alarm_that_would_never_let_the_room_rest_is_a_fault(caplog, alarms, error, cause):
    table = Table(Clocked)
    table.act(0, Move(alarms=alarms))
    with pytest.raises(error, match=cause):
        table.advance(6)


@pytest.mark.parametrize("time", ["soon", float("nan"), True])
def test_a_time_that_is_no_number_is_named(caplog, time):
    class Vague(Clocked):
        def turn_deadline(self, state, seat):
            return time

    with pytest.raises(PluginError, match=f"turn_deadline gave {time!r}"):
        Table(Vague)


def test_a_move_that_an_alarm_overtakes_is_refused_and_a_departure_needs_no_room(world):
    class Aborting(Clocked):
        def on_alarm(self, state, ctx):
            ctx.cancel()

    world.restart(Aborting)
    for event, answer in (("move", "match_over"), ("chat", "match_over"), ("leave", None)):
        _, (ana, ben) = private_match(world, "clocked")
        ana.ok("move", {"alarms": [5]})
        world.clock.now += 6
        assert (ana.send(event, *["hello"][: event == "chat"]) or {}).get("code") == answer
        assert ben.names()[-1] == "game_cancelled"
    assert world.codes() == []


@pytest.mark.parametrize("asleep", [False, True])
def test_an_outage_gives_back_its_own_length_and_no_more(world, asleep):
    code, players = private_match(world, "clocked", clock_runs_when_away=True)
    players[0].ok("move", {"deadlines": {0: 200}, "alarms": [300]})
    for player in players if asleep else ():
        player.drop()
    world.wait(20)
    assert world.hub.is_awake(code) is not asleep
    world.restart(Clocked, after=60)
    world.wait(30)
    players[0].connect().ok("join", code)
    assert players[0].view["remaining_turn_secs"] == pytest.approx(150)
    world.wait(149)
    assert len(world.state(code).calls) == 1
    world.wait(102)
    assert world.state(code).calls[1:] == [("move", 0, 200), ("alarm", None, 300)]


def test_the_clock_does_not_wait_for_a_rival_after_a_restart(world):
    code, (ana, _) = public_match(world, "clocked")
    ana.ok("move", {"deadlines": {0: 10}})
    world.restart(Clocked, after=60)
    ana.connect().ok("join", code)
    world.wait(10)
    assert world.state(code).calls[-1] == ("move", 0, 10)


def test_a_room_stays_open_for_the_one_long_turn_that_a_human_began(world):
    class Slow(Clocked):
        def on_timeout(self, state, seat, ctx):
            return Move(deadlines={seat: ctx.now + 3 * DAY})

    world.restart(Slow)
    code, players = private_match(world, "clocked", clock_runs_when_away=True)
    players[0].ok("move", {"deadlines": {0: 3 * DAY}})
    for player in players:
        player.drop()
    world.clock.now += 3 * DAY - 10
    world.wait(10.5)
    assert world.state(code).calls[-1] == ("move", 0, 3 * DAY)
    world.wait(1)
    assert world.codes() == []


def test_turns_of_a_day_need_no_policy(world):
    class Daily(Nim):
        turn_seconds = DAY

    world.restart(Daily)
    code, _ = world.match(2, "nim")
    world.wait(DAY)
    assert world.state(code).turn == 1


def test_a_cancelled_match_has_no_result_and_is_not_rated(world):
    _, (ana, ben, cy) = public_match(world, count=3)
    cy.ok("leave")
    ana.ok("move", {"cancel": True, "tell": [1]})
    assert ben.names()[-2:] == ["chat", "game_cancelled"]
    assert world.rows("results") == world.rows("ratings") == world.codes() == []


def test_a_timeout_may_cancel_the_match_in_place_of_a_move():
    class Impatient(Puppet):
        def on_timeout(self, state, seat, ctx):
            ctx.cancel()

    table = Table(Impatient)
    table.advance(30)
    assert table.cancelled and table.state.calls == []


def test_bots_that_may_go_on_acting_take_turns():
    table = Table(Clocked, 1, bots=3)
    table.act(0, Move(acting=[1, 2, 3]))
    table.advance(2.5)
    assert [seat for _, seat, _ in table.state.calls] == [0, 1, 2, 3, 1]


def test_a_replay_goes_through_alarms_deadlines_and_outages(world):
    code, (ana, _) = private_match(world, "clocked")
    ana.ok("move", {"acting": [0, 1], "deadlines": {1: 4}, "alarms": [2]})
    world.restart(Clocked, after=60)
    ana.connect().ok("join", code)
    world.wait(5)
    ana.ok("move", {"result": [2, 1]})
    assert [frame["update"]["own_moves"] for frame in the_replay(world)["views"]["1"]] == [0, 1]
