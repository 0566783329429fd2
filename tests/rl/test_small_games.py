"""What the numbers of a turn game's environment mean, and its rules for turns, time and rewards."""

import pickle
import subprocess
import sys

import msgspec
import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from gameserver import Action, TurnGame, rl
from gameserver.game.faults import PluginError
from tests.support.live import ROOT
from tests.support.tally import Tally
from tests.support.vigil import Vigil


class Bid(Action, tag="bid"):
    amount: int


class Auction(msgspec.Struct):
    bids: list[int]
    is_over: bool = False


class Bidding(TurnGame[Auction, Bid]):
    """All may bid any amount, as often as they like, until the bell. Nobody sees another's bid."""

    name = "bidding"
    min_players = 3
    max_players = 3

    def setup(self, ctx):
        return Auction([0, 0, 0])

    def to_act(self, state):
        return [0, 1, 2]

    def legal_actions(self, state, seat):
        return [Bid(state.bids[seat] + step) for step in (1, 37)]

    def validate(self, state, seat, action):
        return action.amount > state.bids[seat]

    def apply(self, state, seat, action, ctx):
        state.bids[seat] = action.amount

    def view(self, state, seat):
        return {"bid": None if seat is None else state.bids[seat]}

    def next_alarm(self, state):
        return None if state.is_over else 25

    def on_alarm(self, state, ctx):
        state.is_over = True

    def result(self, state):
        return [1 + sum(other > bid for other in state.bids) for bid in state.bids] if state.is_over else None


def started(game, **arguments):
    env = rl.env(game, **{"survey_steps": 500} | arguments)
    env.reset(seed=0)
    return env


def lit(env, agent):
    return {name for name, on in zip(env.encoding.column_names, env.observe(agent)["observation"], strict=True) if on}


@pytest.mark.filterwarnings("error", "ignore:Action mask numpy array is all zeros", "ignore:Observation (is not|space)")
@pytest.mark.parametrize("game", ["tictactoe", Bidding, Vigil, Tally, ROOT / "tests/support/pot.py:Pot"])
def test_each_passes_pettingzoos_own_tests(game):
    def make():
        return rl.env(game, survey_steps=200, max_steps=60, may_wait=True)

    api_test(make())
    seed_test(make)


def test_a_number_is_the_same_cell_in_every_position_and_the_winner_gets_one():
    env = started("TicTacToe", render_mode="ansi")
    for cell in 4, 0, 3, 1:
        env.step(np.int64(cell))
    assert env.legal_actions() == {cell: {"event": "mark", "cell": cell} for cell in (2, 5, 6, 7, 8)}
    assert np.flatnonzero(env.observe("player_0")["action_mask"]).tolist() == [2, 5, 6, 7, 8]
    assert not env.observe("player_1")["action_mask"].any()
    assert {"you are seat 1", "board[4]=X", "board[0]=O", "board[8]=None"} < lit(env, "player_1")
    env.step(5)
    assert env.rewards == {"player_0": 1, "player_1": -1} and all(env.terminations.values())
    assert env.infos["player_1"]["place"] == 2 and env.render().startswith('{"board": ["O", "O", null')


@pytest.mark.parametrize("action", [4, 9, -1, 999, None, {"event": "mark", "cell": 4}, {"event": "jump"}])
def test_an_illegal_action_is_refused_and_changes_nothing(action):
    env = started("tictactoe")
    env.step(4)
    with pytest.raises(ValueError, match=r"cannot play|is no action"):
        env.step(action)
    assert (env.agent_selection, len(env.legal_actions())) == ("player_1", 8)


def test_seats_that_act_together_take_turns_and_see_nothing_of_each_other():
    quiet, loud = started(Bidding), started(Bidding)
    quiet.step(Bid(1))
    loud.step({"event": "bid", "amount": 12345})
    assert loud.view("player_0") == {"bid": 12345} and loud.agent_selection == "player_1"
    for key, seen in quiet.observe("player_1").items():
        assert np.array_equal(seen, loud.observe("player_1")[key])
    order = []
    while not loud.terminations["player_0"]:
        order.append(loud.agent_selection)
        loud.step(min(loud.legal_actions()))
    assert order[:4] == ["player_1", "player_2", "player_0", "player_1"] and len(order) == 23
    assert loud.rewards == {"player_0": 1, "player_1": -0.5, "player_2": -0.5}


def test_amounts_go_by_their_place_in_the_list():
    env = started(Bidding, survey_steps=3000, move_seconds=0.25)
    assert env.encoding.action_names[:2] == ["other bid 1", "other bid 2"]
    assert env.legal_actions() == {0: {"event": "bid", "amount": 1}, 1: {"event": "bid", "amount": 37}}


def test_when_all_wait_the_clock_runs_to_the_alarm():
    env = started(Bidding, may_wait=True)
    wait = env.action_space("player_0").n - 1
    for action in wait, Bid(5), wait, wait:
        env.step(action)
    assert env.agent_selection == "player_1" and not any(env.terminations.values())
    env.step(wait)
    assert env.rewards["player_1"] == 1


def test_the_limit_of_steps_truncates():
    env = started("tictactoe", max_steps=2)
    env.step(0)
    env.step(1)
    assert all(env.truncations.values()) and not any(env.terminations.values()) and not any(env.rewards.values())


def test_what_the_survey_missed_is_still_seen_and_can_be_played():
    env = started(Bidding, survey_steps=1)
    for amount in 500, 1, 1:
        env.step(Bid(amount))
    assert [action["amount"] for action in env.legal_actions().values()] == [501, 537]
    env = started("tictactoe", survey_steps=1)
    env.step(0)
    assert any(name.startswith("other") for name in lit(env, "player_1"))


def test_a_warning_names_the_spare_actions_that_a_wider_position_needs():
    class Opening(Bidding):
        def legal_actions(self, state, seat):
            return [Bid(amount) for amount in range(1, 30 if max(state.bids) == 999 else 2)]

        def validate(self, state, seat, action):
            return True

    with pytest.warns(UserWarning, match="20 legal actions of the kind bid have no number. Raise spare_actions to 28 "):
        started(Opening, survey_steps=20).step(Bid(999))
    env = started(Opening, survey_steps=20, spare_actions=28)
    env.step(Bid(999))
    assert len(env.legal_actions()) == 29


@pytest.mark.parametrize(
    "prepare",
    [
        lambda view: {"board": tuple(view["board"])},
        lambda view: view["board"],
        lambda view: np.array([cell == "X" for cell in view["board"]], np.float32).reshape(3, 3),
    ],
)
def test_a_prepared_view_reads_the_same_in_training_and_on_a_server(prepare):
    env = started("tictactoe", prepare_view=prepare)
    before = lit(env, "player_1")
    env.step({"event": "mark", "cell": np.int64(4)})
    assert lit(env, "player_1") - before and not any(name.startswith("other") for name in lit(env, "player_1"))
    on_a_server = env.encoding.observation(prepare(env.view("player_1")), 1)
    assert np.array_equal(on_a_server, env.observe("player_1")["observation"])


def test_a_seat_with_no_legal_action_is_named():
    class Stuck(Bidding):
        def legal_actions(self, state, seat):
            return []

    with pytest.raises(PluginError, match="Seat 0 is to act, and legal_actions gave nothing"):
        rl.env(Stuck)


def test_an_encoding_can_be_saved_and_an_environment_pickled(tmp_path):
    env = started("tictactoe")
    env.encoding.save(tmp_path / "saved.json")
    loaded = rl.Encoding.load(tmp_path / "saved.json")
    for copy in rl.env("tictactoe", encoding=loaded), pickle.loads(pickle.dumps(env)):
        for too_early in copy.last, copy.agent_iter:
            with pytest.raises(RuntimeError, match="Call reset first"):
                too_early()
        copy.reset()
        assert lit(copy, "player_0") == lit(env, "player_0") and copy.legal_actions() == env.legal_actions()
    with pytest.raises(ValueError, match="is for tictactoe with 2 players"):
        rl.env(Bidding, encoding=loaded)


@pytest.mark.parametrize(
    ("game", "arguments", "message"),
    [
        ("go", {}, "no game has that name"),
        ("skirmish", {}, "is a realtime game"),
        ("missing.py", {}, "no such file"),
        ("elsewhere/chess", {}, "no such file"),
        (Bidding(), {}, "is not a game's class, name or path"),
        ("tictactoe", {"encoding": "saved.json"}, "rl.Encoding.load"),
        ("tictactoe", {"players": 3}, "takes 2 to 2 players"),
        ("tictactoe", {"options": {"size": 4}}, "no option 'size'"),
        ("tictactoe", {"max_steps": 0}, "at least 1"),
    ],
)
def test_a_mistake_is_named(game, arguments, message):
    with pytest.raises(ValueError, match=message):
        rl.env(game, **arguments)


def test_all_else_imports_without_the_extra_and_the_environments_name_it():
    source = """if True:
        import sys
        sys.modules["pettingzoo"] = sys.modules["gymnasium"] = None
        import gameserver.tools.cli, gameserver.server.server, gameserver.testing, games.magcarp.__main__
        for name in "gameserver.rl", "games.magcarp.rl":
            try:
                __import__(name)
            except ImportError as error:
                print(error)
    """
    output = subprocess.check_output([sys.executable, "-c", source], cwd=ROOT, text=True)
    assert output.count("needs the rl extra") == 2
