"""Ranks the entrants. No two share a rank, since the seed breaks the last tie."""

from collections import Counter
from collections.abc import Mapping, Sequence

import msgspec

from gameserver.tournaments import knockout
from gameserver.tournaments.records import Format, Pairing, Status
from gameserver.tournaments.scores import Score

RANKED_BY: dict[Format, tuple[str, ...]] = {
    "round_robin": ("points", "head_to_head", "sonneborn_berger", "wins"),
    "swiss": ("points", "buchholz", "sonneborn_berger", "wins"),
    "knockout": ("rounds_won", "points"),
}


class EntrantStanding(msgspec.Struct, gc=False):
    rank: int
    name: str
    points: float
    account: int
    seed: int
    status: Status
    wins: int
    draws: int
    losses: int
    byes: int
    tie_breaks: dict[str, float]
    """What ranks entrants in this format beside their points, the weightiest first."""


def standings_of(format: Format, scores: Mapping[int, Score], pairings: Sequence[Pairing]) -> list[EntrantStanding]:
    """Those whom the operator has removed are last."""
    rounds_won = Counter(knockout.winners(scores, pairings).values())
    measures = {account: _measures(score, scores, rounds_won[account]) for account, score in scores.items()}

    def order(score: Score) -> tuple[float, ...]:
        own = measures[score.entrant.account]
        return score.entrant.status == "removed", *(-own[name] for name in RANKED_BY[format]), score.entrant.seed

    standings = []
    for rank, score in enumerate(sorted(scores.values(), key=order), 1):
        entrant, counts = score.entrant, (score.wins, score.draws, score.losses, score.byes)
        tie_breaks = {name: measures[entrant.account][name] for name in RANKED_BY[format] if name != "points"}
        about = entrant.account, entrant.seed, entrant.status
        standings.append(EntrantStanding(rank, entrant.name, score.points, *about, *counts, tie_breaks))
    return standings


def _measures(score: Score, scores: Mapping[int, Score], rounds_won: int) -> dict[str, float]:
    taken = [(points, scores[opponent].points) for opponent, points in score.points_against.items()]
    return {
        "points": score.points,
        "wins": score.wins,
        "rounds_won": rounds_won,
        "head_to_head": sum(points for points, theirs in taken if theirs == score.points),
        "sonneborn_berger": sum(points * theirs for points, theirs in taken),
        "buchholz": sum(score.met[opponent] * scores[opponent].points for opponent in score.points_against),
    }
