"""A signed-in socket of protocol 2, which connects again after each drop. It never sends an event twice."""

import asyncio
import json
import random
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import msgspec
import socketio

from gameserver.client.refusals import rejected_from
from gameserver.game.refusals import Rejected

ANSWER_SECONDS = 30
CONNECT_SECONDS = 15
RETRY_SECONDS = 1
FIRST_RECONNECT_SECONDS, LONGEST_RECONNECT_SECONDS = 0.25, 3
MAX_EVENT_BYTES = 16 * 1024

_NO_ANSWER = {"code": "offline", "error": "The server did not answer"}


def copy_as_json(fields: object) -> Any:
    """A copy of what is to be sent, which the caller can no longer change while it waits. Structs become dicts."""
    text = json.dumps(fields, default=msgspec.to_builtins, allow_nan=False, separators=(",", ":"))
    # The server closes the socket on a much larger event, which would then be sent again without end.
    if len(text) > MAX_EVENT_BYTES:
        raise Rejected("too_large", f"An event may have {MAX_EVENT_BYTES} bytes")
    return json.loads(text)


def socket_options(url: str) -> dict[str, Any]:
    """python-socketio drops the URL's path, under which a proxy may serve the server."""
    return {"transports": ["websocket"], "socketio_path": f"{urlsplit(url).path}/socket.io"}


class Socket:
    def __init__(self, url: str, token: str, on_event: Callable[[str, Any], None]) -> None:
        """`on_event` gets the server's events, and `connect` and `disconnect`."""
        self.url = url
        self.sio: socketio.AsyncClient | None = None
        """The library's client, while it is signed in."""
        self._auth = {"token": token, "protocol": 2, "returns": True}
        self._on_event = on_event
        self._unanswered: set[asyncio.Future[Any]] = set()

    @property
    def connected(self) -> bool:
        return self.sio is not None

    async def stay_connected(self) -> None:
        """Runs until it is cancelled. Raises if the first attempt fails, or if the token is no longer taken."""
        # The library's own reconnection gives up when the server dismisses it, and misses a drop during sign-in.
        async with aiohttp.ClientSession() as http:
            await self._serve_until_drop(http)
            delay = FIRST_RECONNECT_SECONDS
            task = asyncio.current_task()
            # The library swallows a cancellation that comes during one of its handlers.
            while task is not None and not task.cancelling():
                # The clients of a server that has restarted should not all come back at the same moment.
                await asyncio.sleep(delay * random.uniform(0.5, 1))
                delay = min(2 * delay, LONGEST_RECONNECT_SECONDS)
                try:
                    await self._serve_until_drop(http)
                except ConnectionError:
                    continue
                except Rejected as refusal:
                    if refusal.code in ("unauthorized", "banned"):
                        raise
                else:
                    delay = FIRST_RECONNECT_SECONDS

    async def ask(self, event: str, fields: object) -> Any:
        """Gives the acknowledgement. Raises `Rejected`, with the code `offline` if none comes."""
        if self.sio is None:
            raise rejected_from(_NO_ANSWER)
        reply: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._unanswered.add(reply)
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await self.sio.emit(event, fields, callback=lambda answer: _settle(reply, answer))
                answer = await reply
        except (socketio.exceptions.SocketIOError, TimeoutError):
            answer = _NO_ANSWER
        finally:
            self._unanswered.discard(reply)
        if "error" in answer:
            raise rejected_from(answer)
        return answer

    async def pause(self) -> None:
        """Comes before an event is sent again. After a drop, waiting for the next connection is pause enough."""
        if self.connected:
            await asyncio.sleep(RETRY_SECONDS)

    async def _serve_until_drop(self, http: aiohttp.ClientSession) -> None:
        """Raises `Rejected` or `ConnectionError` if it cannot sign in."""
        sio = socketio.AsyncClient(reconnection=False, handle_sigint=False, http_session=http)
        try:
            await self._sign_in(sio)
            await asyncio.wait([sio.eio.read_loop_task])
        finally:
            if self.sio is sio:
                self._note_drop()
            await sio.eio.disconnect(abort=True)
            if sio.eio.ws is not None:
                await sio.eio.ws.close()

    async def _sign_in(self, sio: socketio.AsyncClient) -> None:
        # Its result is None, or what the library says of the failure.
        outcome: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

        def on_connect() -> None:
            if not outcome.done():
                outcome.set_result(None)
                self.sio = sio
                self._on_event("connect", None)

        def on_event(event: str, data: Any = None) -> None:
            if self.sio is sio:
                self._on_event(event, data)

        sio.on("connect", on_connect)
        sio.on("connect_error", lambda error="refused": _settle(outcome, error))
        sio.on("*", on_event)
        try:
            with suppress(socketio.exceptions.ConnectionError, TimeoutError):
                async with asyncio.timeout(CONNECT_SECONDS):
                    await sio.connect(self.url, auth=self._auth, wait=False, **socket_options(self.url))
                    await asyncio.wait([outcome, sio.eio.read_loop_task], return_when=asyncio.FIRST_COMPLETED)
        finally:
            _settle(outcome, "the server did not answer")
        error = outcome.result()
        if isinstance(error, dict) and "data" in error:
            raise rejected_from(error["data"])
        if error is not None:
            raise ConnectionError(f"Cannot connect to {self.url}: {error}")

    def _note_drop(self) -> None:
        self.sio = None
        for reply in self._unanswered:
            _settle(reply, _NO_ANSWER)
        self._on_event("disconnect", None)


def _settle(future: asyncio.Future[Any], value: object) -> None:
    if not future.done():
        future.set_result(value)
