"""The client of protocol 2: one socket, and the rooms that it is in."""

import asyncio
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, Self

from gameserver.client.listeners import Listener, Listeners
from gameserver.client.membership import Document, Membership
from gameserver.client.missed_match import MissedMatch
from gameserver.client.refusals import rejected_from
from gameserver.client.room import Room
from gameserver.client.routes import guest_token, held_rooms, jwt_token, login_token, send_report
from gameserver.client.search import Search, stopped
from gameserver.client.socket import Socket, copy_as_json
from gameserver.client.tasks import Tasks
from gameserver.game.refusals import Rejected


class Connection:
    """Connected inside `async with`, which raises `ConnectionError` if it cannot be. A refusal raises `Rejected`."""

    def __init__(self, url: str, token: str, *, udp: bool = False) -> None:
        self.url, self.token = url.rstrip("/"), token
        self._udp = udp
        self._socket = Socket(self.url, token, self._on_event)
        self._tasks = Tasks()
        self._listeners = Listeners(["room", "connect", "disconnect", "restarting", "notice", "lost"], kept=["notice"])
        self._rooms: dict[str, Room] = {}
        self._memberships: dict[str, Membership] = {}
        # Snapshots name no room. They belong to the realtime room that was entered last.
        self._realtime: Membership | None = None
        self._search: Search | None = None
        # The codes of the unanswered calls of `create`, `join` and `watch`. A new room's is None.
        self._entering: list[str | None] = []
        # New rooms that nobody has been given yet. A document comes before the answer that claims it.
        self._unclaimed: dict[str, Room] = {}
        self._first_connection: asyncio.Future[None] | None = None
        # Once the connection has ended for good, the error for whatever is still asked of it.
        self._ended: Rejected | None = None

    @classmethod
    async def guest(cls, url: str, name: str, *, udp: bool = False) -> Self:
        return cls(url, await guest_token(url, name), udp=udp)

    @classmethod
    async def login(cls, url: str, email: str, password: str, *, udp: bool = False) -> Self:
        return cls(url, await login_token(url, email, password), udp=udp)

    @classmethod
    async def login_with_jwt(cls, url: str, jwt: str, *, udp: bool = False) -> Self:
        return cls(url, await jwt_token(url, jwt), udp=udp)

    async def __aenter__(self) -> Self:
        if self._first_connection is not None:
            raise RuntimeError("A Connection is entered once. Make another with its `token`")
        self._first_connection = asyncio.get_running_loop().create_future()
        self._tasks.spawn(self._stay_connected(self._first_connection))
        try:
            await self._first_connection
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        """It gives up no seat."""
        self._end(Rejected("offline", "The connection is closed"))
        await self._tasks.cancel()

    @property
    def connected(self) -> bool:
        return self._socket.connected

    @property
    def rooms(self) -> Mapping[str, Room]:
        """By code. A room leaves it when it is gone."""
        return MappingProxyType(self._rooms)

    def on(self, event: str, listener: Listener) -> Callable[[], None]:
        """For `room`, `connect`, `disconnect`, `restarting`, `notice` or `lost`. Gives a function that removes it."""
        return self._listeners.add(event, listener)

    async def create(self, game: str, options: object = None, loadout: object = None) -> Room:
        return await self._enter("create_game", {"game": game, "options": options, "loadout": loadout}, None)

    async def join(self, code: str, loadout: object = None) -> Room:
        return await self._enter("join", {"room": code, "loadout": loadout}, code.strip().upper())

    async def watch(self, code: str) -> Room:
        return await self._enter("watch", {"room": code}, code.strip().upper())

    async def search(self, game: str, options: object = None, loadout: object = None) -> Room:
        """Queue for a public match, and give its room once you are seated. Cancelling the call stops the search."""
        game = game.strip().lower()
        choice = copy_as_json({"game": game, "options": options, "loadout": loadout})
        self._check_open()
        if self._search is not None and not self._search.is_over:
            raise Rejected("already_searching", "You are searching already")
        missed = MissedMatch(lambda: held_rooms(self.url, self.token, game), self._join_if_public)
        search = self._search = Search(self._socket, self._tasks, choice, missed)
        search.begin()
        try:
            outcome = await asyncio.shield(search.outcome)
        except asyncio.CancelledError:
            await search.stop()
            if isinstance(found := search.outcome.result(), Room):
                self._listeners.notify("room", found)
            raise
        if isinstance(outcome, Rejected):
            raise outcome
        return outcome

    async def stop_searching(self) -> None:
        if self._search is not None:
            await self._search.stop()

    async def report(self, code: str, name: str, reason: str = "") -> None:
        """Report a player of a room, which may have just closed, to the operator."""
        await send_report(self.url, self.token, code, name, reason)

    # Entering rooms

    def _check_open(self) -> None:
        if self._first_connection is None:
            raise RuntimeError("A Connection must be entered first, with `async with`")
        if self._ended is not None:
            raise self._ended

    async def _enter(self, event: str, fields: dict[str, object], code: str | None) -> Room:
        self._check_open()
        self._entering.append(code)
        try:
            answer = await self._socket.ask(event, copy_as_json(fields))
            room = self._claim(code or answer["room"])
            if room is None:
                raise Rejected("not_in_room", "The room was gone as soon as it was entered")
            return room
        finally:
            self._entering.remove(code)
            self._announce_unclaimed()

    async def _join_if_public(self, code: str) -> Room | None:
        """For a seat that the account holds. None too if this connection has that seat already."""
        if code in self._entering or (code in self._rooms and self._rooms[code].document["you"] is not None):
            return None
        room = await self._enter("join", {"room": code, "returning": True}, code)
        if room.document["public"]:
            return room
        # Another connection of the account has opened or joined it during the search.
        self._listeners.notify("room", room)
        return None

    def _claim(self, code: str) -> Room | None:
        unclaimed = self._unclaimed.pop(code, None)
        return self._rooms.get(code, unclaimed)

    def _announce_unclaimed(self) -> None:
        if None not in self._entering:
            for code in [code for code in self._unclaimed if code not in self._entering]:
                self._listeners.notify("room", self._claim(code))

    def _add_room(self, code: str) -> Membership:
        def remove() -> None:
            del self._rooms[code], self._memberships[code]
            if self._realtime is membership:
                self._realtime = None

        membership = self._memberships[code] = Membership(code, self._socket, self._tasks, remove, udp=self._udp)
        self._rooms[code] = self._unclaimed[code] = Room(membership)
        return membership

    # What the socket reports

    def _on_event(self, event: str, data: Any) -> None:
        if self._ended is not None:
            return
        match event:
            case "snapshot" | "pong" if self._realtime is not None:
                self._realtime.stream.receive(event, data)
            case "input_refused" if self._realtime is not None:
                refusal = rejected_from(data)
                self._realtime.stream.net.note_refusal(refusal)
                self._realtime.take_event(event, refusal)
            case "room" if data.get("whole"):
                self._on_whole_document(data)
            case "room" if data["room"] in self._memberships:
                self._memberships[data["room"]].take_change(data)
            case "chat" | "game_event" if data["room"] in self._memberships:
                self._memberships[data.pop("room")].take_event(event, data)
            case "stop_searching" if self._search is not None:
                self._search.end(rejected_from(data) if data else stopped())
            case "restarting":
                self._listeners.notify(event)
            case "notice":
                self._listeners.notify(event, data)
            case "connect":
                self._on_connect()
            case "disconnect":
                self._on_disconnect()

    def _on_whole_document(self, document: Document) -> None:
        code, search = document["room"], self._search
        known = self._memberships.get(code)
        was_asked_for = code in self._entering or (known is not None and not known.is_present)
        membership = known or self._add_room(code)
        room = self._rooms[code]
        if document["tick_seconds"] is not None and not document["gone"]:
            self._realtime = membership
        membership.take_change(document)
        if search is not None and not was_asked_for and search.may_have_found(document):
            if known is None:
                self._claim(code)
                search.end(room)
            elif not document["gone"]:
                self._tasks.spawn(search.end_if_seated(room))
        self._announce_unclaimed()

    def _on_connect(self) -> None:
        if self._first_connection is not None and not self._first_connection.done():
            self._first_connection.set_result(None)
        for membership in self._memberships.values():
            membership.come_back()
        if self._search is not None and not self._search.is_over:
            self._search.begin()
        self._listeners.notify("connect")

    def _on_disconnect(self) -> None:
        for membership in self._memberships.values():
            membership.note_absence()
        if self._search is not None:
            self._search.note_drop()
        self._listeners.notify("disconnect")

    async def _stay_connected(self, first_connection: asyncio.Future[None]) -> None:
        try:
            await self._socket.stay_connected()
        except Exception as error:
            if not first_connection.done():
                first_connection.set_exception(error)
                return
            refusal = error if isinstance(error, Rejected) else Rejected("offline", f"The connection failed: {error!r}")
            # A ban that came while there was no socket has taken the seats all the same.
            for membership in list(self._memberships.values()) if refusal.code == "banned" else ():
                membership.mark_gone("banned")
            self._end(refusal)
            self._listeners.notify("lost", refusal)

    def _end(self, refusal: Rejected) -> None:
        self._ended = self._ended or refusal
        if self._search is not None:
            self._search.end(refusal)
        for membership in list(self._memberships.values()):
            membership.abandon(refusal)
