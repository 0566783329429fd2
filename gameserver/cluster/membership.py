"""Keeps this node's lease, evicts nodes that stop keeping theirs, and takes over what they owned.

No two clocks are compared. A node trusts its lease for less time than the others watch it before they evict it.
"""

import asyncio
import logging
import math
from collections.abc import Callable
from contextlib import suppress
from random import SystemRandom

import msgspec
from sqlalchemy.exc import SQLAlchemyError

from gameserver.cluster.messages import About
from gameserver.cluster.peers import Peers
from gameserver.game.refusals import Rejected
from gameserver.rooms.codes import draw_code
from gameserver.runtime.runner import Runner
from gameserver.storage import leases
from gameserver.storage.database import Database, DatabaseThread, cause_of
from gameserver.storage.leases import GAME, Evicted, Roll, Wish

BEAT_SECONDS = 0.5
REST_SECONDS = 0.01  # at least, between two rounds
LEASE_SECONDS = 3
EVICT_SECONDS = 4
APART_SECONDS = 6  # of two live nodes that do not hear each other, before one gives up its rooms
SPARE_CODES = 256
MAX_LOOKUPS = 5000  # in one round

log = logging.getLogger(__name__)
_pack = msgspec.msgpack.encode
_read_about = msgspec.msgpack.Decoder(About).decode


class Membership:
    def __init__(self, database: Database, runner: Runner, peers: Peers) -> None:
        self.node = database.node
        self.others: dict[int, About] = {}
        self.holders: dict[str, int | None] = {}  # by game: the node with its queues, and its rooms if it is pinned
        self.on_loss: Callable[[int], None] = lambda node: None
        self.on_notice: Callable[[], None] = lambda: None
        self._database, self._runner, self._peers = database, runner, peers
        self._lane = DatabaseThread(database.engine)  # so that a beat waits behind no commit
        self._poked = asyncio.Event()
        self._lookups: list[tuple[str, asyncio.Future[Roll]]] = []
        self._seen: dict[int, tuple[int, float]] = {}  # a node's beat, and since when it has been that
        self._apart: dict[int, float] = {}  # since when
        self._takings = 0
        self._retake = False  # the last taking failed, perhaps after its commit
        self._spare = runner.hub.rooms.spare_codes = []
        self._random = SystemRandom()
        runner.hold_lease(-math.inf)

    @property
    def games(self) -> dict[str, int]:
        return {name: plugin.game.version for name, plugin in self._runner.hub.plugins.items()}

    async def join(self) -> None:
        await self._lane.run(leases.enrol, self.node, self._about(), list(self.games))
        await self._round()
        self._peers.poke(self.others)

    async def resign(self) -> None:
        """Call it after the last commit. If it fails, the others evict this node instead."""
        with suppress(SQLAlchemyError, Rejected):
            await self._lane.run(leases.resign, self.node)
        self._peers.poke(self.others)
        self._lane.thread.shutdown(wait=False)

    def poke(self) -> None:
        self._poked.set()

    async def look_up(self, name: str = "") -> Roll:
        """A fresh roll, with the owner of that name. By then this node has taken what was waiting for it."""
        future: asyncio.Future[Roll] = asyncio.get_running_loop().create_future()
        self._lookups.append((name, future))
        self.poke()
        return await future

    async def run(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(BEAT_SECONDS):
                    await self._poked.wait()
            self._poked.clear()
            try:
                await self._round()
            except Evicted:
                self._runner.evict()
                return
            except (SQLAlchemyError, Rejected) as error:
                if self._seen:
                    log.warning("This node cannot keep its lease: %s", cause_of(error))
                self._seen.clear()  # the others may have had no database either
                await asyncio.sleep(BEAT_SECONDS)
            await asyncio.sleep(REST_SECONDS)

    def _about(self) -> bytes:
        standing = {name: table.room.record.code for name, table in self._runner.hub.standing.tables.items()}
        return _pack(About(self.games, standing, self._peers.linked))

    async def _round(self) -> None:
        runner, began = self._runner, self._runner.now()
        self._lookups = [lookup for lookup in self._lookups if not lookup[1].done()]
        lookups = self._lookups[:MAX_LOOKUPS]
        wanted = {name for name, _ in lookups} | {GAME + game for game in self.games}
        roll = await self._lane.run(leases.renew, self.node, self._about(), wanted)
        if runner.now() > began + BEAT_SECONDS * 2:
            self._seen.clear()  # whatever held this beat up may have held up theirs
        runner.hold_lease(began + LEASE_SECONDS)
        self.others = {node: _read_about(about) for node, (_, about) in roll.nodes.items() if node != self.node}
        self.holders = {game: roll.owners.get(GAME + game) for game in self.games}
        for node in self._peers.set_members(self.others):
            self.on_loss(node)
        if roll.noticed:
            self.on_notice()
        if (roll.takeable or self._retake or len(self._spare) < SPARE_CODES // 2) and runner.status != "stopping":
            await self._take()
        for _, future in lookups:
            if not future.done():
                future.set_result(roll)
        await self._watch_beats(roll, began)
        await self._watch_links()

    async def _take(self) -> None:
        hub, own = self._runner.hub, self.games
        foreign = {game for about in self.others.values() for game in about.games.items()} - own.items()
        codes = {draw_code(self._random, ()) for _ in range(SPARE_CODES - len(self._spare))}
        wish = Wish(list(own), [name for name in own if hub.plugins[name].pinned], foreign, codes)
        self._retake = True
        taken = await self._lane.run(leases.take, self.node, self._takings, wish)
        self._takings, self._retake = self._takings + 1, False
        self._spare += taken.codes
        for stored in taken.rooms:
            hub.restore(stored, self._runner.now(), restarted=stored.code not in taken.gifts)
        hub.standing.begin(taken.games, self._runner.now())
        self._runner.wake()
        inherited = len(taken.rooms) - len(taken.gifts)
        if inherited > 0 or any(self.holders[game] != self.node for game in taken.games):
            log.info("Took over %d rooms. Queues on this node: %s", inherited, ", ".join(taken.games) or "none")
            self.holders |= dict.fromkeys(taken.games, self.node)
            self.poke()
            self._peers.poke(self.others)

    async def _watch_beats(self, roll: Roll, began: float) -> None:
        seen, now = self._seen, self._runner.now()
        self._seen = {
            node: seen[node] if node in seen and seen[node][0] == beat else (beat, now)
            for node, (beat, _) in roll.nodes.items()
        }
        for node, (beat, since) in self._seen.items():
            if began > since + EVICT_SECONDS:
                log.warning("Node %d has not kept its lease, and is evicted", node)
                await self._lane.run(leases.evict, node, beat)
                self.poke()
                self._peers.poke(self.others)

    async def _watch_links(self) -> None:
        """Without the broker all wait. A node that is alone in lacking it steps aside, or its rooms would be stuck."""
        peers, now = self._peers, self._runner.now()
        if self.others and not peers.linked:
            self._runner.halt("broker", peers.broker.trouble)
        else:
            self._runner.go_on("broker")
        self._apart = {
            node: self._apart.get(node, now)
            for node, about in self.others.items()
            if about.linked and not peers.hears(node) and (not peers.linked or node < self.node)
            if now < self._seen[node][1] + LEASE_SECONDS
        }
        if any(now > since + APART_SECONDS for since in self._apart.values()):
            log.error("This node does not hear others that have the broker, so it gives up its rooms")
            self._runner.evict()
            raise Evicted
