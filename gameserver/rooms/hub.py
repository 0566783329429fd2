"""Turns each client's events into room commands and searches."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from random import Random
from typing import cast

import msgspec
from msgspec.json import encode

from gameserver.bots.levels import LEVELS
from gameserver.game.actions import Action
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.game.texts import Texts
from gameserver.rooms import events
from gameserver.rooms.agenda import Agenda
from gameserver.rooms.codes import read_code
from gameserver.rooms.directory import Client, Directory, Fleeting, Table
from gameserver.rooms.journal import StoredRoom
from gameserver.rooms.matchmaking import Queue
from gameserver.rooms.realtime_room import RealtimeRoom
from gameserver.rooms.records import Act, AddBot, Cancel, Command, Drop, Join, Leave, Pause, Start
from gameserver.rooms.standing import StandingRooms
from gameserver.rooms.timing import Timing

MAX_STRANDED = 50_000
CODE_SECONDS = 0.1  # before a match is tried again on a node that has run out of codes


class Hub:
    """The whole server as one state machine. What it wants stored and sent collects in `rooms`."""

    def __init__(
        self, plugins: Mapping[str, Plugin], default_game: str, timing: Timing, random: Random, max_rooms: int
    ) -> None:
        self.plugins = plugins
        self.rooms = Directory(timing, random, max_rooms)
        self.queues: dict[tuple[str, bytes], Queue[Client]] = {}
        self.searching: dict[Client, Queue[Client]] = {}
        self._searches: Agenda[Queue[Client]] = Agenda()
        self._stranded: OrderedDict[int, str] = OrderedDict()  # account to the room that it was cut off from
        self._default_game = default_game
        self.standing = StandingRooms(self.rooms, plugins, random)

    @property
    def default_texts(self) -> Texts:
        return self.plugins[self._default_game].texts if self._default_game in self.plugins else Texts({}, "en")

    def texts_for(self, client: Client) -> Texts:
        return client.table.room.plugin.texts if client.table else self.default_texts

    def game_of(self, choice: events.GameChoice) -> Plugin:
        name = self._default_game if choice.game is None else choice.game.strip().lower()
        if name not in self.plugins:
            raise Rejected("unknown_game", game=name[:40], games=", ".join(self.plugins))
        return self.plugins[name]

    def next_deadline(self) -> float | None:
        deadlines = (
            self.rooms.agenda.next(),
            self._searches.next(),
            self.standing.next_deadline(),
            self.rooms.aside.agenda.next(),
        )
        return min((when for when in deadlines if when is not None), default=None)

    def advance(self, now: float) -> None:
        while (queue := self._searches.pop(now)) is not None:
            self._match(queue, now)
        self.rooms.advance(now)
        self.standing.advance(now)

    def disconnect(self, client: Client, now: float) -> None:
        if client in self.searching:
            self._stop_searching(client)
        elif client.table is not None:  # None too if another connection has taken its place
            if client not in client.table.spectators:
                self._strand(client.account, client.table)
            self._exit(client, client.table, Drop, now)

    def cut_off(self, clients: Iterable[Client], now: float) -> None:
        """These connections were lost with their node, through no fault of the players."""
        seated: defaultdict[Table, list[Client]] = defaultdict(list)
        for client in clients:
            if client.table is None or client in client.table.spectators:
                self.disconnect(client, now)
            else:
                self._strand(client.account, client.table)
                seated[client.table].append(client)
        for table, lost in seated.items():
            self.rooms.cut_off(table, lost, now)

    def come_back(self, client: Client, code: str, watching: bool, now: float) -> bool:
        """Put a connection back in a room that has changed nodes. False if it has no place there any more."""
        if (table := self.rooms.tables.get(code)) is None:
            return False
        with suppress(Rejected):
            if watching:
                self._watch(client, code, now)
            elif client.account in table.seated:
                self.rooms.send(client, "replaced")
                return True
            elif table.room.seat_of(client.account) is not None:
                self._join(client, table, None, now)
        return client.table is table

    def release(self, client: Client, now: float) -> None:
        """Let a connection go to another node's room or queue. Raises `Rejected` if it is busy here."""
        self._check_free(client)
        self._move_on(client, now)

    def strands(self, account: int) -> bool:
        return account in self._stranded

    def restore(self, stored: StoredRoom, now: float, restarted: bool = True) -> None:
        self.rooms.restore(stored, self.plugins.get(stored.game), now, restarted)
        if (table := self.rooms.tables.get(stored.code)) is not None:
            for seat in table.room.players:
                assert seat.account is not None
                self._strand(seat.account, table)

    def request(self, client: Client, event: str, arguments: Sequence[object], now: float) -> bytes | None:
        """Carry out an event, and give the JSON of its acknowledgement if it has any. Raises `Rejected`."""
        if event == "input" and client.table is not None and type(room := client.table.room) is RealtimeRoom:
            self._input(client, room, arguments)
            return None
        if client.table is None or event not in client.table.room.plugin.readers:
            if event in events.STREAM_READERS:
                self._stream_event(client, event, arguments, now)
                return None
            if event in events.READERS:
                return self._core_event(client, events.READERS[event].read(arguments), now)
            if client.table or not any(event in plugin.readers for plugin in self.plugins.values()):
                raise Rejected("unknown_event", event=event[:40])
        table, index = self._seat(client)
        action = table.room.plugin.readers[event].read(arguments)
        try:
            packed = msgspec.msgpack.encode(action)
        except OverflowError:
            raise Rejected("bad_argument", event=event, cause="an integer is wider than 64 bits") from None
        self._run(table, Act(index, packed), now)
        return None

    def _input(self, client: Client, room: RealtimeRoom, arguments: Sequence[object]) -> None:
        numbered = cast(events.Input, events.STREAM_READERS["input"].read(arguments))
        index = self._seat(client)[1]
        try:
            sent = msgspec.convert(arguments[0], room.plugin.move_type, str_keys=True)
        except msgspec.ValidationError as error:
            raise Rejected("bad_argument", event="input", cause=error) from None
        room.take_input(index, sent, numbered.seq, numbered.seen, client.stream)

    def _stream_event(self, client: Client, event: str, arguments: Sequence[object], now: float) -> None:
        """The other events of a realtime room. Like inputs, they are not journaled."""
        if event == "ping":
            ping = cast(events.Ping, events.STREAM_READERS[event].read(arguments))
            self.rooms.send_fleeting(client, Fleeting(("pong", encode(ping.time))))
            return
        if client.table is None:
            raise Rejected("not_in_room")
        if type(client.table.room) is not RealtimeRoom:
            raise Rejected("unknown_event", event=event)
        confirm = cast(events.Confirm, events.STREAM_READERS[event].read(arguments))
        if client.stream is not None:
            client.stream.confirm(confirm.tick, now)

    def _core_event(self, client: Client, event: Action, now: float) -> bytes | None:
        match event:
            case events.CreateGame():
                self._create(client, event, now)
            case events.SearchGame():
                self._search(client, event, now)
            case events.StopSearching():
                if client not in self.searching:
                    raise Rejected("not_searching")
                self._stop_searching(client)
                self.rooms.send(client, "stop_searching")
            case events.JoinRoom(code, given):
                self._check_free(client)
                if read_code(code) == client.found and client.found not in self.rooms:
                    raise Rejected("seat_expired")
                found = self.rooms.find(code)
                searched_with = client.loadout if read_code(code) == client.found else None
                self._join(client, found, found.room.plugin.read_loadout(given) or searched_with, now)
            case events.WatchRoom(code):
                self._watch(client, code, now)
            case events.LeaveRoom():
                self._leave(client, now)
            case events.GetRoom():
                if (table := client.table) is None:
                    raise Rejected("not_in_room")
                return encode(table.room.describe(None if client in table.spectators else self._seat(client)[1]))
            case _:
                return self._seated_event(*self._seat(client), event, now)
        return None

    def _seated_event(self, table: Table, index: int, event: Action, now: float) -> bytes | None:
        match event:
            case events.Chat(text):
                self.rooms.deliver(table, table.room.chat(index, text))
            case events.StartGame():
                self._run(table, Start(index), now)
            case events.GetActions():
                return encode({"actions": table.room.open_actions(index)})
            case events.InviteBot(typed, given):
                plugin, level = table.room.plugin, None if typed is None else typed.strip().lower()
                if level is not None and (plugin.realtime or level not in LEVELS):
                    cause = "realtime bots have no level" if plugin.realtime else f"the levels are {', '.join(LEVELS)}"
                    raise Rejected("bad_argument", event="add_bot", cause=cause)
                self._run(table, AddBot(index, plugin.read_loadout(given), level), now)
            case events.PauseGame(paused):
                table.room.check(Pause(index, paused))
                if paused != (table.room.record.paused_by is not None):
                    self._run(table, Pause(index, paused), now)
        return None

    # Rooms

    def _run(self, table: Table, command: Command, now: float) -> None:
        if not self.rooms.run(table, command, now):
            raise Rejected("game_error")

    def _seat(self, client: Client) -> tuple[Table, int]:
        if (table := client.table) is None:
            raise Rejected("not_in_room")
        index = table.room.seat_of(client.account)
        if index is None or client in table.spectators:
            raise Rejected("spectator")
        return table, index

    def _check_free(self, client: Client) -> None:
        if client in self.searching:
            raise Rejected("already_searching")
        if client.table is not None and client.table.room.record.phase != "finished":
            raise Rejected("already_in_room")

    def _strand(self, account: int, table: Table) -> None:
        """A client that reconnects by itself still shows the room, and must be able to `leave` it."""
        self._stranded[account] = table.room.record.code
        if len(self._stranded) > MAX_STRANDED:
            self._stranded.popitem(last=False)

    def _leave(self, client: Client, now: float) -> None:
        if client.table is not None:
            self._exit(client, client.table, Leave, now)
        elif client.account in self._stranded and not client.dismissed:
            table = self.rooms.tables.get(self._stranded.pop(client.account))
            if table is not None and client.account not in table.seated:
                index = table.room.seat_of(client.account)
                if index is not None and table.room.record.seats[index].holder == "player":
                    self.rooms.run(table, Leave(index), now)
        elif not client.dismissed:
            raise Rejected("not_in_room")
        client.dismissed = False

    def _move_on(self, client: Client, now: float) -> None:
        """Going elsewhere after a match implies leaving its room."""
        if client.table is not None:
            self._exit(client, client.table, Leave, now)
        client.dismissed, client.found = False, None
        self._stranded.pop(client.account, None)

    def _exit(self, client: Client, table: Table, how: type[Leave | Drop], now: float) -> None:
        if client in table.spectators:
            self.rooms.stop_watching(client, table)
        else:
            self.rooms.run(table, how(self._seat(client)[1]), now)

    def _choose(self, client: Client, choice: events.GameChoice, now: float) -> tuple[Plugin, bytes, bytes | None]:
        self._check_free(client)
        plugin = self.game_of(choice)
        stands = isinstance(choice, events.SearchGame) and plugin.stands
        if stands and choice.options:
            raise Rejected("bad_options", cause=f"the standing room of {plugin.name} chooses its own")
        chosen = plugin, plugin.read_options(choice.options), plugin.read_loadout(choice.loadout)
        if not stands:
            self.rooms.make_space(plugin, now)
        return chosen

    def _create(self, client: Client, choice: events.GameChoice, now: float) -> None:
        plugin, options, loadout = self._choose(client, choice, now)
        if not self.rooms.has_code:
            raise Rejected("unavailable")
        table = self.rooms.open(plugin, options, now)
        try:
            self._join(client, table, loadout, now)
        except Rejected:
            self.rooms.run(table, Cancel(), now)
            raise
        self.rooms.send(client, "create_game", encode({"code": table.room.record.code}))

    def _join(self, client: Client, table: Table, loadout: bytes | None, now: float) -> None:
        if client.table is table:
            raise Rejected("already_in_room")
        table.room.check(Join(client.account, client.name, None))
        self._move_on(client, now)
        self.rooms.seat(client, table, now, loadout)

    def _watch(self, client: Client, code: str, now: float) -> None:
        self._check_free(client)
        table = self.rooms.find(code)
        if client.table is table:
            raise Rejected("already_in_room")
        self.rooms.check_watch(table)
        self._move_on(client, now)
        self.rooms.watch(client, table, now)

    # Searching

    def _search(self, client: Client, choice: events.GameChoice, now: float) -> None:
        plugin, options, loadout = self._choose(client, choice, now)
        if plugin.stands and plugin.name not in self.standing.tables:
            raise Rejected("unavailable")
        self._move_on(client, now)
        client.loadout = loadout
        if plugin.stands:
            client.found = self.standing.tables[plugin.name].room.record.code
            self.rooms.send(client, "found_game", encode({"code": client.found}))
            return
        key = plugin.name, options
        if key not in self.queues:
            self.queues[key] = Queue(plugin, options, self.rooms.timing.search)
        queue = self.searching[client] = self.queues[key]
        if (replaced := queue.searchers.get(client.account)) is not None:
            del self.searching[replaced.client]
            self.rooms.send(replaced.client, "stop_searching")
        queue.add(client.account, client, client.skills.get(plugin.name, 0), now)
        self._match(queue, now)

    def _stop_searching(self, client: Client) -> None:
        queue = self.searching.pop(client)
        del queue.searchers[client.account]
        self._searches.set(queue, queue.deadline)
        if not queue.searchers:
            del self.queues[queue.plugin.name, queue.options]

    def _match(self, queue: Queue[Client], now: float) -> None:
        while accounts := queue.table(now):
            if not self.rooms.has_code:
                self._searches.set(queue, now + CODE_SECONDS)
                return
            table = self.rooms.open(queue.plugin, queue.options, now, matched=accounts)
            code, clients = table.room.record.code, [queue.searchers[account].client for account in accounts]
            if clients[0].node is not None and not queue.plugin.pinned:  # or one node would run every public match
                self.rooms.give(table, clients[0].node)
            for client in clients:
                self._stop_searching(client)
                client.found = code
                self.rooms.send(client, "found_game", encode({"code": code}))
        self._searches.set(queue, queue.deadline)
