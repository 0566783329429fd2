"""Adds up the rounds that count."""

from collections.abc import Mapping, Sequence

import msgspec

from games.magcarp.contest.spreadsheets import as_cell, name_key, write_csv
from games.magcarp.scores import Score, places
from gameserver import Standing


class Line(msgspec.Struct, kw_only=True):
    rank: int = 0
    team_id: int
    name: str
    gold: int = 0
    carpets_lost: int = 0
    rounds: dict[str, int] = {}
    """Its gold in each round that it played."""


def add_up(teams: Mapping[int, str], results: Mapping[str, Sequence[Standing]], *, keep_names: bool) -> list[Line]:
    """Best first. `results` is by round, oldest first. Without `keep_names`, a team has that of its last round."""
    lines = {team: Line(team_id=team, name=name) for team, name in teams.items()}
    for key, result in results.items():
        for standing in result:
            if standing.account is not None and (line := lines.get(standing.account)) is not None:
                score = msgspec.convert(standing.rewards, Score)
                line.name = line.name if keep_names else standing.name
                line.rounds[key] = score.gold
                line.gold += score.gold
                line.carpets_lost += score.carpets_lost
    # A team that never flew has lost no carpet, which must not put it above those that did.
    flew = [line for line in lines.values() if line.rounds]
    for line in lines.values():
        line.rank = len(flew) + 1
    for line, rank in zip(flew, places([Score(line.gold, 0, line.carpets_lost) for line in flew]), strict=True):
        line.rank = rank
    return sorted(lines.values(), key=lambda line: (line.rank, name_key(line.name)))


def as_csv(lines: Sequence[Line], rounds: Sequence[str]) -> bytes:
    """A round that a team did not play has an empty cell."""
    rows = [
        [line.rank, line.team_id, as_cell(line.name), line.gold, line.carpets_lost, *map(line.rounds.get, rounds)]
        for line in lines
    ]
    return write_csv([["rank", "team_id", "name", "gold", "carpets_lost", *(f"gold {key}" for key in rounds)], *rows])
