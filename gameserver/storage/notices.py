"""Tells other nodes that an account has changed, in the transaction that changes it, so no crash loses the news."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from gameserver.storage import profiles, ratings
from gameserver.storage.schema import accounts, nodes, notices, tokens

PAGE = 500


class Present(NamedTuple):
    """An account as it is now. One that is banned or deleted has no tokens."""

    name: str
    digests: set[bytes]
    profiles: dict[str, bytes]
    skills: dict[str, float]


def post(connection: Connection, sender: int, changed: Collection[int]) -> None:
    others = list(connection.scalars(select(nodes.c.id).where(nodes.c.id != sender))) if changed else []
    if others:
        connection.execute(insert(notices), [{"node": node, "account": each} for node in others for each in changed])


def read(connection: Connection, node: int) -> dict[int, int]:
    """The account of each notice, by the notice's id."""
    rows = connection.execute(select(notices).where(notices.c.node == node).limit(PAGE))
    return {row.id: row.account for row in rows}


def strike(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(delete(notices).where(notices.c.id.in_(ids)))


def present(connection: Connection, account: int) -> Present:
    valid = select(accounts.c.name, tokens.c.digest).join(tokens).where(accounts.c.banned_at.is_(None))
    rows = connection.execute(valid.where(accounts.c.id == account)).all()
    stored = profiles.read_all(connection, account), ratings.read_all(connection, account)
    return Present(rows[0].name if rows else "", {row.digest for row in rows}, *stored)
