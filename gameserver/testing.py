"""For a game's own tests: the real room on a virtual clock, with no sockets and no database."""

import math
from collections.abc import Mapping, Sequence
from itertools import count
from random import Random
from typing import Any

import msgspec

from gameserver.adapters.protocol1.requests import READERS, CreateGame, JoinRoom
from gameserver.adapters.protocol2 import document
from gameserver.adapters.session import Message as Outgoing
from gameserver.adapters.session import Session
from gameserver.adapters.switchboard import Switchboard
from gameserver.bots.levels import answer
from gameserver.game.actions import Action
from gameserver.game.base import Game
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.batch import Batch
from gameserver.hub.hub import Hub
from gameserver.hub.placement import LocalPlacement
from gameserver.hub.virtual_time import VirtualClock
from gameserver.netcode.link import Message
from gameserver.netcode.session import Netcode
from gameserver.rooms.commands import Stake
from gameserver.rooms.stakes import checked_amount
from gameserver.rooms.timing import Timing

__all__ = ["Table"]

Choice = Mapping[str, object] | msgspec.Struct
"""Options or a loadout, as its fields or as the game's own type."""


class MemoryTransport:
    """One viewer's connection to a table, and all that it has been sent."""

    id = address = ""

    def __init__(self, table: "Table", account: int, name: str) -> None:
        self.session = Session(account, name, peer=self)
        self.events: list[Message] = []
        self.view: dict[str, Any] = {}
        self.net = Netcode(self, lambda: table.now)
        self._table = table
        self._streamed: list[Message] = []

    # As the server's peer

    def deliver(self, messages: Sequence[Outgoing]) -> None:
        for event, encoded in messages:
            data: Any = encoded and msgspec.json.decode(encoded)
            inbox = self._streamed if event in ("snapshot", "pong") else self.events
            inbox.append((str(event), data))
            if event == "game_update":
                self.view |= data
                self.net.notice(data)

    def heard_within(self, seconds: float) -> bool:
        return True

    def udp_ticket(self, session: Session) -> bytes:
        raise Rejected("no_udp")

    def dismiss(self) -> None:
        self.close()

    # As the client's transport

    def send(self, event: str, data: Any) -> bool:
        try:
            self._table._request(self.session, event, data)
        except Rejected as refusal:
            # As on a socket, sending an input raises nothing: its refusal is reported afterwards.
            if event == "input":
                self.net.note_refusal(self._table._worded(refusal))
        return True

    def poll(self) -> list[Message]:
        streamed, self._streamed = self._streamed, []
        return streamed

    def close(self) -> None:
        self._streamed.clear()


class _Purses:
    """Takes stakes from the sessions' profiles and returns them, as a server does in its database."""

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._ids = count(1)
        self._owners: dict[int, Session] = {}  # By the stake's id.
        self._values: dict[int, int] = {}
        self._unclaimed: set[int] = set()

    def take_stake(self, session: Session, options: bytes, loadout: bytes | None) -> None:
        plugin, before = self._plugin, session.profiles.get(self._plugin.name)
        profile = plugin.profile(before)
        amount = plugin.game.take_stake(profile, plugin.options(options), plugin.loadout(loadout))
        session.stake = stake = Stake(next(self._ids), checked_amount(amount, "take_stake"))
        session.profiles = {plugin.name: plugin.profiles.write(profile, before)}
        self._owners[stake.id], self._values[stake.id] = session, stake.amount
        self._unclaimed.add(stake.id)

    def pay(self, batch: Batch) -> None:
        """Return each stake that the room has released or has not claimed, and all of them once it has closed."""
        changes = {stake: change for room in batch.stakes.values() for stake, change in room.items()}
        self._values |= {stake: change.value for stake, change in changes.items()}
        owed = self._unclaimed - changes.keys() | {stake for stake, change in changes.items() if change.released}
        self._unclaimed = set()
        for stake in list(self._owners):
            if batch.closed or stake in owed:
                self._return(self._owners.pop(stake), self._values.pop(stake))

    def _return(self, session: Session, amount: int) -> None:
        plugin, before = self._plugin, session.profiles.get(self._plugin.name)
        profile = plugin.profile(before)
        plugin.game.return_stake(profile, amount)
        session.profiles, session.stake = {plugin.name: plugin.profiles.write(profile, before)}, None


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
        options: Choice | None = None,
        loadouts: Sequence[Choice | None] = (),
        seed: int = 0,
        profiles: Sequence[Any] = (),
    ) -> None:
        """`profiles` has a `profile_type` for each of the first players. The others have a new account's."""
        plugin = Plugin(game)
        names = [f"Player {seat + 1}" for seat in range(players)] if isinstance(players, int) else list(players)
        if not names:
            raise ValueError("a table needs at least one player")
        self._plugin, plugins = plugin, {plugin.name: plugin}
        self._clock = VirtualClock()
        self._faults: list[BaseException] = []
        # There is no database to sleep in.
        timing = Timing(sleep=math.inf)
        self._hub = Hub(
            plugins,
            timing,
            Random(seed),
            LocalPlacement(),
            max_rooms=1,
            limit_shares=False,
            on_fault=self._faults.append,
        )
        self._adapter = Switchboard(self._hub, plugins, plugin.name, timing)
        self._purses = _Purses(plugin)
        self._viewers: dict[int | None, MemoryTransport] = {None: MemoryTransport(self, 0, "")}
        brought, owned = dict(enumerate(loadouts)), dict(enumerate(profiles))
        for seat, name in enumerate(names):
            self._viewers[seat] = self._new_player(seat, name, owned.get(seat))
        self.send(0, "create_game", {"options": options, "loadout": brought.get(0)})
        code = self.events(0)[-1][1]["code"]
        self._hosted = self._hub.find(code)
        for seat in range(1, len(names) + bots):
            if seat < len(names):
                self.send(seat, "join", {"code": code, "loadout": brought.get(seat)})
            else:
                self.send(0, "add_bot", {"level": level, "loadout": brought.get(seat)})
        if self._hosted.room.record.policy.spectators:
            self.send(None, "watch", code)
        self.send(0, "start_game")

    @property
    def now(self) -> float:
        """The virtual time, in seconds."""
        return self._clock.now

    @now.setter
    def now(self, now: float) -> None:
        self._clock.now = now

    @property
    def state(self) -> Any:
        """The game's own, which a test may read or arrange."""
        return self._hosted.room.match.engine.state

    @property
    def result(self) -> list[int | None] | None:
        """Each seat's place, once the match is over."""
        places = self._hosted.room.match.engine.places
        return places if places and None not in places else None

    @property
    def cancelled(self) -> bool:
        """Whether the room has closed with no result."""
        record = self._hosted.room.record
        return record.phase == "closed" and record.seconds_played is None

    def profile(self, seat: int) -> Any:
        """A copy of that player's profile, with each stake taken or returned. `settle` is not applied."""
        return self._plugin.profile(self._viewers[seat].session.profiles.get(self._plugin.name))

    def join(self, name: str | None = None, *, profile: Any = None, loadout: Choice | None = None) -> int:
        """Seat a newcomer at an open table, and give their seat."""
        seat = len(self._hosted.room.seats)
        player = self._new_player(seat, name or f"Player {seat + 1}", profile)
        self._request(player.session, "join", {"code": self._hosted.code, "loadout": loadout})
        self._viewers[seat] = player
        return seat

    def rejoin(self, seat: int, *, loadout: Choice | None = None) -> None:
        """Bring back a player who has dropped, or who has left an open table."""
        self.send(seat, "join", {"code": self._hosted.code, "loadout": loadout})

    def drop(self, seat: int) -> None:
        """Cut a player's connection. They are away, and have not left."""
        self._adapter.disconnect(self._viewers[seat].session, self.now)
        self._deliver()

    def act(self, seat: int, action: Action | Mapping[str, object]) -> None:
        """One of the game's own actions, or one of a document's `actions`."""
        fields = msgspec.to_builtins(action)
        self.send(seat, fields.pop("event"), fields)

    def send(self, seat: int | None, event: str, argument: object = None) -> Any:
        """Any event of the protocol, such as `leave` or `chat`. Gives its acknowledgement."""
        return self._request(self._viewers[seat].session, event, argument)

    def view(self, seat: int | None) -> dict[str, Any]:
        """Every `game_update` that a seat, or with None a spectator, has been sent, merged."""
        return self._viewers[seat].view

    def document(self, seat: int | None) -> dict[str, Any]:
        """The whole document of protocol 2 that a seat, or with None a spectator, would get now."""
        room, now = self._hosted.room, self.now
        gone = room.record.closed_because
        if seat is None and not room.record.policy.spectators:
            raise Rejected("no_spectators")
        if seat is not None and room.seats.held_by(self._viewers[seat].session.account) is None:
            keys = document.whole_for_outsider(room, room.seats[seat].gone or gone or "left", now)
        else:
            keys = document.whole(room, seat, now, actions=True) | {"gone": gone}
        return msgspec.json.decode(msgspec.json.encode(keys), type=dict[str, Any])

    def events(self, seat: int | None) -> list[Message]:
        return self._viewers[seat].events

    def net(self, seat: int | None) -> Netcode:
        """In a realtime game, that viewer's client. `advance` updates it."""
        return self._viewers[seat].net

    def advance(self, seconds: float) -> None:
        """Let time pass: deadlines expire, bots move and ticks run."""
        self._clock.advance(self._hub, seconds, self._after_timers)
        self._update_clients()

    def _new_player(self, seat: int, name: str, profile: Any) -> MemoryTransport:
        player = MemoryTransport(self, seat + 1, name)
        if profile is not None:
            player.session.profiles = {self._plugin.name: self._plugin.profiles.write(profile, None)}
        return player

    def _after_timers(self) -> None:
        for search in self._hub.take_bot_searches():
            action = msgspec.msgpack.encode(answer(self._plugin, search.question))
            self._hub.answer_bot_search(search, action, self.now)
        self._deliver()
        self._update_clients()

    def _update_clients(self) -> None:
        if self._plugin.realtime:
            for viewer in self._viewers.values():
                viewer.net.update()

    def _request(self, session: Session, event: str, argument: object) -> Any:
        arguments = [msgspec.json.decode(msgspec.json.encode(argument))]
        try:
            if self._plugin.takes_stakes and event in ("create_game", "join"):
                self._take_stake(session, event, arguments)
            reply = self._adapter.request(session, event, arguments, self.now)
        finally:
            self._deliver()
        return reply and msgspec.json.decode(reply)

    def _worded(self, refusal: Rejected) -> Rejected:
        """With the text that a client would get."""
        text = self._plugin.texts.render(refusal.code, refusal.fields, refusal.text)
        return Rejected(refusal.code, text, **refusal.fields)

    def _take_stake(self, session: Session, event: str, arguments: list[object]) -> None:
        plugin, request = self._plugin, READERS[event].read(arguments)
        assert isinstance(request, CreateGame | JoinRoom)
        if isinstance(request, CreateGame):
            self._purses.take_stake(session, plugin.read_options(request.options), plugin.read_loadout(request.loadout))
        elif self._hosted.room.seats.held_by(session.account) is None:
            self._purses.take_stake(session, self._hosted.room.record.options, plugin.read_loadout(request.loadout))

    def _deliver(self) -> None:
        self._purses.pay(self._hub.take_batch())
        for session, messages in self._adapter.outbox.take().messages.items():
            session.peer.deliver(messages)
        if self._faults:
            fault = self._faults[0]
            self._faults.clear()
            raise fault
