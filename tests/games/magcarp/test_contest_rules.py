import json
import math

import msgspec
import numpy as np
import pytest

from games.magcarp.entities import all_entities, visible_ids
from games.magcarp.http.snapshots import Snapshots
from games.magcarp.rules import rules_of
from tests.games.magcarp.arena import Arena

HERE, THERE, FAR = (1000, 1000), (1150, 1000), (8000, 8000)


def contest(*places, **config):
    return Arena(*places, rules="contest", **config)


def desert(arena, seat):
    return json.loads(Snapshots().body(arena.state, seat, "contest", "name", [], gzip=False))


def shoot_down(arena, shooter, victim):
    arena.carpets.position[[shooter, victim]] = HERE, THERE
    arena.carpets.health[[shooter, victim]], arena.carpets.attack_ready[shooter] = (100, 30), 0
    assert arena.order(shooter, attack=THERE) == []
    arena.step()
    arena.carpets.position[shooter] = 100 + 50 * shooter, 100


def test_there_is_no_friction_and_too_much_thrust_is_refused():
    arena = contest(HERE)
    assert arena.order(0, (10 * math.cos(1), 10 * math.sin(1))) == []
    arena.step()
    arena.order(0, (0, 0))
    arena.step()
    assert "above the maximum of 10" in arena.order(0, (10.01, 0))[0]
    arena.step(50)
    assert math.hypot(*arena.carpets.velocity[0]) == pytest.approx(2)


def test_pull_falls_with_the_square_of_the_distance():
    arena = contest(HERE)
    arena.put_anomalies((1500, 1000, 40, 1200, 1000), (1000, 2000, 40, 1200, -900))
    arena.step()
    assert arena.carpets.pull[0].tolist() == pytest.approx([4, -0.81])


def test_anomalies_have_the_contests_sizes():
    found = contest(anomaly_quota=500).state.anomalies
    inert = found.strength == 0
    assert 20 < inert.sum() < 60 and (found.field[inert] == found.core[inert]).all() and found.core[inert].min() >= 60
    assert found.field[~inert] == pytest.approx((found.core * np.sqrt(np.abs(found.strength)))[~inert])


def test_a_blast_hurts_everyone_near_it_friends_too_and_then_cools_down():
    arena = contest([HERE, (1150, 1030)], [THERE, (1181, 1000)], carpet_count=2)
    arena.order(0, attack=THERE)
    arena.step()
    assert arena.carpets.health.tolist() == [100, 70, 70, 100]
    arena.step(49)
    assert "cooling down" in arena.order(0, attack=THERE)[0]
    arena.step()
    assert (arena.carpets.health[2], arena.order(0, attack=THERE)) == (70, [])


def test_a_shot_out_of_range_or_at_zero_costs_nothing_and_the_rest_of_the_order_stands():
    arena = contest((100, 100))
    assert "out of range" in arena.order(0, (3, 4), attack=(301, 100))[0]
    assert "out of range" in arena.order(0, attack=(math.nan, 1))[0]
    assert arena.order(0, attack=(0, 0)) == []
    arena.step()
    assert (arena.carpets.attack_ready[0], arena.carpets.thrust[0].tolist()) == (0, [3, 4])


def test_a_shield_blocks_shots_for_five_seconds_and_is_ready_again_after_forty():
    arena = contest(HERE, THERE, attack_cooldown_ms=0)
    arena.order(1, shield=True)
    for _ in range(25):
        arena.order(0, attack=THERE)
        arena.step()
    assert arena.carpets.health[1] == 100
    assert desert(arena, 1)["transports"][0]["shieldCooldownMs"] == 35_200
    arena.order(0, attack=THERE)
    assert "cooling down" in arena.order(1, shield=True)[0]
    arena.step()
    assert arena.carpets.health[1] == 70


def test_the_stronger_of_two_who_meet_survives_and_a_coin_heals():
    arena = contest(HERE, (1005, 1000), bounty_quota=1)
    arena.carpets.health[:] = 100, 40
    arena.put_coins((1000, 1000, 5))
    arena.step()
    assert (arena.carpets.health.tolist(), arena.teams[0].gold) == ([70, 0], 5)


def test_a_kill_pays_three_percent_and_costs_five_but_friendly_fire_pays_nothing():
    arena = contest([FAR, (7000, 7000)], [(6000, 6000), (5000, 5000)], carpet_count=2)
    arena.teams[1].gold = 1000
    shoot_down(arena, 0, 2)
    assert [team.gold for team in arena.teams] == [30, 950]
    shoot_down(arena, 3, 2)
    assert ([team.gold for team in arena.teams], arena.teams[1].streak) == ([30, 903], 0)


def test_five_kills_make_a_team_wanted_seen_from_afar_and_dearer():
    arena = contest(HERE, THERE, FAR)
    for _ in range(5):
        assert desert(arena, 2)["wantedList"] == []
        shoot_down(arena, 0, 1)
    arena.teams[0].gold, arena.teams[1].gold = 950, 1000
    shoot_down(arena, 0, 1)
    assert arena.teams[0].gold == 1000
    seen = desert(arena, 2)
    assert ([enemy["killBounty"] for enemy in seen["wantedList"]], seen["enemies"]) == ([90], [])
    assert desert(arena, 0)["wantedList"] == []
    shoot_down(arena, 2, 0)
    assert [(team.gold, team.streak) for team in arena.teams] == [(890, 0), (950, 0), (90, 0)]


def test_a_team_sees_the_cells_around_its_carpets_by_http_and_by_socket_alike():
    arena = contest(HERE, (1499, 600), (1500, 1000), bounty_quota=2)
    arena.put_coins((600, 1499, 1), (599, 1000, 2))
    arena.put_anomalies((8000, 8000, 40, 1200, 1000))
    seen = desert(arena, 0)
    assert ([e["x"] for e in seen["enemies"]], [c["points"] for c in seen["bounties"]]) == ([1499], [1])
    assert len(seen["anomalies"]) == 1
    entities = msgspec.to_builtins(all_entities(arena.state))
    shown = [entities[key] for key in visible_ids(arena.state, 0)]
    assert sorted(entity["x"] for entity in shown if "x" in entity) == [600, 1000, 1499, 8000]
    assert [entity["owner"] for entity in shown if entity["kind"] == "gear"] == [0]


@pytest.mark.parametrize(("minute", "values"), [(5, (1, 1, 1)), (30, (2, 59, 242)), (55, (4, 119, 484))])
def test_coins_are_richer_later_and_nearer_the_centre(minute, values):
    state = contest().state
    state.ticks, state.tick = 55 * 300, minute * 300
    places = np.array([(0, 0), (2000, 2000), (4500, 4500)], float)
    assert rules_of(state).coin_values(state, places, None).tolist() == pytest.approx(values, rel=0.02)
