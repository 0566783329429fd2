"""Which node has a room, a game's queue, or the seat that a player was cut off from."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from gameserver.cluster.membership import Membership
from gameserver.cluster.messages import Has, Place, Strands
from gameserver.cluster.peers import Peers
from gameserver.cluster.visitors import Visitors
from gameserver.game.refusals import Rejected
from gameserver.rooms import events
from gameserver.rooms.codes import is_code, read_code
from gameserver.runtime.limits import Limits
from gameserver.runtime.runner import Runner
from gameserver.runtime.sessions import Session
from gameserver.storage.leases import GAME

WAIT_SECONDS = 10  # for something that is changing hands
RETRY_SECONDS = 0.05


class Finder:
    def __init__(
        self, runner: Runner, peers: Peers, membership: Membership, visitors: Visitors, limits: Limits
    ) -> None:
        self._hub, self._peers, self._membership, self._visitors = runner.hub, peers, membership, visitors
        self._own = peers.node
        self._wrong_codes = limits.wrong_codes

    async def node_for(
        self, session: Session, event: str, arguments: Sequence[object], place: Place | None = None
    ) -> int | None:
        """None if the connection's present node can answer, if only with a refusal."""
        try:
            wish = events.READERS[event].read(arguments)
            plugin = self._hub.game_of(wish) if isinstance(wish, events.GameChoice) else None
        except Rejected:
            return None
        if plugin is not None:
            node = await self.holder(plugin.name) if plugin.pinned or event == "search_game" else self._own
            if node == self._own and not self._hub.rooms.has_code:
                await self._membership.look_up()
            return node
        if isinstance(wish, events.JoinRoom | events.WatchRoom):
            return await self._guess(session, read_code(wish.code))
        return await self._stranding(session.account) if place == Place() else None

    async def holder(self, game: str) -> int:
        node = self._membership.holders[game] or await self._owner(GAME + game)
        if node is None or not (node == self._own or self._peers.reaches(node)):
            raise Rejected("unavailable")
        return node

    async def find(self, code: str, account: int) -> tuple[int | None, bool]:
        """The room's node, and whether the account has a place in the room."""
        node = self._own if code in self._hub.rooms else await self._owner(code) if is_code(code) else None
        if node is None:
            return None, False
        if node == self._own:
            there, placed = await self._visitors.has(node, Has(code, account))
        else:
            there, placed = await self._peers.ask(node, Has(code, account), tuple[bool, bool])
        return node if there else None, placed

    async def _owner(self, name: str) -> int | None:
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                while name in (owners := (await self._membership.look_up(name)).owners) and owners[name] is None:  # noqa: ASYNC110
                    await asyncio.sleep(RETRY_SECONDS)
        except TimeoutError:
            raise Rejected("unavailable") from None
        return owners.get(name)

    async def _guess(self, session: Session, code: str) -> int | None:
        """Counted here as `Runner.count_guess` does, so that guessing gains nothing from there being many nodes."""
        node, placed = await self.find(code, session.account)
        if not placed:
            self._wrong_codes.spend(session.peer.address)
            if node is not None:
                self._wrong_codes.refund(session.peer.address)
        session.charged = code
        return node

    async def _stranding(self, account: int) -> int | None:
        if self._hub.strands(account):
            return self._own
        for node in list(self._peers.members):
            with suppress(Rejected):
                if await self._peers.ask(node, Strands(account), bool):
                    return node
        return None
