"""Checks and copies one table from SQLite to PostgreSQL: its rows, and the counter from which it takes new ids.

A `Table` here is read from PostgreSQL, so it has the types that the values must fit.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Connection, Float, Integer, LargeBinary, String, Table, func, select

from gameserver.storage.database import cause_of

# So many bytes of rows are in memory at once. The driver would queue all of one COPY for a slow PostgreSQL.
BATCH_BYTES = 4 * 1024 * 1024
REPORT_SECONDS = 2

Report = Callable[[str], None]
"""Takes a line of progress for the operator."""

Row = tuple[object, ...]

# SQLite stores any value in any column. For the first type that fits, this has what PostgreSQL takes, in words and
# as a condition in SQLite's SQL.
_RULES = (
    (Boolean, "0 or 1", "{0} IN (0, 1)"),
    (BigInteger, "a whole number", "typeof({0}) = 'integer'"),
    (Integer, "a whole number of 32 bits", "typeof({0}) = 'integer' AND {0} BETWEEN -2147483648 AND 2147483647"),
    (Float, "a number", "typeof({0}) IN ('real', 'integer')"),
    (String, "a text without a NUL character", "typeof({0}) = 'text' AND instr(CAST({0} AS BLOB), x'00') = 0"),
    (LargeBinary, "bytes", "typeof({0}) = 'blob'"),
)


def check(source: Connection, table: Table) -> None:
    """Raise `ValueError` for a row that PostgreSQL would refuse or alter. It names the row's key, and not the value."""
    for column in table.c:
        for condition, complaint in _faults(column):
            if key := _first_key(source, table, condition):
                raise ValueError(f"in the row of {table.name} where {key}, {complaint}. Change or delete that row")


def copy(source: Connection, target: Connection, table: Table, report: Report) -> int:
    """Give the number of rows."""
    name, columns = quoted(table.name), ", ".join(quoted(column.name) for column in table.c)
    total = source.exec_driver_sql(f"SELECT count(*) FROM {name}").scalar_one()
    done, reported_at = 0, time.monotonic()
    # The rows that the triggers would add, such as those of `replay_lists`, are copied like any others.
    target.exec_driver_sql(f"ALTER TABLE {name} DISABLE TRIGGER USER")
    with closing(source.connection.cursor()) as rows:
        for batch in _batches(rows.execute(f"SELECT {columns} FROM {name}")):
            try:
                _send(target, f"COPY {name} ({columns}) FROM STDIN", batch)
            except target.dialect.loaded_dbapi.Error as error:
                raise ValueError(f"at the table {table.name}, {cause_of(error)}") from None
            done += len(batch)
            if done < total and time.monotonic() - reported_at >= REPORT_SECONDS:
                report(f"{table.name}: {done:,} of {total:,}")
                reported_at = time.monotonic()
    target.exec_driver_sql(f"ALTER TABLE {name} ENABLE TRIGGER USER")
    _set_counter(source, target, table)
    # Without statistics, the first servers' queries would be planned for empty tables.
    target.exec_driver_sql(f"ANALYZE {name}")
    if done:
        report(f"{table.name}: {done:,} of {total:,}")
    return done


def quoted(name: str) -> str:
    """The name of one of the server's tables or columns, as both databases read it."""
    return f'"{name}"'


def _faults(column: Column[Any]) -> Iterator[tuple[str, str]]:
    """Each condition under which a value of this column cannot be copied, with the words for it."""
    value = f"copied.{quoted(column.name)}"
    for kind, wanted, fits in _RULES:
        if isinstance(column.type, kind):
            yield f"{value} IS NOT NULL AND NOT ({fits.format(value)})", f"{column.name} must be {wanted}"
            break
    # SQLite's shell does not enforce foreign keys, so a row that was deleted there may have left others behind.
    for reference in column.foreign_keys:
        parent = reference.column
        has_parent = f"EXISTS (SELECT 1 FROM {quoted(parent.table.name)} WHERE {quoted(parent.name)} = {value})"
        yield f"{value} IS NOT NULL AND NOT {has_parent}", f"{column.name} names no row of {parent.table.name}"


def _first_key(source: Connection, table: Table, condition: str) -> str | None:
    """The key of a row that meets the condition, as SQL that finds it."""
    names = [column.name for column in table.primary_key] or ["rowid"]
    literals = ", ".join(f"quote({quoted(name)})" for name in names)
    found = source.exec_driver_sql(f"SELECT {literals} FROM {quoted(table.name)} AS copied WHERE {condition} LIMIT 1")
    if (key := found.first()) is None:
        return None
    return " AND ".join(f"{name} = {literal}" for name, literal in zip(names, key, strict=True))


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += sum(map(sys.getsizeof, row))
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _send(target: Connection, statement: str, batch: list[Row]) -> None:
    """In the text form of COPY, PostgreSQL reads SQLite's 0 and 1 as booleans where the column is one."""
    with closing(target.connection.cursor()) as cursor, cursor.copy(statement) as stream:
        for row in batch:
            stream.write_row(row)


def _set_counter(source: Connection, target: Connection, table: Table) -> None:
    """New ids go on after the highest that was ever given, which may be that of a row that has been deleted."""
    column = table.autoincrement_column
    if column is None:
        return
    ever_given = source.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = ?", (table.name,)).scalar()
    highest = max(ever_given or 0, target.scalar(select(func.max(column))) or 0)
    if highest:
        sequence = func.pg_get_serial_sequence(quoted(table.name), column.name)
        target.execute(select(func.setval(sequence, highest)))
