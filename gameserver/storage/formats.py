"""Tells which format a database has, and migrates it to this release's: wholly, or not at all."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, delete, func, inspect, select

from gameserver.storage import engines, locks, schema
from gameserver.storage.engines import DatabaseError

UPGRADE_STEPS = "Stop every server that uses it, back it up, run `gameserver db upgrade`, then start the new servers"


class MigrationError(Exception):
    """A migration has damaged the data, so it is rolled back."""


def current() -> str:
    return _known()[0]


def stored(connection: Connection) -> str | None:
    """The database's format, or None if it has no tables yet."""
    return MigrationContext.configure(connection).get_current_revision()


def is_older(found: str | None) -> bool:
    return found in _known()[1:]


def require_tables(connection: Connection) -> str:
    """Give the format, which may be any release's."""
    found = stored(connection)
    if found is None:
        raise DatabaseError(f"{engines.shown(connection.engine.url)} has none of the server's tables")
    return found


def require_known(connection: Connection) -> str:
    """Give the format, which is this release's or an older one."""
    return _stored_unless_newer(connection) or require_tables(connection)


def require_current(connection: Connection) -> None:
    """For a command that reads the tables, and does not migrate them."""
    found, shown = require_known(connection), engines.shown(connection.engine.url)
    if found != current():
        raise DatabaseError(f"{shown} has format {found}, and this release reads format {current()}. {UPGRADE_STEPS}")


def older_release_error(url: URL) -> DatabaseError:
    return DatabaseError(
        f"Another server is using {engines.shown(url)}. It is of an older release, which cannot run beside this one. "
        + UPGRADE_STEPS
    )


def migrate_sqlite(engine: Engine) -> str | None:
    """Give the format that the database had. The caller has made sure that no other server is using it."""
    with engine.connect() as connection:
        driver = connection.connection.cursor()
        # SQLite changes a table by copying it and dropping the original, which with foreign keys on would delete
        # every row that refers to it. Inside a transaction this PRAGMA is ignored, so it comes before BEGIN.
        driver.execute("PRAGMA foreign_keys = OFF")
        try:
            with connection.begin():
                found = _stored_unless_newer(connection)
                if found != current():
                    _upgrade_sqlite(connection)
                return found
        finally:
            driver.execute("PRAGMA foreign_keys = ON")


def migrate_postgresql(url: URL) -> str | None:
    """Give the format that the database had. Of nodes that start together, one migrates and the rest find it done."""
    with migrating_postgresql(url) as connection:
        found = _stored_unless_newer(connection)
        if found == current():
            return found
        # A server takes its lock only once the format is its own, so whoever holds that lock now is older.
        if not locks.exclude_servers(connection):
            raise older_release_error(url)
        if found is not None:
            # An older server that has lost its connection holds no lock. Without a lease it can store no move.
            connection.execute(delete(schema.nodes))
            connection.execute(delete(schema.notices))
        _upgrade(connection)
        connection.commit()
        return found


@contextmanager
def migrating_postgresql(url: URL) -> Iterator[Connection]:
    """A connection that has the sole right to make and change tables. A server that starts meanwhile waits for it."""
    with engines.for_migrating(url).connect() as connection:
        # This lock lasts until the connection closes, so the next node goes on only when servers are let in again.
        connection.execute(select(func.pg_advisory_lock(engines.MIGRATING)))
        yield connection


def create_tables(connection: Connection) -> None:
    """In an empty database, and in the caller's transaction."""
    _upgrade(connection)


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "gameserver.migrations:")
    return config


@cache
def _known() -> list[str]:
    """The formats that this release can open, newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def _stored_unless_newer(connection: Connection) -> str | None:
    found = stored(connection)
    if found is not None and found not in _known():
        shown = engines.shown(connection.engine.url)
        raise DatabaseError(f"{shown} was written by a newer release of the server, in format {found}")
    return found


def _upgrade(connection: Connection) -> None:
    config = _config()
    config.attributes["connection"] = connection
    command.upgrade(config, "head")


def _upgrade_sqlite(connection: Connection) -> None:
    """Check what SQLite's way of changing a table can lose without an error."""
    # Rows that somebody orphaned by hand are not the migration's fault, and do not stop it.
    orphans, last_account = _orphans(connection), _last_account_id(connection)
    _upgrade(connection)
    if new_orphans := _orphans(connection) - orphans:
        raise MigrationError(f"rows of {', '.join(sorted(new_orphans))} would refer to rows that do not exist")
    if _last_account_id(connection) < last_account:
        raise MigrationError("a new account could get the id of a deleted one")


def _orphans(connection: Connection) -> Counter[str]:
    """By table, how many rows break a foreign key."""
    return Counter(connection.exec_driver_sql("PRAGMA foreign_key_check").scalars())


def _last_account_id(connection: Connection) -> int:
    """The counter of AUTOINCREMENT, which is the highest id that an account has ever had."""
    if not inspect(connection).has_table("sqlite_sequence"):
        return 0
    return connection.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = 'accounts'").scalar() or 0
