"""The accounts of the operator's own users. The issuer and the subject of a JWT name each."""

import itertools
import secrets
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from gameserver.game.host import Account
from gameserver.game.refusals import Rejected
from gameserver.rooms.names import MAX_NAME, has_forbidden_character, read_name
from gameserver.storage import accounts, schema
from gameserver.storage.schema import identities

# For a user whose JWT has no name that we can show. The subject will not do, as it may be private.
NAMELESS = "Player"
# The first of the two numbers of a name's advisory lock. PostgreSQL keeps such locks apart from those with one number.
_NAME_LOCKS = 1


class Identity(NamedTuple):
    issuer: str
    subject: str
    name: str
    """As the JWT has it. It may be empty, too long or taken."""


def sign_in(
    connection: Connection, identity: Identity, guest_digest: bytes, digest: bytes, now: float, expires_at: float
) -> Account:
    """Give the identity's account the token of `digest`. A new identity takes over the guest who has the other."""
    wanted = _usable_name(identity.name)
    _wait_for_namesakes(connection, wanted or NAMELESS)
    chosen = (identities.c.subject == identity.subject) & (identities.c.issuer == identity.issuer)
    known = connection.execute(select(identities).where(chosen)).first()
    if known is None:
        guest = _guest_of(connection, guest_digest, now)
        account = accounts.add_unnamed(connection, now) if guest is None else guest.id
        row = {"issuer": identity.issuer, "subject": identity.subject, "claimed_name": wanted or NAMELESS}
        connection.execute(insert(identities).values(account=account, **row))
        _take_name(connection, account, wanted or (NAMELESS if guest is None else guest.name))
    else:
        account = known.account
        accounts.lock(connection, [account])
        # A name that the player has chosen here lasts until their service calls them something new.
        if wanted is not None and wanted != known.claimed_name:
            connection.execute(update(identities).where(chosen).values(claimed_name=wanted))
            _take_name(connection, account, wanted)
    return accounts.issue_token(connection, account, digest, expires_at)


def issuer_of(connection: Connection, account: int) -> str | None:
    issuer: str | None = connection.scalar(select(identities.c.issuer).where(identities.c.account == account))
    return issuer


def _wait_for_namesakes(connection: Connection, name: str) -> None:
    """Nodes that sign in users of one name at once would all choose the same free variant of it, time after time."""
    if connection.dialect.name != "sqlite":
        number = int.from_bytes(accounts.look_key_of(name)[:4], signed=True)
        connection.execute(select(func.pg_advisory_xact_lock(_NAME_LOCKS, number)))


def _guest_of(connection: Connection, digest: bytes, now: float) -> Account | None:
    """A token that is not a guest's, or not valid any more, is no reason to refuse the sign-in. A ban is one."""
    try:
        holder = accounts.lock_holder(connection, digest, now)
    except Rejected as refusal:
        if refusal.code != "unauthorized":
            raise
        return None
    name_key = connection.scalar(select(schema.accounts.c.name_key).where(schema.accounts.c.id == holder.id))
    return holder if name_key is None else None


def _usable_name(claimed: str) -> str | None:
    allowed = "".join(character for character in " ".join(claimed.split()) if not has_forbidden_character(character))
    with suppress(Rejected):
        return read_name(unicodedata.normalize("NFC", allowed)[:MAX_NAME])
    return None


def _take_name(connection: Connection, account: int, wanted: str) -> None:
    for name in _variants(wanted):
        with suppress(Rejected):
            return accounts.reserve_name(connection, account, name)
    raise Rejected("name_taken")


def _variants(name: str) -> Iterator[str]:
    """`Ana`, `Ana 2` to `Ana 9`, and then ever longer random numbers, so that a common name costs few queries."""
    yield name
    random_numbers = (secrets.randbelow(10**digits) for digits in range(3, 16))
    for number in itertools.chain(range(2, 10), random_numbers):
        suffix = f" {number}"
        yield name[: MAX_NAME - len(suffix)].rstrip() + suffix
