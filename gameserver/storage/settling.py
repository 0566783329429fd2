"""Pays each owed result into its player's profile exactly once, by the game's `settle`.

Paying has three steps: `read_owed`, `work_out` and `store`. Only the second runs game code, and it needs no
database. The third checks that what the first read is still true, so they need not share a transaction.
"""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, bindparam, exists, false, select, update

from gameserver.game.base import Outcome
from gameserver.game.plugin import Plugin
from gameserver.game.profiles import BadProfile
from gameserver.storage import profiles
from gameserver.storage.abandonable import AbandonableCall
from gameserver.storage.accounts import lock
from gameserver.storage.profiles import TRANSACTION_WAIT_SECONDS
from gameserver.storage.results import Paid
from gameserver.storage.schema import accounts, matches, results

# So many of a game's results are paid as the server starts. The rest are paid in the background.
MAX_PAID_AT_START = 1000

log = logging.getLogger(__name__)

_IS_OWED = (results.c.settled == false()) & exists().where(accounts.c.id == results.c.account)
_READ_OWED = (
    select(
        *results.c["room", "seat", "account", "place", "rewards"],
        *matches.c["game", "options", "run", "seconds"],
    )
    .join(matches, matches.c.room == results.c.room)
    .where(_IS_OWED)
    .order_by(matches.c.ended_at, results.c.room, results.c.seat)
)
_MARK_SETTLED = (
    update(results)
    .where(results.c.room == bindparam("of_room"), results.c.seat == bindparam("of_seat"), _IS_OWED)
    .values(settled=True)
)


class Owed(NamedTuple):
    """One seat's result that `settle` has not been applied to."""

    room: int
    seat: int
    account: int
    place: int
    rewards: str  # JSON
    game: str
    options: str  # JSON
    run: int | None
    seconds: float


class Payment(NamedTuple):
    """What `settle` made of a profile."""

    owed: Owed
    before: bytes | None
    after: bytes


def read_owed(
    connection: Connection, game: str, rooms: Collection[int] | None = None, limit: int | None = None
) -> list[Owed]:
    """What a game owes, in these rooms or in all, oldest first."""
    query = _READ_OWED.where(matches.c.game == game).limit(limit)
    if rooms is not None:
        query = query.where(results.c.room.in_(rooms))
    return [Owed(*row) for row in connection.execute(query)]


def work_out(plugin: Plugin, owed: Owed, before: bytes | None) -> Payment:
    """This runs game code, so call it where it can be abandoned."""
    rewards = msgspec.json.decode(owed.rewards)
    outcome = Outcome(owed.place, rewards, owed.seconds, plugin.options(owed.options), owed.run)
    after = profiles.apply_change(plugin, before, lambda profile: plugin.game.settle(profile, outcome))
    return Payment(owed, before, after)


def store(connection: Connection, payments: Sequence[Payment]) -> Paid:
    """Write the payments, except those whose profile has changed meanwhile or which another node has made."""
    paid: Paid = []
    lock(connection, {payment.owed.account for payment in payments})
    for owed, before, after in payments:
        if profiles.read(connection, owed.account, owed.game) != before:
            continue
        if connection.execute(_MARK_SETTLED, {"of_room": owed.room, "of_seat": owed.seat}).rowcount:
            profiles.write(connection, owed.account, owed.game, after, is_new=before is None)
            paid.append((owed.account, owed.game, after))
    return paid


class Settler:
    """Pays results inside a transaction while a game's `settle` is quick, and otherwise leaves them owed."""

    def __init__(self, plugins: Mapping[str, Plugin]) -> None:
        self._plugins = plugins
        self.slow_games: set[str] = set()
        """No transaction waits for these games, until they have been quick in the background."""
        self.deferred_games: set[str] = set()
        """These games have left results for the background to pay."""
        # This has the room and the seat of each result that waits for the next start.
        self._failed: set[tuple[int, int]] = set()

    def paying_plugins(self) -> list[Plugin]:
        return [plugin for plugin in self._plugins.values() if plugin.overrides("settle")]

    def settle_rooms(self, connection: Connection, games_by_room: Mapping[int, str]) -> Paid:
        """Pay the results that this transaction has just recorded."""
        paid: Paid = []
        for plugin in self.paying_plugins():
            rooms = [room for room, game in games_by_room.items() if game == plugin.name]
            if not rooms:
                continue
            if plugin.name in self.slow_games:
                self.deferred_games.add(plugin.name)
            else:
                paid += self._settle(connection, plugin, read_owed(connection, plugin.name, rooms))
        return paid

    def settle_at_start(self, connection: Connection) -> None:
        """Pay what an earlier server left owed, before any player can look at a profile."""
        for plugin in self.paying_plugins():
            self._settle(connection, plugin, read_owed(connection, plugin.name, limit=MAX_PAID_AT_START))

    def give_up(self, owed: Owed, cause: str, error: BaseException | None = None) -> None:
        """Leave a result owed until the next start, by when the game may have been mended."""
        self._failed.add((owed.room, owed.seat))
        if isinstance(error, BadProfile):
            # In a rolling upgrade, a node that has the newer version of the game finds the result and pays it.
            log.warning("%s: a result stays owed to account %s: %s", owed.game, owed.account, error)
        else:
            log.error("%s.settle failed, and is tried again at the next start: %s", owed.game, cause, exc_info=error)

    def has_given_up(self, owed: Owed) -> bool:
        return (owed.room, owed.seat) in self._failed

    def _settle(self, connection: Connection, plugin: Plugin, debts: list[Owed]) -> Paid:
        if not debts:
            return []
        current = profiles.read_many(connection, plugin.name, {owed.account for owed in debts})
        payments: list[Payment] = []
        failures: list[tuple[Owed, BaseException]] = []

        # One thread serves all of the game's results, since each new thread must wait for the interpreter's lock.
        def work_out_all() -> None:
            for owed in debts:
                try:
                    payment = work_out(plugin, owed, current.get(owed.account))
                except (Exception, SystemExit) as error:
                    failures.append((owed, error))
                else:
                    payments.append(payment)
                    current[owed.account] = payment.after

        call = AbandonableCall(work_out_all)
        if not call.wait(TRANSACTION_WAIT_SECONDS):
            call.abandon()
            self.slow_games.add(plugin.name)
            log.warning(
                "%s.settle ran for more than %s s, so its results are paid in the background until it is quick again",
                plugin.name,
                TRANSACTION_WAIT_SECONDS,
            )
        # An abandoned call may still add to the lists, so these are copies.
        failed, finished = list(failures), list(payments)
        for owed, error in failed:
            self.give_up(owed, repr(error), error)
        paid = store(connection, finished)
        if len(paid) + len(failed) < len(debts):
            self.deferred_games.add(plugin.name)
        return paid
