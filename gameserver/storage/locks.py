"""Keeps a second server away from a database, and finds out whether any server is using one.

Two servers would both run the stored rooms. Every lock here ends with the process that holds it.
"""

import sqlite3
import time
from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy import Connection, func, select

from gameserver.storage.engines import BUSY_SECONDS, SERVING

# PostgreSQL frees the locks of a server that has just stopped a moment later.
RELEASE_SECONDS = 2


def take_lock_file(path: Path, held: ExitStack) -> bool:
    """Lock `PATH.lock` until `held` is closed, as servers of every release do. False if another server has it."""
    lock = held.enter_context(closing(sqlite3.connect(f"{path}.lock", timeout=0)))
    return _run_unless_busy(lock, "PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")


def is_open_elsewhere(path: Path) -> bool:
    """Whether any connection has this SQLite file open. In WAL mode even an idle one holds a shared lock on it."""
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as probe:
        return not _run_unless_busy(probe, "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")


def exclude_servers(connection: Connection) -> bool:
    """Keep every server from this PostgreSQL database until the transaction ends. False if one is using it."""
    deadline = time.monotonic() + RELEASE_SECONDS
    # A request that waited in PostgreSQL's queue would keep a live server's new connections from their lock.
    while not connection.scalar(select(func.pg_try_advisory_xact_lock(SERVING))):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _run_unless_busy(connection: sqlite3.Connection, script: str) -> bool:
    try:
        connection.executescript(script)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
