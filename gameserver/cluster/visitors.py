"""The room's side of the relay: sessions whose sockets are on other nodes."""

from collections.abc import Sequence

import msgspec

from gameserver.adapters.outbox import Messages
from gameserver.adapters.placing import PLACING
from gameserver.adapters.session import DroppableMessage, Message, Session
from gameserver.cluster.messages import LOCATION, ComeBack, Deliver, Depart, Disconnected, Event, Introduce, Location
from gameserver.cluster.peers import Peers
from gameserver.game.refusals import Rejected
from gameserver.runtime.core import Core

_read_arguments = msgspec.json.Decoder(list[object]).decode


class RemotePeer:
    """A visitor's `Peer`."""

    def __init__(self, peers: Peers, node: int, who: Introduce) -> None:
        self.id, self.address = who.sid, who.address
        self.location: Location | None = None
        """What the socket's node was last told."""
        self._peers, self._node = peers, node

    def deliver(self, messages: Sequence[Message]) -> None:
        flat = [(message[0], message[1], type(message) is DroppableMessage) for message in messages]
        if not self._peers.reaches(self._node):
            flat = [message for message in flat if not message[2]]
        if flat:
            self._peers.tell(self._node, Deliver(self.id, flat))

    def heard_within(self, seconds: float) -> bool:
        return self._peers.hears(self._node, seconds)

    def udp_ticket(self, session: Session) -> bytes:
        raise Rejected("no_udp")

    def dismiss(self) -> None:
        raise AssertionError("A visitor is on no roster: its own node closes it")


def add_locations(messages: Messages) -> None:
    """Each visitor's location leaves with the commit that makes it true."""
    for session, own in messages.items():
        peer = session.peer
        if type(peer) is RemotePeer and (location := Location.of(session)) != peer.location:
            peer.location = location
            own.append((LOCATION, msgspec.msgpack.encode(location)))


class Visitors:
    def __init__(self, core: Core, peers: Peers) -> None:
        self._runner, self._adapter, self._dispatcher = core.runner, core.adapter, core.dispatcher
        self._peers = peers
        self._sessions: dict[int, dict[str, Session]] = {}  # By node, and then by the socket's id.
        peers.subscribe(Introduce, self._introduce)
        peers.subscribe(Event, self._event)
        peers.subscribe(Disconnected, self._disconnected)
        peers.subscribe(Depart, self._depart)
        peers.subscribe(ComeBack, self._come_back)
        peers.subscribe_to_losses(self._lose)

    def __len__(self) -> int:
        return sum(map(len, self._sessions.values()))

    # These two serve this node's own sessions as well.

    async def release(self, session: Session) -> Location:
        """Let a session go to another node, once it has had all its messages. Raises `Rejected` if it is busy."""
        self._adapter.release(session, self._runner.admit())
        await self._runner.flush()
        return Location.of(session)

    def come_back(self, session: Session, location: Location, search: bytes) -> bool:
        """Into its room or its queue, which has changed nodes. Raises `Rejected` if it is to be tried again."""
        now = self._runner.admit()
        self._runner.wake()
        if location.code is not None:
            return self._adapter.come_back(session, location.code, location.watching, now)
        try:
            self._adapter.request(session, "search_game", _read_arguments(search), now)
        except Rejected:
            return False
        return True

    def _introduce(self, sender: int, who: Introduce) -> Session:
        sessions = self._sessions.setdefault(sender, {})
        if (session := sessions.get(who.sid)) is None:
            peer = RemotePeer(self._peers, sender, who)
            session = sessions[who.sid] = Session(who.account, who.name, peer=peer, returns=who.returns, node=sender)
            who.location.carry_over(session)
        session.name, session.profiles, session.skills = who.name, who.profiles, who.skills
        session.stored_seats = who.stored_seats
        who.manner.carry_over(session)
        return session

    def _event(self, sender: int, event: Event) -> None:
        session = self._sessions[sender][event.sid]
        try:
            arguments = _read_arguments(event.arguments)
        except RecursionError as error:
            self._dispatcher.refuse(session, event.ack, Rejected("bad_request", cause=error))
            return
        self._dispatcher.request(session, event.ack, event.name, arguments)
        if event.ack is None and event.name in PLACING:
            # It may have moved without being sent anything, and its location must still go out.
            self._adapter.outbox.messages.setdefault(session, [])

    def _disconnected(self, sender: int, message: Disconnected) -> None:
        if (session := self._sessions.get(sender, {}).pop(message.sid, None)) is not None:
            self._dispatcher.disconnect(session)

    async def _depart(self, sender: int, question: Depart) -> Location:
        if (session := self._sessions.get(sender, {}).get(question.sid)) is None:
            return Location()
        location = await self.release(session)
        self._sessions.get(sender, {}).pop(question.sid, None)
        return location

    async def _come_back(self, sender: int, question: ComeBack) -> bool:
        if sender not in self._peers.members:
            raise Rejected("unavailable")
        is_back = self.come_back(self._introduce(sender, question.who), question.who.location, question.search)
        await self._runner.flush()
        return is_back

    def _lose(self, node: int) -> None:
        self._adapter.cut_off(self._sessions.pop(node, {}).values(), self._runner.now())
        self._runner.wake()
