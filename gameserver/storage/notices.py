"""Tells other nodes that an account has changed.

When a token is revoked, say, the same transaction writes a notice for each other node, which then drops the account
from its cache. So no crash can store the change and lose the news of it.
"""

import time
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from gameserver.adapters.notices import Sanction
from gameserver.storage import profiles, ratings, sanctions
from gameserver.storage.accounts import REVOKED
from gameserver.storage.schema import accounts, nodes, notices, tokens

PAGE = 500
# No account has this id. A notice for it says that the announcement has changed.
EVERYBODY = 0


class AccountState(NamedTuple):
    """An account as it is now. One that is deleted has no tokens."""

    name: str
    digests: set[bytes]
    profiles: dict[str, bytes]
    skills: dict[str, float]
    mute: Sanction | None
    ban: Sanction | None


def post(connection: Connection, sender: int, changed: Collection[int]) -> None:
    if not changed:
        return
    others = connection.scalars(select(nodes.c.id).where(nodes.c.id != sender)).all()
    if others:
        connection.execute(insert(notices), [{"node": node, "account": each} for node in others for each in changed])


def read(connection: Connection, node: int) -> dict[int, int]:
    """A page of the node's notices: the account of each, by the notice's id."""
    rows = connection.execute(select(notices).where(notices.c.node == node).limit(PAGE))
    return {row.id: row.account for row in rows}


def remove(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(delete(notices).where(notices.c.id.in_(ids)))


def read_states(connection: Connection, ids: Collection[int]) -> dict[int, AccountState]:
    return {account: _read_state(connection, account) for account in ids}


def _read_state(connection: Connection, account: int) -> AccountState:
    valid, now = tokens.c.expires_at > REVOKED, time.time()
    own_tokens = select(accounts.c.name, tokens.c.digest).join(tokens).where(accounts.c.id == account, valid)
    rows = connection.execute(own_tokens).all()
    return AccountState(
        name=rows[0].name if rows else "",
        digests={row.digest for row in rows},
        profiles=profiles.read_all(connection, account),
        skills=ratings.read_all(connection, account),
        mute=sanctions.read(connection, account, "mute", now),
        ban=sanctions.read(connection, account, "ban", now),
    )
