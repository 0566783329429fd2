import inspect
from collections import Counter

import games.tictactoe
from games.tictactoe import State, TicTacToe
from gameserver import Context


def test_the_game_tree_has_the_known_number_of_wins_and_draws():
    game, ctx, known = TicTacToe(), Context(["x", "o"]), {}

    def endings(state):
        key = tuple(state.board)
        if key not in known:
            if (result := game.result(state)) is not None:
                return Counter([tuple(result)])
            known[key] = Counter()
            for action in game.legal_actions(state, state.turn):
                child = State(list(state.board), state.turn)
                game.apply(child, state.turn, action, ctx)
                known[key] += endings(child)
        return known[key]

    assert endings(game.setup(ctx)) == {(1, 2): 131_184, (2, 1): 77_904, (1, 1): 46_080}


def test_the_whole_game_fits_in_50_lines():
    assert len(inspect.getsource(games.tictactoe).splitlines()) <= 50
