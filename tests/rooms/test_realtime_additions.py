"""Events, match time, cancelling, teams, open tables and upgrades, in realtime rooms."""

import msgspec
import pytest

from gameserver import RealtimeGame, Rejected
from gameserver.testing import Table
from tests.support.race import Push, Race, State
from tests.support.world import World

TICK = Race.tick_seconds


def with_policy(game, **fields):
    def room_policy(self, options, default, *, public):
        return msgspec.structs.replace(default, **fields)

    return type(game.__name__, (game,), {"room_policy": room_policy})


def game_events(events):
    return [(data["name"], data["data"]) for event, data in events if event == "game_event"]


def chat(events):
    return [data["msg"] for event, data in events if event == "chat"]


class Herald(Race):
    def on_join(self, state, seat, ctx):
        super().on_join(state, seat, ctx)
        ctx.emit("came", [seat, ctx.now])
        ctx.tell([seat], f"hello {seat}")

    def step(self, state, inputs, ctx):
        super().step(state, inputs, ctx)
        for seat in inputs:
            ctx.emit("pushed", ctx.now, to=[seat])
            ctx.tell([seat], "well pushed")


def test_events_and_lines_from_on_join_and_step_reach_their_audience_alone():
    table = Table(Herald, 1)
    table.advance(1)
    table.join()
    table.net(1).send_input(forward=True)
    table.advance(TICK)
    assert game_events(table.events(0)) == game_events(table.events(None)) == [("came", [0, 0]), ("came", [1, 1])]
    assert game_events(table.events(1)) == [("came", [1, 1]), ("pushed", 21 * TICK)]
    told = [[line for line in chat(table.events(seat)) if "joined" not in line] for seat in (0, 1, None)]
    assert told == [["hello 0"], ["hello 1", "well pushed"], []]


def test_ticks_that_are_caught_up_at_once_each_send_their_events():
    table = Table(Herald, 1)
    for _ in range(3):
        table.net(0).send_input(forward=True)
    table.now += 3.5 * TICK
    table.advance(0)
    assert game_events(table.events(0))[1:] == [("pushed", tick * TICK) for tick in (1, 2, 3)]
    assert table.net(0).stats.snapshots == 1


def test_the_event_of_the_last_tick_comes_before_the_end():
    table = Table(Herald, 1)
    table.state.runners[0].x = 99
    table.net(0).send_input(forward=True)
    table.advance(TICK)
    assert [event for event, _ in table.events(0)][-4:] == ["game_event", "chat", "game_update", "game_ended"]


def test_match_time_leaves_out_a_pause_and_an_outage_and_a_restart_repeats_no_event():
    world = World(Herald)
    code, [ana] = world.match(1, "race")
    world.wait(1.01)
    ana.ok("pause_game", True)
    world.wait(30)
    ana.ok("pause_game", False)
    world.wait(0.51)
    world.restart(Herald, after=60)
    ana.connect().ok("join", code)
    ana.ok("input", {"seq": 1, "forward": True})
    world.wait(1.1 * TICK)
    [(name, now)] = game_events(ana.events)
    assert name == "pushed" and 1 < now < 1.6


@pytest.mark.parametrize("hook", ["step", "on_join", "on_leave"])
def test_the_rules_can_cancel_the_match(hook):
    def cancelling(self, state, seat_or_inputs, ctx):
        getattr(Race, hook)(self, state, seat_or_inputs, ctx)
        if ctx.now >= 1 and (hook != "step" or seat_or_inputs):
            ctx.emit("called_off", None)
            ctx.cancel()

    world = World(type("CalledOff", (Race,), {hook: cancelling}))
    code, [ana, ben] = world.match(2, "race")
    world.wait(1.01)
    if hook == "on_join":
        world.player("cat").ok("join", code)
    else:
        ben.ok(*{"step": ("input", {"seq": 1, "forward": True}), "on_leave": ("leave",)}[hook])
    world.wait(1)
    assert (game_events(ana.events), ana.names()[-1]) == ([("called_off", None)], "game_cancelled")
    assert (world.codes(), world.rows("results")) == ([], [])


def test_a_newcomer_joins_the_smallest_team_and_teams_outlast_a_restart():
    class Relay(Race):
        def on_join(self, state, seat, ctx):
            super().on_join(state, seat, ctx)
            state.runners[seat].x = ctx.teams[seat]

        def step(self, state, inputs, ctx):
            ctx.emit("teams", list(ctx.teams))

    game = with_policy(Relay, teams=2)
    world = World(game)
    code, [ana, ben, cat] = world.match(3, "race")
    ben.ok("leave")
    dan = world.player("dan")
    dan.ok("join", code)
    world.restart(game)
    for player in ana, cat, dan:
        player.connect().ok("join", code)
    world.wait(1.1 * TICK)
    assert game_events(ana.events) == [("teams", [0, 1, 0, 1])]
    assert [entry["team"] for entry in ana.view["players"]] == [0, 0, 1]
    assert ana.entities["3"]["x"] == 1


def test_a_validate_that_returns_false_refuses_the_input():
    table = Table(type("OneWay", (Race,), {"validate": lambda self, state, seat, sent: sent.forward}))
    with pytest.raises(Rejected) as refusal:
        table.send(0, "input", {"seq": 1, "forward": False})
    table.send(0, "input", {"seq": 2, "forward": True})
    table.advance(2 * TICK)
    assert (refusal.value.code, table.state.runners[0].x) == ("illegal_action", 1)


class Nearsighted(Race):
    tick_seconds = 1

    def visible_area(self, state, seat):
        return [] if seat is None else [(state.runners[seat].x, 0, 10)]


def table_after_an_idler():
    """At a public open table, one of two players has sent nothing until the seat was taken from them."""
    world = World(with_policy(Nearsighted, open_table=True))
    code, [ana, ben] = world.public_match(2, "race")
    world.wait(80)
    ana.ok("input", {"seq": 1, "forward": True})
    for _ in range(15):
        if "game_cancelled" not in ben.names():
            world.wait(1)
    return world, code, ana, ben


def test_the_rules_are_not_asked_what_an_idler_sees_once_they_have_taken_the_seat_out(caplog):
    world, code, ana, ben = table_after_an_idler()
    assert ([entry["name"] for entry in ana.view["players"]], ana.entities.keys()) == ([ana.name], {"0"})
    assert "game_cancelled" in ben.names()
    world.wait(90)
    assert code not in world.codes() and not caplog.records


def test_an_idler_who_comes_straight_back_has_the_whole_time_again():
    world, code, ana, ben = table_after_an_idler()
    ben.connect().ok("join", code)
    world.wait(5)
    assert (ben.view["seat"], ana.entities.keys()) == (1, {"0", "1"})


class Track(msgspec.Struct):
    metres: dict[int, int]


class SecondVersion(RealtimeGame[Track, Push]):
    name, min_players, max_players, version = "race", 1, 4, 2
    setup = on_join = on_leave = None

    def migrate_state(self, stored, version):
        if isinstance(stored, bytes):
            stored = msgspec.json.decode(stored)
        return Track({int(seat): 10 * runner["x"] for seat, runner in stored["runners"].items()})

    def step(self, state, inputs, ctx):
        for seat in inputs:
            state.metres[seat] += 1

    def entities(self, state):
        return {seat: {"metres": metres} for seat, metres in state.metres.items()}

    def result(self, state):
        return None


class AsJson(Race):
    def dump(self, state):
        return msgspec.json.encode(state)

    def load(self, stored, kind):
        return msgspec.json.decode(stored, type=State)


@pytest.mark.parametrize("first_version", [Race, AsJson])
def test_a_running_world_goes_on_in_a_new_version(first_version):
    world = World(first_version)
    code, [ana] = world.match(1, "race")
    ana.ok("input", {"seq": 1, "forward": True})
    world.wait(2)
    world.restart(SecondVersion)
    ana.connect().ok("join", code)
    ana.ok("input", {"seq": 1, "forward": True})
    world.wait(1.1 * TICK)
    assert ana.entities == {"0": {"metres": 11}}
