"""A team's score in a run, and the profile that adds its runs up."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec.structs import astuple

from games.magcarp.state import State

Format = Literal["spec", "contest"]


class Score(msgspec.Struct, frozen=True):
    gold: int = 0
    gold_collected: int = 0
    carpets_lost: int = 0
    distance_travelled: int = 0

    @property
    def rank_key(self) -> tuple[int, int]:
        """The most gold wins, then the fewest losses."""
        return -self.gold, self.carpets_lost


class Record(msgspec.Struct, frozen=True):
    """Some runs of one team. `top` has the highest value of each measure, and `best_run` is that of its top gold."""

    attempts: int
    top: Score
    total: Score
    best_run: int


class Profile(msgspec.Struct):
    format: Format = "spec"
    pace: bool = False
    worlds: dict[str, Record] = {}
    # A team that has asked for one of the two defaults keeps it in a contest that has others.
    chose_format: bool = False
    chose_pace: bool = False


def score_of(state: State, seat: int) -> Score:
    carpets, fleet = state.carpets, state.fleet(seat)
    sums = (int(rows[fleet].sum()) for rows in (carpets.collected, carpets.deaths, carpets.travelled))
    return Score(state.teams[seat].gold, *sums)


def places(scores: list[Score]) -> list[int]:
    return places_by([score.rank_key for score in scores])


def places_by(keys: list[tuple[int, ...]]) -> list[int]:
    """The least key is first, and equal ones share a place."""
    in_order = sorted(keys)
    return [1 + bisect_left(in_order, key) for key in keys]


def one_run(score: Score, run: int) -> Record:
    return Record(1, score, score, run)


def combined(some: Iterable[Record]) -> Record:
    records = list(some)
    top = Score(*map(max, zip(*(astuple(record.top) for record in records), strict=True)))
    total = Score(*map(sum, zip(*(astuple(record.total) for record in records), strict=True)))
    best = max(records, key=lambda record: (record.top.gold, -record.best_run))
    return Record(sum(record.attempts for record in records), top, total, best.best_run)
