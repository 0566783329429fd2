"""The webhooks that have yet to be delivered. A row is owed until its time is up, and is then given up."""

from collections.abc import Collection
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, bindparam, delete, false, func, select, text, true, update

from gameserver.storage.schema import webhooks

OWED_SECONDS = 3 * 24 * 3600
# One that was given up is kept until it is this old.
KEPT_SECONDS = 30 * 24 * 3600
CHANGED_AT_ONCE = 200
MAX_COUNTED = 100_000

_IS_OWED, _IS_GIVEN_UP = webhooks.c.given_up == false(), webhooks.c.given_up == true()
# Both databases have this statement, and SQLAlchemy has no one way to say it.
_ADD = text(
    "INSERT INTO webhooks (id, type, made_at, due_at, give_up_at, given_up, attempts, body) "
    "VALUES (:id, :type, :now, :now, :give_up_at, FALSE, 0, :body) ON CONFLICT (id) DO NOTHING"
)
# The count of attempts differs if the operator has had it sent again meanwhile.
_POSTPONE = (
    update(webhooks)
    .where(webhooks.c.id == bindparam("of"), webhooks.c.attempts == bindparam("attempt"))
    .values(given_up=webhooks.c.give_up_at <= bindparam("now"))
)


class Attempt(NamedTuple):
    """One try to deliver a webhook."""

    id: str
    number: int
    """From 1."""
    body: bytes
    give_up_at: float


class Outcome(NamedTuple):
    attempt: Attempt
    failure: str | None
    """None if it was delivered."""
    ended_at: float
    retry_at: float


class Undelivered(msgspec.Struct):
    id: str
    type: str
    made_at: float
    attempts: int
    failure: str | None
    """Of the last attempt that has ended."""
    due_at: float | None
    """None once it is given up."""


class Backlog(msgspec.Struct):
    owed: int = 0
    given_up: int = 0
    oldest_owed_at: float | None = None


def add(connection: Connection, webhook_id: str, event_type: str, body: bytes, now: float) -> None:
    row = {"id": webhook_id, "type": event_type, "now": now, "give_up_at": now + OWED_SECONDS, "body": body}
    connection.execute(_ADD, row)


# Sending


def is_any_due(connection: Connection, now: float) -> bool:
    due = select(webhooks.c.id).where(_IS_OWED, webhooks.c.due_at <= now).order_by(webhooks.c.due_at)
    return connection.scalar(due.limit(1)) is not None


def claim(connection: Connection, now: float, until: float, limit: int) -> list[Attempt]:
    """Those that have been due longest. If their outcomes are never stored, they are due again at `until`."""
    due = select(webhooks.c.id, webhooks.c.attempts + 1, webhooks.c.body, webhooks.c.give_up_at)
    due = due.where(_IS_OWED, webhooks.c.due_at <= now).order_by(webhooks.c.due_at).limit(limit)
    attempts = [Attempt._make(row) for row in connection.execute(due.with_for_update(skip_locked=True))]
    if attempts:
        claimed = update(webhooks).where(webhooks.c.id.in_([attempt.id for attempt in attempts]))
        connection.execute(claimed.values(due_at=until, attempts=webhooks.c.attempts + 1))
    return attempts


def hasten(connection: Connection, now: float, until: float) -> None:
    """Make due now what would be by `until`."""
    soon = update(webhooks).where(_IS_OWED, webhooks.c.due_at > now, webhooks.c.due_at <= until)
    connection.execute(soon.values(due_at=now))


def store_outcomes(connection: Connection, outcomes: Collection[Outcome]) -> None:
    if delivered := [outcome.attempt.id for outcome in outcomes if outcome.failure is None]:
        connection.execute(delete(webhooks).where(webhooks.c.id.in_(delivered)))
    failed = [
        {"of": attempt.id, "attempt": attempt.number, "now": ended_at, "failure": failure, "due_at": retry_at}
        for attempt, failure, ended_at, retry_at in outcomes
        if failure is not None
    ]
    if failed:
        connection.execute(_POSTPONE, failed)


def prune(connection: Connection, now: float) -> int:
    """Delete a page of old ones that were given up, and give how many."""
    old = select(webhooks.c.id).where(_IS_GIVEN_UP, webhooks.c.made_at < now - KEPT_SECONDS)
    ids = list(connection.scalars(old.order_by(webhooks.c.made_at).limit(CHANGED_AT_ONCE)))
    # The operator may have had one sent again meanwhile. With `_IS_GIVEN_UP` here, SQLite would read all of those.
    connection.execute(delete(webhooks).where(webhooks.c.id.in_(ids), webhooks.c.given_up != false()))
    return len(ids)


# For the operator


def read_backlog(connection: Connection) -> Backlog:
    counts = []
    for state in (_IS_OWED, _IS_GIVEN_UP):
        counted = select(webhooks.c.made_at).where(state).order_by(webhooks.c.made_at).limit(MAX_COUNTED).subquery()
        counts.append(connection.execute(select(func.count(), func.min(counted.c.made_at))).one())
    (owed, oldest_owed_at), (given_up, _) = counts
    return Backlog(owed, given_up, oldest_owed_at)


def read_oldest(connection: Connection, *, given_up: bool, limit: int) -> list[Undelivered]:
    listed = select(*webhooks.c["id", "type", "made_at", "attempts", "failure", "due_at"])
    listed = listed.where(_IS_GIVEN_UP if given_up else _IS_OWED).order_by(webhooks.c.made_at).limit(limit)
    return [
        Undelivered(row.id, row.type, row.made_at, row.attempts, row.failure, None if given_up else row.due_at)
        for row in connection.execute(listed)
    ]


def ids_after(connection: Connection, after: str) -> list[str]:
    """A page of them all, in order."""
    page = select(webhooks.c.id).where(webhooks.c.id > after).order_by(webhooks.c.id).limit(CHANGED_AT_ONCE)
    return list(connection.scalars(page))


def renew(connection: Connection, ids: Collection[str], now: float) -> int:
    """Make them owed and due, as if they were new. Gives how many there are."""
    fresh = {"due_at": now, "give_up_at": now + OWED_SECONDS, "given_up": False, "attempts": 0}
    return connection.execute(update(webhooks).where(webhooks.c.id.in_(ids)).values(fresh)).rowcount
