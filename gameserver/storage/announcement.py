"""What the operator is telling everybody. There is one announcement at most."""

import msgspec
from sqlalchemy import Connection, delete, insert, select

from gameserver.storage.moderation_tables import announcement


class Announcement(msgspec.Struct, frozen=True):
    """Times are Unix seconds."""

    text: str
    since: float
    until: float


def read(connection: Connection, now: float) -> Announcement | None:
    current = select(*announcement.c["text", "since", "ends_at"]).where(announcement.c.ends_at > now)
    row = connection.execute(current).first()
    return None if row is None else Announcement(*row)


def write(connection: Connection, new: Announcement | None) -> None:
    connection.execute(delete(announcement))
    if new is not None:
        connection.execute(insert(announcement).values(id=1, text=new.text, since=new.since, ends_at=new.until))
