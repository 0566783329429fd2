"""What differs between SQLite and PostgreSQL: URLs, connections, and keeping a second server out."""

import sqlite3
from contextlib import ExitStack, closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError
from sqlalchemy.pool import ConnectionPoolEntry

BUSY_SECONDS = 2  # how long a transaction waits for another program's lock on an SQLite file
SERVING, MIGRATING, TAKING = range(0x67616D65_0000, 0x67616D65_0003)  # PostgreSQL's advisory locks
INSTALL_CLUSTER = "needs the cluster extra: pip install '.[cluster]' in a clone"
# A server that has vanished is noticed in seconds, not in TCP's usual minutes. A URL may set these otherwise.
_LIBPQ = {"connect_timeout": "3", "keepalives_idle": "2", "keepalives_interval": "1", "tcp_user_timeout": "5000"}


class DatabaseError(Exception):
    """The database cannot be opened. The message is for the operator."""


def read_url(typed: str) -> URL:
    try:
        url = make_url(typed.strip())
    except (ArgumentError, ValueError):
        raise DatabaseError("The database must be a URL, such as sqlite:///gameserver.db") from None
    if (scheme := url.drivername.lower()) == "sqlite":
        return url.set(drivername=scheme)
    if scheme not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise DatabaseError(f"The database URL must start with sqlite:// or postgresql://, not {scheme}://")
    if typed.count("@") > 1:
        raise DatabaseError("In the database URL, write the @ of a password as %40")
    if find_spec("psycopg") is None:
        raise DatabaseError(f"PostgreSQL {INSTALL_CLUSTER}")
    return url.set(drivername="postgresql+psycopg")


def shown(url: URL) -> str:
    """Without a password, which may be in the query too."""
    return str(url.set(drivername=url.get_backend_name(), query={}))


def session_name(node: int) -> str:
    return f"gameserver {node}"


def for_server(url: URL, node: int, shared: bool, held: ExitStack) -> Engine:
    if url.drivername == "sqlite":
        if url.database and url.database != ":memory:":
            _lock_file(Path(url.database).resolve(), held)
        engine = create_engine(url, connect_args={"timeout": BUSY_SECONDS}, hide_parameters=True)
        held.callback(engine.dispose)
        event.listen(engine, "connect", _prepare_sqlite)
        event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
        return engine
    query = {**_LIBPQ, **url.query, "application_name": session_name(node), "client_encoding": "utf8"}
    engine = create_engine(url.set(query=query), isolation_level="READ COMMITTED", hide_parameters=True)
    held.callback(engine.dispose)
    event.listen(engine, "connect", partial(_prepare_postgresql, shared))
    with engine.connect() as first:
        if not first.info["locked"]:
            raise DatabaseError(f"Another server is using {shown(url)}. Stop it, or give every one of them --nats")
    return engine


def for_reader(url: URL) -> Engine:
    if url.drivername == "sqlite" and not Path(url.database or "").is_file():
        raise DatabaseError(f"There is no database at {url}")
    return create_engine(url, poolclass=NullPool)


def wait_to_migrate(connection: Connection) -> None:
    """Of nodes that start together, one migrates and the others find it done."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(MIGRATING)))


def _lock_file(path: Path, held: ExitStack) -> None:
    """Two servers would both run the stored rooms. SQLite's own file lock is portable, and dies with us."""
    path.touch(0o600)  # the file holds password hashes and every hidden card
    lock = held.enter_context(closing(sqlite3.connect(f"{path}.lock", timeout=0)))
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise DatabaseError(f"Another server is using {path}. Stop it, or choose another --database") from None


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver would leave reads and schema changes outside the transaction
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")


def _prepare_postgresql(shared: bool, connection: Any, record: ConnectionPoolEntry) -> None:
    """Each connection takes the lock, so it outlasts a restart. One that was cut without a word must not keep it."""
    lock = "pg_try_advisory_lock_shared" if shared else "pg_try_advisory_lock"
    (record.info["locked"],) = connection.execute(f"SELECT {lock}(%s)", [SERVING]).fetchone()
    connection.execute("SET idle_in_transaction_session_timeout = '10s'")
    connection.execute("SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 1; SET tcp_keepalives_count = 5")
    connection.commit()
