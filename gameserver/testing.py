"""For a game's own tests: the real room on a virtual clock, with no sockets and no database."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from random import Random
from typing import Any

import msgspec

from gameserver.bots.levels import answer
from gameserver.game.actions import Action, tag_of
from gameserver.game.base import Game
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.netcode.link import Message
from gameserver.netcode.session import Netcode
from gameserver.rooms.directory import Client
from gameserver.rooms.hub import Hub
from gameserver.rooms.timing import Timing

__all__ = ["Table"]


class MemoryTransport:
    """One viewer's connection to a table, and all that it has been sent."""

    def __init__(self, table: "Table", client: Client) -> None:
        self.client = client
        self.events: list[Message] = []
        self.view: dict[str, Any] = {}
        self.net = Netcode(self, lambda: table.now)
        self._table = table
        self._streamed: list[Message] = []

    def receive(self, event: str, data: Any) -> None:
        (self._streamed if event in ("snapshot", "pong") else self.events).append((event, data))
        if event == "game_update":
            self.view |= data
            self.net.notice(data)

    def send(self, event: str, data: Any) -> bool:
        with suppress(Rejected):  # as on a socket, nobody hears the refusal of what asks for no acknowledgement
            self._table._request(self.client, event, data)
        return True

    def poll(self) -> list[Message]:
        streamed, self._streamed = self._streamed, []
        return streamed

    def close(self) -> None:
        self._streamed.clear()


class Table:
    """A private match that has started. Humans have the first seats, and bots the rest.

    A refusal raises `Rejected`. An exception in the game is raised too, where a server would log it.
    """

    def __init__(
        self,
        game: type[Game],
        players: int | Sequence[str] = 2,
        *,
        bots: int = 0,
        level: str | None = None,
        options: Mapping[str, object] | None = None,
        loadouts: Sequence[Mapping[str, object] | None] = (),
        seed: int = 0,
    ) -> None:
        plugin = Plugin(game)
        names = [f"Player {seat + 1}" for seat in range(players)] if isinstance(players, int) else list(players)
        if not names:
            raise ValueError("a table needs at least one player")
        self.now = 0.0
        self._hub = Hub({plugin.name: plugin}, plugin.name, Timing(), Random(seed), 1)
        clients: dict[int | None, Client] = {seat: Client(seat + 1, name) for seat, name in enumerate(names)}
        self._viewers = {
            seat: MemoryTransport(self, client) for seat, client in (clients | {None: Client(0, "")}).items()
        }
        brought = dict(enumerate(loadouts))
        self.send(0, "create_game", {"options": options, "loadout": brought.get(0)})
        [(code, self._table)] = self._hub.rooms.tables.items()
        for seat in range(1, len(names) + bots):
            if seat < len(names):
                self.send(seat, "join", {"code": code, "loadout": brought.get(seat)})
            else:
                self.send(0, "add_bot", {"level": level, "loadout": brought.get(seat)})
        self.send(None, "watch", code)
        self.send(0, "start_game")

    @property
    def state(self) -> Any:
        """The game's own, which a test may read or arrange."""
        return self._table.room.state

    @property
    def result(self) -> list[int | None] | None:
        """Each seat's place, once the match is over."""
        record = self._table.room.record
        return record.places if record.places and None not in record.places else None

    def act(self, seat: int, action: Action) -> None:
        fields = msgspec.to_builtins(action)
        del fields["event"]
        self.send(seat, tag_of(type(action)), fields)

    def send(self, seat: int | None, event: str, argument: object = None) -> Any:
        """Any event of the protocol, such as `leave` or `chat`. Gives its acknowledgement."""
        return self._request(self._viewers[seat].client, event, argument)

    def view(self, seat: int | None) -> dict[str, Any]:
        """Every `game_update` that a seat, or with None a spectator, has been sent, merged."""
        return self._viewers[seat].view

    def events(self, seat: int | None) -> list[Message]:
        return self._viewers[seat].events

    def net(self, seat: int | None) -> Netcode:
        """In a realtime game, that viewer's client. `advance` updates it."""
        return self._viewers[seat].net

    def advance(self, seconds: float) -> None:
        """Let time pass: deadlines expire, bots move and ticks run."""
        until = self.now + seconds
        while (due := self._hub.next_deadline()) is not None and due <= until + 1e-9:
            self.now = max(self.now, due)
            self._hub.advance(self.now)
            while self._hub.rooms.questions:
                table, question = self._hub.rooms.questions.pop()
                self._hub.rooms.answer(table, msgspec.msgpack.encode(answer(table.room.plugin, question)), self.now)
            self._deliver()
            self._update_clients()
        self.now = max(self.now, until)
        self._update_clients()

    def _update_clients(self) -> None:
        if self._table.room.plugin.realtime:
            for viewer in self._viewers.values():
                viewer.net.update()

    def _request(self, client: Client, event: str, argument: object) -> Any:
        try:
            reply = self._hub.request(client, event, [msgspec.json.decode(msgspec.json.encode(argument))], self.now)
        finally:
            self._deliver()
        return reply and msgspec.json.decode(reply)

    def _deliver(self) -> None:
        batch, outbox = self._hub.rooms.drain()
        for viewer in self._viewers.values():
            for event, data in outbox.get(viewer.client, ()):
                viewer.receive(str(event), data and msgspec.json.decode(data))
        if fault := next(iter(batch.faults), None):
            raise fault
