"""Connects a room's netcode to the socket, and to datagrams if they are wanted."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from gameserver.client.socket import Socket
from gameserver.client.tasks import Tasks
from gameserver.client.transports import SocketTransport, UdpTransport
from gameserver.game.refusals import Rejected
from gameserver.netcode.session import Netcode


class Stream:
    def __init__(self, socket: Socket, tasks: Tasks, on_update: Callable[[], None], *, udp: bool) -> None:
        self._socket = socket
        self._tasks = tasks
        self._on_update = on_update
        # Inputs name no room, so those of a room that the socket is not in would move the player in another.
        self._is_open = False
        self._by_socket = SocketTransport(lambda: socket.sio if self._is_open else None)
        self._by_udp = UdpTransport(self._by_socket, self._update) if udp else None
        self._binding: asyncio.Task[None] | None = None
        self.net = Netcode(self._by_udp or self._by_socket, time.monotonic)

    @property
    def over_udp(self) -> bool:
        return self._by_udp is not None and self._by_udp.active

    def follow(self, document: Mapping[str, Any], change: Mapping[str, Any]) -> None:
        """Take what concerns the stream from a change of a realtime room."""
        # A whole document has both keys. After it, as in a new match, the server starts its snapshots afresh.
        if "match" in change or "you" in change:
            self.stop()
            self._is_open = True
            self.net.begin(document["you"], document["tick_seconds"])
            if self._by_udp is not None and document["phase"] == "playing":
                self._binding = self._tasks.spawn(self._bind(self._by_udp))
        self.net.paused = document["paused_by"] is not None

    def receive(self, event: str, data: Any) -> None:
        self._by_socket.receive(event, data)
        self._update()

    def stop(self) -> None:
        self._is_open = False
        if self._binding is not None:
            self._binding.cancel()
        self.net.transport.close()

    def _update(self) -> None:
        self.net.update()
        self._on_update()

    async def _bind(self, udp: UdpTransport) -> None:
        # If datagrams cannot be used, the socket carries everything.
        with suppress(Rejected, OSError):
            await udp.bind(self._socket.url, await self._socket.ask("get_udp_ticket", None))
