"""Reads the database's URL, and sets up connections to SQLite and to PostgreSQL."""

import re
import sqlite3
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sqlalchemy import URL, Engine, NullPool, StaticPool, create_engine, event, make_url
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError
from sqlalchemy.pool import ConnectionPoolEntry

from gameserver.storage import read_limits, replicas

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
    # A standby is passed over, so after a failover the new primary is found among the URL's hosts.
    "target_session_attrs": "read-write",
}
_POSTGRESQL_SCHEMES = "postgres", "postgresql", "postgresql+psycopg"
# What comes before a URL's hosts, the hosts, and what comes after them. The user and password are SQLAlchemy's pattern.
_AROUND_HOSTS = re.compile(r"([\w+]+://(?:[^:/]*(?::[^@]*)?@)?)([^/?]*)(.*)", re.DOTALL)
_HOST_AND_PORT = re.compile(r"(\[[^]]+]|[^:]*)(?::(\d*))?")
_READ_ONLY_TRANSACTION = "25006"  # an error code of PostgreSQL
# PostgreSQL closes a connection that was cut without a word, and so frees its locks.
_SERVER_KEEPALIVES = "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 1; SET tcp_keepalives_count = 5"
# A frozen server must not keep the locks of its transaction for long.
_IDLE_TIMEOUT = "SET idle_in_transaction_session_timeout = '10s'"


class DatabaseError(Exception):
    """The database cannot be opened. The message is for the operator."""


def read_url(typed: str) -> URL:
    try:
        url = _parse_url(typed.strip())
    except (ArgumentError, ValueError):
        raise DatabaseError("The database must be a URL, such as sqlite:///gameserver.db") from None
    scheme = url.drivername.lower()
    if scheme == "sqlite":
        # `sqlite:///$FILE` has an empty file name when the variable is not set, and `sqlite://FILE` names a host.
        if url.database == "" or url.host:
            raise DatabaseError(
                "The database URL names no file. Give one, as in sqlite:///gameserver.db, or sqlite:// to keep nothing"
            )
        return url.set(drivername=scheme)
    if scheme not in _POSTGRESQL_SCHEMES:
        raise DatabaseError(f"The database URL must start with sqlite:// or postgresql://, not {scheme}://")
    if typed.count("@") > 1:
        raise DatabaseError("In the database URL, write the @ of a password as %40")
    if find_spec("psycopg") is None:
        raise DatabaseError(f"PostgreSQL {INSTALL_CLUSTER}")
    return url.set(drivername="postgresql+psycopg")


def is_sqlite(url: URL) -> bool:
    return url.drivername == "sqlite"


def is_in_memory(url: URL) -> bool:
    return is_sqlite(url) and url.database in (None, ":memory:")


def shown(url: URL) -> str:
    """The URL for a message. It has no password, which may be in the query too."""
    place = {key: value for key, value in url.query.items() if key in ("host", "port")}
    return unquote(str(url.set(drivername=url.get_backend_name(), query=place)))


def session_name(node: int) -> str:
    """The `application_name` of a node's connections, by which the others close them when they evict it."""
    return f"gameserver {node}"


def for_writing(url: URL, node: int, shared: bool) -> Engine:
    """The engine of a server's transactions. It connects when it is first used."""
    if is_sqlite(url):
        return _sqlite_engine(url, "BEGIN IMMEDIATE")
    engine = _postgresql_engine(url, session_name(node), isolation_level="READ COMMITTED")
    event.listen(engine, "connect", partial(_prepare_postgresql_writer, shared))
    event.listen(engine, "handle_error", _reconnect_if_read_only)
    return engine


def for_reading(url: URL, node: int) -> Engine:
    """The engine of a server's reads. Each sees the database as it was at one moment, and holds up no write."""
    if is_sqlite(url):
        engine = _sqlite_engine(url, "BEGIN")
        event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA query_only = ON"))
        return engine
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


def _parse_url(typed: str) -> URL:
    """Also read libpq's forms with several hosts or a socket folder, which SQLAlchemy takes only in the query."""
    parts = _AROUND_HOSTS.fullmatch(typed)
    if parts is None or typed.partition(":")[0].lower() not in _POSTGRESQL_SCHEMES:
        return make_url(typed)
    before, hosts, after = parts.groups()
    if "," in hosts or "%" in hosts:
        url = make_url(before + after)
        url = url.set(query={**_hosts_as_query(hosts), **url.query})
    else:
        url = make_url(typed)

    # For libpq, a single port applies to every host.
    host, port = url.query.get("host"), url.query.get("port")
    if isinstance(host, str) and isinstance(port, str) and "," not in port:
        url = url.update_query_dict({"port": ",".join([port] * len(host.split(",")))})
    return url


def _hosts_as_query(hosts: str) -> dict[str, str]:
    names, ports = [], []
    for entry in hosts.split(","):
        match = _HOST_AND_PORT.fullmatch(entry)
        if match is None:
            raise ValueError("not a host and a port")
        names.append(unquote(match[1].strip("[]")))
        ports.append(match[2] or "")
    query = {"host": ",".join(names)}
    if any(ports):
        query["port"] = ",".join(ports)
    return query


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
    # On macOS a plain sync stops at the drive's cache. Other systems ignore this.
    connection.execute("PRAGMA fullfsync = ON")


def _postgresql_engine(url: URL, name: str, **options: Any) -> Engine:
    query = {**_LIBPQ_DEFAULTS, **url.query, "application_name": name, "client_encoding": "utf8"}
    return create_engine(url.set(query=query), hide_parameters=True, **options)


def _prepare_postgresql_writer(shared: bool, connection: Any, record: ConnectionPoolEntry) -> None:
    # Every connection takes the server's lock, so that the lock is taken again after PostgreSQL restarts.
    lock = "pg_try_advisory_lock_shared" if shared else "pg_try_advisory_lock"
    (record.info["locked"],) = connection.execute(f"SELECT {lock}(%s)", [SERVING]).fetchone()
    replicas.watch_for_cancelled_waits(connection, record)
    connection.execute(_IDLE_TIMEOUT)
    connection.execute(_SERVER_KEEPALIVES)
    connection.commit()


def _reconnect_if_read_only(context: ExceptionContext) -> None:
    """A primary can be made read-only while it keeps its connections. Then we look for the one that takes writes."""
    if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY_TRANSACTION:
        context.is_disconnect = True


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
