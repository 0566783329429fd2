"""Keeps this node's lease, evicts nodes that stop keeping theirs, and takes over what nobody owns.

No two clocks are compared. A node trusts its lease for less time than the others watch it before they evict it.
"""

import asyncio
import logging
from contextlib import suppress
from random import SystemRandom

import msgspec
from sqlalchemy.exc import SQLAlchemyError

from gameserver.cluster.messages import About
from gameserver.cluster.peers import Peers
from gameserver.cluster.placement import ClusterPlacement
from gameserver.cluster.versions import better_node, games_newer_elsewhere, versions_of
from gameserver.game.refusals import Rejected
from gameserver.hub.codes import draw_code
from gameserver.runtime.core import Core
from gameserver.storage import leases
from gameserver.storage.database import DatabaseThread, cause_of
from gameserver.storage.leases import GAME, ClaimRequest, ClusterState, Evicted

BEAT_SECONDS = 0.5
# However often it is asked for one, the node rests this long between two rounds.
REST_SECONDS = 0.01
LEASE_SECONDS = 3
EVICT_SECONDS = 4
# When two live nodes have not heard each other for this long, one of them gives up its rooms.
APART_SECONDS = 6
SPARE_CODES = 256
MAX_LOOKUPS_PER_ROUND = 5000

log = logging.getLogger(__name__)
_pack = msgspec.msgpack.Encoder().encode
_read_about = msgspec.msgpack.Decoder(About).decode


class Membership:
    def __init__(self, core: Core, peers: Peers, placement: ClusterPlacement) -> None:
        self.has_notices = asyncio.Event()
        """Set when other nodes have changed accounts."""
        self._core = core
        self._node, self._now = core.database.node, core.clock.now
        self._availability = core.availability
        self._peers = peers
        self._placement = placement
        # It has a thread of its own, so that a beat waits behind no commit.
        self._database = DatabaseThread(core.database.engine)
        self._lookups: list[tuple[str, asyncio.Future[ClusterState]]] = []
        self._beats: dict[int, tuple[int, float]] = {}  # Each node's beat, and since when it has been that.
        self._apart_since: dict[int, float] = {}
        self._take_attempt = 0
        self._must_take_again = False  # The last attempt failed, perhaps after its commit.
        self._too_new: set[str] = set()  # The games of which the log has said that their rooms wait.
        self._random = SystemRandom()

    async def join(self) -> None:
        await self._database.run(leases.enrol, self._node, _pack(self._about()), list(self._core.plugins))
        await self._round()
        self._peers.poke(self._placement.others)

    async def resign(self) -> None:
        """Call it after the last commit. If it fails, the others evict this node instead."""
        with suppress(SQLAlchemyError, Rejected):
            await self._database.run(leases.resign, self._node)
        self._peers.poke(self._placement.others)
        self._database.thread.stop()

    async def look_up(self, name: str = "") -> ClusterState:
        """A fresh state, with the owner of that name. By then this node has taken what was waiting for it."""
        future: asyncio.Future[ClusterState] = asyncio.get_running_loop().create_future()
        self._lookups.append((name, future))
        self._peers.poked.set()
        return await future

    async def run(self) -> None:
        poked = self._peers.poked
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(BEAT_SECONDS):
                    await poked.wait()
            poked.clear()
            try:
                await self._round()
            except Evicted:
                self._availability.evict()
                return
            except (SQLAlchemyError, Rejected) as error:
                if self._beats:
                    log.warning("This node cannot keep its lease: %s", cause_of(error))
                # The others may have had no database either, so their silence so far proves nothing.
                self._beats.clear()
                await asyncio.sleep(BEAT_SECONDS)
            await asyncio.sleep(REST_SECONDS)

    def _about(self) -> About:
        hub = self._core.hub
        return self._placement.about(hub.standing_codes(), full=hub.is_full())

    async def _round(self) -> None:
        placement, began = self._placement, self._now()
        self._lookups = [lookup for lookup in self._lookups if not lookup[1].done()]
        lookups = self._lookups[:MAX_LOOKUPS_PER_ROUND]
        names = {name for name, _ in lookups} | {GAME + game for game in self._core.plugins}
        alive_at = self._availability.running_until
        state = await self._database.run(leases.renew, self._node, _pack(self._about()), names, began, alive_at)
        if self._now() > began + BEAT_SECONDS * 2:
            # Whatever held this beat up may have held up theirs.
            self._beats.clear()
        self._availability.hold_lease(began + LEASE_SECONDS)
        placement.others = {node: _read_about(about) for node, (_, about) in state.nodes.items() if node != self._node}
        placement.holders = {game: state.owners.get(GAME + game) for game in self._core.plugins}
        self._peers.set_members(placement.others)
        if state.has_notices:
            self.has_notices.set()
        is_short_of_codes = len(placement.spare_codes) < SPARE_CODES // 2
        if (state.has_work or self._must_take_again or is_short_of_codes) and not self._availability.stopping:
            await self._take(wake=[name for name, owner in state.owners.items() if owner is None])
        self._pass_on_rooms_set_aside()
        for _, future in lookups:
            if not future.done():
                future.set_result(state)
        await self._watch_beats(state, began)
        self._watch_links()

    async def _take(self, wake: list[str]) -> None:
        core, placement = self._core, self._placement
        own = self._about()
        request = ClaimRequest(
            games=list(versions_of(own).values()),
            single_node_games=placement.single_node_games,
            games_elsewhere={each for about in placement.others.values() for each in versions_of(about).values()},
            queues_to_leave=games_newer_elsewhere(own, placement.others),
            spare_codes={draw_code(self._random, ()) for _ in range(SPARE_CODES - len(placement.spare_codes))},
            wake=wake,
        )
        self._must_take_again = True
        taken = await self._database.run(leases.take, self._node, self._take_attempt, request, self._now())
        self._take_attempt += 1
        self._must_take_again = False
        placement.spare_codes += taken.spare_codes
        await core.runner.restore(taken.rooms, taken.gifts)
        core.hub.begin_standing_rooms(taken.games, self._now())
        core.runner.wake()
        inherited = [room for room in taken.rooms if not room.asleep and room.code not in taken.gifts]
        if inherited or any(placement.holders[game] != self._node for game in taken.games):
            log.info("Took over %d rooms. Queues on this node: %s", len(inherited), ", ".join(taken.games) or "none")
            placement.holders |= dict.fromkeys(taken.games, self._node)
            self._poke_all()

        self._warn_of_waiting_rooms(taken.too_new - games_newer_elsewhere(own, placement.others))

    def _warn_of_waiting_rooms(self, games: set[str]) -> None:
        for game in sorted(games - self._too_new):
            log.warning("Rooms of %s wait for a node with a newer version of it than any that is running", game)
        self._too_new = games

    def _pass_on_rooms_set_aside(self) -> None:
        """A node with another version of the game may be able to run them."""
        core, own = self._core, self._about()
        for game, version in core.hub.versions_set_aside():
            node = better_node(game, version, own, self._placement.others)
            if node is not None and not self._availability.stopping:
                log.info("The rooms of version %d of %s that are set aside go to node %d", version, game, node)
                core.hub.give_rooms_set_aside(game, version, node)
                core.runner.wake()

    def _poke_all(self) -> None:
        self._peers.poked.set()
        self._peers.poke(self._placement.others)

    async def _watch_beats(self, state: ClusterState, began: float) -> None:
        before, now = self._beats, self._now()
        self._beats = {
            node: before[node] if node in before and before[node][0] == beat else (beat, now)
            for node, (beat, _) in state.nodes.items()
        }
        for node, (beat, since) in self._beats.items():
            if began > since + EVICT_SECONDS:
                log.warning("Node %d has not kept its lease, and is evicted", node)
                await self._database.run(leases.evict, node, beat)
                self._poke_all()

    def _watch_links(self) -> None:
        """Without the broker all nodes wait. One that alone lacks it steps aside, or its rooms would be stuck."""
        peers, others, now = self._peers, self._placement.others, self._now()
        if others and not peers.linked:
            self._availability.halt("broker", peers.broker.trouble)
        else:
            self._availability.resume("broker")
        # Of two nodes that both have the broker, the younger one steps aside.
        unheard = [
            node
            for node, about in others.items()
            if about.linked and not peers.hears(node) and (not peers.linked or node < self._node)
        ]
        alive = [node for node in unheard if now < self._beats[node][1] + LEASE_SECONDS]
        self._apart_since = {node: self._apart_since.get(node, now) for node in alive}
        if any(now > since + APART_SECONDS for since in self._apart_since.values()):
            log.error("This node does not hear others that have the broker, so it gives up its rooms")
            raise Evicted
