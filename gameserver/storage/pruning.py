"""Deletes old rows a page at a time, so that the rooms' commits get their turn in between."""

from sqlalchemy import Connection, Table, delete, select


def delete_oldest(connection: Connection, table: Table, made_before: float, limit: int) -> int:
    """The table has an `id`, and an index of `made_at`. Gives how many rows were deleted."""
    old = select(table.c.id).where(table.c.made_at < made_before).order_by(table.c.made_at)
    ids = connection.scalars(old.limit(limit)).all()
    connection.execute(delete(table).where(table.c.id.in_(ids)))
    return len(ids)
