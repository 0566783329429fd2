"""Delivers the stored webhooks in the background, each at least once. Every node of a cluster takes a share."""

import asyncio
import logging
import math
import random
from contextlib import suppress

import aiohttp
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from gameserver.game.refusals import Rejected
from gameserver.runtime.clock import Clock
from gameserver.runtime.metrics import Metrics
from gameserver.runtime.webhook_endpoint import ANSWER_SECONDS, WebhookEndpoint
from gameserver.storage import uptime, webhooks
from gameserver.storage.database import Database, cause_of
from gameserver.storage.webhooks import Attempt, Backlog, Outcome

MAX_IN_FLIGHT = 32
# The wait after a failure doubles with each further one.
FIRST_WAIT_SECONDS = 1
MAX_WAIT_SECONDS = 3600
# No other node sends a webhook for this long after one has claimed it.
CLAIM_SECONDS = ANSWER_SECONDS + 5
# A round is one transaction among the rooms' commits, so rounds are this far apart, however much is owed.
ROUND_SECONDS = 0.05
# They are this far apart while the receiver takes nothing, and while there is nothing new.
SLOW_ROUND_SECONDS = 1
COUNT_SECONDS = 2
PRUNE_SECONDS = 3600
WARNING_SECONDS = 60

log = logging.getLogger(__name__)


def wait_after(attempts: int) -> float:
    """It is spread a little, so that those which failed together do not come back together."""
    return float(min(FIRST_WAIT_SECONDS * 2 ** min(attempts - 1, 32), MAX_WAIT_SECONDS) * random.uniform(0.8, 1))


class WebhookSender:
    def __init__(self, endpoint: WebhookEndpoint, database: Database, clock: Clock, metrics: Metrics) -> None:
        self._endpoint = endpoint
        self._database = database
        self._now = clock.now
        self._has_work = asyncio.Event()
        self._in_flight: set[asyncio.Task[None]] = set()
        self._outcomes: list[Outcome] = []  # They have yet to be stored.
        self._backlog = Backlog()
        self._warned_at = -math.inf
        self._deliveries = metrics.add_counter("webhook_deliveries", "Webhooks that this node has delivered")
        self._failures = metrics.add_counter("webhook_failures", "Attempts of this node that have failed")
        metrics.add_gauge("webhooks_owed", "Webhooks that are still to be delivered", lambda: self._backlog.owed)
        metrics.add_gauge("webhooks_given_up", "Webhooks whose time ran out", lambda: self._backlog.given_up)
        metrics.add_gauge("webhook_delay_seconds", "The age of the oldest webhook that is owed", self._delay)

    def wake(self) -> None:
        """A webhook has become due."""
        self._has_work.set()

    async def run(self) -> None:
        """Until cancelled. What is in flight then stays owed."""
        async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as client, asyncio.TaskGroup() as tasks:
            tasks.create_task(self._count_and_prune())
            await self._release_claims()
            while True:
                self._has_work.clear()
                is_failing = bool(self._outcomes) and all(outcome.failure for outcome in self._outcomes)
                for attempt in await self._round():
                    self._in_flight.add(task := tasks.create_task(self._send(client, attempt)))
                    task.add_done_callback(self._in_flight.remove)
                await asyncio.sleep(SLOW_ROUND_SECONDS if is_failing else ROUND_SECONDS)
                with suppress(TimeoutError):
                    async with asyncio.timeout(0 if is_failing else SLOW_ROUND_SECONDS):
                        await self._has_work.wait()

    async def _release_claims(self) -> None:
        """A server that runs alone need not wait for the claims of the one before it."""
        if not self._database.shared:
            with suppress(SQLAlchemyError, Rejected):
                await self._database.run(webhooks.hasten, self._now(), self._now() + CLAIM_SECONDS)

    async def _round(self) -> list[Attempt]:
        """Store the outcomes so far, and claim as many as may be sent now."""
        outcomes, space = list(self._outcomes), MAX_IN_FLIGHT - len(self._in_flight)

        def store_and_claim(connection: Connection) -> list[Attempt]:
            webhooks.store_outcomes(connection, outcomes)
            return webhooks.claim(connection, self._now(), self._now() + CLAIM_SECONDS, space)

        try:
            if not outcomes and not (space and await self._database.look_up(webhooks.is_any_due, self._now())):
                return []
            attempts = await self._database.run(store_and_claim)
        except (SQLAlchemyError, Rejected) as error:
            self._warn(f"Webhooks stay owed for now: {cause_of(error)}")
            return []
        del self._outcomes[: len(outcomes)]
        return attempts

    async def _send(self, client: aiohttp.ClientSession, attempt: Attempt) -> None:
        failure = await self._endpoint.send(client, attempt.id, attempt.body)
        now = self._now()
        retry_at = min(now + wait_after(attempt.number), attempt.give_up_at)
        self._outcomes.append(Outcome(attempt, failure, now, retry_at))
        self.wake()
        if failure is None:
            self._deliveries.inc()
            return
        self._failures.inc()
        if now >= attempt.give_up_at:
            log.error("The webhook %s is given up, and waits for the operator. Its receiver: %s", attempt.id, failure)
        else:
            self._warn(f"The webhook {attempt.id} stays owed. Its receiver: {failure}")

    async def _count_and_prune(self) -> None:
        database, prune_at = self._database, -math.inf
        while True:
            # The rounds report a database that fails.
            with suppress(SQLAlchemyError, Rejected):
                self._backlog = await database.read(webhooks.read_backlog)
                if self._backlog.given_up and self._now() >= prune_at:
                    now = await database.run(uptime.trusted_time, self._now())
                    while await database.run(webhooks.prune, now):
                        pass
                    prune_at = self._now() + PRUNE_SECONDS
            await asyncio.sleep(COUNT_SECONDS)

    def _delay(self) -> float:
        oldest = self._backlog.oldest_owed_at
        return 0 if oldest is None else max(0, self._now() - oldest)

    def _warn(self, message: str) -> None:
        if self._now() >= self._warned_at + WARNING_SECONDS:
            self._warned_at = self._now()
            log.warning("%s", message)
