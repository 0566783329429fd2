"""Puts a node's parts together, and has it join the cluster and leave it."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from gameserver.cluster.channel import Out
from gameserver.cluster.finder import Finder
from gameserver.cluster.http_exchange import AskingNodes, HttpExchange
from gameserver.cluster.membership import Membership
from gameserver.cluster.messages import CatchUp, ReportTurnout, Seated
from gameserver.cluster.peers import Peers
from gameserver.cluster.placement import ClusterPlacement
from gameserver.cluster.router import Router
from gameserver.cluster.table_exchange import TableExchange
from gameserver.cluster.visitors import Visitors, add_locations
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.runtime.core import Core
from gameserver.runtime.http_play import HttpPlay
from gameserver.runtime.party_searches import PartySearches
from gameserver.runtime.settings import Settings
from gameserver.storage import rooms
from gameserver.storage.database import Database

# A change to an account waits this long for the other nodes. One that is slower reads of it with its next beat.
ANNOUNCE_SECONDS = 1
# A node that stops waits this long for the last messages to and from the others.
FLUSH_SECONDS = 1
COUNT_SECONDS = 2


class Node:
    """Implements `Cluster`."""

    def __init__(self, settings: Settings, plugins: Mapping[str, Plugin], database: Database) -> None:
        self.peers = peers = Peers(settings.nats, database.node)
        self._placement = placement = ClusterPlacement(plugins, peers)
        self.core = core = Core(
            settings,
            plugins,
            database,
            placement,
            announce_account_change=self._announce,
            announce_seating=self._announce_seating,
            before_commit=add_locations,
        )
        self._membership = Membership(core, peers, placement)
        self.finder = Finder(core, peers, self._membership, placement)
        visitors = Visitors(core, peers)
        self.events = Router(core, peers, self.finder, visitors)
        self.http = HttpPlay(core, self.events, AskingNodes(peers), self.wake, settings.timing.visit)
        self._parties = PartySearches(core, self.events)
        HttpExchange(self.http, peers).subscribe()
        TableExchange(core, peers).subscribe()
        peers.subscribe(CatchUp, self._catch_up)
        peers.subscribe(Seated, lambda _sender, seated: core.seatings.bring_in(seated.account, seated.code))
        peers.subscribe(Out, lambda _sender, _frame: core.availability.evict())
        peers.subscribe(ReportTurnout, lambda _sender, report: core.hub.note_turnout(report.turnout, core.clock.now()))
        core.metrics.add_gauge("nodes", "Members of the cluster", lambda: len(peers.members) + 1)
        core.metrics.add_gauge("visitors", "Connections relayed here by other nodes", lambda: len(visitors))

    def games(self) -> set[str]:
        return set(self.core.plugins).union(*(about.games for about in self._placement.others.values()))

    def holds_game(self, game: str) -> bool:
        return self._placement.holders.get(game) == self.peers.node

    def standing_codes(self) -> dict[str, str]:
        elsewhere = {game: code for about in self._placement.others.values() for game, code in about.standing.items()}
        return elsewhere | self.core.hub.standing_codes()

    async def wake(self, code: str) -> None:
        await self.finder.find_room(code)

    async def prepare(self) -> None:
        """A node gets its rooms later, as it takes their claims."""
        await self.core.writer.open()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """As the block ends, the rooms are handed over."""
        peers, membership = self.peers, self._membership
        await peers.broker.connect()
        tasks = [asyncio.create_task(job) for job in (peers.broker.run(), peers.run(), self._read_notices())]
        try:
            await membership.join()
            beating = asyncio.create_task(membership.run())
            tasks += [beating, asyncio.create_task(self._count_rooms())]
            try:
                yield
                with suppress(TimeoutError):
                    async with asyncio.timeout(FLUSH_SECONDS):
                        while not (peers.flushed and self.events.all_answered):  # noqa: ASYNC110
                            await asyncio.sleep(0.01)
            finally:
                beating.cancel()
                self._parties.cancel()
                await membership.resign()
        finally:
            await peers.broker.close()
            for task in tasks:
                task.cancel()

    async def _announce(self) -> None:
        asked = [self.peers.ask(node, CatchUp(), bool) for node in self.peers.members]
        with suppress(TimeoutError):
            async with asyncio.timeout(ANNOUNCE_SECONDS):
                await asyncio.gather(*asked, return_exceptions=True)

    def _announce_seating(self, account: int, code: str) -> None:
        for node in self.peers.members:
            self.peers.tell(node, Seated(account, code))

    async def _catch_up(self, *_question: object) -> bool:
        # If this fails the notices stay, so the next beat finds them.
        with suppress(SQLAlchemyError, Rejected):
            await self.core.accounts.catch_up()
        return True

    async def _read_notices(self) -> None:
        has_notices = self._membership.has_notices
        while await has_notices.wait():
            has_notices.clear()
            await self._catch_up()

    async def _count_rooms(self) -> None:
        """A sleeping room has no node, so it is counted by the one that has its game's queues."""
        placement = self._placement
        while True:
            if self.core.availability.can_play:
                with suppress(SQLAlchemyError, Rejected):
                    placement.open_rooms, sleeping = await self.core.database.read(_count)
                    own = {
                        game: count
                        for game, count in sleeping.items()
                        if placement.holders.get(game) == self.peers.node
                    }
                    self.core.hub.count_sleeping_rooms(own)
            await asyncio.sleep(COUNT_SECONDS)


def _count(connection: Connection) -> tuple[int, dict[str, int]]:
    return rooms.count_open(connection), rooms.count_sleeping(connection)
