"""Rooms that are set aside: stored untouched, because they cannot run now. The next start tries them again."""

import logging

from gameserver.hub.batch import Batch, Closing
from gameserver.hub.timers import Timers

# A room keeps its code for this long. Outages do not count.
KEEP_SECONDS = 7 * 24 * 3600

log = logging.getLogger(__name__)


class Quarantine:
    def __init__(self) -> None:
        self._expiries: Timers[str] = Timers()
        self._ids: dict[str, int] = {}  # By code.

    def __contains__(self, code: object) -> bool:
        return code in self._ids

    def add(self, room: int, code: str, cause: str, since: float, batch: Batch) -> None:
        log.warning("Room %s is set aside: %s", code, cause)
        batch.aside[room] = since
        self._ids[code] = room
        self._expiries.set(code, since + KEEP_SECONDS)

    def next_deadline(self) -> float | None:
        return self._expiries.next()

    def close_expired(self, now: float, batch: Batch) -> list[str]:
        """Gives the codes that are free again."""
        codes = self._expiries.pop_all(now)
        batch.closed += [Closing(self._ids.pop(code), code, now, keep=True) for code in codes]
        return codes
