"""The keys under which the operator has arranged rooms. A request that is repeated finds its room by them."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from gameserver.hub.batch import Batch
from gameserver.storage.schema import room_keys

KEPT_SECONDS = 30 * 24 * 3600
PRUNED_AT_ONCE = 20


class KeyedRoom(NamedTuple):
    room: int
    code: str
    digest: bytes


def write(connection: Connection, batch: Batch, now: float) -> None:
    """The database refuses a key that another node has just used, and with it the second room.

    Old keys are deleted as new ones come.
    """
    if not batch.keys:
        return
    old = select(room_keys.c.key).where(room_keys.c.made_at < now - KEPT_SECONDS).order_by(room_keys.c.made_at)
    if expired := list(connection.scalars(old.limit(PRUNED_AT_ONCE).with_for_update(skip_locked=True))):
        connection.execute(delete(room_keys).where(room_keys.c.key.in_(expired)))
    rows = [
        {"key": each.key, "digest": each.digest, "room": room, "code": each.code, "made_at": now}
        for room, each in batch.keys.items()
    ]
    # In one order, so that two nodes cannot deadlock.
    connection.execute(insert(room_keys), sorted(rows, key=lambda row: str(row["key"])))


def read(connection: Connection, key: str) -> KeyedRoom | None:
    row = connection.execute(select(*room_keys.c["room", "code", "digest"]).where(room_keys.c.key == key)).first()
    return None if row is None else KeyedRoom(*row)
