"""Random KARDS play, listing the legal actions before each: python -m benchmarks.kards_speed [GAMES]"""

import sys
import time
from random import Random

from games.kards import Kards
from gameserver import Context


def main(games: str = "2000") -> None:
    game, random, played, listed = Kards(), Random(1), 0, 0
    start = time.process_time()
    for seed in range(int(games)):
        ctx = Context(["Ana", "Ben"], seed=seed)
        state = game.setup(ctx)
        while game.result(state) is None:
            seat = game.to_act(state)[0]
            action = random.choice(legal := game.legal_actions(state, seat))
            game.validate(state, seat, action)
            game.apply(state, seat, action, ctx)
            played, listed = played + 1, listed + len(legal)
    seconds = time.process_time() - start
    print(f"{played / seconds:,.0f} actions a second, {int(games) / seconds:.0f} games a second")
    print(f"A game has {played / int(games):.0f} actions, each chosen from {listed / played:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
