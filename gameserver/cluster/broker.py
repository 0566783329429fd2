"""Carries frames over NATS, a subject for each node. Whatever cannot leave now is dropped: channels repeat it."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error

from gameserver.cluster.channel import Frame
from gameserver.runtime.settings import StartError

CONNECT_SECONDS = 5
MAX_WAITING = 4096  # frames

log = logging.getLogger(__name__)
_pack = msgspec.msgpack.Encoder().encode
_unpack: Callable[[bytes], Frame] = msgspec.msgpack.Decoder(Frame).decode


class Broker:
    def __init__(self, urls: Sequence[str], node: int, receive: Callable[[Frame], None]) -> None:
        self.trouble = "it does not answer"
        self._urls, self._node, self._receive = list(urls), node, receive
        first = urlsplit(urls[0])  # the library would send these without decoding them
        names = ("token",) if first.password is None else ("user", "password")
        self._login: dict[str, Any] = dict(
            zip(names, map(unquote, filter(None, (first.username, first.password))), strict=False)
        )
        self._client = Client()
        self._waiting: asyncio.Queue[tuple[int, Frame]] = asyncio.Queue(MAX_WAITING)
        logging.getLogger("nats").setLevel(logging.CRITICAL)  # its traces repeat what `trouble` says

    async def connect(self) -> None:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await self._client.connect(
                    self._urls,
                    error_cb=self._note,
                    name=f"gameserver {self._node}",
                    max_reconnect_attempts=-1,
                    reconnect_time_wait=1,
                    ping_interval=2,
                    max_outstanding_pings=3,
                    **self._login,
                )
                await self._client.subscribe(_subject(self._node), cb=self._hear)
                await self._client.flush()
        except (TimeoutError, Error):
            raise StartError(f"Cannot reach NATS: {self.trouble}") from None

    async def close(self) -> None:
        with suppress(TimeoutError, Error, OSError, RuntimeError):
            async with asyncio.timeout(1):
                await self._waiting.join()
                await self._client.close()

    def send(self, node: int, frame: Frame) -> None:
        with suppress(asyncio.QueueFull):
            self._waiting.put_nowait((node, frame))

    async def run(self) -> None:
        while True:
            node, frame = await self._waiting.get()
            if self._client.is_connected:
                with suppress(Error):
                    await self._client.publish(_subject(node), _pack(frame))
            elif self._client.is_closed:  # the library gives up for good on any error that the broker reports
                self._client = Client()
                with suppress(StartError):
                    await self.connect()
            self._waiting.task_done()

    async def _hear(self, message: Msg) -> None:
        try:
            self._receive(_unpack(message.data))
        except Exception:
            log.exception("A frame from the broker failed")

    async def _note(self, error: Exception) -> None:
        self.trouble = str(error) or type(error).__name__


def _subject(node: int) -> str:
    return f"gameserver.{node}"
