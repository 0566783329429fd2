"""What each entrant has done so far: points, opponents, seats and byes."""

from collections import Counter
from collections.abc import Iterable

import msgspec

from gameserver.tournaments.records import Entrant, Format, Pairing


class Score(msgspec.Struct):
    entrant: Entrant
    points: float = 0.0
    wins: int = 0
    draws: int = 0
    losses: int = 0
    byes: int = 0
    no_shows: int = 0
    """Since the last match to which the entrant came."""
    met: Counter[int] = msgspec.field(default_factory=Counter)
    """By opponent, in how many rounds they were paired."""
    points_against: dict[int, float] = {}
    """By opponent."""
    seats: list[int] = []
    """In each match that was not cancelled, 0 or 1."""

    @property
    def seat_wish(self) -> int:
        """Above 0 if the entrant is due the first seat, and below if the second. Beyond 1 or -1 the wish is strong."""
        if not self.seats:
            return 0
        lacking_firsts = 2 * sum(self.seats) - len(self.seats)
        if abs(lacking_firsts) > 1:
            return 2 * lacking_firsts
        direction = 1 if self.seats[-1] else -1
        if self.seats[-2:] == [self.seats[-1]] * 2:
            return 2 * direction
        return lacking_firsts or direction


def scores_of(format: Format, entrants: Iterable[Entrant], pairings: Iterable[Pairing]) -> dict[int, Score]:
    """By account. The pairings are in the order in which they were made."""
    scores = {entrant.account: Score(entrant) for entrant in entrants}
    for pairing in pairings:
        if pairing.second is None:
            scores[pairing.first].byes += 1
            # In the other formats a bye costs nobody a chance to score that their rivals have.
            scores[pairing.first].points += format == "swiss"
        else:
            _count(scores[pairing.first], 0, pairing.second, pairing)
            _count(scores[pairing.second], 1, pairing.first, pairing)
    return scores


def in_seat_order(higher: Score, lower: Score) -> tuple[int, int]:
    """Whoever is more due the first seat gets it. If both wish the same, the higher ranked has their way."""
    gets_first = higher.seat_wish >= 0 if higher.seat_wish == lower.seat_wish else higher.seat_wish > lower.seat_wish
    first, second = (higher, lower) if gets_first else (lower, higher)
    return first.entrant.account, second.entrant.account


def _count(score: Score, seat: int, opponent: int, pairing: Pairing) -> None:
    score.met[opponent] += pairing.attempt == 1
    if pairing.ending is None or pairing.ending == "cancelled":
        return
    has_won, has_drawn = pairing.winner == score.entrant.account, pairing.ending == "draw"
    points = has_won + has_drawn / 2
    score.points += points
    score.points_against[opponent] = score.points_against.get(opponent, 0) + points
    score.wins += has_won
    score.draws += has_drawn
    score.losses += not points
    score.no_shows = score.no_shows + 1 if pairing.ending == "no_show" and not has_won else 0
    score.seats.append(seat)
