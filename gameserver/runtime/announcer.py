"""Brings the operator's announcement to every session on this server, and to those that come while it lasts."""

import asyncio
import time

from gameserver.adapters.notices import Notice
from gameserver.runtime.player_notices import tell
from gameserver.runtime.roster import Roster
from gameserver.storage import announcement
from gameserver.storage.announcement import Announcement
from gameserver.storage.database import Database

# After so many sessions have been told, the rooms get their turn.
TOLD_AT_ONCE = 200


class Announcer:
    def __init__(self, database: Database, roster: Roster) -> None:
        self._database = database
        self._roster = roster
        self._latest: Announcement | None = None
        self._refreshing = asyncio.Lock()

    @property
    def current(self) -> Announcement | None:
        return self._latest if self._latest is not None and time.time() < self._latest.until else None

    async def refresh(self) -> None:
        """Read the stored announcement, and tell everybody if it has changed."""
        async with self._refreshing:
            stored = await self._database.run(announcement.read, time.time())
            if stored == self.current:
                return
            self._latest = stored
            notice = Notice("announcement_withdrawn") if stored is None else announcement_notice(stored)
            for count, session in enumerate(list(self._roster), 1):
                tell(session, notice)
                if count % TOLD_AT_ONCE == 0:
                    await asyncio.sleep(0)


def announcement_notice(current: Announcement) -> Notice:
    return Notice("announcement", current.text, until=current.until)
