"""The client of protocol 1: it enters one room, keeps the view, and rejoins after a lost connection."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self, TypeVar

import msgspec
import socketio

from gameserver.client.input_checks import InputChecks
from gameserver.client.routes import guest_token, login_token, send_report
from gameserver.client.socket import ANSWER_SECONDS, CONNECT_SECONDS, RETRY_SECONDS, socket_options
from gameserver.client.tasks import Tasks
from gameserver.client.transports import SocketTransport, UdpTransport
from gameserver.game.actions import Action
from gameserver.game.refusals import Rejected
from gameserver.netcode.session import Netcode

# The same request may succeed later. A room that was set aside returns once its game is fixed and reloaded.
_TEMPORARY_REFUSALS = "unavailable", "interrupted", "rate_limited", "room_set_aside"

T = TypeVar("T")


class _Socket(socketio.AsyncClient):  # type: ignore[misc]
    async def connect(self, *arguments: Any, **options: Any) -> None:
        """The library would wait for minutes on a server that accepts and never answers."""
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await super().connect(*arguments, **options)
        except TimeoutError:
            await self.eio.disconnect(abort=True)
            raise socketio.exceptions.ConnectionError(f"no answer in {CONNECT_SECONDS} s") from None

    async def shutdown(self) -> None:
        """A reconnection that has been scheduled and has not begun would miss the library's signal, and never end."""
        self.reconnection = False
        await asyncio.sleep(0)
        await super().shutdown()
        # An attempt that was under way may have succeeded.
        if self.connected:
            await self.disconnect()


class Client:
    """Connected inside `async with`. A refusal raises `Rejected`, and no answer `ConnectionError`."""

    def __init__(self, url: str, token: str, *, udp: bool = False) -> None:
        self.url, self.token = url.rstrip("/"), token
        self.code: str | None = None
        self.view: dict[str, Any] = {}
        self._sio = _Socket(
            reconnection_delay=0.25, reconnection_delay_max=3, randomization_factor=0.2, handle_sigint=False
        )
        self._input_checks = InputChecks(self._on_refused_input)
        self._socket = SocketTransport(lambda: self._sio, self._input_checks)
        self._udp = UdpTransport(self._socket, self._on_stream) if udp else None
        self.net = Netcode(self._udp or self._socket, time.monotonic)
        self._listeners: defaultdict[str, list[Callable[[Any], object]]] = defaultdict(list)
        # The event and the argument that would put a new connection in this one's room or queue.
        self._rejoin_request: tuple[str, dict[str, Any]] | None = None
        self._connect_refusal: Any = None
        self._changed = asyncio.Event()
        self._unanswered: set[asyncio.Future[Any]] = set()
        self._tasks = Tasks()
        self._sio.on("*", self._on_event)
        self._sio.on("connect", self._on_connect)
        self._sio.on("connect_error", self._on_connect_error)
        self._sio.on("disconnect", self._on_disconnect)

    @classmethod
    async def guest(cls, url: str, name: str, *, udp: bool = False) -> Self:
        return cls(url, await guest_token(url, name), udp=udp)

    @classmethod
    async def login(cls, url: str, email: str, password: str, *, udp: bool = False) -> Self:
        return cls(url, await login_token(url, email, password), udp=udp)

    async def __aenter__(self) -> Self:
        try:
            await self._sio.connect(
                self.url, auth={"token": self.token, "returns": True}, wait_timeout=10, **socket_options(self.url)
            )
        except socketio.exceptions.ConnectionError as error:
            await self.__aexit__()
            raise (self._connect_refusal or ConnectionError(f"Cannot connect to {self.url}: {error}")) from None
        return self

    async def __aexit__(self, *_: object) -> None:
        self._rejoin_request = None
        await self._tasks.cancel()
        self.net.transport.close()
        await self._sio.shutdown()
        if self._sio.eio.http is not None:
            await self._sio.eio.http.close()

    @property
    def over_udp(self) -> bool:
        return self._udp is not None and self._udp.active

    def on(self, event: str, listener: Callable[[Any], object]) -> None:
        """Any event of the server, `connect`, `disconnect`, `entered` with a code, `lost` or `input_refused`."""
        self._input_checks.checks_all |= event == "input_refused"
        self._listeners[event].append(listener)

    async def until(self, condition: Callable[[], T | None]) -> T:
        """Wait for the condition, which is asked again after every event."""
        while True:
            value = condition()
            if value:
                return value
            self._changed.clear()
            await self._changed.wait()

    async def act(self, event: str | Action, argument: object = None, /, **fields: object) -> Any:
        """Send any event, or one of the game's own actions, and give its acknowledgement."""
        if isinstance(event, Action):
            if fields or argument is not None:
                raise TypeError("An Action has its own fields, and takes no others")
            fields = _plain(event)
            event = str(fields.pop("event"))
        reply: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

        def on_acknowledgement(data: object = None) -> None:
            if not reply.done():
                reply.set_result(data)

        self._unanswered.add(reply)
        try:
            await self._sio.emit(event, (_plain(fields or argument),), callback=on_acknowledgement)
            answer = await asyncio.wait_for(reply, ANSWER_SECONDS)
        except (socketio.exceptions.SocketIOError, TimeoutError):
            raise ConnectionError(f"The server did not answer {event}") from None
        finally:
            self._unanswered.discard(reply)
        if isinstance(answer, dict) and "error" in answer:
            raise Rejected(answer["code"], answer["error"])
        return answer

    async def create(self, game: str, options: object = None, loadout: object = None) -> str:
        await self.act("create_game", game=game, options=options, loadout=loadout)
        return await self.until(lambda: self.code)

    async def join(self, code: str, loadout: object = None) -> None:
        await self._enter("join", {"code": code, "loadout": loadout})

    async def watch(self, code: str) -> None:
        await self._enter("watch", {"code": code})

    async def search(self, game: str, options: object = None, loadout: object = None) -> None:
        """Queue for a public match. The client takes its seat by itself, and `code` is then set."""
        choice: dict[str, Any] = {"game": game, "options": options, "loadout": loadout}
        before = self._rejoin_request
        self._rejoin_request = "search_game", choice
        try:
            await self.act("search_game", choice)
        except Rejected:
            self._rejoin_request = before
            raise
        self.code = None
        self._reset_view()

    async def leave(self) -> None:
        """Leave the room or the queue. If the server cannot do that now, the client stays where it is."""
        code, rejoin_request = self.code, self._rejoin_request
        searching = rejoin_request is not None and rejoin_request[0] == "search_game"
        self._forget_room()
        try:
            await self.act("stop_searching" if searching else "leave")
        except Rejected as refusal:
            if refusal.code in _TEMPORARY_REFUSALS and self._rejoin_request is None:
                self.code, self._rejoin_request = code, rejoin_request
            raise

    async def chat(self, text: str) -> None:
        await self.act("chat", text)

    async def report(self, code: str, name: str, reason: str = "") -> None:
        """Report a player of a room, which may have just closed, to the operator."""
        await send_report(self.url, self.token, code, name, reason)

    async def _enter(self, event: str, argument: dict[str, Any]) -> None:
        before = self.view
        await self.act(event, argument)
        # A running match has sent a new view by now. Otherwise the view is still that of the last room.
        if self.view is before:
            self._reset_view()
        self.code = argument["code"].strip().upper()
        self._rejoin_request = event, argument
        self._notify("entered", self.code)

    def _forget_room(self) -> None:
        self.code = self._rejoin_request = None

    def _on_event(self, event: str, data: Any = None) -> None:
        if event in ("snapshot", "pong"):
            self._socket.receive(event, data)
            self._on_stream()
            return
        if event == "create_game":
            self._reset_view()
            self.code = data["code"]
            self._rejoin_request = "join", data
            self._notify("entered", self.code)
        elif event == "found_game":
            loadout = None if self._rejoin_request is None else self._rejoin_request[1].get("loadout")
            self._rejoin_request = "join", {**data, "loadout": loadout}
            self._tasks.spawn(self._rejoin())
        elif event == "start_game":
            self._reset_view()
        elif event == "game_update":
            self.view |= data
            self.net.notice(data)
            if "tick_seconds" in data and self._udp is not None:
                self._udp.close()
                self._tasks.spawn(self._bind(self._udp))
        elif event in ("game_cancelled", "replaced", "stop_searching"):
            self._forget_room()
        self._notify(event, data)
        if event == "notice" and data["kind"] == "banned":
            # The server closes the socket next, and it is not opened again.
            self._report_lost(Rejected("banned", data["text"]))

    def _reset_view(self) -> None:
        self.view = {}
        self.net.transport.close()
        self.net.begin(None, self.net.tick_seconds)

    def _on_stream(self) -> None:
        self.net.update()
        self._changed.set()

    def _on_refused_input(self, refusal: Rejected) -> None:
        self.net.note_refusal(refusal)
        self._notify("input_refused", refusal)

    def _on_connect(self) -> None:
        self._tasks.spawn(self._rejoin())
        self._notify("connect", None)

    def _on_disconnect(self, reason: str) -> None:
        for reply in self._unanswered:
            if not reply.done():
                reply.set_exception(ConnectionError("The connection ended before the answer came"))
        self._notify("disconnect", reason)

    def _on_connect_error(self, error: Any = None) -> None:
        refusal = error.get("data") if isinstance(error, dict) else None
        if isinstance(refusal, dict):
            self._connect_refusal = Rejected(refusal["code"], refusal["error"])
            if refusal["code"] in ("unauthorized", "banned") and self._rejoin_request is not None:
                self._report_lost(self._connect_refusal)

    async def _rejoin(self) -> None:
        while self._rejoin_request is not None:
            request = self._rejoin_request
            event, argument = request
            send = self.act if event == "search_game" else self._enter
            try:
                await send(event, argument)
                return
            except ConnectionError:
                # The next connection will try again.
                return
            except Rejected as refusal:
                if refusal.code not in _TEMPORARY_REFUSALS:
                    already_there = refusal.code in ("already_in_room", "already_searching")
                    if request is self._rejoin_request and not already_there:
                        self._report_lost(refusal)
                    return
            await asyncio.sleep(RETRY_SECONDS)

    def _report_lost(self, refusal: Rejected) -> None:
        self._forget_room()
        self._notify("lost", refusal)

    async def _bind(self, udp: UdpTransport) -> None:
        # If datagrams cannot be used, the socket carries everything.
        with suppress(Rejected, OSError):
            await udp.bind(self.url, await self.act("get_udp_ticket"))

    def _notify(self, event: str, data: object) -> None:
        self._changed.set()
        for listener in self._listeners.get(event, ()):
            listener(data)


def _plain(value: Any) -> Any:
    """A Struct becomes a dict, also as a value of one, as options are. All else is sent as it was given."""
    if isinstance(value, msgspec.Struct):
        return msgspec.to_builtins(value, str_keys=True)
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return value
