"""Copies a whole SQLite database into an empty PostgreSQL one, in one transaction.

The source is only read. It is a working copy of it that is migrated, and whose commit log is filed.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from alembic.util import CommandError
from sqlalchemy import URL, Connection, MetaData, Table, inspect
from sqlalchemy.exc import ArgumentError, DBAPIError

from gameserver.storage import backups, copied_tables, engines, formats
from gameserver.storage.commit_log import CommitLog
from gameserver.storage.copied_tables import Report
from gameserver.storage.database import cause_of
from gameserver.storage.engines import DatabaseError

# Each database keeps its own record of its format.
_FORMAT_TABLE = "alembic_version"


def copy(typed_source: str, typed_target: str, report: Report) -> int:
    """Give the number of rows copied. No server can start on either database until this returns."""
    source_url, target_url = engines.read_url(typed_source), engines.read_url(typed_target)
    if not engines.is_sqlite(source_url) or engines.is_sqlite(target_url):
        raise DatabaseError("This command copies from SQLite to PostgreSQL: FROM is sqlite://, and TO is postgresql://")
    source_name, target_name = engines.shown(source_url), engines.shown(target_url)
    with ExitStack() as held:
        with _explaining(f"Cannot read {source_name}"):
            source = held.enter_context(engines.for_inspecting(source_url).connect())
            _keep_others_out(source)
            found = formats.require_known(source)
        with _explaining(f"Cannot open {target_name}"):
            target = held.enter_context(formats.migrating_postgresql(target_url))
            # Hanging up undoes what is not committed. ROLLBACK would fail on a connection that broke within a COPY.
            held.callback(target.invalidate)
            _require_empty(target)
        with _explaining(f"Cannot make a working copy of {source_name} in {gettempdir()}"):
            migrating = "" if found == formats.current() else f", and migrating that from format {found}"
            report(f"Making a working copy of {source_name}{migrating}")
            working_copy = held.enter_context(_working_copy(source))
        with _explaining(f"Nothing was copied to {target_name}"):
            formats.create_tables(target)
            count = _copy_tables(working_copy, target, report)
        with _explaining(f"The commit was not confirmed. If {target_name} has tables, it has the whole copy"):
            target.commit()
    return count


def _keep_others_out(source: Connection) -> None:
    """Lock the file until the connection closes. Moves that a server made from now on would be missing in the copy."""
    try:
        # In WAL mode even an idle server holds a shared lock on the file, whatever has become of its lock file.
        source.connection.executescript(
            f"PRAGMA busy_timeout = {engines.BUSY_SECONDS * 1000}; PRAGMA locking_mode = EXCLUSIVE; "
            "BEGIN EXCLUSIVE; ROLLBACK"
        )
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise DatabaseError(
            f"A server or another program is using {engines.shown(source.engine.url)}. Stop it first. "
            "For a trial while it runs, copy a backup"
        ) from None


def _require_empty(target: Connection) -> None:
    if names := sorted(inspect(target).get_table_names()):
        some = ", ".join(names[:3]) + (" and more" if len(names) > 3 else "")
        raise DatabaseError(
            f"{engines.shown(target.engine.url)} is not empty: it has tables ({some}). "
            "Copy into a new database, on which no server has started"
        )


@contextmanager
def _working_copy(source: Connection) -> Iterator[Connection]:
    """The source as a server would find it after its own first steps: in today's format, with its journal whole."""
    with TemporaryDirectory(prefix="gameserver-copy-") as folder:
        file = Path(folder, "working.db")
        backups.write_copy(source, file)
        engine = engines.for_writing(URL.create("sqlite", database=str(file)), node=0, shared=False)
        try:
            formats.migrate_sqlite(engine)
            with engine.connect() as connection:
                # After a kill the latest moves are only in the commit log, which no server reads on PostgreSQL.
                if refused := CommitLog().open(connection):
                    raise ValueError(f"its table journal refuses the latest moves of the room with id {refused[0][0]}")
                yield connection
        finally:
            engine.dispose()


def _copy_tables(source: Connection, target: Connection, report: Report) -> int:
    """The tables are those that the migrations have just made, so one that a later format adds is copied too."""
    made = MetaData()
    made.reflect(target)
    # In this order, a row comes after those that it refers to.
    tables = [table for table in made.sorted_tables if table.name != _FORMAT_TABLE]
    for name in _left_out(source, tables):
        report(f"Leaving out {name}, which is not the server's")
    report("Checking that PostgreSQL can store every value")
    for table in tables:
        copied_tables.check(source, table)

    # A migration may have put first rows into a table, as into `uptime`. The source has its own.
    target.exec_driver_sql(f"TRUNCATE {', '.join(copied_tables.quoted(table.name) for table in tables)}")
    return sum(copied_tables.copy(source, target, table, report) for table in tables)


def _left_out(source: Connection, tables: list[Table]) -> Iterator[str]:
    """The tables and columns that somebody has added to the source by hand."""
    inspector, known = inspect(source), {table.name: table for table in tables}
    for name in inspector.get_table_names():
        if name in known:
            columns = [column["name"] for column in inspector.get_columns(name)]
            yield from (f"the column {name}.{column}" for column in columns if column not in known[name].c)
        elif name != _FORMAT_TABLE:
            yield f"the table {name}"


@contextmanager
def _explaining(failure: str) -> Iterator[None]:
    """Turn the errors of files, drivers and migrations into a message for the operator."""
    try:
        yield
    except (CommandError, formats.MigrationError) as error:
        raise DatabaseError(f"{failure}. A migration failed: {error}") from None
    except (OSError, ValueError, ArgumentError, sqlite3.Error, DBAPIError) as error:
        raise DatabaseError(f"{failure}: {cause_of(error)}") from None
