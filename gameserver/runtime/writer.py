"""Writes each batch exactly once, and on PostgreSQL only while this server holds its lease."""

from collections.abc import Callable, Mapping
from functools import partial

from msgspec.structs import replace
from sqlalchemy import Connection

from gameserver.game.plugin import Plugin
from gameserver.hub.batch import Batch, Entry, RefusedWrite, SetAside
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.clock import Clock
from gameserver.storage import (
    accounts,
    commit_log,
    journal,
    leases,
    notices,
    pairings,
    refusals,
    replicas,
    webhook_events,
)
from gameserver.storage.cashier import Cashier
from gameserver.storage.database import Database
from gameserver.storage.settling import Settler


class Writer:
    def __init__(
        self,
        database: Database,
        accounts: Accounts,
        plugins: Mapping[str, Plugin],
        settler: Settler,
        cashier: Cashier,
        clock: Clock,
        on_webhooks: Callable[[], None] | None = None,
    ) -> None:
        """`on_webhooks` is called after each commit that has stored some. Without it, none are stored."""
        self.tournament_listeners: list[Callable[[], None]] = []
        """Each is called after a commit that may have ended a tournament's match."""
        self._on_webhooks = on_webhooks
        self._database = database
        self._accounts = accounts
        self._plugins = plugins
        self._settler = settler
        self._cashier = cashier
        self._clock = clock
        self._log = None if database.remote else commit_log.CommitLog()
        self._batches_written = 0
        # These three belong to the batch that is being written, and outlast a failed try.
        self._page: commit_log.Page | None = None
        self._refused: list[RefusedWrite] = []
        self._changed_accounts: set[int] = set()

    async def open(self) -> list[Entry]:
        """Finish what the last server left. Gives the entries that are stored, but are missing from the journal."""
        unfiled = [] if self._log is None else await self._database.run(self._log.open)
        await self._database.run(self._settler.settle_at_start)
        return unfiled

    def unfiled_entries(self, room: int) -> list[Entry]:
        """Those of the room that are stored, but are not in the journal yet."""
        return [] if self._log is None else self._log.unfiled_of(room)

    async def write(self, batch: Batch) -> list[RefusedWrite]:
        """Gives the rooms whose part the database has refused. They are stored as set aside, and the rest is written.

        After a failure, call it again with the same batch. Raises `Evicted` if others own the rooms now.
        """
        if self._log is not None and self._page is None:
            self._page = self._log.plan(batch)
        try:
            changes = await self._write_whole(batch)
        except Exception as error:
            if not refusals.is_refusal(error):
                raise
            changes = await self._database.run(self._transact, batch, room_by_room=True)
        if changes is None:
            await self._accounts.refresh(self._changed_accounts)
        else:
            self._accounts.note_results(*changes)
        refused, page = self._refused, self._page
        self._refused, self._page = [], None
        if refused and self._log is not None and page is not None:
            self._log.withdraw(page, {each.room for each in refused})
        self._batches_written += 1
        if self._on_webhooks is not None and webhook_events.has_any(batch):
            self._on_webhooks()
        if pairings.is_touched_by(batch):
            for listener in self.tournament_listeners:
                listener()
        return refused

    async def _write_whole(self, batch: Batch) -> journal.Changes | None:
        page = self._page
        if page is None or page.filed or page.trim_below is not None or not batch.has_only_entries:
            return await self._database.run(self._transact, batch, room_by_room=False)
        # Most commits are no more than this.
        await self._database.run_statement(commit_log.APPEND, page.row)
        return [], []

    def _transact(self, connection: Connection, batch: Batch, *, room_by_room: bool) -> journal.Changes | None:
        """None if the batch is there already: a connection can break between a commit and its answer."""
        database, page = self._database, self._page
        if page is not None:
            batch = replace(batch, entries=page.filed)
        elif not leases.fence(connection, database.node, self._batches_written + 1):
            replicas.wait_for_replica(connection, database.node)
            return None
        self._refused = []
        changes = self._write_room_by_room(connection, batch) if room_by_room else self._write(connection, batch)
        if page is not None:
            refused = {each.room for each in self._refused}
            commit_log.write(connection, commit_log.without(page, refused) if refused else page)
        self._changed_accounts = batch.finishers.union(account for account, *_ in changes[0])
        if database.shared:
            notices.post(connection, database.node, self._changed_accounts)
        return changes

    def _write(self, connection: Connection, batch: Batch) -> journal.Changes:
        now = self._clock.now()
        returned = self._cashier.write(connection, batch, now)
        settled, rated = journal.write(connection, batch, self._plugins, self._settler, now)
        if self._on_webhooks is not None:
            webhook_events.write(connection, batch, now)
        if self._database.shared:
            leases.release(connection, batch)
        return returned + settled, rated

    def _write_room_by_room(self, connection: Connection, batch: Batch) -> journal.Changes:
        changes: journal.Changes = [], []

        def write(part: Batch) -> None:
            paid, rated = self._write(connection, part)
            changes[0].extend(paid)
            changes[1].extend(rated)

        # All at once and in order, as for a whole batch, so that two nodes cannot deadlock.
        accounts.lock(connection, batch.finishers)
        for room, part in batch.by_room().items():
            if (refusal := refusals.attempt(connection, partial(write, part))) is not None:
                cause = f"the database refused it: {refusal}"
                self._refused.append(RefusedWrite(room, self._set_aside(connection, room, cause), cause))
        return changes

    def _set_aside(self, connection: Connection, room: int, cause: str) -> str | None:
        """The database may refuse even this. The room then stays stored as it is, which loses nothing."""
        refusals.attempt(connection, partial(journal.set_aside, connection, room, SetAside(self._clock.now(), cause)))
        return journal.code_of(connection, room)
