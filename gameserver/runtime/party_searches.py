"""Keeps each lobby that searches together in its game's queue, and moves its players to the match that is found.

The lobby stores only that it searches. Its node sends the search through a session of its own, which finds the queue on
any node as a socket's would. So a lobby that is loaded again, here or elsewhere, simply searches again.
The code of its match is stored too, and each player leaves the lobby only when seated there, so a kill strands nobody.
"""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import closing, suppress
from statistics import fmean

from sqlalchemy import Connection

from gameserver.adapters.protocol2.party import Member, Party
from gameserver.game.host import Account
from gameserver.game.refusals import Rejected
from gameserver.runtime.cluster import EventSink
from gameserver.runtime.core import Core
from gameserver.runtime.http_session import Caller, HttpSession, SearchSession, refusal_code
from gameserver.runtime.token_cache import CachedAccount
from gameserver.storage import profiles, ratings

RETRY_SECONDS = 0.5
# A lobby can leave memory with no word of it, as when it is set aside. That is noticed within this time.
CHECK_SECONDS = 1

_PASSING = "unavailable", "interrupted"

log = logging.getLogger(__name__)


class PartySearches:
    def __init__(self, core: Core, events: EventSink) -> None:
        self._core = core
        self._events = events
        self._queued: dict[Party, asyncio.Task[None]] = {}
        self._moving: set[Party] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        core.adapter.protocol2.listen_to_parties(self._review)

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _review(self, party: Party) -> None:
        if party.belongs_in_queue and party not in self._queued:
            self._queued[party] = self._spawn(self._search(party))
        elif not party.belongs_in_queue and party in self._queued:
            self._queued.pop(party).cancel()
        if party.found is not None and party not in self._moving:
            self._moving.add(party)
            self._spawn(self._move(party))

    def _spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _search(self, party: Party) -> None:
        code = None
        while party.belongs_in_queue:
            try:
                code = await self._find_match(party)
                if code is None:
                    # The search may have ended only because the server is in trouble.
                    self._core.runner.admit()
                break
            except Rejected as refusal:
                if refusal.code not in _PASSING:
                    log.info("Room %s could not search together: %s", party.code, refusal.code)
                    break
                await asyncio.sleep(RETRY_SECONDS)
        await self._until_admitted()
        # From here on the task ends the search itself, and must not be cancelled for that.
        self._queued.pop(party, None)
        if not party.belongs_in_queue:
            return
        runner = self._core.runner
        runner.wake()
        if code is None:
            party.end_search(runner.now())
        else:
            party.follow_match(code, runner.now())

    async def _until_admitted(self) -> None:
        """Wait out an outage, in which the hub takes no command."""
        while True:
            with suppress(Rejected):
                self._core.runner.admit()
                return
            await asyncio.sleep(RETRY_SECONDS)

    async def _find_match(self, party: Party) -> str | None:
        """The match's code, or None if the search has ended without one. Raises `Rejected`."""
        holders = await self._core.database.look_up(_read_holders, party.members)
        with closing(SearchSession(_caller(party, holders[0]), self._core.roster, self._events)) as search:
            search.session.party = tuple(holder.account.id for holder in holders)
            search.session.skills = {party.game: fmean(holder.skills.get(party.game, 0) for holder in holders)}
            _raise_refusal(await search.send("search_game", {"game": party.game, "options": party.options}))
            while not search.left_queue.is_set() and party.belongs_in_queue:
                with suppress(TimeoutError):
                    await asyncio.wait_for(search.left_queue.wait(), CHECK_SECONDS)
            return search.found

    async def _move(self, party: Party) -> None:
        """It asks again and again, for those who come back to the lobby, and those whose join has met an outage."""
        try:
            while (code := party.found) is not None:
                callers = party.send_to_match(code)
                self._core.runner.wake()
                with suppress(Rejected):
                    # The lobby's stakes go back with this commit, before the match takes its own.
                    await self._core.runner.flush()
                    await asyncio.gather(*(self._seat(party, member, code) for member in callers))
                await asyncio.sleep(RETRY_SECONDS)
        finally:
            self._moving.remove(party)

    async def _seat(self, party: Party, member: Member, code: str) -> None:
        """For a player who has no socket that could join."""
        try:
            [holder] = await self._core.database.look_up(_read_holders, [member])
            with closing(HttpSession(_caller(party, holder), self._core.roster, self._events)) as visit:
                _raise_refusal(await visit.send("join", member.join_of(code)))
        except Rejected as refusal:
            if refusal.code in _PASSING:
                return
            log.info("Room %s: account %d of a party could not sit down: %s", code, member.account, refusal.code)
        else:
            self._core.seatings.announce(member.account, code)
        await self._until_admitted()
        self._core.runner.wake()
        party.let_go(member, self._core.runner.now())


def _caller(party: Party, holder: CachedAccount) -> Caller:
    """The server acts for the player, so there is no token."""
    return Caller(holder, b"", party.address)


def _read_holders(connection: Connection, members: list[Member]) -> list[CachedAccount]:
    accounts = [Account(member.account, member.name, None) for member in members]
    return [
        CachedAccount(each, profiles.read_all(connection, each.id), ratings.read_all(connection, each.id))
        for each in accounts
    ]


def _raise_refusal(answer: bytes) -> None:
    if (code := refusal_code(answer)) is not None:
        raise Rejected(code)
