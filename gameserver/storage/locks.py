"""Keeps a second server away from a database, and finds out whether any server is using one.

Two servers would both run the stored rooms. Every lock here ends with the process that holds it.
"""

import sqlite3
import sys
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


def take_log_lock(path: Path, held: ExitStack) -> bool:
    """Lock SQLite's write-ahead log until `held` is closed. False if another server has it.

    Somebody may delete the lock file as a leftover, but the log is part of the data. The database file itself would
    not do: on some systems our lock would conflict with those that SQLite takes on it.
    """
    if sys.platform == "win32":
        # Windows does not let anybody delete the lock file while it is open.
        return True
    import fcntl

    # SQLite deletes the log when its last connection closes, so this one stays open for as long as the lock.
    keeper = held.enter_context(closing(sqlite3.connect(path, timeout=BUSY_SECONDS)))
    keeper.executescript("PRAGMA journal_mode = WAL; SELECT count(*) FROM sqlite_master")
    log = held.enter_context(Path(f"{path}-wal").open("rb+"))  # noqa: SIM115
    try:
        fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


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
