"""Makes the next round's pairings, in any format."""

from collections.abc import Container, Mapping, Sequence

from msgspec.structs import replace

from gameserver.tournaments import knockout, round_robin, swiss
from gameserver.tournaments.endings import lost_by
from gameserver.tournaments.records import Entrant, Format, Pairing, Seats, Tournament
from gameserver.tournaments.scores import Score, scores_of

# An entrant who misses so many matches in a row is withdrawn.
MAX_NO_SHOWS = 2


def count_rounds(format: Format, entrants: int) -> int:
    counters = {"round_robin": round_robin.count_rounds, "swiss": swiss.count_rounds, "knockout": knockout.count_rounds}
    return counters[format](entrants)


def plan_next_round(
    tournament: Tournament, entrants: Sequence[Entrant], earlier: Sequence[Pairing]
) -> tuple[list[Entrant], list[Pairing] | None]:
    """Once a round is over: the entrants as they go on, and the next round, or None if that was the last."""
    if tournament.round == tournament.last_round:
        return list(entrants), None
    scores = scores_of(tournament.format, entrants, earlier)
    for score in scores.values():
        if score.no_shows >= MAX_NO_SHOWS and score.entrant.status == "entered":
            score.entrant = replace(score.entrant, status="withdrawn")
    next_round = _pair_round(tournament.format, tournament.round + 1, scores, earlier)
    return [score.entrant for score in scores.values()], next_round


def _pair_round(format: Format, round: int, scores: Mapping[int, Score], earlier: Sequence[Pairing]) -> list[Pairing]:
    """Byes are decided already, as is each match against somebody who is out."""
    seeded = sorted(scores, key=lambda account: scores[account].entrant.seed)
    still_in = {account for account, score in scores.items() if score.entrant.status == "entered"}
    if format == "round_robin":
        boards = round_robin.pair(seeded, round)
    elif format == "knockout":
        boards = knockout.pair(seeded, round, scores, earlier)
    else:
        boards = swiss.pair(scores[account] for account in still_in)
    return [
        _pairing(round, board, seats, still_in)
        for board, seats in enumerate(boards, 1)
        if not still_in.isdisjoint(seats)
    ]


def _pairing(round: int, board: int, seats: Seats, still_in: Container[int]) -> Pairing:
    players = [account for account in seats if account is not None]
    if len(players) == 1:
        return Pairing(round, board, 1, players[0], None, "bye", winner=players[0])
    pairing = Pairing(round, board, 1, players[0], players[1])
    out = [account for account in players if account not in still_in]
    return lost_by(pairing, out, "forfeit") if out else pairing
