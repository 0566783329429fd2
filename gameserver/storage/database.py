"""Opens and migrates the database, and runs each transaction off the event loop."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

P = ParamSpec("P")
T = TypeVar("T")

BUSY_SECONDS = 2  # how long a transaction waits for another program's write lock


class DatabaseError(Exception):
    """The database cannot be opened. The message is for the operator."""


class Database:
    """One thread runs every transaction, in the order of the calls."""

    _engine: Engine

    def __init__(self, url: str) -> None:
        self._url = url
        self._thread = ThreadPoolExecutor(1, "database")
        self._held = ExitStack()

    async def open(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._open))

    async def close(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._held.close))
        self._thread.shutdown()

    async def run(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Do `work` in one transaction, which is on disk when this returns, and undone if it raises."""

        def transact() -> T:
            with self._engine.begin() as connection:
                return work(connection, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._thread, transact)

    def _open(self) -> None:
        url = _read_url(self._url)
        try:
            if url.database and url.database != ":memory:":
                self._claim(Path(url.database).resolve())
            self._engine = create_engine(url, connect_args={"timeout": BUSY_SECONDS}, hide_parameters=True)
            self._held.callback(self._engine.dispose)
            event.listen(self._engine, "connect", _prepare_sqlite)
            event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
            with self._engine.begin() as connection:
                migrate(connection)
        except CommandError as error:
            raise DatabaseError(f"{url} was written by a newer release of the server: {error}") from None
        except (OSError, ArgumentError, sqlite3.Error, DBAPIError) as error:
            raise DatabaseError(f"Cannot open {url}: {getattr(error, 'orig', error)}") from None

    def _claim(self, path: Path) -> None:
        """Two servers would both run the stored rooms. SQLite's own file lock is portable, and dies with us."""
        path.touch(0o600)  # the file holds password hashes and every hidden card
        lock = self._held.enter_context(closing(sqlite3.connect(f"{path}.lock", timeout=0)))
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise DatabaseError(f"Another server is using {path}. Stop it, or choose another --database") from None


@contextmanager
def reading(typed: str) -> Iterator[Connection]:
    """For a command that only reads, beside a server that may be running."""
    url = _read_url(typed)
    if not Path(url.database or "").is_file():
        raise DatabaseError(f"There is no database at {url}")
    try:
        with create_engine(url, poolclass=NullPool).connect() as connection:
            yield connection
    except DBAPIError as error:
        raise DatabaseError(f"Cannot read {url}: {error.orig}") from None


def _read_url(typed: str) -> URL:
    try:
        url = make_url(typed)
    except (ArgumentError, ValueError):
        raise DatabaseError("The database must be a URL, such as sqlite:///gameserver.db") from None
    if url.drivername != "sqlite":
        raise DatabaseError(f"The database URL must start with sqlite://, not {url.drivername}://")
    return url


def migrate(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "gameserver.migrations:")
    command.upgrade(config, "head")


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver would leave reads and schema changes outside the transaction
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")
