"""Stored rooms that no loaded game can replay. They keep their codes for a time, in case the right game returns."""

import logging

from gameserver.rooms.agenda import Agenda
from gameserver.rooms.journal import Batch, Closing, StoredRoom

KEEP_SECONDS = 7 * 24 * 3600

log = logging.getLogger(__name__)


class SetAside:
    def __init__(self) -> None:
        self.agenda: Agenda[str] = Agenda()
        self._ids: dict[str, int] = {}  # by code

    def __contains__(self, code: object) -> bool:
        return code in self._ids

    def add(self, stored: StoredRoom, cause: str, now: float, batch: Batch) -> None:
        log.warning("Room %s is set aside: %s", stored.code, cause)
        if stored.aside_since is None:
            batch.aside[stored.id] = now
        self._ids[stored.code] = stored.id
        self.agenda.set(stored.code, (stored.aside_since or now) + KEEP_SECONDS)

    def advance(self, now: float, batch: Batch) -> None:
        while (code := self.agenda.pop(now)) is not None:
            batch.closed.append(Closing(self._ids.pop(code), code, now, keep=True))
