import math
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from games.magcarp import Magcarp, simulation
from games.magcarp.bot import pilot
from games.magcarp.geometry import neighbours
from games.magcarp.state import dump_state, load_state
from tests.games.magcarp.arena import Arena

MIDDLE = 4500, 4500


def test_thrust_is_clamped_and_persists_until_a_zero_is_sent():
    arena = Arena(MIDDLE)
    assert arena.order(0, (300, 400)) == []
    arena.step(2)
    assert arena.carpets.thrust[0].tolist() == pytest.approx([24, 32])
    assert arena.carpets.velocity[0].tolist() == pytest.approx([4.8 * 1.98, 6.4 * 1.98])
    assert arena.carpets.position[0, 0] == pytest.approx(4500 + 0.2 * 4.8 * 2.98)
    arena.step(30)
    assert math.hypot(*arena.carpets.velocity[0]) == pytest.approx(110)
    arena.order(0, (0, 0))
    arena.step()
    assert math.hypot(*arena.carpets.velocity[0]) == pytest.approx(110 * 0.98)


@given(st.floats(), st.floats())
def test_no_number_makes_the_physics_non_finite(x, y):
    arena = Arena(MIDDLE)
    errors = arena.order(0, (x, y))
    arena.step()
    assert bool(errors) != (math.isfinite(x) and math.isfinite(y))
    assert math.hypot(*arena.carpets.thrust[0]) <= 40.000001
    assert np.isfinite(arena.carpets.position).all()


def test_fields_add_up_and_leave_the_controls_free():
    arena = Arena(MIDDLE)
    arena.put_anomalies((4800, 4500, 20, 300, 10), (4500, 4400, 20, 500, -7), (4500, 4801, 20, 300, 99))
    arena.order(0, (1, 1))
    arena.step()
    assert arena.carpets.pull[0].tolist() == pytest.approx([10, 7])
    assert arena.carpets.velocity[0].tolist() == pytest.approx([2.2, 1.6])


def test_a_coin_between_two_ticks_is_collected_and_the_nearer_path_wins():
    arena = Arena((1000, 1000), (1000, 1015), bounty_quota=3, friction=1, max_velocity=500)
    arena.carpets.velocity[:] = 500, 0
    arena.put_coins((1050, 1008, 7), (1050, 990, 20), (1050, 989, 300))
    arena.step()
    assert [team.gold for team in arena.teams] == [20, 7]
    assert (arena.state.coins.value > 0).all()


@pytest.mark.parametrize(
    ("place", "alive"), [((0, 9000), True), ((-0.001, 50), False), ((1025, 1000), False), ((1025.01, 1000), True)]
)
def test_the_boundary_is_safe_and_a_core_reaches_to_the_carpets_rim(place, alive):
    arena = Arena(place)
    arena.put_anomalies((1000, 1000, 20, 300, 0))
    arena.step()
    assert arena.alive() == [alive]


def test_teammates_who_meet_both_die_and_each_loses_part_of_its_own_gold():
    arena = Arena([(100, 100), (110, 100), (120.01, 100)], carpet_count=3)
    arena.carpets.purse[:], arena.teams[0].gold = (105, 10, 1000), 1115
    arena.step()
    assert (arena.alive(), arena.teams[0].gold) == ([False, False, True], 1115 - 31 - 3)


@pytest.mark.parametrize("seconds", [0, 2, 7])
def test_the_dead_return_after_the_worlds_timeout_at_rest_and_without_their_command(seconds):
    arena = Arena((0, 100), revive_timeout_sec=seconds)
    arena.order(0, (-40, 0))
    arena.step()
    for _ in range(5 * seconds):
        assert arena.order(0, (1, 1)) == [f"transport {arena.state.carpet_ids[0]} is dead"]
        arena.step()
    arena.step()
    assert (arena.alive(), arena.carpets.deaths[0]) == ([True], 1)
    assert not arena.carpets.velocity.any() and not arena.carpets.thrust.any()


def test_leaving_kills_the_fleet_until_the_team_is_back():
    arena = Arena(MIDDLE)
    simulation.remove_fleet(arena.state, 0)
    arena.step(20)
    assert arena.alive() == [False]
    simulation.add_fleet(arena.state, 0, "team 0", arena.random)
    arena.step()
    assert arena.alive() == [True]


def test_carpets_are_born_clear_of_edges_cores_and_each_other():
    arena = Arena(arena_width=1000, arena_height=1000, carpet_count=10)
    arena.put_anomalies((500, 500, 200, 300, 0))
    for seat in range(20):
        simulation.add_fleet(arena.state, seat, str(seat), arena.random)
    places = arena.state.carpets.position.tolist()
    assert all(50 <= x <= 950 and 50 <= y <= 950 and math.dist((x, y), (500, 500)) > 250 for x, y in places)
    assert min(math.dist(one, other) for n, one in enumerate(places) for other in places[:n]) > 20


def test_anomalies_are_born_outside_cross_in_a_line_and_vanish_outside():
    arena = Arena(anomaly_quota=20, arena_width=2000, arena_height=1000, anomaly_effect_radius_max=600)
    tracks = {}
    for _ in range(1500):
        arena.step()
        found = arena.state.anomalies
        assert len(found.serial) == 20
        for serial, place, field, speed in zip(found.serial, found.position, found.field, found.velocity, strict=True):
            gap = math.dist(place, place.clip(0, (2000, 1000))) - field
            tracks.setdefault(serial, []).append((gap, tuple(speed)))
    whole = [track for serial, track in tracks.items() if serial > 20 and serial not in found.serial]
    assert len(whole) > 100
    for track in whole:
        gaps, speeds = zip(*track, strict=True)
        assert gaps[0] > 0 > min(gaps) and gaps[-1] > -160 * 0.2
        assert len(set(speeds)) == 1 and 30 <= math.hypot(*speeds[0]) <= 160


def test_wider_fields_are_weaker_but_for_one_in_ten():
    found = Arena(anomaly_quota=500).state.anomalies
    usual = np.abs(found.strength) <= 22
    assert np.abs(found.strength[usual]) == pytest.approx(22 - 18 * (found.field[usual] - 300) / 1700)
    assert 25 < (~usual).sum() < 75 and np.abs(found.strength[~usual]).min() >= 55
    assert 200 < (found.strength > 0).sum() < 300


@pytest.mark.parametrize(("tick", "least", "most"), [(0, 25, 45), (1000, 95, 215), (5999, 488, 1000)])
def test_coins_are_spread_evenly_and_grow_with_time(tick, least, most):
    arena = Arena(bounty_quota=5000)
    coins = arena.state.coins
    arena.state.tick, coins.value[:] = tick - 1, 0
    arena.step()
    assert (coins.value.min(), coins.value.max()) == (least, most)
    counts = np.histogram2d(*coins.position.T, bins=4, range=[(40, 8960)] * 2)[0]
    assert counts.sum() == 5000 and counts.max() - counts.min() < 25


@given(st.integers(0, 10**6), st.floats(0.5, 300))
def test_the_grid_finds_exactly_the_near_pairs(seed, reach):
    random = np.random.default_rng(seed)
    queries, points = random.uniform(-400, 400, (30, 2)).round(), random.uniform(-400, 400, (60, 2)).round()
    expected = {(q, p) for q in range(30) for p in range(60) if np.sqrt(((queries[q] - points[p]) ** 2).sum()) <= reach}
    assert sorted(zip(*neighbours(queries, points, reach), strict=True)) == sorted(expected)


@pytest.mark.parametrize("world", Magcarp().worlds.values(), ids=lambda world: world.id)
def test_the_bot_earns_gold_in_every_world_and_a_checkpoint_loses_nothing(world):
    random = np.random.default_rng(1)
    state = simulation.begin(world, 1200, random)
    for seat in range(3):
        simulation.add_fleet(state, seat, str(seat), random)
    for _ in range(150):
        simulation.step(state, {seat: pilot(state, seat) for seat in range(2)}, random)
    assert min(state.teams[0].gold, state.teams[1].gold) > state.teams[2].gold
    copy = load_state(dump_state(state))
    for each in state, copy:
        simulation.step(each, {}, np.random.default_rng(2))
    assert dump_state(copy) == dump_state(state)


def test_without_votes_the_next_world_is_another_of_the_same_rules_and_with_them_the_favourite():
    game, state = Magcarp(), Arena().state
    state.world = game.worlds["default"]

    def choices():
        return {game.standing_options(state, Random(seed)).world for seed in range(100)}

    assert choices() == game.worlds.keys() - {"default", "contest"}
    state.votes = {1: "contest", 2: "contest", 3: "default", 4: "default", 5: "bazaar", 6: "gone", 7: "gone", 8: "gone"}
    assert choices() == {"contest", "default"}
