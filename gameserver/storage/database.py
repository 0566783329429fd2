"""Opens the database, and runs each transaction on a thread, off the event loop.

Writes, quick reads and other reads have a thread and a connection each, so that none waits for another kind.
"""

import asyncio
import logging
import math
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from alembic.util import CommandError
from sqlalchemy import Connection, Engine, event
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from gameserver.game.refusals import Rejected
from gameserver.storage import engines, formats, locks, read_limits, replicas
from gameserver.storage.engines import DatabaseError
from gameserver.storage.worker import Worker

P = ParamSpec("P")
T = TypeVar("T")

# How many writes may wait, and as many look-ups: after a restart, every player signs in at once.
MAX_WAITING = 25_000
MAX_WAITING_READS = 1000
# A read that has no answer after this long, its time in the queue included, is refused.
READ_WAIT_SECONDS = 10
# When a transaction has taken this long, no more are queued behind it.
STUCK_SECONDS = 5
TRIES = 3
# PostgreSQL's codes for a foreign key violation, a unique violation and a deadlock.
_CONFLICTS = "23503", "23505", "40P01"

log = logging.getLogger(__name__)


class DatabaseThread:
    """Runs transactions on one thread, in the order of the calls."""

    def __init__(self, engine: Engine, max_waiting: int = MAX_WAITING, thread: Worker | None = None) -> None:
        self.engine = engine
        self.thread = thread or Worker("database")
        self._max_waiting = max_waiting
        self._waiting = 0
        self._busy_since = math.inf

    async def run(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Do `work` in one transaction, which is on disk when this returns, and undone if `work` raises."""
        return await self._on_thread(partial(self._transact, lambda connection: work(connection, *args, **kwargs)))

    async def run_statement(self, statement: str, parameters: Sequence[object]) -> None:
        """For SQLite, a transaction of one statement. It goes straight to the driver, at a fraction of `run`'s cost."""
        await self._on_thread(partial(self._execute_alone, statement, parameters))

    def call_after_pending(self, callback: Callable[[], object]) -> None:
        """Call it on the event loop, once every transaction that is queued or running now has ended."""
        # A thread that has been stopped has no transactions left.
        with suppress(RuntimeError):
            self.thread.submit(lambda: None).add_done_callback(lambda _: callback())

    async def _on_thread(self, job: Callable[[], T]) -> T:
        if self._waiting >= self._max_waiting or time.monotonic() - self._busy_since > STUCK_SECONDS:
            raise Rejected("unavailable")
        self._waiting += 1
        try:
            return await self.thread.submit(job)
        finally:
            self._waiting -= 1

    def _execute_alone(self, statement: str, parameters: Sequence[object]) -> None:
        self._busy_since = time.monotonic()
        try:
            with closing(self.engine.raw_connection()) as connection:
                connection.cursor().execute(statement, parameters)
        except sqlite3.Error as error:
            raise DBAPIError.instance(statement, None, error, sqlite3.Error) from error
        finally:
            self._busy_since = math.inf

    def _transact(self, work: Callable[[Connection], T]) -> T:
        """Work that lost a race to another node, or met a dead connection, is done again. A failed commit is not."""
        self._busy_since = time.monotonic()
        tries = 0
        try:
            while True:
                tries += 1
                with self.engine.connect() as connection:
                    try:
                        result = work(connection)
                    except DBAPIError as error:
                        if tries == TRIES or not _is_transient(error):
                            raise
                    else:
                        connection.commit()
                        replicas.check_commit(connection)
                        return result
        finally:
            self._busy_since = math.inf


class Database(DatabaseThread):
    """A server's database. With `shared`, other nodes may use it too. Otherwise a second server is refused."""

    def __init__(self, url: str, *, shared: bool = False) -> None:
        self.url = engines.read_url(url)
        self.remote = not engines.is_sqlite(self.url)
        # This process's id among the nodes. One that starts later has a greater id.
        self.node = time.time_ns() ^ secrets.randbits(20)
        self.shared = shared
        self._locks = ExitStack()
        with _explaining(f"Cannot open {engines.shown(self.url)}"):
            super().__init__(engines.for_writing(self.url, self.node, shared))
        # A database in memory has only one connection, so there reads take turns with the writes.
        in_memory = engines.is_in_memory(self.url)
        engine = self.engine if in_memory else engines.for_reading(self.url, self.node)
        read_limits.enforce_on(engine)
        thread = self.thread if in_memory else None
        self._reads = DatabaseThread(engine, MAX_WAITING_READS, thread)
        self._look_ups = DatabaseThread(engine, MAX_WAITING, thread)
        if self.remote:
            # A writer that has lost its connection may find another primary, and the reads must follow it there.
            event.listen(self.engine, "invalidate", lambda *_: engine.dispose())

    async def read(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Do `work`, which may not write, on all that is committed. It is refused with `unavailable` if it is slow.

        It is not in order with `run`: by the time that it returns, a later write may have returned already.
        """
        return await self._read_on(self._reads, lambda connection: work(connection, *args, **kwargs))

    async def look_up(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Like `read`, for a few rows by their key, such as a token's account. It waits behind no `read`."""
        return await self._read_on(self._look_ups, lambda connection: work(connection, *args, **kwargs))

    async def _read_on(self, reader: DatabaseThread, work: Callable[[Connection], T]) -> T:
        def limited_work(connection: Connection) -> T:
            with read_limits.limited(connection, also_writes=reader.engine is self.engine):
                return work(connection)

        try:
            async with asyncio.timeout(READ_WAIT_SECONDS):
                return await reader.run(limited_work)
        except TimeoutError:
            raise Rejected("unavailable") from None
        except (OperationalError, read_limits.ReadTimeout) as error:
            log.warning("A read of the database failed: %s", cause_of(error))
            raise Rejected("unavailable") from None

    async def open(self) -> tuple[str | None, str]:
        """Lock and migrate the database. Give the format that it had, and the one that it has now."""
        return await self.thread.submit(self._open), formats.current()

    async def close(self) -> None:
        for reader in (self._reads, self._look_ups):
            if reader.thread is not self.thread:
                reader.thread.stop()
        await self.thread.submit(self._close)
        self.thread.stop()

    def _open(self) -> str | None:
        with _explaining(f"Cannot open {engines.shown(self.url)}"):
            return self._open_postgresql() if self.remote else self._open_sqlite()

    def _open_postgresql(self) -> str | None:
        found = formats.migrate_postgresql(self.url)
        with self.engine.connect() as connection:
            if not connection.info["locked"]:
                shown = engines.shown(self.url)
                raise DatabaseError(f"Another server is using {shown}. Stop it, or give every one of them --nats")
        return found

    def _open_sqlite(self) -> str | None:
        if engines.is_in_memory(self.url):
            log.warning("The database is in memory, so it keeps nothing: accounts and rooms are lost at the next stop")
        else:
            self._lock_file(Path(str(self.url.database)).resolve())
        return formats.migrate_sqlite(self.engine)

    def _lock_file(self, path: Path) -> None:
        # The file holds password hashes and every hidden card, so only its owner may read it.
        path.touch(0o600)
        locked = locks.take_lock_file(path, self._locks)
        with engines.for_inspecting(self.url.set(database=str(path))).connect() as connection:
            needs_migration = formats.is_older(formats.stored(connection))
        if needs_migration and not locked:
            raise formats.older_release_error(self.url)
        # An older server whose lock file was deleted can only be told by its open connection.
        if needs_migration and locks.is_open_elsewhere(path):
            raise DatabaseError(
                f"{path} must be migrated, but another program has it open, perhaps a server of an older release. "
                + formats.UPGRADE_STEPS
            )
        if not locked or not locks.take_log_lock(path, self._locks):
            raise DatabaseError(f"Another server is using {path}. Stop it, or choose another --database")

    def _close(self) -> None:
        self._reads.engine.dispose()
        self.engine.dispose()
        self._locks.close()


@contextmanager
def reading(typed: str) -> Iterator[Connection]:
    """A connection for a command that only reads, beside a server that may be running."""
    url = engines.read_url(typed)
    with _explaining(f"Cannot read {engines.shown(url)}"), engines.for_inspecting(url).connect() as connection:
        yield connection


def cause_of(error: Exception) -> str:
    """The first line of the error alone, because PostgreSQL quotes rows in the others."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _is_transient(error: DBAPIError) -> bool:
    return error.connection_invalidated or getattr(error.orig, "sqlstate", None) in _CONFLICTS


@contextmanager
def _explaining(failure: str) -> Iterator[None]:
    """Turn the errors of files, drivers and migrations into a message for the operator."""
    try:
        yield
    except (CommandError, formats.MigrationError) as error:
        raise DatabaseError(f"{failure}, which is unchanged. Its migration failed: {error}") from None
    except (OSError, ValueError, ArgumentError, sqlite3.Error, DBAPIError) as error:
        raise DatabaseError(f"{failure}: {cause_of(error)}") from None
