"""Takes the backups that the operator asks a running server for, into a folder beside its SQLite file."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from sqlalchemy import URL

from gameserver.game.refusals import Rejected
from gameserver.storage import backups, engines
from gameserver.storage.engines import DatabaseError

# Past this many it refuses, and deletes none. So a stolen operator's token can neither fill the disk nor lose a backup.
MAX_BACKUPS = 10

log = logging.getLogger(__name__)


class Backup(msgspec.Struct):
    name: str
    bytes: int
    made_at: float


class BackupFolder:
    def __init__(self, url: URL) -> None:
        self._url = url
        self.database: Path | None = None
        """None unless the database is an SQLite file."""
        if engines.is_sqlite(url) and not engines.is_in_memory(url):
            self.database = Path(url.database or "").absolute()
        self.failure: str | None = None
        """Why the latest backup failed, if it did."""
        self._writing: asyncio.Task[None] | None = None
        self._is_stopping = threading.Event()

    @property
    def path(self) -> Path | None:
        return None if self.database is None else self.database.with_name("backups")

    @property
    def is_busy(self) -> bool:
        return self._writing is not None and not self._writing.done()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """A backup that is under way as the server stops is given up, and leaves no file."""
        try:
            yield
        finally:
            self._is_stopping.set()
            if self._writing is not None:
                await self._writing

    async def contents(self) -> list[Backup]:
        """This database's backups, the newest first."""
        return await asyncio.to_thread(self._list)

    async def begin(self) -> str:
        """Give the name that the backup will have. Raises `Rejected`."""
        if self.database is None or self.path is None:
            raise Rejected("no_backup", "Only an SQLite file is backed up here. For PostgreSQL, use pg_dump")
        taken = [backup.name for backup in await self.contents()]
        name = f"{self.database.stem}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.db"
        if self.is_busy or name in taken:
            raise Rejected("backup_under_way", "A backup is under way, or has only just been taken")
        if len(taken) >= MAX_BACKUPS:
            raise Rejected("too_many_backups", f"{self.path} has {MAX_BACKUPS} backups. Move or delete some first")
        self.failure = None
        self._writing = asyncio.create_task(asyncio.to_thread(self._write, self.path / name))
        return name

    def _write(self, file: Path) -> None:
        try:
            file.parent.mkdir(0o700, exist_ok=True)
            backups.back_up(self._url.set(database=str(self.database)), file, self._is_stopping.is_set)
        except (OSError, DatabaseError) as error:
            self.failure = str(error)
            log.warning("The backup failed: %s", error)
        else:
            log.info("Backed up the database to %s", file)

    def _list(self) -> list[Backup]:
        if self.database is None or self.path is None:
            return []
        found = []
        for file in self.path.glob("*-????????T??????Z.db"):
            # Another server's database may have its backups here too, and the operator may be moving files away.
            with suppress(FileNotFoundError):
                if file.name.rpartition("-")[0] == self.database.stem:
                    status = file.stat()
                    found.append(Backup(file.name, status.st_size, status.st_mtime))
        return sorted(found, key=lambda backup: backup.name, reverse=True)
