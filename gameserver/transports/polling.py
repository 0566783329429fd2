"""Engine.IO's long polling: packets are held until the client asks for them."""

import asyncio
from collections.abc import Callable, Sequence

from aiohttp import web

from gameserver.adapters.session import DroppableMessage, Message
from gameserver.transports.packets import MAX_BACKLOG_BYTES, message_packet

# python-engineio's client refuses an answer with more packets than this.
PACKETS_PER_POLL = 16
SEPARATOR = b"\x1e"
NOOP = b"6"


class Polling:
    __slots__ = ("_first_write_bytes", "_held", "_held_bytes", "_on_overflow", "_poll")

    def __init__(self, on_overflow: Callable[[], None]) -> None:
        # It is None once this is closed.
        self._on_overflow: Callable[[], None] | None = on_overflow
        self._held: list[bytes] = []
        self._held_bytes = 0
        # The size of the write that began the present backlog.
        self._first_write_bytes = 0
        self._poll: asyncio.Future[None] | None = None

    @property
    def has_poll(self) -> bool:
        return self._poll is not None

    def write_messages(self, messages: Sequence[Message]) -> None:
        """Droppable ones are left out while the client is behind."""
        if self._held:
            messages = [message for message in messages if type(message) is not DroppableMessage]
        if messages:
            self.write([message_packet(*message) for message in messages])

    def write(self, packets: Sequence[bytes]) -> None:
        if self._on_overflow is None:
            return
        size = sum(map(len, packets))
        if not self._held:
            self._first_write_bytes = size
        self._held += packets
        self._held_bytes += size
        self.release_poll()
        if self._held_bytes > MAX_BACKLOG_BYTES + self._first_write_bytes:
            asyncio.get_running_loop().call_soon(self._on_overflow)

    async def answer(self, *, may_wait: bool) -> web.Response:
        if may_wait and not self._held:
            self._poll = asyncio.get_running_loop().create_future()
            try:
                await self._poll
            finally:
                self._poll = None
        packets = self._held[:PACKETS_PER_POLL]
        del self._held[:PACKETS_PER_POLL]
        self._held_bytes -= sum(map(len, packets))
        body = SEPARATOR.join(packets) or NOOP
        headers = {"Cache-Control": "no-store"}
        return web.Response(body=body, content_type="text/plain", charset="utf-8", headers=headers)

    def release_poll(self) -> None:
        if self._poll is not None and not self._poll.done():
            self._poll.set_result(None)

    def take_held(self) -> list[bytes]:
        held, self._held, self._held_bytes = self._held, [], 0
        return held

    def close(self) -> None:
        """A poll that is waiting still gets what is held."""
        self._on_overflow = None
        self.release_poll()
