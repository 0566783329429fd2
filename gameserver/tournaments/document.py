"""A tournament as everybody is shown it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import msgspec
from msgspec.structs import replace

from gameserver.tournaments.records import Ending, Entrant, Format, Pairing, Phase, Tournament
from gameserver.tournaments.scores import scores_of
from gameserver.tournaments.standings import EntrantStanding, standings_of


class PairedPlayer(msgspec.Struct, gc=False):
    account: int
    name: str


class TournamentMatch(msgspec.Struct, gc=False):
    board: int
    """From 1. A match that is played again is listed again, at the same board."""
    players: list[PairedPlayer]
    """In seat order. A bye has one."""
    ending: Ending | None
    """Null until it is decided."""
    winner: int | None
    """An account."""
    room: str | None
    """The code to join or watch, until it is decided."""
    match: str | None
    """The id of the match and of its replay, if it has had a room."""


class TournamentRound(msgspec.Struct):
    round: int
    matches: list[TournamentMatch]


class TournamentDocument(msgspec.Struct):
    id: int
    name: str
    game: str
    format: Format
    options: dict[str, Any]
    wait_seconds: float
    phase: Phase
    round: int
    last_round: int | None
    delay: str | None
    rounds: list[TournamentRound]
    """Those that have been paired."""
    standings: list[EntrantStanding]


def document_of(tournament: Tournament, entrants: Sequence[Entrant], pairings: Sequence[Pairing]) -> TournamentDocument:
    scores = scores_of(tournament.format, _with_distinct_names(entrants), pairings)
    players = {account: PairedPlayer(account, score.entrant.name) for account, score in scores.items()}
    rounds = [TournamentRound(number + 1, []) for number in range(tournament.round)]
    for pairing in pairings:
        rounds[pairing.round - 1].matches.append(_match_of(pairing, players))
    return TournamentDocument(
        tournament.id,
        tournament.name,
        tournament.game,
        tournament.format,
        msgspec.json.decode(tournament.options),
        tournament.wait_seconds,
        tournament.phase,
        tournament.round,
        tournament.last_round,
        tournament.delay,
        rounds,
        standings_of(tournament.format, scores, pairings),
    )


def _match_of(pairing: Pairing, players: Mapping[int, PairedPlayer]) -> TournamentMatch:
    seated = [players[account] for account in pairing.players]
    # A room's code is given to another room later.
    code = pairing.code if pairing.ending is None else None
    match = None if pairing.room is None else f"{pairing.room:016x}"
    return TournamentMatch(pairing.board, seated, pairing.ending, pairing.winner, code, match)


def _with_distinct_names(entrants: Sequence[Entrant]) -> Iterator[Entrant]:
    """Guests may share a name. As in a room, the later ones get a number. The seeds close up too."""
    taken: set[str] = set()
    numbers: dict[str, Iterator[int]] = {}
    for seed, entrant in enumerate(entrants, 1):
        name = entrant.name
        while name.casefold() in taken:
            name = f"{entrant.name} ({next(numbers.setdefault(entrant.name, count(2)))})"
        taken.add(name.casefold())
        yield replace(entrant, name=name, seed=seed)
