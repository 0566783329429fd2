"""Random KARDS play, listing the legal actions before each."""

import time
from random import Random

from benchmarks.rows import Row
from games.kards import Kards
from gameserver import Context

GAMES = 2000


def actions() -> list[Row]:
    game, random, played, listed = Kards(), Random(1), 0, 0
    start = time.process_time()
    for seed in range(GAMES):
        ctx = Context(["Ana", "Ben"], seed=seed)
        state = game.setup(ctx)
        while game.result(state) is None:
            seat = game.to_act(state)[0]
            action = random.choice(legal := game.legal_actions(state, seat))
            game.validate(state, seat, action)
            game.apply(state, seat, action, ctx)
            played, listed = played + 1, listed + len(legal)
    seconds = time.process_time() - start
    figures = {"cpu": 1e6 * seconds / played, "rate": played / seconds, "choice": listed / played}
    return [Row("A KARDS action", "The rules alone", figures, "{rate:,.0f} a second, each chosen from {choice:.0f}")]
