from statistics import fmean
from typing import Literal

import msgspec
import pytest
from click.testing import CliRunner

from games.tictactoe import TicTacToe
from gameserver import Action, Context, Rejected, TurnGame
from gameserver.bots.hidden_information import find_secret
from gameserver.bots.levels import Question, answer
from gameserver.game.plugin import Plugin
from gameserver.testing import Table
from gameserver.tools.cli import main
from gameserver.tools.duel import wilson
from tests.support.live import NIM
from tests.support.nim import Nim, Take
from tests.support.nim import State as NimState


def duel(*arguments):
    output = CliRunner().invoke(main, ["duel", *map(str, arguments), "--untimed"], catch_exceptions=False).stdout
    return [int(number) for number in output.splitlines()[1].split()[1:4]]


def chances(game, openings, position_of):
    """The top level's exact chances to win and to lose against random play, over both seats.

    The opponent tries every move. The bot searches each position once, and `position_of` says which states are one.
    """
    plugin, known = Plugin(game), {}
    rules, ctx = plugin.game, Context(["a", "b"], seed=0)

    def after(state, action):
        state = plugin.copy(state)
        rules.apply(state, state.turn, action, ctx)
        return state

    def from_state(state, bot):
        if (places := rules.result(state)) is not None:
            return places[bot] < places[1 - bot], places[bot] > places[1 - bot]
        key = position_of(state), state.turn == bot
        if key not in known:
            if state.turn == bot:
                stored = msgspec.msgpack.encode(state)
                actions = [answer(plugin, Question(game.name, "hard", stored, bot, ["a", "b"], b"{}", len(known)))]
            else:
                actions = rules.legal_actions(state, state.turn)
            known[key] = mean_of([from_state(after(state, action), bot) for action in actions])
        return known[key]

    return mean_of([from_state(state, bot) for state in openings for bot in (0, 1)])


def mean_of(pairs):
    return tuple(map(fmean, zip(*pairs, strict=True)))


def ignoring_symmetry(state):
    rows, boards = [state.board[start : start + 3] for start in (0, 3, 6)], []
    for _ in range(4):
        rows = list(zip(*reversed(rows), strict=True))
        boards += str(rows), str(rows[::-1])
    return min(boards)


@pytest.mark.beside
def test_the_top_level_loses_to_no_line_of_tic_tac_toe():
    win, loss = chances(TicTacToe, [TicTacToe().setup(Context(["a", "b"]))], ignoring_symmetry)
    assert (loss, win > 0.8) == (0, True)


@pytest.mark.beside
def test_the_top_level_wins_nine_games_of_nim_in_ten():
    win, _ = chances(Nim, [NimState(stones) for stones in range(15, 26)], lambda state: state.stones)
    assert win >= 0.9


def test_a_duel_counts_every_game_for_the_right_bot():
    won, drawn, lost = duel(NIM, "medium", "random", "--games", 10)
    assert (won + lost, drawn, won > lost) == (10, 0, True)


def test_the_interval_is_wilsons():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


class Guess(Action, tag="guess"):
    cup: int


class Cups(msgspec.Struct):
    ball: int
    guess: int | None = None


class Shell(TurnGame[Cups, Guess]):
    name, min_players, max_players = "shell", 2, 2

    def setup(self, ctx):
        return Cups(ctx.random.randrange(3))

    def to_act(self, state):
        return [0]

    def legal_actions(self, state, seat):
        return [Guess(cup) for cup in range(3)]

    def apply(self, state, seat, action, ctx):
        state.guess = action.cup

    def view(self, state, seat):
        return {"ball": state.ball if seat == 1 else None}

    def result(self, state):
        return None if state.guess is None else [1, 2] if state.guess == state.ball else [2, 1]


def guesses(members, ball):
    plugin, state = Plugin(type("Variant", (Shell,), members)), msgspec.msgpack.encode(Cups(ball))
    return [answer(plugin, Question("shell", "medium", state, 0, ["a", "b"], b"{}", seed)).cup for seed in range(20)]


@pytest.mark.parametrize(
    "members",
    [
        {},
        {"view": lambda self, state, seat: {}},
        {"resample": lambda self, state, seat, random: Cups(random.randrange(3))},
    ],
    ids=["views differ", "hidden from all", "resampled"],
)
def test_its_choice_owes_nothing_to_a_secret(members):
    assert guesses(members, 0) == guesses(members, 2) and len(set(guesses(members, 0))) == 3


@pytest.mark.parametrize(
    ("view", "secret"),
    [
        (lambda state: state, False),
        (lambda state: {"deck": len(state.deck), "sign": state.sign}, True),
        (lambda state: {"suits": [card % 4 for card in state.deck], "sign": state.sign}, True),
        (lambda state: {"deck": state.deck}, True),
    ],
)
def test_any_value_that_no_view_shows_is_a_secret(view, secret):
    kind = msgspec.defstruct("Hidden", [("deck", list[int]), ("sign", Literal["rock", "paper"])])
    plugin = Plugin(type("Variant", (Shell,), {"view": lambda self, state, seat: view(state)}))
    assert bool(find_secret(plugin, kind([5, 9], "rock"), 0, [0, 1], secret_turns=False)) is secret


def test_it_uses_what_is_in_plain_view():
    assert set(guesses({"view": lambda self, state, seat: {"ball": state.ball}}, 2)) == {2}


def test_it_stops_when_its_time_is_up():
    asked, state = [], msgspec.msgpack.encode(Table(Nim).state)
    move = answer(
        Plugin(Nim), Question("nim", "hard", state, 0, ["a", "b"], b"{}", 1), lambda: asked.append(1) or len(asked) < 9
    )
    assert (len(asked), move.count in (1, 2, 3)) == (9, True)


def test_a_table_refuses_waits_and_raises_the_games_own_error(caplog):
    table = Table(Nim, ["Ana"], bots=1, level="hard")
    with pytest.raises(Rejected, match="illegal_action"):
        table.act(0, Take(7))
    table.state.stones = 8
    table.act(0, Take(1))
    table.advance(1)
    assert (table.view(0)["stones"], table.view(None)["stones"], table.result) == (4, 4, None)
    table.advance(31)
    assert table.result == [2, 1]
    with pytest.raises(ZeroDivisionError):
        Table(type("Broken", (Nim,), {"apply": lambda *_: 1 / 0})).act(0, Take(1))


def test_an_answer_about_an_earlier_state_is_asked_again(world):
    code, [ana] = world.lobby(1, "nim")
    assert ana.refused("add_bot", "genius") == "bad_argument"
    ana.ok("add_bot", {"level": "Easy"})
    ana.ok("start_game")
    ana.ok("take", 1)
    world.wait(1)
    hub, stones = world.hub, ana.view["stones"]
    for paused in True, False:
        ana.ok("pause_game", paused)
    hub.answer_bot_search(*hub.take_bot_searches(), msgspec.msgpack.encode(Take(3)), world.now)
    world.wait(0.1)
    hub.answer_bot_search(*hub.take_bot_searches(), msgspec.msgpack.encode(Take(2)), world.now)
    assert world.state(code).stones == stones - 2
