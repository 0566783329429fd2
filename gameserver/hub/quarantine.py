"""Rooms that are set aside: stored untouched, because they cannot run now. The next start tries them again."""

import logging

from gameserver.hub.batch import Batch, Closing, StoredRoom
from gameserver.hub.timers import Timers

# A room keeps its code for this long. Outages do not count.
KEEP_SECONDS = 7 * 24 * 3600

log = logging.getLogger(__name__)


class Quarantine:
    def __init__(self) -> None:
        self._expiries: Timers[str] = Timers()
        self._ids: dict[str, int] = {}  # By code.
        # By game and version, the codes of those that could not be loaded, which another version might do.
        self._by_version: dict[tuple[str, int], set[str]] = {}

    def __contains__(self, code: object) -> bool:
        return code in self._ids

    def add(self, room: int, code: str, cause: str, since: float, batch: Batch) -> None:
        log.warning("Room %s is set aside: %s", code, cause)
        batch.aside[room] = since
        self._ids[code] = room
        self._expiries.set(code, since + KEEP_SECONDS)

    def add_unloaded(self, stored: StoredRoom, cause: str, since: float, batch: Batch) -> None:
        self.add(stored.id, stored.code, cause, since, batch)
        self._by_version.setdefault((stored.game, stored.version), set()).add(stored.code)

    def versions(self) -> list[tuple[str, int]]:
        """The games and versions of the rooms that could not be loaded."""
        return [version for version, codes in self._by_version.items() if codes]

    def give(self, game: str, version: int, node: int, batch: Batch) -> None:
        """Store those rooms as another node's. They stay set aside until it has loaded them."""
        for code in self._by_version.pop((game, version)):
            self._expiries.set(code, None)
            batch.given[self._ids.pop(code)] = code, node

    def next_deadline(self) -> float | None:
        return self._expiries.next()

    def close_expired(self, now: float, batch: Batch) -> list[str]:
        """Gives the codes that are free again."""
        codes = self._expiries.pop_all(now)
        for unloaded in self._by_version.values():
            unloaded.difference_update(codes)
        batch.closed += [Closing(self._ids.pop(code), code, now, keep=True, was_set_aside=True) for code in codes]
        return codes
