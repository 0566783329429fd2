"""Everybody meets everybody once, in the order of the Berger tables."""

from collections.abc import Sequence

from gameserver.tournaments.records import Seats


def count_rounds(entrants: int) -> int:
    return entrants if entrants % 2 else entrants - 1


def pair(seeded: Sequence[int], round: int) -> list[Seats]:
    """All seeds but the last stand in a circle, which turns by half each round. The last may be nobody: a bye."""
    circle = seeded[: count_rounds(len(seeded))]
    last = None if len(seeded) % 2 else seeded[-1]
    size, boards = len(circle), (len(circle) + 1) // 2
    top = (round - 1) * boards % size
    top_board: Seats = (circle[top], last) if round % 2 else (last, circle[top])
    return [top_board, *((circle[(top + step) % size], circle[(top - step) % size]) for step in range(1, boards))]
