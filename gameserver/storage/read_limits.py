"""Holds a read to its two rules: it writes nothing, and it ends within its time."""

import math
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from sqlalchemy import Connection, Engine, event

READ_SECONDS = 2.0
# SQLite asks whether to go on after this many instructions, which take about a millisecond.
_INSTRUCTIONS_PER_CHECK = 50_000


class ReadTimeout(Exception):
    """A read's time was over before its next statement."""


def postgresql_settings() -> str:
    """For each new connection. PostgreSQL then enforces both rules for every statement by itself."""
    return f"SET default_transaction_read_only = on; SET statement_timeout = {round(1000 * READ_SECONDS)}"


def enforce_on(engine: Engine) -> None:
    """Once for each engine that `limited` is used with. A listener for each read would cost as much as a short one."""
    event.listen(engine, "before_cursor_execute", _refuse_if_late)


@contextmanager
def limited(connection: Connection, *, also_writes: bool) -> Iterator[None]:
    """Begin a transaction, in which statements fail once `READ_SECONDS` have passed.

    A database in memory has one connection, which `also_writes`. Any other that reads is read-only from its start.
    """
    deadline = time.monotonic() + READ_SECONDS
    connection.begin()
    connection.execution_options(read_deadline=deadline)
    if connection.dialect.name != "sqlite":
        yield
        return

    driver = cast(sqlite3.Connection, connection.connection.driver_connection)
    driver.set_progress_handler(lambda: time.monotonic() > deadline, _INSTRUCTIONS_PER_CHECK)
    if also_writes:
        # Each use of this makes SQLite compile the connection's statements again.
        driver.execute("PRAGMA query_only = ON")
    try:
        yield
    finally:
        driver.set_progress_handler(None, 0)
        if also_writes:
            driver.execute("PRAGMA query_only = OFF")


def _refuse_if_late(connection: Connection, *_statement: object) -> None:
    if time.monotonic() > connection.get_execution_options().get("read_deadline", math.inf):
        raise ReadTimeout(f"it took over {READ_SECONDS} s")
