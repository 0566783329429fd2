"""Inputs and snapshots as datagrams, beside a signed-in socket."""

import asyncio
import secrets
from dataclasses import dataclass, field
from typing import Any, cast

import msgspec

from gameserver.game.refusals import Rejected
from gameserver.netcode.datagrams import read_datagram, write_datagram
from gameserver.netcode.history import Stream
from gameserver.rooms.directory import Fleeting
from gameserver.rooms.events import STREAM_READERS
from gameserver.runtime.runner import Runner
from gameserver.runtime.sessions import Session

TICKET_SECONDS = 10
SILENCE_SECONDS = 2  # after which snapshots go by the socket again


@dataclass(eq=False)
class Binding:
    session: Session
    stream: Stream  # it ends with the match, so that no datagram of one is taken for another's
    expires_at: float
    ticket: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    key: str = field(default_factory=lambda: secrets.token_urlsafe(9))
    address: Any = None
    proven: bool = False  # the key has come back, so the address is not forged
    heard_at: float = 0  # the last sign that snapshots get through


class Datagrams(asyncio.DatagramProtocol):
    port: int

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._congested = False
        self._by_session: dict[Session, Binding] = {}
        self._by_secret: dict[str, Binding] = {}  # each under its ticket and its key

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.DatagramTransport, transport)
        self.port = transport.get_extra_info("sockname")[1]

    def pause_writing(self) -> None:
        self._congested = True

    def resume_writing(self) -> None:
        self._congested = False

    def issue(self, session: Session) -> bytes:
        """The acknowledgement of `get_udp_ticket`. It ends the session's earlier binding."""
        if session.table is None or not session.table.room.plugin.realtime:
            raise Rejected("not_in_room")
        self.forget(session)
        binding = Binding(session, self._runner.hub.rooms.stream_of(session), self._runner.now() + TICKET_SECONDS)
        self._by_session[session] = self._by_secret[binding.ticket] = self._by_secret[binding.key] = binding
        return msgspec.json.encode({"ticket": binding.ticket, "port": self.port})

    def forget(self, session: Session) -> None:
        if (binding := self._by_session.pop(session, None)) is not None:
            del self._by_secret[binding.ticket], self._by_secret[binding.key]

    def carry(self, session: Session, message: Fleeting) -> bool:
        """False if the message must go by the socket."""
        binding = self._by_session.get(session)
        if binding is None or not binding.proven or binding.stream is not session.stream:
            return False
        working = self._runner.now() <= binding.heard_at + SILENCE_SECONDS
        # A pong tries a silent path again, and goes by the socket as well.
        event, data = message
        sent = (working or event == "pong") and self._send(binding, event, msgspec.Raw(data))
        return sent and working

    def datagram_received(self, data: bytes, addr: Any) -> None:
        secret, event, argument = read_datagram(data) or ("", "", None)
        if (binding := self._by_secret.get(secret)) is None or binding.stream is not binding.session.stream:
            return
        if secret == binding.ticket:
            if event == "bind" and binding.address in (None, addr) and self._runner.now() < binding.expires_at:
                binding.address = addr  # it may ask again, in case the answer was lost
                self._send(binding, "bound", binding.key)
        elif addr == binding.address and event in STREAM_READERS:
            if event == "confirm" or not binding.proven:
                binding.heard_at, binding.proven, binding.expires_at = self._runner.now(), True, 0
            self._runner.request(binding.session, None, event, [argument])

    def _send(self, binding: Binding, event: str, data: object) -> bool:
        packed = write_datagram("" if event == "bound" else binding.key, event, data)
        if packed is not None and not self._congested:
            self._transport.sendto(packed, binding.address)
        return packed is not None
