"""Opens and migrates the database, and runs each transaction off the event loop."""

import asyncio
import math
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.util import CommandError
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import ArgumentError, DBAPIError

from gameserver.game.refusals import Rejected
from gameserver.storage import engines
from gameserver.storage.engines import DatabaseError

P = ParamSpec("P")
T = TypeVar("T")

MAX_WAITING = 25_000  # transactions
STUCK_SECONDS = 5  # of one transaction, after which no more are queued behind it
TRIES = 3
_CONFLICTS = "23503", "23505", "40P01"  # PostgreSQL's foreign key and unique violations, and deadlock


class Lane:
    """One thread runs every transaction, in the order of the calls."""

    engine: Engine

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "database")
        self._waiting = 0
        self._busy_since = math.inf

    async def run(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Do `work` in one transaction, which is on disk when this returns, and undone if `work` raises."""
        if self._waiting >= MAX_WAITING or time.monotonic() - self._busy_since > STUCK_SECONDS:
            raise Rejected("unavailable")
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(
                self.thread, self._transact, lambda connection: work(connection, *args, **kwargs)
            )
        finally:
            self._waiting -= 1

    def _transact(self, work: Callable[[Connection], T]) -> T:
        """Work that lost a race to another node, or met a dead connection, is done again. A failed commit is not."""
        self._busy_since, tries = time.monotonic(), 0
        try:
            while True:
                with self.engine.connect() as connection:
                    try:
                        result = work(connection)
                    except DBAPIError as error:
                        passing = error.connection_invalidated or getattr(error.orig, "sqlstate", None) in _CONFLICTS
                        if not passing or (tries := tries + 1) == TRIES:
                            raise
                    else:
                        connection.commit()
                        return result
        finally:
            self._busy_since = math.inf


class Database(Lane):
    """With `shared`, other nodes may use it too. Otherwise a second server is refused."""

    def __init__(self, url: str, *, shared: bool = False) -> None:
        super().__init__()
        self.url = engines.read_url(url)
        self.remote = self.url.drivername != "sqlite"
        self.node = time.time_ns() ^ secrets.randbits(20)  # a later start has a greater one
        self.shared = shared
        self._held = ExitStack()

    async def open(self) -> tuple[str | None, str | None]:
        """The format that it had, and the one that it has now."""
        return await asyncio.wrap_future(self.thread.submit(self._open))

    async def close(self) -> None:
        await asyncio.wrap_future(self.thread.submit(self._held.close))
        self.thread.shutdown()

    def _open(self) -> tuple[str | None, str | None]:
        try:
            self.engine = engines.for_server(self.url, self.node, self.shared, self._held)
            with self.engine.begin() as connection:
                return _migrate(connection)
        except CommandError as error:
            shown = engines.shown(self.url)
            raise DatabaseError(f"{shown} was written by a newer release of the server: {error}") from None
        except (OSError, ArgumentError, sqlite3.Error, DBAPIError) as error:
            raise DatabaseError(f"Cannot open {engines.shown(self.url)}: {cause_of(error)}") from None


@contextmanager
def reading(typed: str) -> Iterator[Connection]:
    """For a command that only reads, beside a server that may be running."""
    url = engines.read_url(typed)
    try:
        with engines.for_reader(url).connect() as connection:
            yield connection
    except DBAPIError as error:
        raise DatabaseError(f"Cannot read {engines.shown(url)}: {cause_of(error)}") from None


def cause_of(error: Exception) -> str:
    """The first line alone: PostgreSQL quotes rows in the others."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _migrate(connection: Connection) -> tuple[str | None, str | None]:
    engines.wait_to_migrate(connection)
    before = MigrationContext.configure(connection).get_current_revision()
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "gameserver.migrations:")
    command.upgrade(config, "head")
    return before, MigrationContext.configure(connection).get_current_revision()
