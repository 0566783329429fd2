"""Inputs and snapshots as datagrams, beside a signed-in socket."""

import asyncio
import secrets
from dataclasses import dataclass, field
from typing import Any, cast

import msgspec

from gameserver.adapters.session import DroppableMessage, Session
from gameserver.adapters.streams import STREAM_READERS
from gameserver.game.refusals import Rejected
from gameserver.netcode.datagrams import read_datagram, write_datagram
from gameserver.netcode.stream import Stream
from gameserver.runtime.clock import Clock
from gameserver.runtime.dispatcher import Dispatcher

TICKET_SECONDS = 10
# After this long without a confirmation, snapshots go by the socket again.
SILENCE_SECONDS = 2


@dataclass(eq=False)
class Binding:
    session: Session
    stream: Stream
    """It ends with the match, so that no datagram of one match is taken for another's."""
    expires_at: float
    ticket: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    key: str = field(default_factory=lambda: secrets.token_urlsafe(9))
    address: Any = None
    proven: bool = False
    """The key has come back, so the address is not forged."""
    heard_at: float = 0
    """The last sign that snapshots get through."""


class Datagrams(asyncio.DatagramProtocol):
    port: int

    def __init__(self, dispatcher: Dispatcher, clock: Clock) -> None:
        self._dispatcher = dispatcher
        self._clock = clock
        self._congested = False
        self._by_session: dict[Session, Binding] = {}
        self._by_secret: dict[str, Binding] = {}  # Each is under both its ticket and its key.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.DatagramTransport, transport)
        self.port = transport.get_extra_info("sockname")[1]

    def pause_writing(self) -> None:
        self._congested = True

    def resume_writing(self) -> None:
        self._congested = False

    def issue(self, session: Session) -> bytes:
        """The acknowledgement of `get_udp_ticket`. It ends the session's earlier binding."""
        if not session.in_realtime_room:
            raise Rejected("not_in_room")
        self.forget(session)
        binding = Binding(session, session.open_stream(), self._clock.now() + TICKET_SECONDS)
        self._by_session[session] = self._by_secret[binding.ticket] = self._by_secret[binding.key] = binding
        return msgspec.json.encode({"ticket": binding.ticket, "port": self.port})

    def forget(self, session: Session) -> None:
        if (binding := self._by_session.pop(session, None)) is not None:
            del self._by_secret[binding.ticket], self._by_secret[binding.key]

    def carry(self, session: Session, message: DroppableMessage) -> bool:
        """False if the message must go by the socket."""
        binding = self._by_session.get(session)
        if binding is None or not binding.proven or binding.stream is not session.stream:
            return False
        working = self._clock.now() <= binding.heard_at + SILENCE_SECONDS
        # A pong tries a silent path again, and goes by the socket as well.
        event, data = message
        sent = (working or event == "pong") and self._send(binding, event, msgspec.Raw(data))
        return sent and working

    def datagram_received(self, data: bytes, addr: Any) -> None:
        secret, event, argument = read_datagram(data) or ("", "", None)
        if (binding := self._by_secret.get(secret)) is None or binding.stream is not binding.session.stream:
            return
        if secret == binding.ticket:
            if event == "bind" and binding.address in (None, addr) and self._clock.now() < binding.expires_at:
                # The same address may ask again, in case the answer was lost.
                binding.address = addr
                self._send(binding, "bound", binding.key)
        elif addr == binding.address and event in STREAM_READERS:
            if event == "confirm" or not binding.proven:
                binding.heard_at, binding.proven, binding.expires_at = self._clock.now(), True, 0
            self._dispatcher.request(binding.session, None, event, [argument])

    def _send(self, binding: Binding, event: str, data: object) -> bool:
        packed = write_datagram("" if event == "bound" else binding.key, event, data)
        if packed is not None and not self._congested:
            self._transport.sendto(packed, binding.address)
        return packed is not None
