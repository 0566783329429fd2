"""Puts a node's parts together, and has it join the cluster and leave it."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from sqlalchemy.exc import SQLAlchemyError

from gameserver.cluster.edge import Edge
from gameserver.cluster.finder import Finder
from gameserver.cluster.membership import Membership
from gameserver.cluster.messages import CatchUp
from gameserver.cluster.peers import Peers
from gameserver.cluster.visitors import Visitors
from gameserver.game.refusals import Rejected
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.limits import Limits
from gameserver.runtime.runner import Runner
from gameserver.storage.database import Database

ANNOUNCE_SECONDS = 1  # that a change to an account waits for the others. One that is slower reads it with its next beat
FLUSH_SECONDS = 1  # for the last messages to and from the others


class Node:
    def __init__(
        self, urls: Sequence[str], database: Database, runner: Runner, accounts: Accounts, limits: Limits
    ) -> None:
        self._runner, self._accounts = runner, accounts
        self.peers = Peers(urls, database.node, lambda: self.membership.poke(), runner.evict)
        self.membership = Membership(database, runner, self.peers)
        self._visitors = Visitors(runner, self.peers, self.membership)
        self.finder = Finder(runner, self.peers, self.membership, self._visitors, limits)
        self.edge = Edge(runner, self.peers, self.finder, self._visitors, accounts, limits)
        self._noticed = asyncio.Event()
        self.membership.on_loss, self.membership.on_notice = self._lose, self._noticed.set
        self.peers.handlers[CatchUp] = self._catch_up
        runner.on_drain, accounts.announce = self._visitors.mark, self._announce
        runner.hub.rooms.heard_within = self._visitors.heard_within
        runner.metrics.gauge("nodes", "Members of the cluster", lambda: len(self.peers.members) + 1)
        runner.metrics.gauge("visitors", "Connections relayed here by other nodes", lambda: len(self._visitors))

    def standing(self) -> dict[str, str]:
        """By game, the codes of the standing rooms on other nodes."""
        return {game: code for about in self.membership.others.values() for game, code in about.standing.items()}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """End the block after the runner's last commit: the rooms are then handed over."""
        peers, membership = self.peers, self.membership
        await peers.broker.connect()
        tasks = [asyncio.create_task(job) for job in (peers.broker.run(), peers.run(), self._read_notices())]
        try:
            await membership.join()
            tasks.append(beating := asyncio.create_task(membership.run()))
            try:
                yield
                with suppress(TimeoutError):
                    async with asyncio.timeout(FLUSH_SECONDS):
                        while not (peers.flushed and self.edge.answered):  # noqa: ASYNC110
                            await asyncio.sleep(0.01)
            finally:
                beating.cancel()
                await membership.resign()
        finally:
            await peers.broker.close()
            for task in tasks:
                task.cancel()

    def _lose(self, node: int) -> None:
        self._visitors.lose(node)
        self.edge.lose(node)

    async def _announce(self) -> None:
        asked = [self.peers.ask(node, CatchUp(), bool) for node in self.peers.members]
        with suppress(TimeoutError):
            async with asyncio.timeout(ANNOUNCE_SECONDS):
                await asyncio.gather(*asked, return_exceptions=True)

    async def _catch_up(self, *_question: object) -> bool:
        with suppress(SQLAlchemyError, Rejected):  # the notices stay, so the next beat finds them
            await self._accounts.catch_up()
        return True

    async def _read_notices(self) -> None:
        while await self._noticed.wait():
            self._noticed.clear()
            await self._catch_up()
