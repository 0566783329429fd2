"""Writes each batch exactly once, and on PostgreSQL only while this server holds its lease."""

from collections.abc import Mapping

from msgspec.structs import replace
from sqlalchemy import Connection

from gameserver.game.plugin import Plugin
from gameserver.rooms.journal import Batch
from gameserver.runtime.accounts import Accounts
from gameserver.storage import daybook, journal, leases, notices, ratings, replicas, results
from gameserver.storage.database import Database
from gameserver.storage.settling import Settler


class Writer:
    def __init__(self, database: Database, accounts: Accounts, plugins: Mapping[str, Plugin], settler: Settler) -> None:
        self._database = database
        self._accounts = accounts
        self._plugins = plugins
        self._settler = settler
        self._written = 0
        self._daybook = None if database.remote else daybook.Daybook()
        self._page: daybook.Page | None = None  # of the batch that is being written

    async def write(self, batch: Batch) -> None:
        """After a failure, call it again with the same batch. Raises `Evicted` if others own the rooms now."""
        if self._daybook is not None and self._page is None:
            self._page = self._daybook.turn(batch)
        changes = await self._database.run(self._transact, batch)
        self._page = None
        if changes is None:
            await self._accounts.refresh(batch.finishers)
        else:
            self._accounts.note_results(*changes)
        self._written += 1

    def _transact(self, connection: Connection, batch: Batch) -> tuple[results.Paid, ratings.Rated] | None:
        """None if the batch is there already: a connection can break between a commit and its answer."""
        database = self._database
        if self._page is not None:
            daybook.write(connection, self._page)
            batch = replace(batch, entries=self._page.filed)
        elif not leases.fence(connection, database.node, self._written + 1):
            replicas.wait_for_replica(connection, database.node)
            return None
        changes = journal.write(connection, batch, self._plugins, self._settler)
        if database.shared:
            leases.follow(connection, batch)
            notices.post(connection, database.node, batch.finishers)
        return changes
