"""Takes each stake before its join, and returns what no room has claimed or what could not be returned at once."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from gameserver.adapters.stake_terms import StakeTerms, TakenStake
from gameserver.game.refusals import Rejected
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.clock import Clock
from gameserver.storage import notices
from gameserver.storage.cashier import Cashier
from gameserver.storage.database import Database, cause_of
from gameserver.storage.results import Paid

# The server looks this often for stakes that are still owed, and for those of a lost node.
POLL_SECONDS = 1

log = logging.getLogger(__name__)


class Stakes:
    def __init__(
        self,
        database: Database,
        accounts: Accounts,
        cashier: Cashier,
        clock: Clock,
        flush: Callable[[], Awaitable[None]],
    ) -> None:
        """`flush` waits until all that the hub has done so far is stored."""
        self.are_used = bool(cashier.staking_plugins())
        """Whether any of the server's games takes stakes."""
        self._database = database
        self._accounts = accounts
        self._cashier = cashier
        self._clock = clock
        self._flush = flush
        # The stakes that one of this node's rooms may still claim. An id is here before its row exists.
        self._on_their_way: set[int] = set()
        # The profiles of these accounts may have changed, although the commit seemed to fail.
        self._in_doubt: set[int] = set()

    async def take(self, account: int, terms: StakeTerms) -> TakenStake | None:
        """None for a dry run. `return_if_unclaimed` must follow any other. Raises `Rejected`, and nothing else."""
        # The player may have just left a table, whose chips come back with that commit.
        await self._flush()
        try:
            if not terms.is_dry_run:
                return await self._take(account, terms)
            await self._database.run(self._cashier.check_can_pay, account, terms)
        except Rejected:
            raise
        except SQLAlchemyError as error:
            log.warning("A stake could not be taken: %s", cause_of(error))
            raise Rejected("unavailable") from None
        except Exception:
            log.exception("A stake could not be taken")
            raise Rejected("server_error") from None
        return None

    async def return_if_unclaimed(self, stake_id: int) -> None:
        """Call it once the stake's join has been tried, or never will be."""
        # Only the commit tells whether a claim stands, since the database may refuse the room's write.
        await self._flush()
        self._on_their_way.remove(stake_id)
        # If this fails, the next poll finds the stake.
        with suppress(SQLAlchemyError, Rejected):
            await self._change(lambda link: self._cashier.return_if_unclaimed(link, stake_id, self._clock.now()))

    async def run(self) -> None:
        """Return what is owed, until cancelled."""
        if not self.are_used:
            return
        is_first, has_failed = True, False
        while True:
            try:
                has_returned = await self._catch_up(retry_all=is_first)
            except (SQLAlchemyError, Rejected) as error:
                if not has_failed:
                    log.warning("Stakes stay owed for now: %s", cause_of(error))
                has_returned, has_failed = False, True
            else:
                is_first = has_failed = False
            await asyncio.sleep(0 if has_returned else POLL_SECONDS)

    async def _catch_up(self, *, retry_all: bool) -> bool:
        if in_doubt := set(self._in_doubt):
            await self._accounts.refresh(in_doubt)
            self._in_doubt -= in_doubt
        # A stake that is added after this copy is taken after this transaction, since they share one line.
        on_their_way = set(self._on_their_way)

        def catch_up(connection: Connection) -> Paid:
            if retry_all:
                self._cashier.retry_now(connection, self._clock.now())
            return self._cashier.catch_up(connection, on_their_way, self._clock.now())

        return bool(await self._change(catch_up))

    async def _take(self, account: int, terms: StakeTerms) -> TakenStake:
        # Like a room's id, it is drawn from so many that none is used twice.
        stake_id = secrets.randbits(63)

        def take(connection: Connection) -> TakenStake:
            taken = self._cashier.take(connection, stake_id, account, terms)
            self._tell_other_nodes(connection, [account])
            return taken

        self._on_their_way.add(stake_id)
        try:
            taken = await self._database.run(take)
        except Exception as error:
            # If the stake is stored all the same, the next poll finds it.
            self._on_their_way.remove(stake_id)
            if isinstance(error, SQLAlchemyError):
                self._in_doubt.add(account)
            raise
        self._accounts.note_results([(account, terms.plugin.name, taken.profile)], [])
        return taken

    async def _change(self, work: Callable[[Connection], Paid]) -> Paid:
        """Run a transaction that returns stakes, and bring the new profiles to all who keep a copy."""
        owners: set[int] = set()

        def write(connection: Connection) -> Paid:
            paid = work(connection)
            owners.update(account for account, *_ in paid)
            self._tell_other_nodes(connection, owners)
            return paid

        try:
            paid = await self._database.run(write)
        except SQLAlchemyError:
            self._in_doubt |= owners
            raise
        self._accounts.note_results(paid, [])
        return paid

    def _tell_other_nodes(self, connection: Connection, changed: Iterable[int]) -> None:
        if self._database.shared:
            notices.post(connection, self._database.node, list(changed))
