"""One room of a `Connection`, as its user sees it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from gameserver.client.listeners import Listener
from gameserver.client.membership import Document, Membership
from gameserver.client.moves import play_move
from gameserver.client.socket import copy_as_json
from gameserver.game.actions import Action
from gameserver.game.refusals import Rejected
from gameserver.netcode.session import Netcode

MAX_WAITING = 64

T = TypeVar("T")


class Room:
    """A `Connection` makes it. A refusal raises `Rejected`."""

    def __init__(self, membership: Membership) -> None:
        self._membership = membership
        self._order = asyncio.Lock()
        self._waiting = 0

    @property
    def code(self) -> str:
        return self._membership.code

    @property
    def document(self) -> Document:
        """It is a new dict after each change."""
        return self._membership.document

    @property
    def net(self) -> Netcode:
        """In a realtime room, the inputs and the entities."""
        return self._membership.stream.net

    @property
    def over_udp(self) -> bool:
        return self._membership.stream.over_udp

    def on(self, event: str, listener: Listener) -> Callable[[], None]:
        """For `change`, `chat`, `game_event`, `input_refused` or `gone`. Gives a function that removes the listener."""
        return self._membership.listeners.add(event, listener)

    async def until(self, condition: Callable[[Document], T | None]) -> T:
        """Call it with the document after each event, and give its first true value. Raises if the room ends first."""
        return await self._membership.conditions.until(lambda: condition(self.document))

    async def wait_for_change(self) -> Document:
        """Give the next document."""
        before = self.document
        return await self.until(lambda document: None if document is before else document)

    async def wait_for_turn(self) -> Document | None:
        """Give the document once you may move, or None once the match is over or you are out of the room."""
        # A loop whose moves are refused without being sent must not keep the connection from running.
        await asyncio.sleep(0)
        while not _is_over(self.document):
            if self._may_move(self.document):
                return self.document
            await self.until(lambda document: _is_over(document) or self._may_move(document))
        return None

    async def act(self, action: Action | Mapping[str, object], *, seen: Document | None = None) -> None:
        """Play a move at most once, and only in the position of `seen`, which by default is the present document."""
        if self._membership.ended is not None:
            raise self._membership.ended
        copy, seen = copy_as_json(action), seen or self.document
        if not isinstance(copy, dict):
            raise TypeError(f"An action is one of the game's Structs, or a dict with `event`, not {action!r}")
        async with self._in_order():
            await play_move(self._membership, copy, seen)

    async def send(self, event: str, /, **fields: object) -> Any:
        """Send any other event of a room, once, and give its answer."""
        copy = copy_as_json(fields)
        async with self._in_order():
            return await self._membership.ask(event, copy)

    async def chat(self, text: str) -> None:
        await self.send("chat", text=text)

    async def leave(self) -> None:
        """Give up the seat, or stop watching."""
        async with self._in_order():
            await self._membership.leave()

    def _may_move(self, document: Document) -> bool:
        return self._membership.is_present and document["prompt"] is not None and document["paused_by"] is None

    @asynccontextmanager
    async def _in_order(self) -> AsyncIterator[None]:
        """The server remembers only a seat's last answer, so a move must be settled before the next is sent."""
        if self._waiting >= MAX_WAITING:
            raise Rejected("rate_limited", f"{MAX_WAITING} requests are waiting in this room")
        self._waiting += 1
        try:
            async with self._order:
                yield
        finally:
            self._waiting -= 1


def _is_over(document: Document) -> bool:
    return document["phase"] == "finished" or document["gone"] is not None
