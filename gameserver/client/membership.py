"""A connection's stay in one room: it keeps the document, and returns to the room after a drop."""

import asyncio
from collections.abc import Callable
from typing import Any

from gameserver.client.conditions import Conditions
from gameserver.client.listeners import Listeners
from gameserver.client.refusals import is_temporary
from gameserver.client.socket import Socket
from gameserver.client.stream import Stream
from gameserver.client.tasks import Tasks
from gameserver.game.refusals import Rejected

CHAT_LINES = 50
# What `gone` is, by the refusal of a return. Without an entry, the seat was lost or the room has closed.
_GONE_BY_REFUSAL = {
    "unknown_room": "closed",
    "kicked": "kicked",
    "removed_by_operator": "removed",
    "banned": "banned",
    "game_error": "game_error",
    "room_set_aside": "set_aside",
}

Document = dict[str, Any]


def merged(document: Document, change: Document) -> Document:
    """A new dict, so that a document which the caller holds never changes."""
    if change.get("whole"):
        return change
    keys = {key: value for key, value in change.items() if key != "unset"}
    view = document["view"] | change.get("view", {})
    for key in change.get("unset", ()):
        view.pop(key, None)
    return document | keys | {"view": view}


class Membership:
    def __init__(self, code: str, socket: Socket, tasks: Tasks, on_end: Callable[[], None], *, udp: bool) -> None:
        self.code = code
        self.socket = socket
        self.document: Document = {}
        self.listeners = Listeners(
            ["change", "chat", "game_event", "input_refused", "gone"], kept=["chat", "game_event"]
        )
        self.conditions = Conditions()
        self.stream = Stream(socket, tasks, self.conditions.check, udp=udp)
        self.is_present = False
        """Whether the server has this socket in the room."""
        self._tasks = tasks
        self._on_end = on_end
        # A return while a `leave` is unanswered would only race with it, so none is made.
        self._is_leaving = False
        self._returning: asyncio.Task[None] | None = None

    @property
    def ended(self) -> Rejected | None:
        """Once the stay is over, the error for whatever is still asked of it."""
        return self.conditions.ended

    # What the server sends

    def take_change(self, change: Document) -> None:
        document = self.document = merged(self.document, change)
        if change.get("whole"):
            self.is_present = True
        gone = document["gone"]
        if gone:
            self._finish(Rejected("not_in_room", f"You are out of the room: {gone}", gone=gone))
        elif document["tick_seconds"] is not None:
            self.stream.follow(document, change)
        self.listeners.notify("change", change)
        if gone:
            self.listeners.notify("gone", gone)
        self.conditions.check()

    def take_event(self, event: str, data: object) -> None:
        if event == "chat":
            lines = [*self.document["chat"], data]
            self.document = self.document | {"chat": lines[-CHAT_LINES:]}
        self.listeners.notify(event, data)
        self.conditions.check()

    # Requests

    async def ask(self, event: str, fields: dict[str, Any]) -> Any:
        """Wait until the socket is in the room, and send the event once."""
        # The link may drop again between the return and this task's turn to run.
        while not self.is_present:
            await self.conditions.until(lambda: self.is_present)
        return await self.socket.ask(event, {**fields, "room": self.code})

    async def leave(self) -> None:
        self._is_leaving = True
        try:
            while self.ended is None:
                await self._try_to_leave()
        finally:
            self._is_leaving = False
            self.come_back()
        if not self.document["gone"]:
            raise self.ended

    async def _try_to_leave(self) -> None:
        try:
            await self.conditions.until(lambda: self.socket.connected)
            await self.socket.ask("unwatch" if self.document["you"] is None else "leave", {"room": self.code})
        except Rejected as refusal:
            if is_temporary(refusal):
                await self.socket.pause()
                return
            if refusal.code not in ("not_in_room", "unknown_room") and self.ended is None:
                raise
        self.mark_gone("left")

    # Drops

    def note_absence(self) -> None:
        self.is_present = False
        self.stream.stop()
        if self._returning is not None:
            self._returning.cancel()
            self._returning = None

    def come_back(self) -> None:
        if self._must_return() and (self._returning is None or self._returning.done()):
            self._returning = self._tasks.spawn(self._return())
        self.conditions.check()

    def abandon(self, refusal: Rejected) -> None:
        """The connection has ended for good. The seat is still the player's, so there is no `gone`."""
        self._finish(refusal)
        self.conditions.check()

    def _must_return(self) -> bool:
        return self.socket.connected and not self.is_present and self.ended is None and not self._is_leaving

    async def _return(self) -> None:
        while self._must_return():
            try:
                if self.document["you"] is None:
                    await self.socket.ask("watch", {"room": self.code})
                else:
                    await self.socket.ask("join", {"room": self.code, "returning": True})
                return
            except Rejected as refusal:
                if is_temporary(refusal) or refusal.code in ("server_error", "server_full"):
                    await self.socket.pause()
                elif self._must_return():
                    self.mark_gone(self._why_gone(refusal))

    def _why_gone(self, refusal: Rejected) -> str:
        had_seat_in_play = self.document["you"] is not None and self.document["phase"] != "finished"
        known = refusal.fields.get("gone") or _GONE_BY_REFUSAL.get(refusal.code)
        return str(known or ("away" if had_seat_in_play else "closed"))

    def mark_gone(self, gone: str) -> None:
        """For when the server has no way to send the room's last event."""
        if self.ended is None:
            self.take_change({"room": self.code, "prompt": None, "gone": gone})

    def _finish(self, refusal: Rejected) -> None:
        self.is_present = False
        self.conditions.ended = refusal
        self.stream.stop()
        self._on_end()
