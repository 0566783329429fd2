"""Carries frames over NATS, with a subject for each node.

A frame that cannot leave now is dropped, and its channel sends it again.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error

from gameserver.cluster.channel import Frame
from gameserver.cluster.fragments import Joiner, Splitter
from gameserver.runtime.running_time import running_timeout
from gameserver.runtime.settings import StartError

CONNECT_SECONDS = 5
RECONNECT_SECONDS = 1
CLOSE_SECONDS = 1
REPEAT_LOG_SECONDS = 60
MAX_QUEUED_FRAMES = 4096
# Below this, much of each message would be a fragment's header, and a large frame would take thousands of them.
MIN_PAYLOAD_BYTES = 1024

log = logging.getLogger(__name__)


class Broker:
    def __init__(self, urls: Sequence[str], node: int, receive: Callable[[Frame], None]) -> None:
        self.trouble = "it does not answer"
        """The last thing that went wrong with the connection."""
        self._urls = list(urls)
        self._node = node
        self._receive = receive
        self._client = Client()
        self._queue: asyncio.Queue[tuple[int, Frame]] = asyncio.Queue(MAX_QUEUED_FRAMES)
        self._splitter = Splitter()
        self._joiner = Joiner()
        self._started = False
        self._logged_at: dict[str, float] = {}

    async def connect(self) -> None:
        connecting = asyncio.current_task()

        async def on_error(error: Exception) -> None:
            self._note_error(error)
            # If an attempt fails just as the timeout cancels it, the library misses that and retries for ever.
            if connecting is not None and connecting is asyncio.current_task() and connecting.cancelling():
                raise asyncio.CancelledError

        self._client = Client()
        try:
            async with running_timeout(CONNECT_SECONDS):
                await self._client.connect(
                    self._urls,
                    error_cb=on_error,
                    name=f"gameserver {self._node}",
                    max_reconnect_attempts=-1,
                    reconnect_time_wait=RECONNECT_SECONDS,
                    ping_interval=2,
                    max_outstanding_pings=3,
                    **_credentials(self._urls[0]),
                )
                await self._client.subscribe(_subject(self._node), cb=self._on_message)
                await self._client.flush()
        except (OSError, Error):
            await self._disconnect()
            raise StartError(f"Cannot reach NATS: {self.trouble}") from None
        if not self._check_max_payload():
            await self._disconnect()
            raise StartError(f"Cannot use NATS: {self.trouble}")
        self._started = True

    async def close(self) -> None:
        with suppress(TimeoutError):
            async with running_timeout(CLOSE_SECONDS):
                await self._queue.join()
        await self._disconnect()

    def send(self, node: int, frame: Frame) -> None:
        with suppress(asyncio.QueueFull):
            self._queue.put_nowait((node, frame))

    async def run(self) -> None:
        while True:
            node, frame = await self._queue.get()
            if self._client.is_connected:
                await self._publish(node, frame)
            elif self._client.is_closed:
                await self._replace_connection()
            self._queue.task_done()

    async def _publish(self, node: int, frame: Frame) -> None:
        # The library reconnects by itself, and the server that it finds may have another limit.
        if not self._check_max_payload():
            self._log_trouble()
            return
        with suppress(Error):
            for message in self._splitter.split(frame, self._client.max_payload):
                await self._client.publish(_subject(node), message)

    def _check_max_payload(self) -> bool:
        announced = self._client.max_payload
        if announced < MIN_PAYLOAD_BYTES:
            self.trouble = f"its max_payload is {announced} bytes, and must be at least {MIN_PAYLOAD_BYTES}"
        return announced >= MIN_PAYLOAD_BYTES

    async def _replace_connection(self) -> None:
        """The library gives up for good on any error that the server reports, such as a message that is too large."""
        if self._client.last_error is not None:
            self._note_error(self._client.last_error)
        while True:
            try:
                await self.connect()
                return
            except StartError:
                self._log_trouble()
                await asyncio.sleep(RECONNECT_SECONDS)

    async def _disconnect(self) -> None:
        with suppress(Error, OSError, RuntimeError):
            async with running_timeout(CLOSE_SECONDS):
                await self._client.close()

    def _log_trouble(self) -> None:
        """A lasting problem comes up for every frame, so each is logged only once in a while."""
        now = time.monotonic()
        if now >= self._logged_at.get(self.trouble, -math.inf) + REPEAT_LOG_SECONDS:
            self._logged_at[self.trouble] = now
            log.warning("This node cannot reach the others through NATS: %s", self.trouble)

    async def _on_message(self, message: Msg) -> None:
        try:
            frame = self._joiner.join(message.data)
            if frame is not None:
                self._receive(frame)
        except Exception:
            log.exception("A frame from the broker failed")

    def _note_error(self, error: Exception) -> None:
        self.trouble = str(error) or type(error).__name__
        # Before the first connection, the cause goes into the `StartError` instead.
        if self._started:
            self._log_trouble()


def _credentials(url: str) -> dict[str, Any]:
    """The library would send the ones in a URL without decoding their percent escapes."""
    parts = urlsplit(url)
    if parts.password is not None:
        return {"user": unquote(parts.username or ""), "password": unquote(parts.password)}
    if parts.username:
        return {"token": unquote(parts.username)}
    return {}


def _subject(node: int) -> str:
    return f"gameserver.{node}"
