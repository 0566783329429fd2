"""The socket's side of the relay: finds the node that an event is for, and follows a room that changes nodes."""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from gameserver.cluster.finder import Finder
from gameserver.cluster.messages import PLACE, Arrive, ComeBack, Deliver, Depart, Event, Gone, Place
from gameserver.cluster.peers import Peers
from gameserver.cluster.visitors import Visitors
from gameserver.game.refusals import Rejected
from gameserver.rooms.directory import Fleeting, Message
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.limits import Limits
from gameserver.runtime.runner import Runner
from gameserver.runtime.sessions import Session

MAX_QUEUED = 64  # of one connection, behind an event that is finding its node
MAX_UNANSWERED = 2000
RETRY_SECONDS = 0.2
_PLACING = frozenset(["create_game", "search_game", "join", "watch", "leave"])

log = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class Route:
    session: Session
    node: int  # whose hub has the connection
    place: Place = field(default_factory=Place)  # on another node, as of its last commit
    search: Sequence[object] = ()  # the arguments of its last `search_game`
    unanswered: list[int] = field(default_factory=list)
    queue: deque[tuple[int | None, str, Sequence[object]]] = field(default_factory=deque)
    task: asyncio.Task[None] | None = None
    lost: bool = False  # its node has gone, and its place is still to be found again
    closed: bool = False


class Edge:
    """A node's `Front`. A connection is in one hub at a time, and its events keep their order."""

    def __init__(
        self, runner: Runner, peers: Peers, finder: Finder, visitors: Visitors, accounts: Accounts, limits: Limits
    ) -> None:
        self._runner, self._peers, self._finder, self._visitors = runner, peers, finder, visitors
        self._accounts, self._limits = accounts, limits
        self._own = peers.node
        self._routes: dict[str, Route] = {}
        peers.handlers[Deliver] = self._deliver

    @property
    def answered(self) -> bool:
        return not any(route.unanswered for route in self._routes.values())

    def request(self, session: Session, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        if (route := self._routes.get(session.peer.id)) is None:
            route = self._routes[session.peer.id] = Route(session, self._own)
        direct = route.task is None and event not in _PLACING
        if direct and route.node == self._own:
            self._runner.request(session, ack, event, arguments)
            return
        try:
            self._limits.events.spend(route)
            self._runner.check_available()
            if direct:
                self._forward(route, ack, event, arguments)
            elif route.lost or len(route.queue) >= MAX_QUEUED:
                raise Rejected("unavailable")
            else:
                route.queue.append((ack, event, arguments))
                self._start(route)
        except Rejected as refusal:
            self._runner.refuse(session, ack, refusal)

    def close_session(self, session: Session) -> None:
        if (route := self._routes.get(session.peer.id)) is not None:
            route.closed = True
            if route.task is not None:
                return
            del self._routes[session.peer.id]
            if self._runner.status != "stopping":  # or the others hold its seat, as this node leaves
                self._peers.tell(route.node, Gone(session.peer.id))
        self._runner.close_session(session)

    def lose(self, node: int) -> None:
        for route in self._routes.values():
            if route.node == node:
                route.node, route.lost = self._own, True
                self._start(route)

    def _deliver(self, sender: int, delivery: Deliver) -> None:
        if (route := self._routes.get(delivery.sid)) is None or route.node != sender:
            return
        messages: list[Message] = []
        for name, data, fleeting in delivery.messages:
            if name == PLACE:
                route.place = msgspec.msgpack.decode(data or b"", type=Place)
                continue
            if isinstance(name, int):
                with suppress(ValueError):
                    route.unanswered.remove(name)
            elif name == "game_ended":  # the player may ask for the reward before the notice of it is read
                self._accounts.forget(route.session.account)
            messages.append(Fleeting((str(name), data or b"")) if fleeting else (name, data))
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

    # What has to wait for other nodes, in one task for each connection

    def _start(self, route: Route) -> None:
        route.task = route.task or asyncio.create_task(self._work(route))

    async def _work(self, route: Route) -> None:
        while route.queue or route.lost:
            ack = None
            try:
                if route.lost:
                    await self._recover(route)
                else:
                    ack, event, arguments = route.queue.popleft()
                    await self._place(route, ack, event, arguments)
            except Rejected as refusal:
                self._runner.refuse(route.session, ack, refusal)
            except Exception:
                log.exception("An event found no node")
                self._runner.refuse(route.session, ack, Rejected("server_error"))
        route.task = None
        if route.closed:
            self.close_session(route.session)

    async def _place(self, route: Route, ack: int | None, event: str, arguments: Sequence[object]) -> None:
        session = route.session
        if event in _PLACING:
            place = self._visitors.place_of(session) if route.node == self._own else route.place
            target = await self._finder.node_for(session, event, arguments, place)
            if target not in (None, route.node) and not route.lost:
                assert target is not None
                await self._move(route, target)
            if route.lost:
                raise Rejected("unavailable")
            if event == "search_game" and not place.searching:
                route.search = arguments
            self._peers.tell(route.node, self._introduce(route))
        if route.node == self._own:
            self._runner.request(session, ack, event, arguments)
        else:
            self._forward(route, ack, event, arguments)

    async def _move(self, route: Route, target: int) -> None:
        session = route.session
        if route.node == self._own:
            place = await self._visitors.release(session)
        else:
            place = await self._peers.ask(route.node, Depart(session.peer.id), Place)
        route.node, route.place = target if target in self._peers.members else self._own, place
        if route.node == self._own:
            session.found, session.loadout = place.found, place.loadout
        if route.node != target:
            raise Rejected("unavailable")

    def _introduce(self, route: Route) -> Arrive:
        session = route.session
        who = session.account, session.name, dict(session.profiles), dict(session.skills)
        return Arrive(session.peer.id, session.peer.address, *who, session.returns, session.charged, route.place)

    async def _recover(self, route: Route) -> None:
        """Acknowledgements come last, so that the view shows by then whether their events took place."""
        session, unanswered, route.unanswered = route.session, route.unanswered, []
        while route.lost and not route.closed:
            try:
                await self._find_place(route)
            except Rejected:
                await asyncio.sleep(RETRY_SECONDS)
        route.lost = False
        for ack in unanswered:
            self._runner.refuse(session, ack, Rejected("interrupted"))

    async def _find_place(self, route: Route) -> None:
        """Raises `Rejected`, with the route still lost, if it is to be tried again."""
        session, place = route.session, route.place
        owner, search = None, msgspec.json.encode(route.search)
        if place.searching:
            owner = await self._finder.node_for(session, "search_game", route.search)
        elif place.code is not None:
            owner = (await self._finder.find(place.code, session.account))[0]
        back = False
        if owner == self._own:
            back = self._visitors.come_back(session, place, search)
            await self._runner.flush()
        elif owner is not None:
            route.node = owner
            try:
                back = await self._peers.ask(owner, ComeBack(self._introduce(route), search), bool)
            except Rejected:
                self._peers.tell(owner, Gone(session.peer.id))
                route.node = self._own
                raise
            if route.node != owner:
                raise Rejected("unavailable")
        if (place.searching or place.code is not None) and not back:
            self._peers.tell(route.node, Gone(session.peer.id))
            route.node = self._own
            session.peer.deliver([("stop_searching" if place.searching else "game_cancelled", None)])
        if not back:
            session.found, session.loadout = place.found, place.loadout
            session.dismissed = place.dismissed or place.code is not None
        route.lost = False
