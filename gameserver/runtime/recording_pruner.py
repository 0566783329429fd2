"""Keeps the recordings within their size and their age."""

import asyncio
import logging

from sqlalchemy.exc import SQLAlchemyError

from gameserver.game.refusals import Rejected
from gameserver.runtime.clock import Clock
from gameserver.storage import recordings, uptime
from gameserver.storage.database import Database, cause_of

PRUNE_SECONDS = 60

log = logging.getLogger(__name__)


class RecordingPruner:
    """It deletes one part in each transaction, so that the rooms' commits get their turn in between."""

    def __init__(self, database: Database, clock: Clock, max_bytes: float, max_seconds: float) -> None:
        self._database = database
        self._clock = clock
        self._max_bytes = max_bytes
        self._max_seconds = max_seconds

    async def run(self) -> None:
        while True:
            await asyncio.sleep(PRUNE_SECONDS)
            try:
                await self.prune()
            except (SQLAlchemyError, Rejected) as error:
                log.warning("Old recordings stay stored for now: %s", cause_of(error))

    async def prune(self) -> None:
        database = self._database
        too_old = await database.run(uptime.trusted_time, self._clock.now()) - self._max_seconds
        for public in (True, False):
            while await database.run(recordings.delete_oldest_part, public, too_old) is not None:
                pass
        # Other nodes prune too, so the sizes are read again for each part.
        while sum((sizes := await database.read(recordings.sizes)).values()) > self._max_bytes:
            # Anybody can open private rooms, which must not be a way to push the public recordings out.
            await database.run(recordings.delete_oldest_part, sizes[True] > sizes[False])
