"""The socket's side of the relay: finds the node that an event is for, and follows a room that changes nodes."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import msgspec

from gameserver.adapters.placing import MAY_TAKE_A_STAKE, PLACING
from gameserver.adapters.protocol2 import updates
from gameserver.adapters.protocol2.messages import PLACE
from gameserver.adapters.session import DroppableMessage, Message, Session
from gameserver.cluster.finder import Finder
from gameserver.cluster.messages import (
    LOCATION,
    ComeBack,
    Deliver,
    Depart,
    Disconnected,
    Event,
    Introduce,
    Location,
    Manner,
)
from gameserver.cluster.peers import Peers
from gameserver.cluster.visitors import Visitors
from gameserver.game.refusals import Rejected
from gameserver.runtime.core import Core
from gameserver.runtime.session_queues import SessionQueues
from gameserver.storage import profiles

MAX_UNANSWERED = 2000
RETRY_SECONDS = 0.2

_READS_PROFILE = MAY_TAKE_A_STAKE - PLACING


@dataclass(eq=False, slots=True)
class Route:
    session: Session
    node: int
    """The node whose hub has the session."""
    location: Location = field(default_factory=Location)
    """On another node, as of that node's last commit."""
    search: Sequence[object] = ()
    """The arguments of its last `search_game`."""
    unanswered: list[int] = field(default_factory=list)
    lost: bool = False
    """Its node has gone, and its room or queue is still to be found again."""
    closed: bool = False


class Router:
    """A node's `EventSink`. A session is in one hub at a time, and its events keep their order."""

    def __init__(self, core: Core, peers: Peers, finder: Finder, visitors: Visitors) -> None:
        self._core = core
        self._dispatcher = core.dispatcher
        self._peers = peers
        self._finder = finder
        self._visitors = visitors
        self._own = peers.node
        self._queues = SessionQueues(core.dispatcher)
        self._routes: dict[str, Route] = {}  # By the socket's id.
        peers.subscribe(Deliver, self._deliver)
        peers.subscribe_to_losses(self._lose)

    @property
    def all_answered(self) -> bool:
        return not any(route.unanswered for route in self._routes.values())

    def request(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        if (route := self._routes.get(session.peer.id)) is None:
            route = self._routes[session.peer.id] = Route(session, self._own)
        must_wait = session in self._queues.waiting or event in PLACING or self._needs_profile(route, event)
        if not must_wait and route.node == self._own:
            self._dispatcher.request(session, ack, event, arguments)
            return
        try:
            self._core.limits.events.spend(route)
            self._core.runner.admit()
            if route.lost:
                raise Rejected("unavailable")
            if must_wait:
                self._queues.add_event(session, ack, partial(self._request_in_turn, route, ack, event, arguments))
            else:
                self._forward(route, ack, event, arguments)
        except Rejected as refusal:
            self._dispatcher.refuse(session, ack, refusal)

    def close_session(self, session: Session) -> None:
        if (route := self._routes.get(session.peer.id)) is not None:
            route.closed = True
            self._queues.after_all(session, partial(self._close, route))

    def _close(self, route: Route) -> None:
        del self._routes[route.session.peer.id]
        # When this node stops, the others hold its players' seats instead.
        if not self._core.availability.stopping:
            self._peers.tell(route.node, Disconnected(route.session.peer.id))
        self._dispatcher.disconnect(route.session)

    def _deliver(self, sender: int, delivery: Deliver) -> None:
        route = self._routes.get(delivery.sid)
        if route is None or route.node != sender:
            return
        messages: list[Message] = []
        for name, data, droppable in delivery.messages:
            if name == LOCATION:
                route.location = msgspec.msgpack.decode(data or b"", type=Location)
                continue
            if isinstance(name, int):
                with suppress(ValueError):
                    route.unanswered.remove(name)
            elif name in ("game_ended", PLACE):
                # The player may ask for the reward before this node has read the notice of it.
                self._core.accounts.forget(route.session.account)
            messages.append(DroppableMessage((str(name), data or b"")) if droppable else (name, data))
        route.session.peer.deliver(messages)

    def _forward(self, route: Route, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        if not self._peers.reaches(route.node) or len(route.unanswered) >= MAX_UNANSWERED:
            raise Rejected("unavailable")
        try:
            message = Event(route.session.peer.id, ack, event, msgspec.json.encode(arguments))
        except RecursionError as error:
            raise Rejected("bad_request", cause=error) from None
        if ack is not None:
            route.unanswered.append(ack)
        self._peers.tell(route.node, message)

    # Events that have to wait for other nodes

    async def _request_in_turn(self, route: Route, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        session = route.session
        if event in PLACING:
            session.stored_seats = ()
            location = Location.of(session) if route.node == self._own else route.location
            target = await self._finder.node_for(session, location, event, arguments)
            if target is not None and target != route.node and not route.lost:
                await self._move(route, target)
            if route.lost:
                raise Rejected("unavailable")
            if event == "search_game" and not location.searching:
                route.search = arguments
            self._peers.tell(route.node, self._introduction(route))
        elif self._needs_profile(route, event):
            # The last match's reward was paid on the room's node, and this one may not have read the notice yet.
            session.profiles = await self._core.database.look_up(profiles.read_all, session.account)
            if route.lost:
                raise Rejected("unavailable")
            self._peers.tell(route.node, self._introduction(route))
        if route.node == self._own:
            self._dispatcher.request(session, ack, event, arguments)
        else:
            self._forward(route, ack, event, arguments)

    def _needs_profile(self, route: Route, event: str) -> bool:
        """Whether the event has another node read the profile of a player who is already seated there."""
        return route.node != self._own and event in _READS_PROFILE and route.session.protocol == 2

    async def _move(self, route: Route, target: int) -> None:
        session = route.session
        if route.node == self._own:
            route.location = await self._visitors.release(session)
        else:
            route.location = await self._peers.ask(route.node, Depart(session.peer.id), Location)
        route.node = target if target in self._peers.members else self._own
        if route.node == self._own:
            route.location.carry_over(session)
        if route.node != target:
            raise Rejected("unavailable")

    def _introduction(self, route: Route) -> Introduce:
        session, peer = route.session, route.session.peer
        who = session.account, session.name, dict(session.profiles), dict(session.skills)
        return Introduce(
            peer.id, peer.address, *who, session.returns, list(session.stored_seats), route.location, Manner.of(session)
        )

    # When the node with a session's room is lost

    def _lose(self, node: int) -> None:
        for route in self._routes.values():
            if route.node == node:
                route.node, route.lost = self._own, True
                self._queues.add_first(route.session, partial(self._recover, route))

    async def _recover(self, route: Route) -> None:
        """Acknowledgements come last, so that the view shows by then whether their events took place."""
        unanswered, route.unanswered = route.unanswered, []
        while route.lost and not route.closed:
            try:
                await self._find_again(route)
            except Rejected:
                await asyncio.sleep(RETRY_SECONDS)
        route.lost = False
        for ack in unanswered:
            self._dispatcher.refuse(route.session, ack, Rejected("interrupted"))

    async def _find_again(self, route: Route) -> None:
        """Raises `Rejected`, with the route still lost, if it is to be tried again."""
        session, location = route.session, route.location
        owner = None
        if location.searching:
            owner = await self._finder.node_for(session, location, "search_game", route.search)
        elif location.code is not None:
            owner = await self._finder.find_room(location.code)
        if owner is None or not await self._come_back(route, owner):
            self._peers.tell(route.node, Disconnected(session.peer.id))
            route.node = self._own
            location.carry_over(session)
            if location.searching:
                session.peer.deliver([("stop_searching", None)])
            elif location.code is not None and session.protocol == 2:
                session.peer.deliver(updates.out_of(location.code, "closed"))
            elif location.code is not None:
                session.peer.deliver([("game_cancelled", None)])
                session.shows_old_room = True
        route.lost = False

    async def _come_back(self, route: Route, owner: int) -> bool:
        session, search = route.session, msgspec.json.encode(route.search)
        if owner == self._own:
            is_back = self._visitors.come_back(session, route.location, search)
            await self._core.runner.flush()
            return is_back
        route.node = owner
        try:
            is_back = await self._peers.ask(owner, ComeBack(self._introduction(route), search), bool)
        except Rejected:
            self._peers.tell(owner, Disconnected(session.peer.id))
            route.node = self._own
            raise
        if route.node != owner:
            # That node has been lost as well.
            raise Rejected("unavailable")
        return is_back
