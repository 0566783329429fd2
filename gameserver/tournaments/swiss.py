"""Pairs those with equal points, from the top down, and repeats as few pairs as any pairing of the round could."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from gameserver.tournaments.records import Seats
from gameserver.tournaments.scores import Score, in_seat_order


def count_rounds(entrants: int) -> int:
    """Enough for one entrant alone to have won every match."""
    return (entrants - 1).bit_length()


def pair(scores: Iterable[Score]) -> list[Seats]:
    """The bye comes last."""
    unpaired = sorted(scores, key=lambda score: (-score.points, score.entrant.seed))
    bye: list[Seats] = []
    if len(unpaired) % 2:
        resting = _choose_bye(unpaired)
        unpaired = _without(unpaired, resting)
        bye.append((resting.entrant.account, None))
    boards: list[Seats] = []
    while unpaired:
        top, *others = unpaired
        opponent = _choose_opponent(top, others)
        unpaired = _without(others, opponent)
        seats = in_seat_order(top, opponent)
        # While nothing else decides, the first seat goes to the higher ranked at every other board.
        is_turned = len(boards) % 2 and not top.seats and not opponent.seats
        boards.append((seats[1], seats[0]) if is_turned else seats)
    return boards + bye


def _choose_bye(ranked: Sequence[Score]) -> Score:
    """The lowest of those with the fewest byes, unless the others would then need a repeat that can be avoided."""
    fewest = _fewest_repeats(ranked)
    in_turn = sorted(ranked, key=lambda score: (score.byes, score.points, -score.entrant.seed))
    return next(score for score in in_turn if _fewest_repeats(_without(ranked, score)) == fewest)


def _choose_opponent(top: Score, others: Sequence[Score]) -> Score:
    """The most fitting one whose choice costs no repeat that can be avoided, at this board or a later one."""
    peers = sum(1 for _ in takewhile(lambda score: score.points == top.points, others))
    # The upper half of those with equal points meets the lower half.
    ideal = max(0, peers - 1) // 2
    wish = top.seat_wish

    def unfitness(position: int) -> tuple[float, ...]:
        other = others[position]
        clash = min(abs(wish), abs(other.seat_wish)) if wish * other.seat_wish > 0 else 0
        met, gap = top.met[other.entrant.account], top.points - other.points
        return met, clash > 1, gap, clash, position < ideal, abs(position - ideal)

    def repeats_with(other: Score) -> int:
        return bool(top.met[other.entrant.account]) + _fewest_repeats(_without(others, other))

    fewest = _fewest_repeats([top, *others])
    fitting_first = (others[position] for position in sorted(range(len(others)), key=unfitness))
    return next(other for other in fitting_first if repeats_with(other) == fewest)


def _fewest_repeats(scores: Sequence[Score]) -> int:
    """How many pairs that have met before any pairing of these entrants must have. An odd one out sits idle."""
    count = len(scores)
    # If each has yet to meet at least half of all, they can stand in a ring with only new neighbours (Dirac's theorem).
    # As nobody has met more than 29 others, the rest of this function never sees more than about 60 entrants.
    if all(count - 1 - len(score.met) >= count / 2 for score in scores):
        return 0
    # A server whose games do without NumPy need not load it as it starts.
    import numpy as np

    # The most new pairs that can play at once are a maximum matching in the graph of those who have not met. Its size
    # is half the rank of the graph's Tutte matrix (Lovász's theorem), which has a weight w at [i, j] and -w at [j, i]
    # for each new pair. Random weights keep its terms from cancelling, and the fixed seed makes the answer repeatable.
    is_new = np.array([[not one.met[other.entrant.account] for other in scores] for one in scores])
    weights = np.triu(is_new * np.random.default_rng(0).uniform(1, 2, is_new.shape), 1)
    return count // 2 - int(np.linalg.matrix_rank(weights - weights.T)) // 2


def _without(scores: Iterable[Score], left_out: Score) -> list[Score]:
    return [score for score in scores if score is not left_out]
