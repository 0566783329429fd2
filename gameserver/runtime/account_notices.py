"""Brings each change to an account to those who keep a copy of it: the token cache, open sessions and other nodes."""

import asyncio
from collections.abc import Callable, Collection
from typing import TypeVar

from sqlalchemy import Connection

from gameserver.adapters.session import Session
from gameserver.runtime.announcer import Announcer
from gameserver.runtime.player_notices import dismiss_banned, set_mute
from gameserver.runtime.roster import Roster
from gameserver.runtime.token_cache import CachedAccount, TokenCache
from gameserver.storage import notices, ratings, results
from gameserver.storage.database import Database

T = TypeVar("T")


class AccountNotices:
    def __init__(self, database: Database, roster: Roster, cache: TokenCache, announcer: Announcer) -> None:
        self._database = database
        self._roster = roster
        self._cache = cache
        self._announcer = announcer

    async def change(self, account: int, work: Callable[..., T], *arguments: object) -> T:
        """Run `work` in a transaction that also tells the other nodes, then drop the account from the cache."""
        return await self.change_found(lambda connection: (account, work(connection, *arguments)))

    async def change_found(self, work: Callable[[Connection], tuple[int, T]]) -> T:
        """The same for work that finds out which account it changes, and gives that before its result."""
        changed: list[int] = []

        def write(connection: Connection) -> T:
            account, result = work(connection)
            changed.append(account)
            if self._database.shared:
                notices.post(connection, self._database.node, [account])
            return result

        def forget() -> None:
            for account in changed:
                self._cache.forget(account)

        try:
            return await self._database.run(write)
        except asyncio.CancelledError:
            # The transaction goes on without us, and until it ends a read can cache the account as it was.
            self._database.call_after_pending(forget)
            raise
        finally:
            # Even a commit that seems to have failed may be stored.
            forget()

    def note_results(self, paid: results.Paid, rated: ratings.Rated) -> None:
        for account, game, profile in paid:
            for copy in self._copies_to_update(account):
                copy.profiles = {**copy.profiles, game: profile}
        for account, game, skill in rated:
            for copy in self._copies_to_update(account):
                copy.skills = {**copy.skills, game: skill}

    async def refresh(self, changed: Collection[int]) -> None:
        for account in changed:
            self._cache.forget(account)
        if notices.EVERYBODY in changed:
            await self._announcer.refresh()
        connected = [account for account in changed if self._roster.of(account)]
        if not connected:
            return
        # This read takes its turn among the writes, so that it cannot overwrite a session with older profiles.
        states = await self._database.run(notices.read_states, connected)
        for account, state in states.items():
            for session in self._roster.of(account):
                if state.ban is not None:
                    dismiss_banned(session, state.ban)
                elif session.digest in state.digests:
                    session.name, session.profiles, session.skills = state.name, state.profiles, state.skills
                    set_mute(session, state.mute)
                else:
                    session.peer.dismiss()

    async def catch_up(self) -> None:
        while accounts_by_notice := await self._database.run(notices.read, self._database.node):
            await self.refresh(set(accounts_by_notice.values()))
            await self._database.run(notices.remove, list(accounts_by_notice))

    def _copies_to_update(self, account: int) -> list[Session | CachedAccount]:
        self._cache.note_change(account)
        copies: list[Session | CachedAccount] = [*self._roster.of(account)]
        if (cached := self._cache.by_account(account)) is not None:
            copies.append(cached)
        return copies
