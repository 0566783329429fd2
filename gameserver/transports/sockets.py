"""Admits Socket.IO clients, signs them in, and hands their events to the runner."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from aiohttp import web

from gameserver.game.refusals import Rejected
from gameserver.rooms.directory import Fleeting, Message
from gameserver.runtime.accounts import Accounts
from gameserver.runtime.limits import Limits
from gameserver.runtime.runner import Runner
from gameserver.runtime.sessions import Front, Session
from gameserver.runtime.settings import Settings
from gameserver.transports.callers import address_of, bearer_of
from gameserver.transports.packets import read_event, split_event, write_messages
from gameserver.transports.refusals import as_refusal
from gameserver.transports.udp import Datagrams
from gameserver.transports.wire import Socket, Wire


class Sockets:
    def __init__(self, runner: Runner, accounts: Accounts, limits: Limits, settings: Settings) -> None:
        self.runner = runner
        self.front: Front = runner
        self.accounts = accounts
        self.settings = settings
        self.udp: Datagrams | None = None
        self.wire = Wire(self._accept, settings.ping_seconds, settings.node_name)
        self.limits = limits
        self._per_address = limits.sockets_per_address
        self._open: Counter[str] = Counter()

    def _accept(self, request: web.Request, socket: Socket) -> "Connection":
        address = address_of(request)
        if self.runner.status != "ok":  # so that a proxy tries another node, and a client tries again
            raise Rejected("unavailable")
        if len(self.wire) >= self.settings.max_sockets or self._open[address] == self._per_address:
            raise Rejected("too_many_sockets")
        self._open[address] += 1
        return Connection(self, socket, address, bearer_of(request))

    def release(self, address: str) -> None:
        self._open[address] -= 1
        if not self._open[address]:
            del self._open[address]


class Connection:
    """The listener of one socket, and the peer of its session."""

    __slots__ = ("_bearer", "_deadline", "_front", "_runner", "_session", "_socket", "_sockets", "address", "id")

    def __init__(self, sockets: Sockets, socket: Socket, address: str, bearer: str) -> None:
        self.id = socket.sid
        self.address = address
        self._sockets = sockets
        self._runner, self._front = sockets.runner, sockets.front
        self._socket = socket
        self._bearer = bearer  # from the first request: a browser cannot put it on the upgrade
        self._session: Session | None = None
        self._deadline = asyncio.get_running_loop().call_later(sockets.settings.sign_in_seconds, socket.end)

    async def sign_in(self, auth: object) -> tuple[str, str] | None:
        token = auth.get("token") if isinstance(auth, dict) else None
        try:
            session = await self._sockets.accounts.open_session(token if isinstance(token, str) else self._bearer, self)
        except Exception as error:
            refusal = as_refusal(error)
            self._runner.metrics.note_refusal(refusal.code)
            return self._runner.hub.default_texts.render(refusal.code, refusal.fields), refusal.code
        self._deadline.cancel()
        session.returns = isinstance(auth, dict) and auth.get("returns") is True
        if self._socket.closed:
            self._front.close_session(session)
        else:
            self._session = session
        return None

    def admit(self) -> bool:
        """Even a refusal costs something, so a flood that goes on ends the socket."""
        try:
            self._sockets.limits.frames.spend(self.id)
        except Rejected:
            self._socket.end()
            return False
        return True

    def receive(self, packet: bytes) -> None:
        ack, body = split_event(packet)
        if (session := self._session) is None:
            if ack is not None:
                self.deliver([(ack, self._runner.hub.default_texts.refusal(Rejected("unauthorized")))])
            return
        try:
            event, arguments = read_event(packet, body)
        except Rejected as refusal:
            self._runner.refuse(session, ack, refusal)
        else:
            self._front.request(session, ack, event, arguments)

    def closed(self) -> None:
        self._deadline.cancel()
        self._sockets.release(self.address)
        session, self._session = self._session, None
        if session is not None:
            if self._sockets.udp is not None:
                self._sockets.udp.forget(session)
            self._front.close_session(session)

    def udp_ticket(self) -> bytes:
        if self._sockets.udp is None or self._session is None:
            raise Rejected("no_udp")
        return self._sockets.udp.issue(self._session)

    def deliver(self, messages: Sequence[Message]) -> None:
        udp, session = self._sockets.udp, self._session
        if udp is not None and session is not None:
            messages = [each for each in messages if type(each) is not Fleeting or not udp.carry(session, each)]
        if self._socket.congested:
            messages = [message for message in messages if type(message) is not Fleeting]
        if messages:
            self._socket.write(write_messages(messages))

    def dismiss(self) -> None:
        self._socket.write([b"41"])
        self._socket.end()
