"""Pays in the background the results whose `settle` was too slow for the transaction that recorded them."""

import asyncio
import logging
import math
import time
from functools import partial

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.runtime.accounts import Accounts
from gameserver.storage import notices, profiles, settling
from gameserver.storage.abandonable import AbandonableCall
from gameserver.storage.database import Database, cause_of
from gameserver.storage.results import Paid
from gameserver.storage.settling import Owed, Payment, Settler

SETTLE_SECONDS = 30  # for one call of `settle`
# This is less, because a call that computes slows the whole server.
SETTLE_CPU_SECONDS = 2
# A game whose calls all take less than this is waited for in transactions again.
QUICK_SECONDS = 0.025
# A game rests after a call that hung, and twice as long after each further one in a row.
FIRST_REST_SECONDS = 1
MAX_REST_SECONDS = 300
POLL_SECONDS = 0.2
RETRY_SECONDS = 2  # after the database has failed
# A node looks this often for results that a dead node left owed.
CLUSTER_SCAN_SECONDS = 30

log = logging.getLogger(__name__)


class Settlements:
    def __init__(self, database: Database, accounts: Accounts, settler: Settler) -> None:
        self._database = database
        self._accounts = accounts
        self._settler = settler

    async def run(self) -> None:
        """Pay until cancelled. Each game has its own task, so one game's `settle` delays no other's."""
        async with asyncio.TaskGroup() as tasks:
            for plugin in self._settler.paying_plugins():
                tasks.create_task(_GamePayer(self._database, self._accounts, self._settler, plugin).run())


class _GamePayer:
    """Pays one game's results, one at a time and oldest first."""

    def __init__(self, database: Database, accounts: Accounts, settler: Settler, plugin: Plugin) -> None:
        self._database = database
        self._accounts = accounts
        self._settler = settler
        self._plugin = plugin
        self._rest_seconds = FIRST_REST_SECONDS
        # The payments to these accounts may be stored, although their commits seemed to fail.
        self._in_doubt: set[int] = set()

    async def run(self) -> None:
        while True:
            try:
                await self._pay_all()
            except (SQLAlchemyError, Rejected) as error:
                log.warning("The results of %s stay owed for now: %s", self._plugin.name, cause_of(error))
                await asyncio.sleep(RETRY_SECONDS)
            else:
                await self._wait_for_work()

    async def _wait_for_work(self) -> None:
        next_scan = time.monotonic() + CLUSTER_SCAN_SECONDS if self._database.shared else math.inf
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if self._plugin.name in self._settler.deferred_games or time.monotonic() >= next_scan:
                return

    async def _pay_all(self) -> None:
        game = self._plugin.name
        if self._in_doubt:
            await self._accounts.refresh(self._in_doubt)
            self._in_doubt.clear()
        self._settler.deferred_games.discard(game)
        # This read waits in the writer's line, so it sees the transaction that deferred the results.
        debts = await self._database.run(settling.read_owed, game)
        durations = [await self._pay(owed) for owed in debts if not self._settler.has_given_up(owed)]
        if durations and max(durations) < QUICK_SECONDS:
            self._settler.slow_games.discard(game)

    async def _pay(self, owed: Owed) -> float:
        """Try to pay one result, and return how long `settle` took."""
        before = await self._database.run(profiles.read, owed.account, owed.game)
        call = AbandonableCall(partial(settling.work_out, self._plugin, owed, before))
        try:
            ended = await _wait_for(call)
        finally:
            call.abandon()
        if not ended:
            self._settler.give_up(owed, f"it ran for {SETTLE_SECONDS} s, or computed for {SETTLE_CPU_SECONDS} s")
            await asyncio.sleep(self._rest_seconds)
            self._rest_seconds = min(2 * self._rest_seconds, MAX_REST_SECONDS)
            return math.inf
        self._rest_seconds = FIRST_REST_SECONDS
        try:
            payment = call.result()
        except Exception as error:
            self._settler.give_up(owed, repr(error), error)
        else:
            await self._store(payment)
        return call.seconds

    async def _store(self, payment: Payment) -> None:
        database, account = self._database, payment.owed.account

        def write(connection: Connection) -> Paid:
            paid = settling.store(connection, [payment])
            if paid and database.shared:
                notices.post(connection, database.node, [account])
            return paid

        self._in_doubt.add(account)
        paid = await database.run(write)
        self._in_doubt.remove(account)
        if paid:
            self._accounts.note_results(paid, [])
        else:
            # The profile changed while `settle` ran, so the next round starts again from the new one.
            self._settler.deferred_games.add(payment.owed.game)


async def _wait_for(call: AbandonableCall[Payment]) -> bool:
    """Whether the call ends within the limits. The waits are short, so that none delays the server's stop."""
    for _ in range(round(SETTLE_SECONDS / POLL_SECONDS)):
        if await asyncio.to_thread(call.wait, POLL_SECONDS):
            return True
        if call.cpu_seconds() > SETTLE_CPU_SECONDS:
            break
    return False
