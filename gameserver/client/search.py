"""One search for a public match, which goes on after a drop."""

import asyncio
from contextlib import suppress
from typing import Any

from gameserver.client.membership import Document
from gameserver.client.missed_match import MissedMatch
from gameserver.client.refusals import is_temporary
from gameserver.client.room import Room
from gameserver.client.socket import Socket
from gameserver.client.tasks import Tasks
from gameserver.game.refusals import Rejected


def stopped() -> Rejected:
    return Rejected("search_stopped", "The search was stopped")


class Search:
    def __init__(self, socket: Socket, tasks: Tasks, choice: dict[str, Any], missed: MissedMatch) -> None:
        self.outcome: asyncio.Future[Room | Rejected] = asyncio.get_running_loop().create_future()
        self._socket = socket
        self._tasks = tasks
        self._choice = choice
        self._missed = missed
        self._is_sent = False  # On this connection.
        self._is_stopping = False
        self._sending: asyncio.Task[None] | None = None

    @property
    def is_over(self) -> bool:
        return self.outcome.done()

    def begin(self) -> None:
        if not self._is_stopping:
            self._sending = self._tasks.spawn(self._send())

    def note_drop(self) -> None:
        self._is_sent = False
        self._stop_sending()

    def may_have_found(self, document: Document) -> bool:
        """The server does not say which document answers a search, so it is known by what it holds."""
        is_same_game = document["game"] == self._choice["game"]
        is_public_seat = document["public"] and document["you"] is not None
        return self._is_sent and not self.is_over and is_same_game and is_public_seat

    async def end_if_seated(self, room: Room) -> None:
        """A search may lead to a room that the connection has already, as a spectator.

        But a room's whole document also comes when it changes nodes, and only stopping the search tells the two apart.
        """
        try:
            await self._socket.ask("stop_searching", {})
        except Rejected as refusal:
            if refusal.code == "not_searching":
                self.end(room)
        else:
            self.begin()

    async def stop(self) -> None:
        """A match that was found first wins."""
        self._is_stopping = True
        self._stop_sending()
        try:
            await self._leave_queue()
        finally:
            self.end(stopped())

    def end(self, outcome: Room | Rejected) -> None:
        with suppress(asyncio.InvalidStateError):
            self.outcome.set_result(outcome)

    def _stop_sending(self) -> None:
        if self._sending is not None:
            self._sending.cancel()

    async def _leave_queue(self) -> None:
        while self._is_sent and not self.is_over:
            try:
                await self._socket.ask("stop_searching", {})
                return
            except Rejected as refusal:
                if not is_temporary(refusal):
                    return
            await self._socket.pause()

    async def _send(self) -> None:
        while self._socket.connected and not self.is_over:
            try:
                if (room := await self._missed.find()) is not None:
                    self.end(room)
                elif not self.is_over:
                    self._is_sent = True
                    await self._socket.ask("search_game", self._choice)
                return
            except Rejected as refusal:
                if refusal.code == "already_searching":
                    # An attempt that went unanswered has reached the queue after all.
                    return
                if is_temporary(refusal):
                    await self._socket.pause()
                else:
                    self.end(refusal)
