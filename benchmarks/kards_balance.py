"""The KARDS bot against random play, and the starter decks in its hands: python -m benchmarks.kards_balance [GAMES]"""

import sys
from collections import Counter
from collections.abc import Container, Sequence
from itertools import permutations
from random import Random

from games.kards import Kards
from games.kards.game import Loadout
from gameserver import Context

GAME = Kards()


def winner(seed: int, bots: Container[int], decks: Sequence[str] = ()) -> int | None:
    """The seats that are not in `bots` choose evenly among their legal actions."""
    ctx, random = Context(["Ana", "Ben"], seed=seed, loadouts=[Loadout(deck) for deck in decks]), Random(seed)
    state = GAME.setup(ctx)
    while GAME.result(state) is None:
        seat = GAME.to_act(state)[0]
        action = GAME.bot(state, seat, random) if seat in bots else random.choice(GAME.legal_actions(state, seat))
        GAME.validate(state, seat, action)
        GAME.apply(state, seat, action, ctx)
    return state.winner


def wins_against_random(games: int) -> int:
    return sum(winner(seed, [seed % 2]) == seed % 2 for seed in range(games))


def win_rates(games: int) -> dict[str, float]:
    """Each deck meets each other one equally often, from both seats."""
    pairs = list(permutations(GAME.library.decks, 2))
    wins, played = Counter[str](), Counter[str]()
    for seed in range(games):
        played.update(decks := pairs[seed % len(pairs)])
        if (seat := winner(seed, (0, 1), decks)) is not None:
            wins[decks[seat]] += 1
    return {deck: wins[deck] / count for deck, count in played.items()}


def main(games: str = "2000") -> None:
    print(f"The bot beats random play in {wins_against_random(500)} of 500 games")
    print(", ".join(f"{deck} {rate:.1%}" for deck, rate in win_rates(int(games)).items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
