"""Finds any account for the operator. Every way to find one is a range of an index."""

from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec
from sqlalchemy import Connection, Select, select

from gameserver.adapters.notices import Sanction
from gameserver.storage import sanctions
from gameserver.storage.accounts import folded_name, key_of
from gameserver.storage.moderation_tables import account_names
from gameserver.storage.moderation_tables import sanctions as sanction_rows
from gameserver.storage.schema import accounts, identities

_MAX_ID_DIGITS = 18
_NAMED = select(account_names.c.account)


class FoundAccount(msgspec.Struct):
    """`sub` is that of the JWTs with which it signs in. `mute` and `ban` are null unless they hold now."""

    account: int
    name: str
    kind: Literal["guest", "bot", "password", "jwt"]
    email: str | None
    sub: str | None
    created_at: float
    mute: Sanction | None
    ban: Sanction | None


def search(connection: Connection, text: str, limit: int, now: float) -> list[FoundAccount]:
    """By its id, email address or `sub`, then by its name, then by the start of that. With no text, the newest."""
    ids: dict[int, None] = {}
    for query in _ways_to_find(text):
        ids |= dict.fromkeys(connection.scalars(query.limit(limit)))
    return _describe(connection, list(ids)[:limit], now)


def under_sanction(connection: Connection, kind: sanctions.Kind, limit: int, now: float) -> list[FoundAccount]:
    """The latest first."""
    latest = select(sanction_rows.c.account).where(sanctions.holds(kind, now)).order_by(sanction_rows.c.since.desc())
    return _describe(connection, connection.scalars(latest.limit(limit)).all(), now)


def _ways_to_find(text: str) -> Iterator[Select[int]]:
    if not text:
        yield select(accounts.c.id).order_by(accounts.c.id.desc())
        return
    digits = text.removeprefix("#")
    if digits.isascii() and digits.isdigit() and len(digits) <= _MAX_ID_DIGITS:
        yield select(accounts.c.id).where(accounts.c.id == int(digits))
        if digits != text:
            return
    yield select(accounts.c.id).where(accounts.c.email_key == key_of(text))
    yield select(identities.c.account).where(identities.c.subject == text)
    name, folded = folded_name(text), account_names.c.folded
    yield _NAMED.where(folded == name).order_by(folded.desc(), account_names.c.account.desc())
    # No byte of UTF-8 is 0xFF, so this range has all the longer names that start with the text.
    yield _NAMED.where(folded > name, folded < name + b"\xff").order_by(folded, account_names.c.account)


def _describe(connection: Connection, ids: Sequence[int], now: float) -> list[FoundAccount]:
    """In the order of `ids`."""
    with_jwt = connection.execute(select(identities).where(identities.c.account.in_(ids)))
    subs = {row.account: row.subject for row in with_jwt}
    held = {
        (row.account, row.kind): sanction
        for row in connection.execute(select(sanction_rows).where(sanction_rows.c.account.in_(ids)))
        if (sanction := Sanction(row.reason, row.since, row.ends_at)).holds_at(now)
    }
    found = {}
    columns = accounts.c["id", "name", "name_key", "email", "created_at"]
    for row in connection.execute(select(*columns).where(accounts.c.id.in_(ids))):
        sub, mute, ban = subs.get(row.id), held.get((row.id, "mute")), held.get((row.id, "ban"))
        kind = _kind(sub, row.email, row.name_key)
        found[row.id] = FoundAccount(row.id, row.name, kind, row.email, sub, row.created_at, mute, ban)
    return [found[account] for account in ids if account in found]


def _kind(sub: str | None, email: str | None, name_key: str | None) -> Literal["guest", "bot", "password", "jwt"]:
    if sub is not None:
        return "jwt"
    if email is not None:
        return "password"
    return "guest" if name_key is None else "bot"
