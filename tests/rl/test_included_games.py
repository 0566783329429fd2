"""The games that come with the server, and the examples, as environments."""

from functools import cache

import numpy as np
import pytest
from gameserver_chess import Chess
from gameserver_holdem import Holdem
from gameserver_werewolf import Werewolf
from pettingzoo.test import api_test, seed_test

from games.tictactoe import TicTacToe
from gameserver import rl
from gameserver.testing import Table
from tests.support.live import python_blocks

pytestmark = pytest.mark.filterwarnings("error", "ignore:Action mask numpy array is all zeros")


@cache
def encoding_of(game):
    return rl.env(game, survey_steps=1500).encoding


def started(game, **arguments):
    env = rl.env(game, encoding=encoding_of(game), **arguments)
    env.reset(seed=1)
    return env


def random_positions(env):
    random = np.random.default_rng(0)
    while env.legal_actions():
        yield env._episode.engine
        env.step(random.choice(list(env.legal_actions())))


@pytest.mark.parametrize("game", ["gatovid", "kards", Chess, Holdem, Werewolf])
def test_each_passes_pettingzoos_own_tests_and_every_legal_action_has_a_number(game):
    api_test(started(game, max_steps=40))
    seed_test(lambda: started(game), 20)
    env = started(game, max_steps=150)
    for engine in random_positions(env):
        legal = engine.legal_actions(env.possible_agents.index(env.agent_selection))
        assert env.observe(env.agent_selection)["action_mask"].sum() == len(legal)


def test_an_action_names_a_unit_by_its_place_and_not_by_its_id():
    encoding = encoding_of("kards")
    assert "attack target=HQ unit=front[0].id" in encoding.action_names
    assert not [name for name in encoding.column_names if name.startswith("front[0].id")]


def test_an_opponents_cards_change_nothing_in_an_observation():
    env = started(Holdem)
    next(random_positions(env))
    before = [env.observe(agent)["observation"] for agent in env.agents]
    waiting = 1 - env.agents.index(env.agent_selection)
    state = env._episode.engine.state
    state.players[waiting].cards = state.deck[:2]
    env._read_position()
    unchanged = [np.array_equal(env.observe(agent)["observation"], before[n]) for n, agent in enumerate(env.agents)]
    assert unchanged == [seat != waiting for seat in (0, 1)]


def test_at_an_open_table_a_fold_costs_its_share_of_the_stake():
    env = started(Holdem)
    folder, view = env.agent_selection, env.view(env.agent_selection)
    own = view["seats"][view["you"]]
    env.step({"event": "fold"})
    assert env.rewards[folder] == pytest.approx(-own["bet"] / (own["chips"] + own["bet"]))
    assert sum(env.rewards.values()) == pytest.approx(0)


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    first, chess, keeping, _ = python_blocks("docs/reinforcement-learning.md")
    scope = {"Chess": Chess}
    exec(first + keeping + chess.replace('"examples/chess"', "Chess, survey_steps=20"), scope)
    assert len(capsys.readouterr().out.splitlines()) == 2 and "board[0]=r" in scope["env"].encoding.column_names
    table = Table(TicTacToe)
    table.act(0, scope["choose"](table.document(0), lambda observation, numbers: 4))
    assert table.state.board[4] == "X"
