"""The owner's side of the relay: connections whose sockets are on other nodes."""

from collections.abc import Sequence
from typing import cast

import msgspec

from gameserver.cluster.membership import Membership
from gameserver.cluster.messages import PLACE, Arrive, ComeBack, Deliver, Depart, Event, Gone, Has, Place, Strands
from gameserver.cluster.peers import Peers
from gameserver.game.refusals import Rejected
from gameserver.rooms.directory import Client, Fleeting, Message
from gameserver.runtime.runner import Runner
from gameserver.runtime.sessions import Session

_read_arguments = msgspec.json.Decoder(list[object]).decode


class Faraway:
    """A visitor's `Peer`."""

    def __init__(self, peers: Peers, node: int, who: Arrive) -> None:
        self.id, self.address = who.sid, who.address
        self.told: Place | None = None
        self._peers, self._node = peers, node

    def deliver(self, messages: Sequence[Message]) -> None:
        flat = [(message[0], message[1], type(message) is Fleeting) for message in messages]
        if not self._peers.reaches(self._node):
            flat = [message for message in flat if not message[2]]
        if flat:
            self._peers.tell(self._node, Deliver(self.id, flat))

    def heard_within(self, seconds: float) -> bool:
        return self._peers.hears(self._node, seconds)

    def udp_ticket(self) -> bytes:
        raise Rejected("no_udp")

    def dismiss(self) -> None:
        raise AssertionError("a visitor is on no roster: its own node closes it")


class Visitors:
    """Its questions take the asker's node and the question. This node's own connections ask them too."""

    def __init__(self, runner: Runner, peers: Peers, membership: Membership) -> None:
        self._runner, self._hub, self._peers, self._membership = runner, runner.hub, peers, membership
        self._sessions: dict[int, dict[str, Session]] = {}  # by node
        peers.handlers |= {Arrive: self._arrive, Event: self._event, Gone: self._gone, Has: self.has}
        peers.handlers |= {Strands: self._strands, Depart: self._depart, ComeBack: self._come_back}

    def __len__(self) -> int:
        return sum(map(len, self._sessions.values()))

    def lose(self, node: int) -> None:
        self._hub.cut_off(self._sessions.pop(node, {}).values(), self._runner.now())
        self._runner.wake()

    def mark(self, outbox: dict[Client, list[Message]]) -> None:
        """Each visitor's place leaves with the commit that makes it true."""
        for client, messages in outbox.items():
            if type(peer := cast(Session, client).peer) is Faraway and (place := self.place_of(client)) != peer.told:
                peer.told = place
                messages.append((PLACE, msgspec.msgpack.encode(place)))

    def heard_within(self, client: Client, seconds: float) -> bool:
        return type(peer := cast(Session, client).peer) is not Faraway or peer.heard_within(seconds)

    def place_of(self, client: Client) -> Place:
        table, rest = client.table, (client.dismissed, client.found, client.loadout)
        if table is None:
            return Place(None, False, client in self._hub.searching, *rest)
        return Place(table.room.record.code, client in table.spectators, False, *rest)

    async def has(self, _sender: int, question: Has) -> tuple[bool, bool]:
        rooms = self._hub.rooms
        if question.code not in rooms:
            await self._membership.look_up()  # it may be this node's, and not yet taken
        if (table := rooms.tables.get(question.code)) is None:
            return question.code in rooms, False
        record, account = table.room.record, question.account
        return True, table.room.seat_of(account) is not None or account in record.matched or record.run is not None

    async def release(self, session: Session) -> Place:
        self._runner.check_available()
        place = self.place_of(session)
        self._hub.release(session, self._runner.now())
        await self._runner.flush()
        return Place(found=place.found, loadout=place.loadout)

    def come_back(self, session: Session, place: Place, search: bytes) -> bool:
        """Into its room or its queue, which has changed nodes. Raises `Rejected` if it is to be tried again."""
        self._runner.check_available()
        self._runner.wake()
        if place.code is not None:
            return self._hub.come_back(session, place.code, place.watching, self._runner.now())
        try:
            self._hub.request(session, "search_game", _read_arguments(search), self._runner.now())
        except Rejected:
            return False
        return True

    def _arrive(self, sender: int, who: Arrive) -> Session:
        sessions = self._sessions.setdefault(sender, {})
        if (session := sessions.get(who.sid)) is None:
            peer = Faraway(self._peers, sender, who)
            session = sessions[who.sid] = Session(who.account, who.name, peer=peer, digest=b"", returns=who.returns)
            session.found, session.loadout, session.dismissed = who.place.found, who.place.loadout, who.place.dismissed
            if self._membership.others[sender].games == self._membership.games:  # so it can run what it is given
                session.node = sender
        session.name, session.profiles, session.skills = who.name, who.profiles, who.skills
        session.charged = who.charged
        return session

    def _event(self, sender: int, event: Event) -> None:
        session = self._sessions[sender][event.sid]
        try:
            arguments = _read_arguments(event.arguments)
        except RecursionError as error:
            self._runner.refuse(session, event.ack, Rejected("bad_request", cause=error))
            return
        self._runner.request(session, event.ack, event.name, arguments)
        if event.ack is None and event.name in ("leave", "search_game", "join"):
            self._hub.rooms.outbox.setdefault(session, [])  # it may have moved without being sent anything

    def _gone(self, sender: int, gone: Gone) -> None:
        if (session := self._sessions.get(sender, {}).pop(gone.sid, None)) is not None:
            self._runner.let_go(session)

    async def _strands(self, _sender: int, question: Strands) -> bool:
        return self._hub.strands(question.account)

    async def _depart(self, sender: int, question: Depart) -> Place:
        if (session := self._sessions.get(sender, {}).get(question.sid)) is None:
            return Place()
        place = await self.release(session)
        self._sessions.get(sender, {}).pop(question.sid, None)
        return place

    async def _come_back(self, sender: int, question: ComeBack) -> bool:
        if sender not in self._peers.members:
            raise Rejected("unavailable")
        back = self.come_back(self._arrive(sender, question.who), question.who.place, question.search)
        await self._runner.flush()
        return back
