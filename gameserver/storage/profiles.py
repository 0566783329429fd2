"""What each game keeps for an account."""

from collections.abc import Callable
from typing import Any

import msgspec
from sqlalchemy import Connection, insert, select, update

from gameserver.game.plugin import Plugin
from gameserver.storage.schema import profiles


def read_all(connection: Connection, account: int) -> dict[str, bytes]:
    rows = connection.execute(select(profiles.c.game, profiles.c.data).where(profiles.c.account == account))
    return {row.game: row.data.encode() for row in rows}


def change(connection: Connection, account: int, plugin: Plugin, how: Callable[[Any], None]) -> bytes:
    """Apply `how` to the profile, and give its new JSON. Nothing is written if `how` raises."""
    stored = read_all(connection, account).get(plugin.name)
    profile = plugin.profile(stored)
    how(profile)
    data = msgspec.json.encode(profile)
    plugin.profile(data)  # one that cannot be read back would lock its owner out of the game
    if stored is None:
        connection.execute(insert(profiles).values(account=account, game=plugin.name, data=data.decode()))
    else:
        row = (profiles.c.account == account) & (profiles.c.game == plugin.name)
        connection.execute(update(profiles).where(row).values(data=data.decode()))
    return data
