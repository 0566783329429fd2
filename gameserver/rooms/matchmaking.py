"""The queue of players searching for one game with the same options."""

from typing import Generic, TypeVar

from gameserver.game.plugin import Plugin

T = TypeVar("T")


class Queue(Generic[T]):
    """A full table is matched at once, a smaller one `wait` seconds after it became large enough."""

    def __init__(self, plugin: Plugin, options: bytes, wait: float) -> None:
        self.plugin = plugin
        self.options = options
        self.searchers: dict[int, T] = {}  # by account, so that nobody is matched with themselves
        self.deadline: float | None = None
        self._wait = wait

    def add(self, account: int, searcher: T, now: float) -> None:
        self.searchers[account] = searcher
        if len(self.searchers) >= self.plugin.game.max_players:
            self.deadline = now
        elif self.deadline is None and len(self.searchers) >= self.plugin.fewest_matched:
            self.deadline = now + self._wait

    def remove(self, account: int) -> None:
        del self.searchers[account]
        if len(self.searchers) < self.plugin.fewest_matched:
            self.deadline = None

    def ready(self, now: float) -> bool:
        return self.deadline is not None and self.deadline <= now
