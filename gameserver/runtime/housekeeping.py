"""The database's regular chores: the sign of life, and deleting what has expired."""

import asyncio
import logging
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError

from gameserver.game.refusals import Rejected
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.availability import Availability
from gameserver.runtime.clock import Clock
from gameserver.storage import farewells, journal, operator_log, reports, sanctions, uptime
from gameserver.storage.database import Database, cause_of

PURGE_SECONDS = 3600

log = logging.getLogger(__name__)


class Housekeeping:
    def __init__(
        self, database: Database, accounts: Accounts, availability: Availability, clock: Clock, replay_seconds: float
    ) -> None:
        self._database = database
        self._accounts = accounts
        self._availability = availability
        self._clock = clock
        self._replay_seconds = replay_seconds

    async def give_signs_of_life(self) -> None:
        while True:
            await asyncio.sleep(uptime.BEAT_SECONDS)
            if self._availability.can_play:
                # A sign of life that is missing is what marks an outage, so there is nothing else to do about it.
                with suppress(SQLAlchemyError, Rejected):
                    await self._beat()

    async def purge_regularly(self) -> None:
        while True:
            try:
                # The first time, this finds an announcement from before the server started.
                await self._accounts.announcer.refresh()
                await self._purge()
            except (SQLAlchemyError, Rejected) as error:
                log.warning("Expired tokens and old journals stay stored for now: %s", cause_of(error))
            await asyncio.sleep(PURGE_SECONDS)

    async def _beat(self) -> None:
        await self._database.run(uptime.beat, self._clock.now(), self._availability.running_until)

    async def _purge(self) -> None:
        database = self._database
        now = await database.run(uptime.trusted_time, self._clock.now())
        await self._accounts.purge(before=now)
        while await database.run(journal.prune, now - self._replay_seconds):
            pass
        for prune in farewells.prune, sanctions.purge_page, reports.prune, operator_log.prune:
            while await database.run(prune, now):
                pass
        await database.run(uptime.forget_old_outages, self._clock.now())
