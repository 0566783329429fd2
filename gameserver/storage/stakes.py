"""The rows of stakes. Every chip is either in a profile or in one of these rows, and moves in one transaction.

A row is unclaimed from `take_stake` until its join is stored, then held by that room, and at last owed. A row that is
owed never changes its amount or goes back to a room, so a room may repeat a change that is already stored.
"""

from collections.abc import Collection, Container
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from gameserver.hub.batch import Batch
from gameserver.rooms.commands import Stake
from gameserver.storage.schema import accounts, nodes, seats, stakes

AT_ONCE = 0
"""The `due_at` of a stake that nobody has failed to return yet."""

_IS_CHOSEN = stakes.c.id == bindparam("stake")
_IS_UNCLAIMED = stakes.c.node.is_not(None)
_MAKE_OWED = update(stakes).values(node=None, room=None, due_at=AT_ONCE)
_HOLD = update(stakes).where(_IS_CHOSEN, stakes.c.due_at.is_(None)).values(node=None)
_RELEASE = _MAKE_OWED.where(_IS_CHOSEN, stakes.c.due_at.is_(None))
_RELEASE_ROOM = _MAKE_OWED.where(stakes.c.room == bindparam("closed"))
_RELEASE_UNCLAIMED = _MAKE_OWED.where(_IS_CHOSEN, _IS_UNCLAIMED)
_HAS_OWNER = select(accounts.c.id).where(accounts.c.id == stakes.c.account).scalar_subquery().is_not(None)
_DEBTS = select(*stakes.c["id", "account", "amount", "failures"], _HAS_OWNER)


class Debt(NamedTuple):
    """A stake that is owed."""

    id: int
    account: int
    amount: int
    failures: int
    has_owner: bool
    """False if the account has been deleted."""


def add(connection: Connection, stake: Stake, account: int, game: str, node: int) -> None:
    row = {"id": stake.id, "account": account, "game": game, "amount": stake.amount, "node": node, "failures": 0}
    connection.execute(insert(stakes), row)


def is_cut_off_from_one(connection: Connection, account: int, game: str) -> bool:
    """Whether the account has a stake in one of the game's rooms, and has lost its connection to that room."""
    at_seat = (stakes.c.room == seats.c.room) & (stakes.c.account == seats.c.account)
    left_behind = select(stakes.c.id).join_from(seats, stakes, at_seat).where(seats.c.cut_off, stakes.c.game == game)
    return connection.scalar(left_behind.where(seats.c.account == account).limit(1)) is not None


def write(connection: Connection, batch: Batch) -> bool:
    """Store what rooms have done with their stakes, and tell whether any has become owed."""
    held, released = [], []
    for room, changes in batch.stakes.items():
        for stake, change in changes.items():
            if change.released:
                released.append({"stake": stake, "amount": change.value})
            else:
                held.append({"stake": stake, "amount": change.value, "room": room})
    if held:
        connection.execute(_HOLD, held)
    newly_owed = 0
    if released:
        newly_owed += connection.execute(_RELEASE, released).rowcount
    if batch.closed:
        newly_owed += connection.execute(_RELEASE_ROOM, [{"closed": each.room} for each in batch.closed]).rowcount
    return newly_owed > 0


def release_unclaimed(connection: Connection, ids: Collection[int]) -> bool:
    """Make these stakes owed unless a room has claimed them, and tell whether any was. No room may claim them later."""
    return bool(ids) and connection.execute(_RELEASE_UNCLAIMED, [{"stake": stake} for stake in ids]).rowcount > 0


def read_stranded(connection: Connection, own_node: int, on_their_way: Container[int]) -> list[int]:
    """The unclaimed stakes that no room can claim any more.

    Only the node that took a stake can store its claim, and a node that has lost its row can store no batch.
    """
    is_of_lost_node = ~exists().where(nodes.c.id == stakes.c.node)
    unclaimed = select(stakes.c.id).where(_IS_UNCLAIMED, (stakes.c.node == own_node) | is_of_lost_node)
    return [stake for stake in connection.scalars(unclaimed) if stake not in on_their_way]


def read_due(connection: Connection, game: str, now: float, limit: int) -> list[Debt]:
    """Those that have never failed come first."""
    due = _DEBTS.where(stakes.c.game == game, stakes.c.due_at <= now).order_by(stakes.c.due_at).limit(limit)
    return [Debt._make(row) for row in connection.execute(due)]


def read_again(connection: Connection, debts: Collection[Debt]) -> list[Debt]:
    """Those that no other node has returned meanwhile."""
    chosen = _DEBTS.where(stakes.c.id.in_([debt.id for debt in debts])).order_by(stakes.c.due_at, stakes.c.id)
    return [Debt._make(row) for row in connection.execute(chosen)]


def remove(connection: Connection, stake: int) -> bool:
    """False if it was gone already."""
    return connection.execute(delete(stakes).where(stakes.c.id == stake)).rowcount > 0


def postpone(connection: Connection, stake: int, until: float) -> None:
    connection.execute(update(stakes).where(stakes.c.id == stake).values(due_at=until, failures=stakes.c.failures + 1))


def make_all_due(connection: Connection, game: str, now: float) -> None:
    connection.execute(update(stakes).where(stakes.c.game == game, stakes.c.due_at > now).values(due_at=now))
