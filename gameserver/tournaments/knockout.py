"""A bracket in which the best seeds meet last, and get the byes."""

from collections.abc import Iterable, Mapping, Sequence

from gameserver.tournaments.records import MAX_ATTEMPTS, Pairing, Seats
from gameserver.tournaments.scores import Score, in_seat_order


def count_rounds(entrants: int) -> int:
    return (entrants - 1).bit_length()


def pair(seeded: Sequence[int], round: int, scores: Mapping[int, Score], pairings: Iterable[Pairing]) -> list[Seats]:
    """Boards 1 and 2 of a round feed board 1 of the next, and so on."""
    rounds = count_rounds(len(seeded))
    if round == 1:
        field = [seeded[seed] if seed < len(seeded) else None for seed in _bracket(rounds)]
    else:
        through = winners(scores, pairings)
        field = [through.get((round - 1, board + 1)) for board in range(2 ** (rounds - round + 1))]
    return [_seated(one, other, scores) for one, other in zip(field[::2], field[1::2], strict=True)]


def winners(scores: Mapping[int, Score], pairings: Iterable[Pairing]) -> dict[tuple[int, int], int]:
    """By round and board, who goes through. If no attempt has decided that, it is the better seed."""
    through = {}
    for pairing in pairings:
        board = pairing.round, pairing.board
        if pairing.winner is not None:
            through[board] = pairing.winner
        elif pairing.attempt == MAX_ATTEMPTS and pairing.ending in ("draw", "cancelled"):
            through[board] = min(pairing.players, key=lambda account: scores[account].entrant.seed)
    return through


def _bracket(rounds: int) -> list[int]:
    """The seeds, counted from 0, from the top of the bracket down."""
    seeds = [0]
    for _ in range(rounds):
        seeds = [each for seed in seeds for each in (seed, 2 * len(seeds) - 1 - seed)]
    return seeds


def _seated(one: int | None, other: int | None, scores: Mapping[int, Score]) -> Seats:
    if one is None or other is None:
        return one, other
    return in_seat_order(*sorted((scores[one], scores[other]), key=lambda score: score.entrant.seed))
