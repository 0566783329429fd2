"""Backs up an SQLite database of any format, beside a server that may be writing to it."""

import os
import shutil
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, Connection
from sqlalchemy.exc import DBAPIError

from gameserver.storage import engines, formats
from gameserver.storage.database import cause_of
from gameserver.storage.engines import DatabaseError

_USED_BYTES = """
    SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_STEPS_BETWEEN_SIGNALS = 10_000  # of SQLite's virtual machine


def back_up(url: URL, file: Path, should_stop: Callable[[], bool] = lambda: False) -> str:
    """Give the backup's format. `file` appears only when it is whole and on disk, and never replaces another."""
    if not engines.is_sqlite(url):
        raise DatabaseError("This command is for SQLite. Back up PostgreSQL with `pg_dump -Fc -f FILE DATABASE`")
    name_is_taken = DatabaseError(f"{file} exists already. Choose another name, or delete it first")
    try:
        if os.path.lexists(file):
            raise name_is_taken
        if not file.parent.is_dir():
            raise DatabaseError(f"There is no folder {file.parent}")
        with (
            engines.for_inspecting(url).connect() as connection,
            TemporaryDirectory(prefix=".unfinished-backup-", dir=file.parent) as folder,
        ):
            found = formats.require_tables(connection)
            unfinished = Path(folder, "backup")
            write_copy(connection, unfinished, should_stop)
            _sync(unfinished)
            # Unlike renaming, this fails if somebody has taken the name meanwhile.
            file.hardlink_to(unfinished)
        # Windows cannot open a folder to sync it.
        if sys.platform != "win32":
            _sync(file.parent)
    except FileExistsError:
        raise name_is_taken from None
    except (OSError, sqlite3.Error, DBAPIError) as error:
        raise DatabaseError(f"Cannot back up {engines.shown(url)} to {file}: {cause_of(error)}") from None
    return found


def write_copy(connection: Connection, file: Path, should_stop: Callable[[], bool] = lambda: False) -> None:
    """Write the database, as it is at one moment, to a new file that only its owner may read."""
    # The disk may be the server's own, and to fill it even for a moment would halt play.
    needed, free = connection.exec_driver_sql(_USED_BYTES).scalar_one(), shutil.disk_usage(file.parent).free
    if needed > free:
        raise OSError(f"the disk is too full: {needed / 1e6:,.1f} MB are needed, and {free / 1e6:,.1f} MB are free")
    file.touch(0o600, exist_ok=False)
    # Python handles a signal only while it runs code of its own. Without this, Ctrl-C would wait for the last page.
    connection.connection.set_progress_handler(should_stop, _STEPS_BETWEEN_SIGNALS)
    # This reads in one transaction. The `.backup` of SQLite's shell starts again whenever somebody else writes.
    connection.exec_driver_sql("VACUUM INTO ?", (str(file.absolute()),))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
