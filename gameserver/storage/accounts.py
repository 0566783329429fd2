"""Accounts and their tokens. A token is stored only as its digest."""

import hashlib
import time
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from gameserver.game.host import Account
from gameserver.game.refusals import Rejected
from gameserver.rooms.names import look_of
from gameserver.storage import sanctions
from gameserver.storage.moderation_tables import account_names
from gameserver.storage.schema import accounts, identities, tokens

# A login that would give an account more tokens than this revokes its oldest.
MAX_TOKENS = 50
# The expiry of a token whose holder has logged out. Its row stays, because the purge finds guests by their tokens.
REVOKED = 0
PURGED_AT_ONCE = 200  # tokens
MAX_FOLDED_BYTES = 128

_ACCOUNT = select(*accounts.c["id", "name", "email"])
_HOLDER = (
    _ACCOUNT.add_columns(tokens.c.expires_at, accounts.c.banned_at)
    .join(tokens)
    .where(tokens.c.digest == bindparam("digest"), tokens.c.expires_at > bindparam("now"))
)


class Login(NamedTuple):
    account: int
    password_hash: str


def key_of(text: str) -> str:
    """What two spellings of one name or address have in common."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def folded_name(name: str) -> bytes:
    """What the operator's search compares. It is cut, because folding can make a name too long for an index."""
    return key_of(name).encode()[:MAX_FOLDED_BYTES]


def look_key_of(name: str) -> bytes:
    """It is a digest because a name's look can be too long for an index."""
    return hashlib.sha256(look_of(name).encode()).digest()[:16]


def lock(connection: Connection, ids: Collection[int]) -> None:
    """Keep other nodes from these accounts until the transaction ends. SQLite has one writer anyway."""
    if connection.dialect.name != "sqlite":
        chosen = select(accounts.c.id).where(accounts.c.id.in_(ids)).order_by(accounts.c.id)
        connection.execute(chosen.with_for_update(key_share=True))


def add_passwordless(
    connection: Connection, name: str, now: float, digest: bytes, expires_at: float, unique: bool
) -> Account:
    """Add an account that has only its token to sign in with: a guest, or with a `unique` name a bot."""
    _check_name_free(connection, name)
    row = insert(accounts).values(name=name, created_at=now, **(_name_keys(name) if unique else {}))
    account = connection.execute(row.returning(accounts.c.id)).scalar_one()
    _list_name(connection, account, name)
    connection.execute(insert(tokens).values(digest=digest, account=account, expires_at=expires_at))
    return Account(account, name, None)


def add_unnamed(connection: Connection, now: float) -> int:
    """The caller gives it a name with `reserve_name`, in the same transaction."""
    added = connection.execute(insert(accounts).values(name="", created_at=now).returning(accounts.c.id))
    account: int = added.scalar_one()
    _list_name(connection, account, "")
    return account


def reserve_name(connection: Connection, account: int, name: str) -> None:
    """Give the account this name, which no other may then have. Raises `Rejected`, and then changes nothing."""
    keys = _keys_to_take(connection, account, name)
    connection.execute(update(accounts).where(accounts.c.id == account).values(name=name, **keys))
    _relist_name(connection, account, name)


def register(connection: Connection, name: str, email: str, password_hash: str, now: float) -> Account:
    _check_name_free(connection, name)
    _check_email_free(connection, email)
    row = insert(accounts).values(name=name, **_name_keys(name), email=email, email_key=key_of(email))
    added = connection.execute(row.values(password_hash=password_hash, created_at=now).returning(accounts.c.id))
    account = Account(added.scalar_one(), name, email)
    _list_name(connection, account.id, name)
    return account


def upgrade(connection: Connection, guest: Account, name: str, email: str, password_hash: str) -> Account:
    """The row keeps its id, and so all that refers to it."""
    if guest.email is not None or connection.scalar(select(exists().where(identities.c.account == guest.id))):
        raise Rejected("not_a_guest")
    reserve_name(connection, guest.id, name)
    _check_email_free(connection, email)
    row = update(accounts).where(accounts.c.id == guest.id)
    connection.execute(row.values(email=email, email_key=key_of(email), password_hash=password_hash))
    return Account(guest.id, name, email)


def find(connection: Connection, name: str) -> Account | None:
    row = connection.execute(_ACCOUNT.where(accounts.c.name_key == key_of(name))).first()
    return None if row is None else Account(*row)


def read_login(connection: Connection, email: str) -> Login | None:
    row = connection.execute(select(accounts).where(accounts.c.email_key == key_of(email))).first()
    return None if row is None else Login(row.id, row.password_hash)


def rename(connection: Connection, account: Account, name: str) -> None:
    keys = _keys_to_take(connection, account.id, name)
    row = update(accounts).where(accounts.c.id == account.id)
    connection.execute(row.values(name=name))
    _relist_name(connection, account.id, name)
    # A guest's name is not unique, so its keys stay null.
    connection.execute(row.where(accounts.c.name_key.is_not(None)).values(**keys))


def set_password(connection: Connection, account: Account, password_hash: str, keep: bytes) -> None:
    """Every token but `keep` is revoked: whoever knew the old password may hold one."""
    if account.email is None:
        raise Rejected("guest")
    connection.execute(update(accounts).where(accounts.c.id == account.id).values(password_hash=password_hash))
    connection.execute(delete(tokens).where(tokens.c.account == account.id, tokens.c.digest != keep))


def remove(connection: Connection, digest: bytes, now: float) -> Account:
    account = lock_holder(connection, digest, now)
    connection.execute(delete(accounts).where(accounts.c.id == account.id))
    return account


def add_token(connection: Connection, email: str, verified: Login, digest: bytes, expires_at: float) -> None:
    lock(connection, [verified.account])
    # The account may have changed while its password was being verified.
    if read_login(connection, email) != verified:
        raise Rejected("bad_login")
    issue_token(connection, verified.account, digest, expires_at)


def issue_token(connection: Connection, account: int, digest: bytes, expires_at: float) -> Account:
    """The caller has locked the account."""
    own = select(tokens.c.digest).where(tokens.c.account == account)
    oldest = own.order_by(tokens.c.expires_at.desc()).offset(MAX_TOKENS - 1)
    connection.execute(delete(tokens).where(tokens.c.digest.in_(oldest)))
    connection.execute(insert(tokens).values(digest=digest, account=account, expires_at=expires_at))
    # This refuses a banned account.
    holder, _ = read_token(connection, digest, 0)
    return holder


def replace_tokens(connection: Connection, account: int, digest: bytes, expires_at: float) -> Account:
    """Revoke all of an account's tokens for this one. Raises `Rejected`."""
    lock(connection, [account])
    if not connection.scalar(select(exists().where(accounts.c.id == account))):
        raise Rejected("not_found", "No account has that id")
    connection.execute(delete(tokens).where(tokens.c.account == account))
    return issue_token(connection, account, digest, expires_at)


def banned(connection: Connection, limit: int) -> list[Account]:
    """The latest bans first."""
    # Some versions of SQLite would answer IS NOT NULL by reading the index entry of every account.
    marked = _ACCOUNT.where(accounts.c.banned_at >= 0, sanctions.is_banned(accounts.c.id, time.time()))
    return [Account(*row) for row in connection.execute(marked.order_by(accounts.c.banned_at.desc()).limit(limit))]


def read_token(connection: Connection, digest: bytes, now: float) -> tuple[Account, float]:
    """Give the token's account and its expiry, or raise `Rejected`."""
    if (row := connection.execute(_HOLDER, {"digest": digest, "now": now}).first()) is None:
        raise Rejected("unauthorized")
    # `now` may be 0, so as to read a token that has expired. That must not bring back a ban that has ended.
    if row.banned_at is not None and (ban := sanctions.read(connection, row.id, "ban", time.time())) is not None:
        raise sanctions.refusal("ban", ban.reason, ban.until)
    return Account(row.id, row.name, row.email), row.expires_at


def lock_holder(connection: Connection, digest: bytes, now: float) -> Account:
    """Give the token's account, locked for a transaction that changes it."""
    account, _ = read_token(connection, digest, now)
    lock(connection, [account.id])
    # The transaction that had the lock before us may have revoked the token.
    account, _ = read_token(connection, digest, now)
    return account


def revoke(connection: Connection, digest: bytes, now: float) -> Account:
    account = lock_holder(connection, digest, now)
    connection.execute(update(tokens).where(tokens.c.digest == digest).values(expires_at=REVOKED))
    return account


def purge_page(connection: Connection, before: float) -> int:
    """Delete a page of expired tokens, and give how many. A guest or a bot goes with its last token."""
    expired = select(tokens.c.digest, tokens.c.account).where(tokens.c.expires_at <= before)
    page = connection.execute(expired.order_by(tokens.c.expires_at).limit(PURGED_AT_ONCE)).all()
    connection.execute(delete(tokens).where(tokens.c.digest.in_([row.digest for row in page])))
    holders = accounts.c.id.in_([row.account for row in page])
    # OFFSET keeps PostgreSQL from turning this into a join, for which it might read every token.
    has_token = exists(select(tokens.c.digest).where(tokens.c.account == accounts.c.id).offset(0))
    has_identity = exists(select(identities.c.account).where(identities.c.account == accounts.c.id).offset(0))
    connection.execute(delete(accounts).where(holders, accounts.c.email_key.is_(None), ~has_token, ~has_identity))
    return len(page)


def _list_name(connection: Connection, account: int, name: str) -> None:
    connection.execute(insert(account_names), {"account": account, "folded": folded_name(name)})


def _relist_name(connection: Connection, account: int, name: str) -> None:
    connection.execute(update(account_names).where(account_names.c.account == account).values(folded=folded_name(name)))


def _name_keys(name: str) -> dict[str, object]:
    return {"name_key": key_of(name), "look_key": look_key_of(name), "look_number": 0}


def _keys_to_take(connection: Connection, account: int, name: str) -> dict[str, object]:
    """The columns that reserve this name for an account that has another. Raises `Rejected` if it is taken."""
    own_look = connection.scalar(select(accounts.c.look_key).where(accounts.c.id == account))
    if own_look != look_key_of(name):
        _check_name_free(connection, name, account)
        return _name_keys(name)
    # An account may keep its look, even if it is old enough to share that with others.
    if (found := find(connection, name)) is not None and found.id != account:
        raise Rejected("name_taken")
    return {"name_key": key_of(name)}


def _check_name_free(connection: Connection, name: str, owner: int | None = None) -> None:
    alike = (accounts.c.name_key == key_of(name)) | (accounts.c.look_key == look_key_of(name))
    if any(holder != owner for holder in connection.scalars(select(accounts.c.id).where(alike)).all()):
        raise Rejected("name_taken")


def _check_email_free(connection: Connection, email: str) -> None:
    if read_login(connection, email) is not None:
        raise Rejected("email_taken")
