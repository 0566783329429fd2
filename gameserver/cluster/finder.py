"""Which node has a room, a game's queues, or the seat that a player was cut off from."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from gameserver.adapters.placing import SEATING_EVENTS, choice_in, code_in
from gameserver.adapters.session import Session
from gameserver.cluster.membership import Membership
from gameserver.cluster.messages import FindLostSeat, FindRoom, Location, RoomAnswer
from gameserver.cluster.peers import Peers
from gameserver.cluster.placement import ClusterPlacement
from gameserver.game.refusals import Rejected
from gameserver.hub.codes import is_code
from gameserver.hub.placement import needs_single_node
from gameserver.runtime.core import Core
from gameserver.storage import rooms
from gameserver.storage.leases import GAME

# For something that is changing hands.
WAIT_SECONDS = 10
RETRY_SECONDS = 0.05


class Finder:
    def __init__(self, core: Core, peers: Peers, membership: Membership, placement: ClusterPlacement) -> None:
        self._core = core
        self._hub, self._entrance, self._protocol1 = core.hub, core.adapter.entrance, core.adapter.protocol1
        self._peers = peers
        self._membership = membership
        self._placement = placement
        self._own = peers.node
        peers.subscribe(FindRoom, self._answer_find_room)
        peers.subscribe(FindLostSeat, self._answer_find_lost_seat)

    async def node_for(
        self, session: Session, location: Location, event: str, arguments: Sequence[object]
    ) -> int | None:
        """For one of the `PLACING` events. None if the session's present node can answer, if only with a refusal.

        It reads the session's stored seats where the answer depends on them.
        """
        if event == "leave":
            is_nowhere = location.code is None and not location.searching and not location.shows_old_room
            return await self._node_for_lost_seat(session) if is_nowhere and session.protocol == 1 else None
        try:
            code = code_in(session, event, arguments) if event in ("join", "watch") else ""
            plugin = (
                None if event in ("join", "watch") else self._entrance.game_of(choice_in(session, event, arguments))
            )
        except Rejected:
            return None
        if self._core.limits.enabled and event in SEATING_EVENTS:
            await self._read_seats(session)
            if (spare := self._hub.sleeping_room_to_give_up(session.claimant)) is not None:
                await self.find_room(spare)
        if plugin is None:
            return await self._node_for_code(session, location, code)
        is_anywhere = event == "create_game" and not needs_single_node(plugin)
        node = self._own if is_anywhere else await self.holder(plugin.name)
        if node == self._own and not self._placement.spare_codes:
            await self._membership.look_up()
        return node

    async def holder(self, game: str) -> int:
        node = self._placement.holders[game] or await self._owner(GAME + game)
        if node is None or not (node == self._own or self._peers.reaches(node)):
            raise Rejected("unavailable")
        return node

    async def find_room(self, code: str) -> int | None:
        """The room's node. If the room was asleep, some node has woken it by then."""
        if not is_code(code):
            return None
        # Between the two questions, the room may fall asleep and be woken by another node.
        for _ in range(3):
            node = self._own if self._hub.holds(code) else await self._owner(code)
            if node is None:
                return None
            if node == self._own:
                answer = await self._answer_find_room(node, FindRoom(code))
            else:
                answer = cast(RoomAnswer, await self._peers.ask(node, FindRoom(code), str))
            if answer != "elsewhere":
                return node if answer == "here" else None
        raise Rejected("unavailable")

    async def _owner(self, name: str) -> int | None:
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                while True:
                    owners = (await self._membership.look_up(name)).owners
                    if self._hub.holds(name):
                        return self._own
                    if name not in owners or owners[name] is not None:
                        return owners.get(name)
                    await asyncio.sleep(RETRY_SECONDS)
        except TimeoutError:
            raise Rejected("unavailable") from None

    async def _node_for_code(self, session: Session, location: Location, code: str) -> int | None:
        """A wrong code is charged on the socket's own node, so that guessing gains nothing from there being many."""
        charges, payer = self._core.charges, (session.account, session.peer.address)
        try:
            charges.count_guess(*payer, exists=True, expected=code == location.found)
        except Rejected:
            await self._read_seats(session)
            if not any(seat.code == code for seat in session.stored_seats):
                raise
        # With no such room, a session that is free comes home, and this node's dispatcher charges the guess.
        is_free = location.code is None and not location.searching
        node = await self.find_room(code)
        if node is None and not is_free:
            charges.count_guess(*payer, exists=False, expected=code == location.found)
        return node or (self._own if is_free else None)

    async def _node_for_lost_seat(self, session: Session) -> int | None:
        await self._read_seats(session)
        lost_seats = self._protocol1.lost_seats(session)
        if len(lost_seats) == 1 and (node := await self.find_room(lost_seats[0])) is not None:
            return node
        if self._protocol1.has_dropped(session.account):
            return self._own
        for node in list(self._peers.members):
            with suppress(Rejected):
                if await self._peers.ask(node, FindLostSeat(session.account), bool):
                    return node
        return None

    async def _read_seats(self, session: Session) -> None:
        session.stored_seats = await self._core.database.look_up(rooms.seats_of, session.account)

    async def _answer_find_room(self, _sender: int, question: FindRoom) -> RoomAnswer:
        code = question.code
        if not self._hub.holds(code):
            # The room may have just fallen asleep here, or be this node's and not yet taken.
            await self._core.runner.flush()
            owners = (await self._membership.look_up(code)).owners
            if not self._hub.holds(code):
                return "nowhere" if owners.get(code, self._own) == self._own else "elsewhere"
        self._hub.keep_awake(code, self._core.clock.now())
        return "here"

    async def _answer_find_lost_seat(self, _sender: int, question: FindLostSeat) -> bool:
        return self._protocol1.has_dropped(question.account)
