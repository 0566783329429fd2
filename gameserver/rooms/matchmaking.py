"""The queue of players searching for one game with the same options."""

from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from gameserver.game.plugin import Plugin

CLOSE_SKILL = 25 / 3  # the uncertainty of a newcomer's rating

T = TypeVar("T")


class Searcher(NamedTuple, Generic[T]):
    client: T
    skill: float
    since: float


class Queue(Generic[T]):
    """A full table of close skills is matched at once. Any other is `wait` seconds after enough were searching."""

    def __init__(self, plugin: Plugin, options: bytes, wait: float) -> None:
        self.plugin = plugin
        self.options = options
        self.searchers: dict[int, Searcher[T]] = {}  # by account, so that nobody is matched with themselves
        self._wait = wait

    @property
    def deadline(self) -> float | None:
        completing = next(islice(self.searchers.values(), self.plugin.fewest_matched - 1, None), None)
        return None if completing is None else completing.since + self._wait

    def add(self, account: int, client: T, skill: float, now: float) -> None:
        since = self.searchers[account].since if account in self.searchers else now
        self.searchers[account] = Searcher(client, skill, since)

    def table(self, now: float) -> list[int]:
        """The accounts to match now, if any. The longest-waiting player gets the nearest of the others."""
        size, searchers = self.plugin.game.max_players, self.searchers
        if (deadline := self.deadline) is not None and deadline <= now:
            own = next(iter(searchers.values())).skill
            return sorted(searchers, key=lambda account: abs(searchers[account].skill - own))[:size]
        ranked = sorted(searchers, key=lambda account: searchers[account].skill) if len(searchers) >= size else []
        spreads = [
            searchers[high].skill - searchers[low].skill for low, high in zip(ranked, ranked[size - 1 :], strict=False)
        ]
        if not spreads or min(spreads) > CLOSE_SKILL:
            return []
        return ranked[spreads.index(min(spreads)) :][:size]
