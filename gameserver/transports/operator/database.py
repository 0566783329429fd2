"""The operator's routes that describe the database and back it up. None of them gives out its content."""

import shlex
from typing import Literal

import msgspec
from aiohttp import web
from sqlalchemy import URL

from gameserver.runtime.backup_folder import Backup, BackupFolder
from gameserver.storage import engines, formats
from gameserver.transports.operator.guard import guarded


class SqliteFile(msgspec.Struct):
    """`failure` is why the latest backup failed, if it did."""

    folder: str
    backups: list[Backup]
    backing_up: bool
    failure: str | None
    copy_command: str


class DatabaseStatus(msgspec.Struct):
    """`url` has no password."""

    kind: Literal["sqlite", "memory", "postgresql"]
    url: str
    format: str
    file: SqliteFile | None = None


class BackupBegun(msgspec.Struct):
    name: str


class DatabaseRoutes:
    def __init__(self, url: URL, folder: BackupFolder) -> None:
        self._url = url
        self._folder = folder

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/operator/database", guarded(self._describe)),
            web.post("/api/operator/database/backup", guarded(self._back_up)),
        ]

    async def _describe(self, request: web.Request) -> DatabaseStatus:
        url, folder = self._url, self._folder
        if folder.database is None:
            return DatabaseStatus(
                "memory" if engines.is_sqlite(url) else "postgresql", engines.shown(url), formats.current()
            )
        whole_url = f"sqlite:///{folder.database}"
        command = shlex.join(["gameserver", "db", "copy", whole_url, "postgresql://USER@HOST/DATABASE"])
        # These are read before the folder is, so that a backup which is no longer under way is always listed.
        is_busy, failure = folder.is_busy, folder.failure
        file = SqliteFile(str(folder.path), await folder.contents(), is_busy, failure, command)
        return DatabaseStatus("sqlite", whole_url, formats.current(), file)

    async def _back_up(self, request: web.Request) -> BackupBegun:
        return BackupBegun(await self._folder.begin())
