"""Finds the account that the operator's back end means, by its id or by the `sub` of its JWTs."""

from typing import Annotated, NamedTuple

import msgspec
from sqlalchemy import Connection, select

from gameserver.game.refusals import Rejected
from gameserver.storage.schema import accounts, identities

_ACCOUNTS = select(accounts.c.id, identities.c.subject, accounts.c.name)


class AccountName(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """It has either `account` or `sub`."""

    account: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] | None = None
    sub: Annotated[str, msgspec.Meta(min_length=1, max_length=255)] | None = None


class NamedAccount(NamedTuple):
    id: int
    sub: str | None
    name: str


def find(connection: Connection, named: AccountName, issuer: str | None) -> NamedAccount:
    """Raises `Rejected`."""
    if (named.account is None) == (named.sub is None):
        raise Rejected("bad_request", cause="name the player by either `account` or `sub`")
    if named.sub is None:
        chosen = accounts.c.id == named.account
        missing = f"There is no account {named.account}"
    elif issuer is None:
        raise Rejected("bad_request", cause="give `account`, since `sub` needs a server with --jwt-issuer")
    elif not named.sub.isprintable():
        raise Rejected("bad_request", cause="`sub` must be printable")
    else:
        chosen = (identities.c.subject == named.sub) & (identities.c.issuer == issuer)
        missing = f"Nobody has signed in with the sub {named.sub!r} yet"
    row = connection.execute(_ACCOUNTS.outerjoin_from(accounts, identities).where(chosen)).first()
    if row is None:
        raise Rejected("unknown_account", missing, account=named.account)
    return NamedAccount(*row)
