"""Admits Socket.IO clients, signs them in, and hands their events to the cluster."""

from collections import Counter
from collections.abc import Callable, Sequence

from aiohttp import web

from gameserver.adapters.notices import Notice, notice_messages
from gameserver.adapters.protocol2.connection import Connection
from gameserver.adapters.session import DroppableMessage, Message, Session
from gameserver.adapters.usual_events import CONFIRM, INPUT
from gameserver.game.refusals import Rejected
from gameserver.runtime.cluster import EventSink
from gameserver.runtime.core import Core
from gameserver.runtime.player_notices import check_not_muted, worded
from gameserver.runtime.running_time import Deadline
from gameserver.runtime.settings import Settings
from gameserver.transports.callers import address_of, bearer_of
from gameserver.transports.handshake import protocol_of, read_auth
from gameserver.transports.packets import is_malformed, read_event, split_event
from gameserver.transports.refusals import as_refusal
from gameserver.transports.socket import Socket
from gameserver.transports.udp import Datagrams
from gameserver.transports.wire import Wire

_USUAL = INPUT, CONFIRM


class Sockets:
    def __init__(self, core: Core, events: EventSink, datagrams: Datagrams | None, settings: Settings) -> None:
        self.core = core
        self.events = events
        self.datagrams = datagrams
        self.settings = settings
        self.wire = Wire(self._accept, settings.ping_seconds, settings.node_name)
        self._open: Counter[str] = Counter()  # By address.

    def _accept(self, request: web.Request, socket: Socket) -> "SocketPeer":
        address = address_of(request)
        # A refusal here has a proxy try another node, and a client try again.
        if not self.core.availability.can_play:
            raise Rejected("unavailable")
        if len(self.wire) >= self.settings.max_sockets or self._open[address] == self.core.limits.sockets_per_address:
            raise Rejected("too_many_sockets")
        self._open[address] += 1
        return SocketPeer(self, socket, address, bearer_of(request))

    def release(self, address: str) -> None:
        self._open[address] -= 1
        if not self._open[address]:
            del self._open[address]


class SocketPeer:
    """The listener of one socket, and the peer of its session."""

    __slots__ = (
        "_allowance_key",
        "_bearer",
        "_connection",
        "_core",
        "_datagrams",
        "_deadline",
        "_events",
        "_protocol",
        "_session",
        "_socket",
        "_sockets",
        "_streaming",
        "address",
        "deliver",
        "id",
    )
    deliver: Callable[[Sequence[Message]], None]
    """Unless snapshots go by datagram, it is the carrier's own method, so that a message takes no step here."""

    def __init__(self, sockets: Sockets, socket: Socket, address: str, bearer: str) -> None:
        """The bearer token is that of the first request, since a browser cannot put one on the upgrade."""
        self.id = socket.sid
        self.address = address
        self._sockets = sockets
        self._core, self._events, self._datagrams = sockets.core, sockets.events, sockets.datagrams
        self._socket = socket
        self._bearer = bearer
        # A limit keeps its keys for a while, and must not keep this object.
        self._allowance_key = object()
        self._protocol = 1  # The one that its last handshake asked for.
        self._session: Session | None = None
        self._connection: Connection | None = None  # In protocol 2, it takes the events in place of the session.
        self._streaming: Session | None = None  # The one that has asked for datagrams.
        self._deadline: Deadline | None = Deadline(sockets.settings.sign_in_seconds, socket.end)
        self.carrier_changed()

    async def sign_in(self, auth: object) -> Rejected | None:
        self._protocol = protocol_of(auth)
        try:
            asked = read_auth(auth)
            session = await self._core.accounts.open_session(self._bearer if asked.token is None else asked.token, self)
        except Exception as error:
            refusal = as_refusal(error)
            self._core.metrics.note_refusal(refusal.code)
            return refusal
        self._cancel_deadline()
        session.returns = asked.returns
        if self._socket.closed:
            self._core.roster.remove(session)
            return None
        self._session = session
        if self._protocol == 2:
            session.protocol, session.wants_actions = 2, asked.actions
            self._connection = Connection(session, self._events, self._core.seatings.announce)
            self._core.seatings.add(self._connection)
        return None

    def greet(self) -> None:
        if (session := self._session) is not None:
            session.hear_notice = self._hear_notice
            for notice in self._core.accounts.notices_for(session.mute):
                self._hear_notice(notice)

    def _hear_notice(self, notice: Notice) -> None:
        self.deliver(notice_messages(worded(notice, self._core.adapter.default_texts), self._protocol))
        if notice.kind != "banned":
            return
        if self._connection is not None:
            self._connection.put_out_banned()
        else:
            # The socket closes at once, sooner than its room could tell it.
            self.deliver([("game_cancelled", None)])

    def sign_out(self) -> bool:
        """In protocol 2 the socket stays open for another handshake. Protocol 1's clients may wait for it to close."""
        if self._connection is None:
            return False
        self._end_session()
        # Other nodes know a session by its peer's id, and may still send to the one that has ended.
        self.id += "+"
        self._deadline = Deadline(self._sockets.settings.sign_in_seconds, self._socket.end)
        return True

    def word(self, refusal: Rejected) -> bytes:
        texts = self._core.adapter.default_texts
        return texts.refusal_with_fields(refusal) if self._protocol == 2 else texts.refusal(refusal)

    def carrier_changed(self) -> None:
        self.deliver = self._socket.carrier.write_messages if self._streaming is None else self._deliver_with_datagrams

    def admit(self, frames: int) -> bool:
        """Even a refusal costs something, so a flood that goes on ends the socket."""
        rate = self._core.limits.frames
        try:
            rate.check(self.id, frames)
        except Rejected:
            return False
        rate.charge(self.id, frames)
        return True

    def receive(self, packet: bytes) -> None:
        if packet.startswith(_USUAL):
            connection = self._connection
            player = self._session if connection is None else connection.realtime_session()
            # A session has a stream only on the node that has its room.
            if player is not None and player.stream is not None:
                key = None if connection is None else self._allowance_key
                if self._core.dispatcher.take_usual(player, packet, key):
                    return
        ack, body = split_event(packet)
        if (session := self._session) is None:
            if ack is not None:
                self.deliver([(ack, self.word(Rejected("unauthorized")))])
            return
        try:
            event, arguments = read_event(packet, body)
            if event == "chat":
                check_not_muted(session.mute)
            if self._connection is not None:
                # Each of its sessions has an allowance too, and they must not add up.
                self._core.limits.events.spend(self._allowance_key)
                self._connection.request(ack, event, arguments)
                return
        except Rejected as refusal:
            self._core.dispatcher.refuse(session, ack, refusal)
            # With no acknowledgement to carry the refusal, only the socket's end tells that the client is broken.
            if ack is None and self._protocol == 2 and refusal.code == "bad_request" and is_malformed(body):
                self._socket.end()
        else:
            self._events.request(session, ack, event, arguments)

    def closed(self) -> None:
        self._cancel_deadline()
        self._sockets.release(self.address)
        self._end_session()

    def _cancel_deadline(self) -> None:
        if self._deadline is not None:
            self._deadline.cancel()
            self._deadline = None

    def _end_session(self) -> None:
        session, self._session = self._session, None
        connection, self._connection = self._connection, None
        if session is None:
            return
        session.hear_notice = None
        self._stop_datagrams()
        self._core.roster.remove(session)
        if connection is not None:
            self._core.seatings.remove(connection)
            connection.close()
        self._events.close_session(session)

    def _stop_datagrams(self) -> None:
        if self._datagrams is not None and self._streaming is not None:
            self._datagrams.forget(self._streaming)
        self._streaming = None
        self.carrier_changed()

    def heard_within(self, seconds: float) -> bool:
        return True

    def udp_ticket(self, session: Session) -> bytes:
        if self._datagrams is None or self._session is None:
            raise Rejected("no_udp")
        if session is not self._streaming:
            self._stop_datagrams()
        self._streaming = session
        self.carrier_changed()
        return self._datagrams.issue(session)

    def _deliver_with_datagrams(self, messages: Sequence[Message]) -> None:
        datagrams, session = self._datagrams, self._streaming
        assert datagrams is not None and session is not None
        rest = [each for each in messages if type(each) is not DroppableMessage or not datagrams.carry(session, each)]
        self._socket.carrier.write_messages(rest)

    def dismiss(self) -> None:
        self._socket.write([b"41"])
        self._socket.end()
