"""Holds a read to its two rules: it writes nothing, and it ends within its time."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from sqlalchemy import Connection, event

READ_SECONDS = 2.0
# SQLite asks whether to go on after this many instructions, which take about a millisecond.
_INSTRUCTIONS_PER_CHECK = 50_000


class ReadTimeout(Exception):
    """A read's time was over before its next statement."""


def postgresql_settings() -> str:
    """For each new connection. PostgreSQL then enforces both rules for every statement by itself."""
    return f"SET default_transaction_read_only = on; SET statement_timeout = {round(1000 * READ_SECONDS)}"


@contextmanager
def limited(connection: Connection) -> Iterator[None]:
    """Begin a transaction, in which statements fail once `READ_SECONDS` have passed."""
    deadline = time.monotonic() + READ_SECONDS

    def is_late() -> bool:
        return time.monotonic() > deadline

    def refuse_if_late(*_statement: object) -> None:
        if is_late():
            raise ReadTimeout(f"it took over {READ_SECONDS} s")

    connection.begin()
    event.listen(connection, "before_cursor_execute", refuse_if_late)
    if connection.dialect.name != "sqlite":
        yield
        return

    # These are undone afterwards, because a database in memory has one connection for reading and for writing.
    driver = cast(sqlite3.Connection, connection.connection.driver_connection)
    driver.execute("PRAGMA query_only = ON")
    driver.set_progress_handler(is_late, _INSTRUCTIONS_PER_CHECK)
    try:
        yield
    finally:
        driver.set_progress_handler(None, 0)
        driver.execute("PRAGMA query_only = OFF")
