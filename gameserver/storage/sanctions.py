"""Mutes and bans. One whose end has passed has no effect, whether or not its row has been purged yet."""

import math
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, insert, select, update

from gameserver.adapters.notices import Sanction
from gameserver.game.refusals import Rejected
from gameserver.storage.moderation_tables import sanctions
from gameserver.storage.schema import accounts

Kind = Literal["mute", "ban"]

PURGED_AT_ONCE = 200

_REFUSALS = {"mute": "muted_by_operator", "ban": "banned"}
_OF_ACCOUNT = select(*sanctions.c["reason", "since", "ends_at"]).where(
    sanctions.c.account == bindparam("of"), sanctions.c.kind == bindparam("of_kind")
)


def holds(kind: Kind, now: float) -> ColumnElement[bool]:
    """The condition for a row of that kind that has not ended."""
    return (sanctions.c.kind == kind) & (sanctions.c.ends_at.is_(None) | (sanctions.c.ends_at > now))


def is_banned(account: ColumnElement[int], now: float) -> ColumnElement[bool]:
    # OFFSET keeps PostgreSQL from turning this into a join, for which it might read every ban.
    return exists(select(sanctions.c.account).where(sanctions.c.account == account, holds("ban", now)).offset(0))


def banned_among(connection: Connection, ids: Collection[int], now: float) -> set[int]:
    return set(connection.scalars(select(sanctions.c.account).where(sanctions.c.account.in_(ids), holds("ban", now))))


def read(connection: Connection, account: int, kind: Kind, now: float) -> Sanction | None:
    row = connection.execute(_OF_ACCOUNT, {"of": account, "of_kind": kind}).first()
    return None if row is None or not Sanction(*row).holds_at(now) else Sanction(*row)


def write(connection: Connection, account: int, kind: Kind, sanction: Sanction | None) -> None:
    """It takes the place of the account's last one of that kind. None lifts that."""
    # `banned_at` spares each read of a token a look at the bans. Any update of the row also locks the account.
    since = None if sanction is None else sanction.since
    marked = update(accounts).values(banned_at=since if kind == "ban" else accounts.c.banned_at)
    if not connection.execute(marked.where(accounts.c.id == account)).rowcount:
        raise Rejected("not_found", "No account has that id")
    connection.execute(delete(sanctions).where(sanctions.c.account == account, sanctions.c.kind == kind))
    if sanction is not None:
        row = {"account": account, "kind": kind, "reason": sanction.reason, "since": since, "ends_at": sanction.until}
        connection.execute(insert(sanctions), row)


def purge_page(connection: Connection, before: float) -> int:
    """Delete a page of those that had ended by that time, and give how many."""
    has_ended = sanctions.c.ends_at <= before
    page = select(sanctions.c.account).where(has_ended).order_by(sanctions.c.ends_at).limit(PURGED_AT_ONCE)
    ids = connection.scalars(page).all()
    # The accounts are locked first, as in `write`, or a new ban could lose its mark.
    locked = select(accounts.c.id).where(accounts.c.id.in_(ids)).order_by(accounts.c.id)
    connection.execute(locked.with_for_update(key_share=True))
    connection.execute(delete(sanctions).where(sanctions.c.account.in_(ids), has_ended))
    is_free = accounts.c.id.in_(ids) & ~is_banned(accounts.c.id, before)
    connection.execute(update(accounts).where(is_free).values(banned_at=None))
    return len(ids)


def refusal(kind: Kind, reason: str, until: float | None) -> Rejected:
    """`ends` is `until` in words, rounded up so that whoever comes back at that minute is let in."""
    ends = None if until is None else f"{datetime.fromtimestamp(math.ceil(until / 60) * 60, UTC):%Y-%m-%d %H:%M} UTC"
    return Rejected(_REFUSALS[kind], reason=reason, until=until, ends=ends)
