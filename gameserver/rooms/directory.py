"""Every open room by its code, who is connected to it, and what waits to be stored and sent."""

import logging
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

from gameserver.bots.levels import Question
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.netcode.history import Stream
from gameserver.rooms.agenda import Agenda
from gameserver.rooms.aside import SetAside
from gameserver.rooms.codes import draw_code, read_code
from gameserver.rooms.effects import Effect, Release, Send
from gameserver.rooms.journal import Batch, JournaledRoom, StoredRoom
from gameserver.rooms.match import MatchRoom
from gameserver.rooms.realtime_room import RealtimeRoom
from gameserver.rooms.records import Act, Cancel, Command, Expire, Join, Resume, RoomRecord, Timer
from gameserver.rooms.timing import Timing
from gameserver.rooms.turn_room import TurnRoom

MAX_SPECTATORS = 200
UNHEARD_SECONDS = 0.1
LATE_TICK = 0.25  # of its period

log = logging.getLogger(__name__)

Message = tuple[str | int, bytes | None]
"""An event's name, or the id of an acknowledgement, and its JSON."""


class Fleeting(tuple[str, bytes]):
    """A message that the next of its kind makes worthless. It waits for no commit, and for no slow client."""

    __slots__ = ()


@dataclass(eq=False, slots=True)
class Client:
    """One signed-in connection. An account may have several, each in at most one room."""

    account: int
    name: str
    profiles: Mapping[str, bytes] = field(default_factory=dict)
    skills: Mapping[str, float] = field(default_factory=dict)  # by game, above or below a newcomer's
    table: "Table | None" = None
    stream: Stream | None = None  # in a realtime room, once it has been sent a snapshot
    found: str | None = None  # the code of a public match that it has not joined yet
    loadout: bytes | None = None  # what it searched with
    dismissed: bool = False  # the room let go of it, so one `leave` is still in order
    node: int | None = None  # the other node that has its socket


@dataclass(eq=False, slots=True)
class Table:
    """A room and the connections bound to it."""

    journal: JournaledRoom
    seated: dict[int, Client] = field(default_factory=dict)
    spectators: dict[Client, None] = field(default_factory=dict)
    asked_at: int | None = None  # the number of the last command, while a search bot thinks about the state after it

    @property
    def room(self) -> MatchRoom:
        return self.journal.room


class Directory:
    def __init__(self, timing: Timing, random: Random, max_rooms: int) -> None:
        self.timing = timing
        self.tables: dict[str, Table] = {}
        self.agenda: Agenda[Table] = Agenda()
        self.batch = Batch()
        self.outbox: defaultdict[Client, list[Message]] = defaultdict(list)
        self.questions: list[tuple[Table, Question]] = []  # for search bots; each is owed a call of `answer`
        self.ticks = self.late_ticks = self.actions = 0
        self.note_lateness: Callable[[float], None] = lambda seconds: None
        self.heard_within: Callable[[Client, float], bool] = lambda client, seconds: True  # the node with its socket
        self.spare_codes: list[str] | None = None  # on a node, those that no other node will use
        self._streamed: list[Client] = []
        self._scarce: defaultdict[str, dict[Table, None]] = defaultdict(dict)  # of each game with `max_rooms`
        self._random = random
        self._max_rooms = max_rooms
        self.aside = SetAside()

    def __contains__(self, code: object) -> bool:
        return code in self.tables or code in self.aside

    @property
    def has_code(self) -> bool:
        return self.spare_codes is None or bool(self.spare_codes)

    def drain(self) -> tuple[Batch, dict[Client, list[Message]]]:
        """The writes so far, and the messages that may leave once those are committed."""
        drained = self.batch, self.outbox
        self.batch, self.outbox, self._streamed = Batch(), defaultdict(list), []
        return drained

    def drain_fleeting(self, behind: Container[Client]) -> dict[Client, list[Message]]:
        """The snapshots that may leave now: those with no message ahead of them, here or in `behind`."""
        streamed, self._streamed = self._streamed, []
        outbox = self.outbox
        return {
            client: outbox.pop(client)
            for client in streamed
            if client not in behind and len(outbox.get(client, ())) == 1 and type(outbox[client][0]) is Fleeting
        }

    def send(self, client: Client, event: str | int, data: bytes | None = None) -> None:
        self.outbox[client].append((event, data))

    def send_fleeting(self, client: Client, message: Fleeting) -> None:
        self.outbox[client].append(message)
        self._streamed.append(client)

    def find(self, typed: str) -> Table:
        code = read_code(typed)
        if code not in self.tables:
            raise Rejected("room_set_aside" if code in self.aside else "unknown_room")
        return self.tables[code]

    def make_space(self, plugin: Plugin, now: float) -> None:
        """Where a game has few rooms to give, those who walked away must not keep them from those who come."""
        rooms, most = self._scarce[plugin.name], plugin.game.max_rooms
        if most is not None and len(rooms) >= most:
            if (table := next((table for table in rooms if table.room.deserted(now)), None)) is None:
                raise Rejected("server_full")
            self.run(table, Cancel(), now)
        if len(self.tables) >= self._max_rooms:
            raise Rejected("server_full")

    def _enter(self, table: Table) -> None:
        room = table.room
        self.tables[room.record.code] = table
        if room.plugin.game.max_rooms is not None and room.record.run is None:
            self._scarce[room.plugin.name][table] = None

    def _remove(self, table: Table) -> None:
        del self.tables[table.room.record.code]
        self._scarce[table.room.plugin.name].pop(table, None)

    def open(
        self,
        plugin: Plugin,
        options: bytes,
        now: float,
        matched: Iterable[int] = (),
        run: int | None = None,
        code: str | None = None,
    ) -> Table:
        """A new room: public, if it is for matched accounts or is a run of a standing room."""
        random, accounts = self._random, list(matched)
        timers: dict[Timer, float] = {"idle": now + self.timing.abandon} if run is None else {}
        if accounts:
            timers["join"] = now + self.timing.join
        room = random.getrandbits(63)
        code = code or (draw_code(random, self) if self.spare_codes is None else self.spare_codes.pop())
        identity = room, code, random.randbytes(32)
        record = RoomRecord(*identity, options, now, bool(accounts or run), accounts, run, timers=timers)
        table = Table(JournaledRoom.open(plugin, self.timing, record, self.batch))
        self._enter(table)
        self._schedule(table)
        return table

    def give(self, table: Table, node: int) -> None:
        """Store a room that nobody has joined yet as another node's."""
        self.batch.given[table.room.record.code] = node
        self.agenda.set(table, None)
        self._remove(table)

    def restore(self, stored: StoredRoom, plugin: Plugin | None, now: float, restarted: bool) -> None:
        """Bring a room back. One that cannot be replayed stays stored as it is, for the game that can."""
        if plugin is None:
            cause = f"the game {stored.game} is not loaded"
        elif plugin.game.version != stored.version:
            cause = f"it was stored by version {stored.version} of {stored.game}, not {plugin.game.version}"
        else:
            try:
                table = Table(JournaledRoom(plugin, self.timing, stored.snapshot, stored.entries))
            except Exception as error:
                cause = f"{stored.game} cannot replay it: {error!r}"
            else:
                self._enter(table)
                if stored.aside_since is not None:
                    self.batch.aside[stored.id] = None
                self.run(table, Resume(restarted), now)
                return
        self.aside.add(stored, cause, now, self.batch)

    def run(self, table: Table, command: Command, now: float, joining: Client | None = None) -> bool:
        """Run a command and queue its effects. False if the game failed on it, and it was undone."""
        effects, done = table.journal.run(command, now, self.batch)
        self.actions += done and type(command) is Act
        if done and joining is not None:
            if (replaced := table.seated.get(joining.account)) is not None:
                self.send(replaced, "replaced")
                self._unbind(replaced)
            table.seated[joining.account] = joining
            joining.table = table
        self.deliver(table, effects)
        self._schedule(table)
        return done

    def seat(self, client: Client, table: Table, now: float, loadout: bytes | None = None) -> None:
        command = Join(client.account, client.name, client.profiles.get(table.room.plugin.name), loadout=loadout)
        if not self.run(table, command, now, joining=client):
            raise Rejected("game_error")
        self._show_world(client, table, table.room.seat_of(client.account), now)

    def check_watch(self, table: Table) -> None:
        if len(table.spectators) >= MAX_SPECTATORS:
            raise Rejected("too_many_spectators")

    def watch(self, client: Client, table: Table, now: float) -> None:
        try:
            greeting = table.room.greet_spectator(now)
        except Exception:
            log.exception("Room %s: the spectators' view of %s failed", table.room.record.code, table.room.plugin.name)
            raise Rejected("game_error") from None
        client.table, table.spectators[client], table.room.watched = table, None, True
        self.outbox[client] += [(effect.event, effect.data) for effect in greeting if isinstance(effect, Send)]
        self._show_world(client, table, None, now)

    def deliver(self, table: Table, effects: list[Effect]) -> None:
        outbox = self.outbox
        for effect in effects:
            if type(effect) is Send:
                message = effect.event, effect.data
                if effect.account is None:
                    for client in table.spectators:
                        outbox[client].append(message)
                elif effect.account in table.seated:
                    outbox[table.seated[effect.account]].append(message)
            elif type(effect) is Release:
                if effect.account is None:
                    for client in list(table.spectators):
                        self.stop_watching(client, table)
                elif effect.account in table.seated:
                    self._unbind(table.seated.pop(effect.account))

    def stop_watching(self, client: Client, table: Table) -> None:
        del table.spectators[client]
        table.room.watched = bool(table.spectators)
        self._unbind(client)

    def advance(self, now: float) -> None:
        """Fire the timers that are due."""
        self.aside.advance(now, self.batch)
        due = list(iter(lambda: self.agenda.pop(now), None))  # first, so that no room can keep this loop running
        for table in due:
            timer = table.room.next_timer()
            if timer is None or timer[1] > now:
                self._schedule(table)
            elif timer[0] == "bot":
                self._move_bot(table, now)
            elif timer[0] == "tick":
                self._tick(table, now - timer[1], now)
            elif all(self.heard_within(client, now - timer[1]) for client in table.seated.values()):
                self.run(table, Expire(timer[0]), now)
            else:  # a move that was made in time may be stuck on its way
                self.agenda.set(table, now + UNHEARD_SECONDS)

    def resume(self, now: float) -> None:
        """Restart every deadline after a time in which nobody could play."""
        for table in list(self.tables.values()):
            self.run(table, Resume(restarted=False), now)

    def cut_off(self, table: Table, clients: list[Client], now: float) -> None:
        """Hold the seats of connections that were lost with their node."""
        seats = [table.room.seat_of(client.account) for client in clients]
        for client in clients:
            self._unbind(table.seated.pop(client.account))
        self.run(table, Resume(restarted=False, cut_off=[seat for seat in seats if seat is not None]), now)

    def save(self) -> None:
        for table in self.tables.values():
            try:
                table.journal.save(self.batch)
            except Exception:
                log.exception("Room %s has no new snapshot; its journal still holds it", table.room.record.code)

    def answer(self, table: Table, action: bytes | None, now: float) -> None:
        """Play what a search found, or with None a random move. One about an earlier state is asked again."""
        record, asked_at, table.asked_at = table.room.record, table.asked_at, None
        if record.phase == "playing" and record.seq == asked_at:
            self._move_bot(table, now, action or b"")
        elif "bot" in record.timers:
            record.timers["bot"] = now
            self._schedule(table)

    def _move_bot(self, table: Table, now: float, found: bytes | None = None) -> None:
        room = table.room
        assert isinstance(room, TurnRoom)
        try:
            if found is not None or (question := room.question(self._random)) is None:
                self.run(table, room.bot_move(self._random, found), now)
                return
            room.record.timers["bot"] = now + room.game.turn_seconds
            if table.asked_at is None:
                table.asked_at = room.record.seq
                self.questions.append((table, question))
        except Exception:
            self.deliver(table, table.journal.fault("a bot's move", True, now, self.batch))
        self._schedule(table)

    def _tick(self, table: Table, lateness: float, now: float) -> None:
        room = table.room
        assert isinstance(room, RealtimeRoom)
        self.ticks += 1
        self.note_lateness(lateness)
        self.late_ticks += lateness > LATE_TICK * room.game.tick_seconds
        clients: dict[Client, int | None] = {client: room.seat_of(account) for account, client in table.seated.items()}
        clients |= table.spectators
        viewers = [(seat, client.stream or self.stream_of(client)) for client, seat in clients.items()]
        effects, snapshots = table.journal.tick(now, self._random, viewers, self.batch)
        last = not room.ticking  # no snapshot will follow this one, so it must arrive
        for client, data in zip(clients, snapshots, strict=False):
            if last:
                self.send(client, "snapshot", data)
            elif data:
                self.send_fleeting(client, Fleeting(("snapshot", data)))
        self.deliver(table, effects)
        self._schedule(table)

    def _show_world(self, client: Client, table: Table, seat: int | None, now: float) -> None:
        """A newcomer's first snapshot, which cannot wait for a tick: the room may be paused or finished."""
        room = table.room
        if isinstance(room, RealtimeRoom) and room.state is not None and client.table is table:
            with suppress(Exception):  # the next tick meets the same fault, and deals with it
                self.send(client, "snapshot", *room.snapshots([(seat, self.stream_of(client))], now))

    @staticmethod
    def stream_of(client: Client) -> Stream:
        if client.stream is None:
            client.stream = Stream()
        return client.stream

    def _schedule(self, table: Table) -> None:
        room = table.room
        timer = room.next_timer()
        self.agenda.set(table, timer and timer[1])
        if room.record.phase == "closed":
            self._remove(table)
            for client in table.seated.values():  # left over only if the game broke the room beyond rebuilding
                self._unbind(client)

    @staticmethod
    def _unbind(client: Client) -> None:
        client.table = client.stream = None
        client.dismissed = True
