"""magcarp as a parallel PettingZoo environment."""

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from games.magcarp.rl import parallel_env
from tests.support.live import python_blocks


def started(world, **arguments):
    env = parallel_env(world, **arguments)
    env.reset(seed=1)
    return env, env._run.state


def named(env, observation):
    return dict(zip(env.column_names, observation.tolist(), strict=True))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("world", ["default", "contest", "last-thread"])
def test_it_passes_pettingzoos_own_tests(world):
    def make():
        return parallel_env(world, 3, pilots=1, seconds=3)

    parallel_api_test(make())
    parallel_seed_test(make)


def test_an_agent_that_steers_by_its_observation_is_rewarded_with_its_gold():
    env = parallel_env(teams=1, seconds=20)
    observations, _ = env.reset(seed=3)
    total = 0
    while env.agents:
        assert env.observation_space("team_0").contains(observations["team_0"])
        seen = named(env, observations["team_0"])
        action = [
            10 * seen[f"carpet[{n}].coin[0].d{axis}"] - 2 * seen[f"carpet[{n}].v{axis}"]
            for n in range(5)
            for axis in "xy"
        ]
        observations, rewards, ended, _, infos = env.step({"team_0": action})
        total += rewards["team_0"]
    assert total == infos["team_0"]["gold"] > 300 and infos["team_0"]["place"] == 1 and ended["team_0"]


def test_under_limited_sight_only_near_enemies_show_and_a_shot_hits_them():
    env, state = started("contest")
    state.anomalies.position[:] = -9000
    state.carpets.position[:] = [(1000 + 100 * n, 1000) for n in range(5)] + [(8000, 100 * n + 50) for n in range(5)]
    state.carpets.position[5] = 1000, 1200
    action = np.zeros((5, 6))
    action[0, 3:], action[1, 2] = (1, 0, 1), 1
    seen = named(env, env.step({"team_0": action})[0]["team_0"])
    assert [seen[f"carpet[0].enemy[{n}].present"] for n in range(4)] == [1, 0, 0, 0]
    assert (seen["carpet[0].enemy[0].dy"], seen["carpet[0].enemy[0].health"]) == pytest.approx((0.4, 0.7))
    assert seen["carpet[1].shield"] > 0.9 and seen["carpet[0].shield"] == 0


def test_a_fleet_that_is_gone_for_good_ends_its_agent_alone():
    env, state = started("last-thread")
    state.carpets.position[state.fleet(0)] = -50
    assert env.step({})[2] == {"team_0": True, "team_1": False} and env.agents == ["team_1"]


def test_mistakes_are_named_and_change_nothing():
    env, state = started("default")
    for actions, message in ({"team_0": [0]}, "10 finite"), ({"team_0": [np.nan] * 10}, "finite"), ({"x": 0}, "'x'"):
        with pytest.raises(ValueError, match=message):
            env.step(actions)
    assert state.tick == 0
    for arguments, message in ({"world": "moon"}, "no world"), ({"teams": 0}, "teams is 0"), ({"coins": -1}, "coins"):
        with pytest.raises(ValueError, match=message):
            parallel_env(**arguments)


def test_the_manuals_example_runs():
    [source] = [block for block in python_blocks("docs/reinforcement-learning.md") if "parallel_env" in block]
    scope = {}
    exec(source, scope)
    assert scope["infos"]["team_0"]["place"] in (1, 2, 3)
