"""What each game keeps for an account."""

from collections.abc import Callable
from typing import Any

import msgspec
from sqlalchemy import Connection, bindparam, insert, select, update

from gameserver.game.host import Account
from gameserver.game.plugin import Plugin
from gameserver.storage.accounts import lock
from gameserver.storage.schema import accounts, profiles

_OWN = select(profiles.c.game, profiles.c.data).where(profiles.c.account == bindparam("of"))
_ADD = insert(profiles)
_CHANGE = update(profiles).where(profiles.c.account == bindparam("of"), profiles.c.game == bindparam("in"))


def read_all(connection: Connection, account: int) -> dict[str, bytes]:
    return {row.game: row.data.encode() for row in connection.execute(_OWN, {"of": account})}


def read_members(connection: Connection, game: str, after: int, limit: int) -> list[tuple[Account, bytes]]:
    """The accounts that have a profile in a game, by id."""
    members = select(*accounts.c["id", "name", "email"], profiles.c.data).join(profiles)
    page = members.where(profiles.c.game == game, profiles.c.account > after).order_by(profiles.c.account).limit(limit)
    return [(Account(row.id, row.name, row.email), row.data.encode()) for row in connection.execute(page)]


def change(connection: Connection, account: int, plugin: Plugin, how: Callable[[Any], None]) -> bytes:
    """Apply `how` to the profile, and give its new JSON. Nothing is written if `how` raises."""
    lock(connection, [account])
    stored = read_all(connection, account).get(plugin.name)
    profile = plugin.profile(stored)
    how(profile)
    data = msgspec.json.encode(profile)
    plugin.profile(data)  # one that cannot be read back would lock its owner out of the game
    if stored is None:
        connection.execute(_ADD, {"account": account, "game": plugin.name, "data": data.decode()})
    else:
        connection.execute(_CHANGE, {"of": account, "in": plugin.name, "data": data.decode()})
    return data
