"""The transports over a network: the Socket.IO connection, and datagrams beside it."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import socketio

from gameserver.client.input_checks import InputChecks
from gameserver.client.tasks import Tasks
from gameserver.netcode.datagrams import read_datagram, write_datagram
from gameserver.netcode.link import Message

MAX_QUEUED_MESSAGES = 256
BIND_TRIES, BIND_SECONDS = 10, 0.3
# When no datagram has arrived for this long, messages go by the socket again.
SILENCE_SECONDS = 2.5


class SocketTransport:
    def __init__(self, get_sio: Callable[[], socketio.AsyncClient | None], checks: InputChecks | None = None) -> None:
        """`get_sio` gives None while nothing is to be sent."""
        self._get_sio = get_sio
        self._checks = checks
        self._arrived: deque[Message] = deque(maxlen=MAX_QUEUED_MESSAGES)
        self._sending = Tasks()

    def receive(self, event: str, data: Any) -> None:
        self._arrived.append((event, data))

    def send(self, event: str, data: Any) -> bool:
        sio = self._get_sio()
        if sio is None or not sio.namespaces or len(self._sending) >= MAX_QUEUED_MESSAGES:
            return False
        self._sending.spawn(self._emit(sio, event, data))
        return True

    def poll(self) -> list[Message]:
        return [self._arrived.popleft() for _ in range(len(self._arrived))]

    def close(self) -> None:
        self._arrived.clear()

    async def _emit(self, sio: socketio.AsyncClient, event: str, data: Any) -> None:
        callback = None if self._checks is None else self._checks.callback_for(event)
        # The connection may have ended since `send` was called.
        with suppress(socketio.exceptions.SocketIOError):
            await sio.emit(event, data, callback=callback)


class UdpTransport(asyncio.DatagramProtocol):
    """The socket carries what is too large, and everything while no datagram gets through."""

    def __init__(self, socket: SocketTransport, on_arrival: Callable[[], None]) -> None:
        self._socket, self._on_arrival = socket, on_arrival
        self._endpoint: asyncio.DatagramTransport | None = None
        self._key = ""
        self._last_received_at = 0.0

    @property
    def active(self) -> bool:
        return bool(self._key) and time.monotonic() < self._last_received_at + SILENCE_SECONDS

    async def bind(self, url: str, answer: Mapping[str, Any]) -> None:
        """`answer` is that of `get_udp_ticket`, from the server at `url`."""
        self.close()
        address, ticket = (urlsplit(url).hostname or "", answer["port"]), answer["ticket"]
        endpoint, _ = await asyncio.get_running_loop().create_datagram_endpoint(lambda: self, remote_addr=address)
        self._endpoint = endpoint
        for _try in range(BIND_TRIES):
            if self._key or endpoint.is_closing():
                return
            endpoint.sendto(write_datagram(ticket, "bind", None) or b"")
            await asyncio.sleep(BIND_SECONDS)

    def datagram_received(self, data: bytes, addr: Any) -> None:
        key, event, argument = read_datagram(data) or ("", "", None)
        if key == self._key and event:
            self._last_received_at = time.monotonic()
            if event == "bound":
                self._key = str(argument)
            else:
                self._socket.receive(event, argument)
                self._on_arrival()

    def send(self, event: str, data: Any) -> bool:
        packed = write_datagram(self._key, event, data)
        # While the path is silent, a ping goes both ways, to find out whether datagrams get through again.
        worth_trying = self.active or (bool(self._key) and event == "ping")
        if worth_trying and self._endpoint is not None and packed is not None:
            self._endpoint.sendto(packed)
            if self.active:
                return True
        return self._socket.send(event, data)

    def poll(self) -> list[Message]:
        return self._socket.poll()

    def close(self) -> None:
        if self._endpoint is not None:
            self._endpoint.close()
        self._endpoint, self._key = None, ""
