import itertools
import math

import pytest

from gameserver import Rejected
from tests.support.race import Push, Race
from tests.support.world import World

TICK = Race.tick_seconds
numbers = itertools.count(1)


class Bots(Race):
    min_players = 2

    def bot(self, state, seat, random):
        return Push(True)


@pytest.fixture
def world():
    return World(Race)


def ticks(world, count):
    world.wait(count * TICK + 1e-9)


def run(player, steps):
    for _ in range(steps):
        player.ok("input", {"seq": next(numbers), "forward": True})
        ticks(player.world, 1)


def wake_late(world, seconds):
    world.clock.now = world.hub.next_deadline() + seconds
    world.hub.advance(world.now)
    world.flush()


def test_ticks_that_each_come_late_do_not_drift(world):
    code, _ = world.match(1, "race")
    began = world.now
    for _ in range(2000):
        wake_late(world, 0.011)
    assert world.room(code).match.ticks.counters.tick == 2000
    assert world.now - began == pytest.approx(2000 * TICK + 0.011)
    assert world.hub.statistics().late_ticks == 0


def test_a_short_stall_is_caught_up_and_a_long_one_is_dropped(world):
    code, [ana] = world.match(1, "race")
    clock = world.room(code).match.ticks.counters
    wake_late(world, 2.5 * TICK)
    assert (clock.tick, [snapshot["tick"] for snapshot in ana.seen("snapshot")]) == (3, [3])
    wake_late(world, 60)
    assert clock.tick == 3 + 5
    assert 0 < world.hub.next_deadline() - world.now <= TICK + 1e-6
    assert world.hub.statistics().late_ticks == 2


def test_a_match_ends_with_its_last_snapshot_and_a_stored_result(world):
    _, [ana, ben] = world.match(2, "race")
    run(ana, 100)
    assert ben.names()[-3:] == ["snapshot", "game_update", "game_ended"]
    assert (ben.entities["0"]["x"], ben.last("game_ended")["winners"]) == (100, [ana.name])
    assert [row.place for row in world.rows("results")] == [1, 2]
    assert ana.refused("input", {"seq": 10**6, "forward": True}) == "match_over"


@pytest.mark.parametrize(
    "sent", [None, 3, {"forward": True}, {"seq": -1, "forward": True}, {"seq": 1}, {"seq": 1, "forward": "yes"}]
)
def test_a_malformed_input_is_refused(world, sent):
    _, [ana] = world.match(1, "race")
    assert ana.refused("input", sent) == "bad_argument"
    ticks(world, 1)
    assert ana.entities["0"]["x"] == 0


def test_input_needs_a_seat_in_a_running_realtime_match(world):
    push = {"seq": 1, "forward": True}
    assert world.player("alone").refused("input", push) == "not_in_room"
    assert world.match(2, "nim")[1][0].refused("input", push) == "unknown_event"
    assert world.lobby(1, "race")[1][0].refused("input", push) == "not_started"
    watcher = world.player("watcher")
    watcher.ok("watch", world.match(1, "race")[0])
    assert watcher.refused("input", push) == "spectator"
    assert watcher.entities == {"0": {"owner": 0, "x": 0}}


def test_the_game_can_refuse_an_input():
    class OneWay(Race):
        def validate(self, state, seat, sent):
            if not sent.forward:
                raise Rejected("wrong_way")

    _, [ana] = World(OneWay).match(1, "race")
    assert ana.refused("input", {"seq": 1, "forward": False}) == "wrong_way"


def test_players_come_and_go_during_a_private_match(world):
    code, [ana] = world.match(1, "race")
    ben = world.player("ben")
    ben.ok("join", code)
    assert (ben.view["seat"], ben.entities.keys()) == (1, {"0", "1"})
    ben.ok("leave")
    ticks(world, 1)
    assert (ana.entities.keys(), [entry["seat"] for entry in ana.view["players"]]) == ({"0"}, [0])
    ben.ok("join", code)
    for player in world.players(2):
        player.ok("join", code)
    assert world.player("fifth").refused("join", code) == "room_full"
    ticks(world, 1)
    assert [entry["seat"] for entry in ana.view["players"]] == [0, 1, 2, 3]


def test_a_game_can_close_its_doors_at_the_start():
    class Closed(Race):
        late_join = False

    world = World(Closed)
    assert world.player("late").refused("join", world.match(1, "race")[0]) == "already_started"


def test_the_clock_stops_during_a_pause_and_while_everybody_is_away(world):
    code, [ana] = world.match(1, "race")
    clock = world.room(code).match.ticks.counters
    ticks(world, 4)
    ana.ok("pause_game", True)
    assert ana.refused("input", {"seq": 1, "forward": True}) == "paused"
    world.wait(30)
    ana.ok("pause_game", False)
    ticks(world, 2)
    ana.drop()
    world.wait(600)
    ana.connect().ok("join", code)
    assert ana.last("snapshot")["tick"] == 6
    ticks(world, 1)
    assert (clock.tick, world.hub.statistics().late_ticks) == (7, 0)


def test_a_new_connection_numbers_its_inputs_afresh(world):
    code, [ana] = world.match(1, "race")
    ana.ok("input", {"seq": 500, "forward": True})
    ticks(world, 1)
    ana.drop()
    ana.connect().ok("join", code)
    ana.ok("input", {"seq": 1, "forward": True})
    ticks(world, 1)
    assert (ana.entities["0"]["x"], ana.last("snapshot")["seq"]) == (2, 1)


def test_a_bot_takes_the_public_seat_of_one_who_drops_or_idles():
    world = World(Bots)
    _, [ana, ben, cat] = world.public_match(3, "race")
    assert world.player("stranger").refused("join", ana.last("found_game")["code"]) == "not_matched"
    cat.drop()
    ticks(world, 10)
    assert (ana.entities["2"]["x"], ana.view["players"][2]["is_ai"]) == (10, True)

    world = World(type("Still", (Race,), {"min_players": 2}))
    _, [ana, ben] = world.public_match(2, "race")
    world.wait(80)
    run(ana, 1)
    world.wait(11)
    assert [entry.get("is_ai") for entry in ana.view["players"]] == [None, True]
    assert ben.refused("input", {"seq": 1, "forward": True}) == "not_in_room"


@pytest.mark.parametrize("steps", [1, 29, 30, 31, 59, 75])
def test_a_crash_loses_under_two_seconds(world, steps):
    code, [ana] = world.match(1, "race")
    run(ana, steps)
    world.restart(Race)
    ana.connect().ok("join", code)
    assert steps - 1.6 / TICK <= ana.entities["0"]["x"] <= steps
    assert ana.last("snapshot")["tick"] == ana.entities["0"]["x"]


def test_a_seat_taken_since_the_last_checkpoint_survives_a_crash(world):
    code, [ana] = world.match(1, "race")
    run(ana, 5)
    ben = world.player("ben")
    ben.ok("join", code)
    world.restart(Race)
    ana.connect().ok("join", code)
    assert ana.entities.keys() == {"0", "1"}
    ticks(world, 5)
    assert ana.last("snapshot")["tick"] == 0  # the clock waits for ben
    ben.connect().ok("join", code)
    ticks(world, 5)
    assert ana.last("snapshot")["tick"] == 5


def test_a_fault_in_a_step_goes_back_to_the_checkpoint_and_the_third_cancels_the_room(caplog):
    class Fragile(Race):
        def step(self, state, inputs, ctx):
            super().step(state, inputs, ctx)
            assert all(push.forward for push in inputs.values())

    world = World(Fragile)
    (_, [ana]), (_, [other]) = world.match(1, "race"), world.match(1, "race")
    run(ana, 40)
    for _ in range(3):
        assert "game_cancelled" not in ana.names()
        ana.ok("input", {"seq": next(numbers), "forward": False})
        ticks(world, 2)
        assert 29 <= ana.entities["0"]["x"] <= 31
    assert ana.names()[-1] == "game_cancelled"
    sent = [snapshot["tick"] for snapshot in ana.seen("snapshot")]
    assert sent == sorted(set(sent))
    assert other.last("snapshot")["tick"] == 46
    assert caplog.text.count("race failed on a tick") == 3


@pytest.mark.parametrize(("entities", "cause"), [({1: {"x": math.nan}}, "NaN"), ({1: 5}, "must be a Struct or a dict")])
def test_entities_that_break_the_contract_are_never_sent(caplog, entities, cause):
    world = World(type("Broken", (Race,), {"entities": lambda self, state: entities}))
    _, [ana] = world.match(1, "race")
    ticks(world, 5)
    assert (ana.seen("snapshot"), ana.names()[-1]) == ([], "game_cancelled")
    assert cause in caplog.text


def test_a_game_with_few_rooms_gives_a_deserted_one_to_a_newcomer():
    world = World(type("Costly", (Race,), {"max_rooms": 2}))
    (kept, _), (deserted, [ben]), cat = world.match(1, "race"), world.match(1, "race"), world.player("cat")
    ben.drop()
    world.wait(59)
    assert cat.refused("create_game", {"game": "race"}) == "server_full"
    world.wait(2)
    cat.ok("create_game", {"game": "race"})
    assert (kept in world.codes(), deserted in world.codes()) == (True, False)
