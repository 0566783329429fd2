"""Accounts and their tokens. A token is stored only as its digest."""

import unicodedata
from collections.abc import Collection

from sqlalchemy import Connection, bindparam, case, delete, exists, insert, select, update

from gameserver.game.host import Account
from gameserver.game.refusals import Rejected
from gameserver.storage.schema import accounts, tokens

MAX_TOKENS = 50  # for each account; a login past it retires the oldest

_ACCOUNT = select(*accounts.c["id", "name", "email"])
_HOLDER = (
    _ACCOUNT.add_columns(tokens.c.expires_at, accounts.c.banned_at)
    .join(tokens)
    .where(tokens.c.digest == bindparam("digest"), tokens.c.expires_at > bindparam("now"))
)


def key_of(text: str) -> str:
    """What two spellings of one name or address have in common."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def lock(connection: Connection, ids: Collection[int]) -> None:
    """Keep other nodes from these accounts until the transaction ends. SQLite has one writer anyway."""
    if connection.dialect.name != "sqlite":
        chosen = select(accounts.c.id).where(accounts.c.id.in_(ids)).order_by(accounts.c.id)
        connection.execute(chosen.with_for_update(key_share=True))


def add_keyed(connection: Connection, name: str, now: float, digest: bytes, expires_at: float, unique: bool) -> Account:
    """An account that is only its token: a guest, or with a `unique` name a bot's."""
    _check_name_free(connection, name)
    row = insert(accounts).values(name=name, name_key=key_of(name) if unique else None, created_at=now)
    account = connection.execute(row.returning(accounts.c.id)).scalar_one()
    connection.execute(insert(tokens).values(digest=digest, account=account, expires_at=expires_at))
    return Account(account, name, None)


def register(connection: Connection, name: str, email: str, password_hash: str, now: float) -> Account:
    _check_name_free(connection, name)
    if credentials(connection, email) is not None:
        raise Rejected("email_taken")
    row = insert(accounts).values(name=name, name_key=key_of(name), email=email, email_key=key_of(email))
    added = connection.execute(row.values(password_hash=password_hash, created_at=now).returning(accounts.c.id))
    return Account(added.scalar_one(), name, email)


def find(connection: Connection, name: str) -> Account | None:
    row = connection.execute(_ACCOUNT.where(accounts.c.name_key == key_of(name))).first()
    return None if row is None else Account(*row)


def credentials(connection: Connection, email: str) -> tuple[int, str] | None:
    """The id and password hash of the account with that address."""
    row = connection.execute(select(accounts).where(accounts.c.email_key == key_of(email))).first()
    return None if row is None else (row.id, row.password_hash)


def rename(connection: Connection, account: Account, name: str) -> None:
    _check_name_free(connection, name, account.id)
    key = case((accounts.c.name_key.is_not(None), key_of(name)))  # a guest's stays null
    connection.execute(update(accounts).where(accounts.c.id == account.id).values(name=name, name_key=key))


def set_password(connection: Connection, account: Account, password_hash: str, keep: bytes) -> None:
    """Every token but `keep` is revoked: whoever knew the old password may hold one."""
    if account.email is None:
        raise Rejected("guest")
    connection.execute(update(accounts).where(accounts.c.id == account.id).values(password_hash=password_hash))
    connection.execute(delete(tokens).where(tokens.c.account == account.id, tokens.c.digest != keep))


def remove(connection: Connection, digest: bytes, now: float) -> Account:
    account = holder(connection, digest, now)
    connection.execute(delete(accounts).where(accounts.c.id == account.id))
    return account


def add_token(connection: Connection, email: str, checked: tuple[int, str], digest: bytes, expires_at: float) -> None:
    lock(connection, [checked[0]])
    if credentials(connection, email) != checked:  # the account changed while its password was being verified
        raise Rejected("bad_login")
    own = select(tokens.c.digest).where(tokens.c.account == checked[0])
    oldest = own.order_by(tokens.c.expires_at.desc()).offset(MAX_TOKENS - 1)
    connection.execute(delete(tokens).where(tokens.c.digest.in_(oldest)))
    connection.execute(insert(tokens).values(digest=digest, account=checked[0], expires_at=expires_at))
    read_token(connection, digest, 0)  # refuses a banned account


def set_ban(connection: Connection, account: int, since: float | None) -> None:
    if not connection.execute(update(accounts).where(accounts.c.id == account).values(banned_at=since)).rowcount:
        raise Rejected("not_found", "No account has that id")


def banned(connection: Connection, limit: int) -> list[Account]:
    latest = _ACCOUNT.where(accounts.c.banned_at.is_not(None)).order_by(accounts.c.banned_at.desc()).limit(limit)
    return [Account(*row) for row in connection.execute(latest)]


def read_token(connection: Connection, digest: bytes, now: float) -> tuple[Account, float]:
    """Its holder and its expiry."""
    if (row := connection.execute(_HOLDER, {"digest": digest, "now": now}).first()) is None:
        raise Rejected("unauthorized")
    if row.banned_at is not None:
        raise Rejected("banned")
    return Account(row.id, row.name, row.email), row.expires_at


def holder(connection: Connection, digest: bytes, now: float) -> Account:
    """For a transaction that changes the account."""
    lock(connection, [read_token(connection, digest, now)[0].id])
    return read_token(connection, digest, now)[0]  # again, in case the lock's last holder revoked the token


def revoke(connection: Connection, digest: bytes, now: float) -> Account:
    account = holder(connection, digest, now)
    connection.execute(delete(tokens).where(tokens.c.digest == digest))
    return account


def purge(connection: Connection, now: float) -> None:
    """Delete expired tokens, and the accounts without a password that nobody can sign in as any more."""
    connection.execute(delete(tokens).where(tokens.c.expires_at <= now))
    tokenless = ~exists().where(tokens.c.account == accounts.c.id)
    connection.execute(delete(accounts).where(accounts.c.email_key.is_(None), tokenless))


def _check_name_free(connection: Connection, name: str, owner: int | None = None) -> None:
    if (found := find(connection, name)) is not None and found.id != owner:
        raise Rejected("name_taken")
