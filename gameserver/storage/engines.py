"""Reads the database's URL, and sets up connections to SQLite and to PostgreSQL."""

import sqlite3
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, NullPool, StaticPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.pool import ConnectionPoolEntry

from gameserver.storage import read_limits

# How long a transaction waits for another program's lock on an SQLite file.
BUSY_SECONDS = 2
# The numbers of PostgreSQL's advisory locks. Releases find each other by them, so they never change.
SERVING, MIGRATING, TAKING = range(0x67616D65_0000, 0x67616D65_0003)
INSTALL_CLUSTER = "needs the cluster extra: pip install '.[cluster]' in a clone"

# A URL may set any of these otherwise.
_LIBPQ_DEFAULTS = {
    # A server that has vanished is noticed in seconds, not in TCP's usual minutes.
    "connect_timeout": "3",
    "keepalives_idle": "2",
    "keepalives_interval": "1",
    "tcp_user_timeout": "5000",
}
# PostgreSQL closes a connection that was cut without a word, and so frees its locks.
_SERVER_KEEPALIVES = "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 1; SET tcp_keepalives_count = 5"
# A frozen server must not keep the locks of its transaction for long.
_IDLE_TIMEOUT = "SET idle_in_transaction_session_timeout = '10s'"


class DatabaseError(Exception):
    """The database cannot be opened. The message is for the operator."""


def read_url(typed: str) -> URL:
    try:
        url = make_url(typed.strip())
    except (ArgumentError, ValueError):
        raise DatabaseError("The database must be a URL, such as sqlite:///gameserver.db") from None
    scheme = url.drivername.lower()
    if scheme == "sqlite":
        return url.set(drivername=scheme)
    if scheme not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise DatabaseError(f"The database URL must start with sqlite:// or postgresql://, not {scheme}://")
    if typed.count("@") > 1:
        raise DatabaseError("In the database URL, write the @ of a password as %40")
    if find_spec("psycopg") is None:
        raise DatabaseError(f"PostgreSQL {INSTALL_CLUSTER}")
    return url.set(drivername="postgresql+psycopg")


def is_sqlite(url: URL) -> bool:
    return url.drivername == "sqlite"


def is_in_memory(url: URL) -> bool:
    return is_sqlite(url) and url.database in (None, "", ":memory:")


def shown(url: URL) -> str:
    """The URL for a message. It has no password, which may be in the query too."""
    return str(url.set(drivername=url.get_backend_name(), query={}))


def session_name(node: int) -> str:
    """The `application_name` of a node's connections, by which the others close them when they evict it."""
    return f"gameserver {node}"


def for_writing(url: URL, node: int, shared: bool) -> Engine:
    """The engine of a server's transactions. It connects when it is first used."""
    if is_sqlite(url):
        return _sqlite_engine(url, "BEGIN IMMEDIATE")
    engine = _postgresql_engine(url, session_name(node), isolation_level="READ COMMITTED")
    event.listen(engine, "connect", partial(_prepare_postgresql_writer, shared))
    return engine


def for_reading(url: URL, node: int) -> Engine:
    """The engine of a server's reads. Each sees the database as it was at one moment, and holds up no write."""
    if is_sqlite(url):
        return _sqlite_engine(url, "BEGIN")
    engine = _postgresql_engine(url, session_name(node), isolation_level="REPEATABLE READ")
    event.listen(engine, "connect", _prepare_postgresql_reader)
    return engine


def for_migrating(url: URL) -> Engine:
    """For PostgreSQL: connections that do not count as a server's, and that may take as long as they need."""
    engine = _postgresql_engine(url, "gameserver migration", isolation_level="READ COMMITTED", poolclass=NullPool)
    event.listen(engine, "connect", _prepare_postgresql_migration)
    return engine


def for_inspecting(url: URL) -> Engine:
    """Connections that change no setting and take no lock, for a look at a database that a server may be using."""
    if is_sqlite(url) and not Path(url.database or "").is_file():
        raise DatabaseError(f"There is no database at {url}")
    return create_engine(url, poolclass=NullPool)


def _sqlite_engine(url: URL, begin: str) -> Engine:
    # A database in memory lives in its one connection.
    pool = StaticPool if is_in_memory(url) else None
    arguments = {"timeout": BUSY_SECONDS, "check_same_thread": False}
    engine = create_engine(url, connect_args=arguments, poolclass=pool, hide_parameters=True)
    event.listen(engine, "connect", _prepare_sqlite)
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # We send BEGIN ourselves. The driver would leave reads and schema changes outside the transaction.
    connection.isolation_level = None
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")


def _postgresql_engine(url: URL, name: str, **options: Any) -> Engine:
    query = {**_LIBPQ_DEFAULTS, **url.query, "application_name": name, "client_encoding": "utf8"}
    return create_engine(url.set(query=query), hide_parameters=True, **options)


def _prepare_postgresql_writer(shared: bool, connection: Any, record: ConnectionPoolEntry) -> None:
    # Every connection takes the server's lock, so that the lock is taken again after PostgreSQL restarts.
    lock = "pg_try_advisory_lock_shared" if shared else "pg_try_advisory_lock"
    (record.info["locked"],) = connection.execute(f"SELECT {lock}(%s)", [SERVING]).fetchone()
    connection.execute(_IDLE_TIMEOUT)
    connection.execute(_SERVER_KEEPALIVES)
    connection.commit()


def _prepare_postgresql_reader(connection: Any, _record: object) -> None:
    connection.execute(read_limits.postgresql_settings())
    # A read takes a page of rows and finds what belongs to each by its key. The other two ways to join would pass
    # through the second table from its start, and the planner picks them when it misjudges where a page begins.
    connection.execute("SET enable_mergejoin = off; SET enable_hashjoin = off")
    connection.execute(_IDLE_TIMEOUT)
    connection.execute(_SERVER_KEEPALIVES)
    connection.commit()


def _prepare_postgresql_migration(connection: Any, _record: object) -> None:
    # The operator may have set these limits for the role or the database, with ordinary requests in mind.
    connection.execute("SET idle_in_transaction_session_timeout = 0; SET statement_timeout = 0; SET lock_timeout = 0")
    connection.execute(_SERVER_KEEPALIVES)
    connection.commit()
