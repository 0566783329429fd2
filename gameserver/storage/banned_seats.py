"""Finds the banned accounts that hold seats in stored rooms."""

from collections.abc import Mapping

import msgspec
from sqlalchemy import Connection, select

from gameserver.hub.batch import StoredRoom
from gameserver.hub.unloaded import accounts_in
from gameserver.storage import sanctions
from gameserver.storage.schema import seats


def mark(connection: Connection, page: Mapping[int, StoredRoom], now: float) -> None:
    """Fill in `banned` for these rooms, which are given by id and have their entries."""
    held = select(seats.c.room, seats.c.account).where(seats.c.room.in_(page))
    for room, account in connection.execute(held.where(sanctions.is_banned(seats.c.account, now))):
        page[room].banned.append(account)
    for stored in page.values():
        if stored.aside_since is not None:
            mark_set_aside(connection, stored, now)


def mark_set_aside(connection: Connection, stored: StoredRoom, now: float) -> None:
    """Such a room has no rows in `seats`."""
    try:
        accounts = accounts_in(stored.snapshot, stored.entries)
    except msgspec.DecodeError:
        # It is damaged, so it will not be loaded either.
        return
    stored.banned = sorted(sanctions.banned_among(connection, accounts, now))
