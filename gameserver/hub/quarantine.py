"""Rooms that are set aside: stored untouched, because they cannot run now. The next start tries them again."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

from gameserver.hub.batch import Batch, Closing, SetAside, StoredRoom
from gameserver.hub.timers import Timers

# A room keeps its code for this long. Outages do not count, and nor does time in which its game is not loaded.
KEEP_SECONDS = 7 * 24 * 3600

log = logging.getLogger(__name__)


def missing_game(game: str) -> str:
    """The cause for a room whose game is not loaded. It is stored, and a later start compares it, so keep its words."""
    return f"the game {game} is not loaded"


class _Held(NamedTuple):
    code: str
    version: tuple[str, int] | None
    """The game and its version, if the room could not be loaded. Another version might do that."""


class Quarantine:
    """It knows rooms by their ids, since several runs of a standing room may have one code."""

    def __init__(self) -> None:
        self._expiries: Timers[int] = Timers()
        self._held: dict[int, _Held] = {}
        self._by_code: dict[str, set[int]] = {}
        self._by_version: dict[tuple[str, int], set[int]] = {}

    def __contains__(self, code: object) -> bool:
        return code in self._by_code

    def rooms_with(self, code: str) -> list[int]:
        return list(self._by_code.get(code, ()))

    def add(self, room: int, code: str, cause: str, since: float, batch: Batch) -> None:
        self._hold(room, _Held(code, None), SetAside(since, cause), batch)
        self._expiries.set(room, since + KEEP_SECONDS)

    def add_unloaded(self, stored: StoredRoom, cause: str, now: float, batch: Batch) -> None:
        since, version = _aside_since(stored, cause, now), (stored.game, stored.version)
        self._hold(stored.id, _Held(stored.code, version), SetAside(since, cause), batch)
        self._by_version.setdefault(version, set()).add(stored.id)
        if cause != missing_game(stored.game):
            self._expiries.set(stored.id, since + KEEP_SECONDS)

    def remove(self, room: int) -> str:
        """Gives its code. What is stored stays."""
        code, version = self._held.pop(room)
        self._expiries.set(room, None)
        self._by_code[code].remove(room)
        if not self._by_code[code]:
            del self._by_code[code]
        if version is not None:
            self._by_version[version].remove(room)
        return code

    def versions(self) -> list[tuple[str, int]]:
        """The games and versions of the rooms that could not be loaded."""
        return [version for version, rooms in self._by_version.items() if rooms]

    def give(self, game: str, version: int, node: int, batch: Batch) -> None:
        """Store those rooms as another node's. They stay set aside until it has loaded them."""
        for room in list(self._by_version[game, version]):
            batch.given[room] = self.remove(room), node

    def next_deadline(self) -> float | None:
        return self._expiries.next()

    def pop_expired(self, now: float) -> list[int]:
        return self._expiries.pop_all(now)

    def close(self, rooms: Iterable[int], now: float, batch: Batch) -> list[str]:
        """Gives their codes."""
        closed = [Closing(room, self.remove(room), now, keep=True, was_set_aside=True) for room in rooms]
        batch.closed += closed
        return [closing.code for closing in closed]

    def _hold(self, room: int, held: _Held, aside: SetAside, batch: Batch) -> None:
        log.warning("Room %s is set aside: %s", held.code, aside.cause)
        if room in self._held:
            self.remove(room)
        batch.aside[room] = aside
        self._held[room] = held
        self._by_code.setdefault(held.code, set()).add(room)


def _aside_since(stored: StoredRoom, cause: str, now: float) -> float:
    """Later by the length of the outage, so that a wrong clock cannot make the room expire."""
    game_is_back = stored.aside_cause == missing_game(stored.game) != cause
    if stored.aside_since is None or stored.stopped_at is None or game_is_back:
        return now
    return stored.aside_since + now - max(stored.stopped_at, stored.aside_since)
