"""Moves chips between profiles and the rows of stakes, by a game's `take_stake` and `return_stake`."""

import logging
import math
from collections.abc import Collection, Container, Mapping
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Connection, select
from sqlalchemy.exc import SQLAlchemyError

from gameserver.adapters.stake_terms import StakeTerms, TakenStake
from gameserver.game.plugin import Plugin
from gameserver.game.profiles import BadProfile
from gameserver.game.refusals import Rejected
from gameserver.hub.batch import Batch
from gameserver.rooms.commands import Stake
from gameserver.rooms.stakes import checked_amount
from gameserver.storage import accounts, profiles, refusals, schema, stakes
from gameserver.storage.abandonable import AbandonableCall
from gameserver.storage.results import Paid
from gameserver.storage.stakes import Debt

# One transaction returns so many of a game's stakes. The rest stay owed for the next.
RETURNED_AT_ONCE = 100
# A stake that could not be returned is tried again after this time, which doubles with each further failure.
FIRST_RETRY_SECONDS = 1
MAX_RETRY_SECONDS = 300

log = logging.getLogger(__name__)


class _Return(NamedTuple):
    """What `return_stake` made of a profile."""

    debt: Debt
    before: bytes | None
    after: bytes


class Cashier:
    """Use it on the database's thread. Each method gives the profiles that it has changed."""

    def __init__(self, plugins: Mapping[str, Plugin], node: int) -> None:
        self._plugins = plugins
        self._node = node
        self._editor = profiles.ProfileEditor()
        self._resting_until: dict[str, float] = {}  # By game, after its `return_stake` has hung.

    def staking_plugins(self) -> list[Plugin]:
        return [plugin for plugin in self._plugins.values() if plugin.takes_stakes]

    # Taking

    def take(self, connection: Connection, stake_id: int, account: int, terms: StakeTerms) -> TakenStake:
        """Raises `Rejected`, and then has written nothing."""
        game = terms.plugin.name
        stake = Stake(stake_id, self._call_take_stake(connection, account, terms))
        stakes.add(connection, stake, account, game, self._node)
        profile = profiles.read(connection, account, game)
        assert profile is not None
        return TakenStake(terms, stake, profile)

    def check_can_pay(self, connection: Connection, account: int, terms: StakeTerms) -> None:
        """For a search: raise what `take` would raise, and write nothing."""
        # A search leads a player back to the table that they were cut off from, where all their chips may be.
        if stakes.is_cut_off_from_one(connection, account, terms.plugin.name):
            return
        with connection.begin_nested() as savepoint:
            self._call_take_stake(connection, account, terms)
            savepoint.rollback()

    def _call_take_stake(self, connection: Connection, account: int, terms: StakeTerms) -> int:
        plugin, amounts = terms.plugin, []

        def take_stake(profile: Any) -> None:
            given = plugin.game.take_stake(profile, plugin.options(terms.options), plugin.loadout(terms.loadout))
            amounts.append(checked_amount(given, "take_stake"))

        if connection.scalar(select(schema.accounts.c.id).where(schema.accounts.c.id == account)) is None:
            raise Rejected("unauthorized")
        try:
            self._editor.change(connection, account, plugin, take_stake)
        except (Rejected, SQLAlchemyError):
            raise
        except Exception:
            log.exception("%s.take_stake failed, and nothing is taken", plugin.name)
            raise Rejected("game_error") from None
        return amounts[0]

    # Returning

    def write(self, connection: Connection, batch: Batch, now: float) -> Paid:
        """Store a batch's stakes, and return those that it releases. So a player who has left has their chips.

        Call it before the rest of the batch is written, so that `settle` sees a profile with its stake back.
        """
        if not stakes.write(connection, batch):
            return []
        return self._return_due(connection, now, also_lock=batch.finishers)

    def return_if_unclaimed(self, connection: Connection, stake_id: int, now: float) -> Paid:
        """Call it once the batch that would have the stake's join has been committed."""
        return self._return_due(connection, now) if stakes.release_unclaimed(connection, [stake_id]) else []

    def catch_up(self, connection: Connection, on_their_way: Container[int], now: float) -> Paid:
        """Return what has failed before, and what a crash has left. Rooms may still claim the stakes on their way."""
        stakes.release_unclaimed(connection, stakes.read_stranded(connection, self._node, on_their_way))
        return self._return_due(connection, now)

    def retry_now(self, connection: Connection, now: float) -> None:
        """For a server that starts, since its games may have been mended."""
        for plugin in self.staking_plugins():
            stakes.make_all_due(connection, plugin.name, now)

    def _return_due(self, connection: Connection, now: float, also_lock: Collection[int] = ()) -> Paid:
        ready = [each for each in self.staking_plugins() if now >= self._resting_until.get(each.name, -math.inf)]
        due = {plugin: stakes.read_due(connection, plugin.name, now, RETURNED_AT_ONCE) for plugin in ready}
        owners = {debt.account for debts in due.values() for debt in debts}
        if not owners:
            return []
        # All that the transaction needs are locked at once and in order, so that two nodes cannot deadlock.
        accounts.lock(connection, {*owners, *also_lock})
        paid: Paid = []
        for plugin, debts in due.items():
            if debts:
                paid += self._return_all(connection, plugin, stakes.read_again(connection, debts), now)
        return paid

    def _return_all(self, connection: Connection, plugin: Plugin, debts: list[Debt], now: float) -> Paid:
        for debt in debts:
            if not debt.has_owner and stakes.remove(connection, debt.id):
                message = "%s: a stake of %d is dropped, since account %d is deleted"
                log.warning(message, plugin.name, debt.amount, debt.account)
        paid: Paid = []
        refused: set[int] = set()
        for each in self._work_out(connection, plugin, [debt for debt in debts if debt.has_owner], now):
            account = each.debt.account
            # This profile was worked out from the account's last, so it includes the stake that was refused.
            if account in refused:
                continue
            if (cause := refusals.attempt(connection, partial(_store, connection, plugin.name, each))) is None:
                paid.append((account, plugin.name, each.after))
            else:
                refused.add(account)
                _postpone(connection, plugin.name, each.debt, now, f"the database refused the profile: {cause}")
        return paid

    def _work_out(self, connection: Connection, plugin: Plugin, debts: list[Debt], now: float) -> list[_Return]:
        """Call `return_stake` for as many as there is time for, and postpone those on which it fails."""
        if not debts:
            return []
        current = profiles.read_many(connection, plugin.name, {debt.account for debt in debts})
        outcomes: list[_Return | BaseException] = []

        # One thread serves them all, since each new thread must wait for the interpreter's lock.
        def work_out_all() -> None:
            for debt in debts:
                before = current.get(debt.account)
                try:
                    after = profiles.apply_change(plugin, before, partial(_return_stake, plugin, debt.amount))
                except (Exception, SystemExit) as error:
                    outcomes.append(error)
                else:
                    outcomes.append(_Return(debt, before, after))
                    current[debt.account] = after

        call = AbandonableCall(work_out_all)
        has_ended = call.wait(profiles.TRANSACTION_WAIT_SECONDS)
        # An abandoned call may still add to the list, so this is a copy.
        finished = list(outcomes)
        call.abandon()
        for debt, outcome in zip(debts, finished, strict=False):
            if isinstance(outcome, BadProfile):
                _postpone(connection, plugin.name, debt, now, "that account's profile cannot be read")
            elif isinstance(outcome, BaseException):
                _postpone(connection, plugin.name, debt, now, f"return_stake failed: {outcome!r}", outcome)
        if len(finished) < len(debts):
            # Otherwise a stream of such stakes would keep every commit waiting.
            self._resting_until[plugin.name] = now + profiles.REFUSAL_SECONDS
            trouble = "was cut short" if has_ended else f"ran for more than {profiles.TRANSACTION_WAIT_SECONDS} s"
            _postpone(connection, plugin.name, debts[len(finished)], now, f"return_stake {trouble}")
        return [outcome for outcome in finished if isinstance(outcome, _Return)]


def _return_stake(plugin: Plugin, amount: int, profile: Any) -> None:
    plugin.game.return_stake(profile, amount)


def _store(connection: Connection, game: str, returned: _Return) -> None:
    # The row was read under the account's lock, so no other node can have returned it.
    stakes.remove(connection, returned.debt.id)
    profiles.write(connection, returned.debt.account, game, returned.after, is_new=returned.before is None)


def _postpone(
    connection: Connection, game: str, debt: Debt, now: float, cause: str, error: BaseException | None = None
) -> None:
    seconds = min(FIRST_RETRY_SECONDS * 2 ** min(debt.failures, 32), MAX_RETRY_SECONDS)
    stakes.postpone(connection, debt.id, now + seconds)
    message = "%s: a stake of %d stays owed to account %d, and is tried again in %d s, since %s"
    log.error(message, game, debt.amount, debt.account, seconds, cause, exc_info=None if debt.failures else error)
