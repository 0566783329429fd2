"""Changes a table in ways that SQLite's ALTER TABLE cannot, and keeps what Alembic's copy of the table would lose."""

from collections.abc import Iterator
from contextlib import contextmanager

from alembic import op
from alembic.operations import BatchOperations
from sqlalchemy import text

from gameserver.storage.schema import NAMING_CONVENTION

_DEFINITIONS = text("SELECT sql FROM sqlite_master WHERE type = :type AND tbl_name = :table")
_COUNTER = text("SELECT seq FROM sqlite_sequence WHERE name = :table")
_DELETE_COUNTER = text("DELETE FROM sqlite_sequence WHERE name = :table")
_INSERT_COUNTER = text("INSERT INTO sqlite_sequence (name, seq) VALUES (:table, :counter)")


@contextmanager
def altering(table: str) -> Iterator[BatchOperations]:
    """Use this in place of `op.batch_alter_table`. It keeps AUTOINCREMENT, its counter, WITHOUT ROWID and triggers.

    Format 1 left its constraints unnamed on SQLite. Here they go by the names that PostgreSQL gave them.
    """
    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        with op.batch_alter_table(table) as batch:
            yield batch
        return

    definition = connection.execute(_DEFINITIONS, {"type": "table", "table": table}).scalar_one()
    triggers = connection.scalars(_DEFINITIONS, {"type": "trigger", "table": table}).all()
    counter = connection.scalar(_COUNTER, {"table": table})
    options = {
        "sqlite_autoincrement": "AUTOINCREMENT" in definition,
        "sqlite_with_rowid": "WITHOUT ROWID" not in definition,
    }
    # Otherwise SQLite refuses to rename the copy while another table's trigger mentions the dropped original.
    connection.exec_driver_sql("PRAGMA legacy_alter_table = ON")
    with op.batch_alter_table(
        table, recreate="always", table_kwargs=options, naming_convention=NAMING_CONVENTION
    ) as batch:
        yield batch
    connection.exec_driver_sql("PRAGMA legacy_alter_table = OFF")
    for trigger in triggers:
        connection.exec_driver_sql(trigger)
    if counter is not None:
        connection.execute(_DELETE_COUNTER, {"table": table})
        connection.execute(_INSERT_COUNTER, {"table": table, "counter": counter})
