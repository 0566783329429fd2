"""Skirmish through the real room, over simulated links, on a virtual clock."""

import math
from random import Random

import msgspec
import pytest

from games.skirmish import Skirmish, walk
from gameserver.testing import Table

BAD = {"loss": 10, "delay": 150, "jitter": 30}


def predicted(entity, sent):
    return entity | dict(zip("xy", walk(entity["x"], entity["y"], sent["dx"], sent["dy"]), strict=True))


def frames(table, count):
    """Five to a tick."""
    for frame in range(5 * count):
        table.advance(0.01)
        yield frame % 5 == 0


def fighter(table, seat):
    return table.state.soldiers[seat].fighter


@pytest.mark.parametrize(
    "conditions", [BAD, BAD | {"reorder": 20, "duplicate": 20}, {"loss": 30, "delay": 1100}], ids=str
)
def test_every_client_rebuilds_the_servers_state_at_each_tick_that_it_receives(conditions):
    table, random = Table(Skirmish, 4, bots=4, options={"kills": 1000}), Random(1)
    viewers, truth, checked = [0, 1, 2, 3, None], {}, set()
    for number, seat in enumerate(viewers):
        table.net(seat).simulate(**conditions, seed=number)
    for is_tick in frames(table, 600):
        truth[table.state.tick] = msgspec.to_builtins(Skirmish().entities(table.state), str_keys=True)
        for seat in viewers:
            net = table.net(seat)
            if is_tick and seat is not None:
                net.send_input(dx=random.uniform(-1, 1), dy=random.uniform(-1, 1), fire=random.random() < 0.1)
            if net.replica.tick is not None:
                assert net.replica.confirmed == truth[net.replica.tick]
                checked.add((seat, net.replica.tick))
    stats = table.net(0).stats
    assert len(checked) > (2000 if conditions["loss"] == 10 else 300)
    assert stats.full_snapshots < 15 if conditions["loss"] == 10 else stats.full_snapshots > 15
    assert len({key for state in truth.values() for key in state}) > 12  # some died, and came back as new entities


@pytest.mark.parametrize(
    ("conditions", "corrected"), [({"delay": 150}, False), ({"delay": 150, "jitter": 30}, False), (BAD, True)]
)
def test_only_a_lost_input_corrects_an_undisturbed_player(conditions, corrected):
    table, random = Table(Skirmish), Random(2)
    net = table.net(0)
    net.simulate(**conditions)
    prediction = net.predict(predicted)
    for is_tick in frames(table, 300):
        if is_tick:
            net.send_input(dx=random.uniform(-1, 1), dy=random.uniform(-1, 1))
    assert (prediction.corrections > 0) == corrected
    ahead = prediction.state
    table.advance(1.5)
    assert (prediction.state["x"], prediction.state["y"]) == (fighter(table, 0).x, fighter(table, 0).y)
    assert corrected or prediction.state == ahead


def shot_at_a_runner(delay, **options):
    """The damage done by a shot at where the screen shows a rival who runs across it."""
    table = Table(Skirmish, options=options)
    shooter, runner = table.net(0), table.net(1)
    shooter.simulate(delay=delay)
    (fighter(table, 0).x, fighter(table, 0).y), (fighter(table, 1).x, fighter(table, 1).y) = (400, 100), (20, 300)
    for frame, is_tick in enumerate(frames(table, 70)):
        if is_tick:
            runner.send_input(dx=1, dy=0)
        if frame == 252:
            [seen] = [entity for entity in shooter.entities().values() if entity["owner"] == 1]
            shooter.send_input(fire={"x": seen["x"], "y": seen["y"]})
    assert fighter(table, 0).shot is not None
    return 100 - fighter(table, 1).hp


def test_a_shot_at_where_a_runner_was_seen_hits_with_rewind_and_misses_without_or_past_the_cap():
    assert [shot_at_a_runner(150), shot_at_a_runner(150, rewind=False), shot_at_a_runner(400)] == [25, 0, 0]


class Spy(Skirmish):
    def step(self, state, inputs, ctx):
        super().step(state, inputs, ctx)
        if 0 in inputs:
            Spy.saw = ctx.rtt(0), state.soldiers[1].fighter.x - ctx.rewind(0, state.soldiers[1].id)["x"]


@pytest.mark.parametrize(
    ("delay", "claim", "ticks_back"), [(100, None, 5), (100, {}, 7), (0, {"seen": 0}, 5), (0, {"seen": 10**9}, 1)]
)
def test_both_sides_measure_the_round_trip_and_a_claim_is_believed_only_as_far_as_it_explains(delay, claim, ticks_back):
    """With None the client names what it saw. With no claim, its last confirmation counts, which is 2 ticks older."""
    table = Table(Spy)
    fighter(table, 1).x, link = 20, table.net(0).simulate(delay=delay)
    for frame, is_tick in enumerate(frames(table, 70)):
        if is_tick:
            table.net(1).send_input(dx=1)
        if frame == 302 and claim is None:
            table.net(0).send_input()
        elif frame == 302:
            link.send("input", {"seq": 1, **claim})
    assert Spy.saw == (pytest.approx(delay / 500, abs=0.025), pytest.approx(9 * ticks_back, abs=9))
    assert table.net(0).rtt == pytest.approx(2 * delay, abs=35)


def test_repeats_and_latecomers_are_dropped_gaps_are_not_waited_for_and_haste_gains_nothing():
    table = Table(Skirmish)
    fighter(table, 0).x = 100
    for seq in 1, 1, 5, 3:
        table.send(0, "input", {"seq": seq, "dx": 1})
    table.advance(0.5)
    assert (fighter(table, 0).x, table.net(0).replica.seq) == (118, 5)
    for seq in range(6, 106):
        table.send(0, "input", {"seq": seq, "dx": 1, "dy": 1, "owner": 1, "x": 0})
    table.advance(0.05)
    assert (fighter(table, 0).x, table.net(0).replica.seq) == (pytest.approx(118 + 9 / math.sqrt(2), abs=0.05), 102)
    table.advance(1)
    assert fighter(table, 0).x < 118 + 4 * 6.5


def test_a_flood_overflows_the_link_with_one_warning(caplog):
    net = Table(Skirmish).net(0)
    link = net.simulate(delay=100)
    for _ in range(100):
        net.send_input()
    assert (link.delayed, link.overflowed, len(caplog.records)) == (64, 36, 1)
    with pytest.raises(ValueError, match="from 0 to 100"):
        net.simulate(loss=101)


def test_bots_finish_a_match_and_the_most_kills_win():
    table = Table(Skirmish, 1, bots=3, options={"kills": 3})
    table.advance(180)
    assert fighter(table, table.result.index(1)).kills == 3 and table.result[0] > 1


def test_a_burst_leaves_no_lasting_lag_and_a_pause_stops_prediction():
    table = Table(Skirmish)
    net = table.net(0)
    prediction = net.predict(predicted)
    for count in 4, *[1] * 60:
        sent = [net.send_input(dx=0, dy=0) for _ in range(count)]
        table.advance(0.05)
    assert sent[-1] - net.replica.seq == 1
    table.send(1, "pause_game", True)
    before = prediction.state
    net.send_input(dx=1, dy=1)
    assert prediction.state == before


def test_leaving_and_returning_is_a_death():
    table = Table(Skirmish)
    code = table.send(0, "get_room")["code"]
    table.send(1, "leave")
    table.send(1, "join", code)
    table.advance(1.9)
    assert fighter(table, 1).hp == 0
    table.advance(0.2)
    assert fighter(table, 1).hp == 100
