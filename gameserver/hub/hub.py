"""The only door to rooms and queues. Commands go in; writes collect in a batch, and events go to observers."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from random import Random
from typing import Any, TypeVar

from gameserver.engine.ticks import InputSource
from gameserver.game.announcements import Audience, read_audience
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.arrangements import Arrangement, Arrangements
from gameserver.hub.bans import put_out_banned
from gameserver.hub.batch import Batch, Farewell, RefusedWrite, StandingRecord, StoredRoom
from gameserver.hub.bots import Bots, BotSearch
from gameserver.hub.capacity import Capacity, Claimant
from gameserver.hub.codes import read_code
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.listing import Listing
from gameserver.hub.matchmaking import Matchmaker
from gameserver.hub.no_shows import NoShows, Turnout
from gameserver.hub.observers import Observer
from gameserver.hub.open_tables import OpenTables
from gameserver.hub.parties import check_party
from gameserver.hub.placement import Placement
from gameserver.hub.queue import Search
from gameserver.hub.recorder import record_if_wanted
from gameserver.hub.registry import Registry
from gameserver.hub.rematches import Rematches
from gameserver.hub.reports import RoomSummary, Statistics, mentions, summarise
from gameserver.hub.rests import Rests
from gameserver.hub.room_timers import RoomTimers
from gameserver.hub.standing import StandingRooms
from gameserver.hub.table_directory import TableDirectory
from gameserver.hub.timers import Timers
from gameserver.rooms import commands
from gameserver.rooms.commands import Command
from gameserver.rooms.policy import RoomPolicy
from gameserver.rooms.reasons import Reason
from gameserver.rooms.room import Room
from gameserver.rooms.timing import Timing

MAX_CHAT = 240

T = TypeVar("T")


def _ignore(_: object) -> None:
    pass


def _audience_of(room: Room, seat: int) -> Audience:
    """Who hears the seat now, itself included."""
    if room.record.phase != "playing" or not room.plugin.overrides("chat_audience"):
        return None
    given = room.plugin.game.chat_audience(room.match.engine.state, seat)
    if given is None:
        return None
    hearers = read_audience(given, len(room.seats), "chat_audience")
    if not hearers:
        raise Rejected("no_audience")
    return tuple(sorted({seat, *hearers}))


class Hub:
    """Its methods never wait. Those that act for a client raise `Rejected` to refuse.

    A `HostedRoom` that it hands out is for adapters, which may read its room, and change it only through the hub.
    """

    def __init__(
        self,
        plugins: Mapping[str, Plugin],
        timing: Timing,
        random: Random,
        placement: Placement,
        *,
        max_rooms: int,
        limit_shares: bool = True,
        on_fault: Callable[[BaseException], None] = _ignore,
        on_tick: Callable[[float], None] = _ignore,
        on_hang: Callable[[Claimant], None] = _ignore,
    ) -> None:
        """`on_fault` is told of each exception of a game, and `on_tick` of each tick's lateness in seconds.

        `on_hang` is told of each player of a private room that hung in a timer, for which no request can be charged.
        """
        self._plugins = plugins
        self._no_shows = NoShows()
        self._directory = TableDirectory()
        self._tables = OpenTables(self._directory, placement, timing.join)
        self._registry = Registry(timing, random, placement, self._no_shows, self._tables, on_fault)
        self._capacity = Capacity(self._registry, placement, max_rooms, limit_shares=limit_shares)
        self._matchmaker = Matchmaker(
            self._registry, self._capacity, placement, self._no_shows, self._tables, self._directory, timing.search
        )
        self._standing = StandingRooms(self._registry, placement, plugins, timing, random)
        bot_rests = Rests()
        self._bots = Bots(self._registry, random, bot_rests)
        self._rematches = Rematches(self._registry)
        self._arrangements = Arrangements(self._registry, self._capacity)
        self._calls: Timers[Callable[[float], None]] = Timers()
        self._room_timers = RoomTimers(
            self._registry,
            self._bots,
            bot_rests,
            self._arrangements,
            self._tables,
            random,
            on_tick=on_tick,
            on_hang=on_hang,
        )

    # Finding rooms

    def find(self, typed_code: str) -> HostedRoom:
        """The room must be awake. The runtime wakes it before it passes on a request that names it."""
        return self._registry.find(read_code(typed_code))

    def is_awake(self, code: str) -> bool:
        return code in self._registry.awake

    def holds(self, code: str) -> bool:
        """Whether the room is in this hub, awake or set aside."""
        return code in self._registry.awake or code in self._registry.quarantine

    def expects(self, code: str, account: int) -> bool:
        """Whether the account has, or had, a seat or an invitation there, so that it cannot be guessing the code."""
        hosted = self._registry.awake.get(code)
        if hosted is None:
            return False
        return hosted.room.seats.number_of(account) is not None or account in hosted.room.record.invited

    def counts_as_new_room(self, code: str, account: int) -> bool:
        """Whether a join of this room, which must be awake, is checked against the account's limit of rooms."""
        hosted = self._registry.awake[code]
        record = hosted.room.record
        # A search was checked when it began, and a standing room is open whether or not this account sits in it.
        is_exempt = (record.phase == "lobby" and account in record.invited) or hosted.is_standing
        return not is_exempt and hosted.room.seats.held_by(account) is None

    def rooms_of(self, account: int) -> list[HostedRoom]:
        """Those that are awake, in which the account holds a seat."""
        return self._registry.seats.rooms_of(account)

    def cut_off_from(self, account: int) -> list[str]:
        """The codes of the rooms that are awake, in which the account holds a seat and has lost its connection."""
        return self._registry.seats.cut_off_from(account)

    def sleeping_room_to_give_up(self, claimant: Claimant) -> str | None:
        """If the account is at its limit of rooms, the code of one to wake, so that it can make way for another."""
        return self._capacity.sleeping_room_to_give_up(claimant)

    def standing_room(self, game: str) -> HostedRoom:
        hosted = self._standing.rooms.get(game)
        if hosted is None or not hosted.is_open:
            raise Rejected("unavailable")
        return hosted

    def save_schedule(self, game: str, now: float) -> HostedRoom:
        """One of the game's routes has changed the notes of its standing room, which this gives."""
        hosted = self.standing_room(game)
        self._standing.schedules.apply(hosted, now)
        return hosted

    def standing_codes(self) -> dict[str, str]:
        """By game."""
        return {game: hosted.code for game, hosted in self._standing.rooms.items()}

    def keep_awake(self, code: str, now: float) -> None:
        """Somebody is on their way to this room."""
        if code in self._registry.awake:
            self._registry.postpone_sleep(self._registry.awake[code], now)

    # In a room

    def open_private_room(self, plugin: Plugin, options: bytes, claimant: Claimant, now: float) -> HostedRoom:
        policy = self._registry.policy_for(plugin, options, "private")
        self._capacity.make_space(plugin, claimant, now)
        return self._registry.open(plugin, options, "private", policy, now, opened_from=claimant.address)

    def private_policy(self, plugin: Plugin, options: bytes) -> RoomPolicy:
        return self._registry.policy_for(plugin, options, "private")

    def prepare_rematch(self, hosted: HostedRoom, claimant: Claimant, now: float) -> None:
        """Refuse a rematch for which there would be no room, or make sure that the account may have one more seat."""
        self.private_policy(hosted.plugin, hosted.room.record.options)
        self._capacity.make_space_to_sit(claimant, now)

    def prepare_join(self, hosted: HostedRoom, claimant: Claimant, now: float) -> None:
        """Refuse a join, or make sure that the account may have one more seat."""
        self.catch_up(hosted, now)
        room, account = hosted.room, claimant.account
        self._check_schedule_admits(hosted, account, now)
        self._arrangements.check_join(hosted, account)
        if room.seat_to_free(account, now) is None:
            room.check(commands.Join(account, "", None))
        self._tables.check_join(hosted, account)
        if self.counts_as_new_room(hosted.code, account):
            self._capacity.make_space_to_sit(claimant, now)

    def join(self, hosted: HostedRoom, join: commands.Join, now: float) -> None:
        """Call `prepare_join` first."""
        # Those who move on to a standing room's next run come without it.
        self._check_schedule_admits(hosted, join.account, now)
        if (number := hosted.room.seat_to_free(join.account, now)) is not None:
            self.run(hosted, commands.Remove(number, "away"), now)
        self.run(hosted, join, now)

    def run(self, hosted: HostedRoom, command: Command, now: float) -> None:
        if not self._registry.run(hosted, command, now):
            raise Rejected("game_error")
        if self._rematches.due or self._arrangements.due:
            self._start_due_matches(now)

    def enforce(self, hosted: HostedRoom, command: Command, now: float) -> None:
        """Run a command that is never refused, such as a departure. If the game fails on it, the room ends."""
        if hosted.is_open:
            self._registry.run(hosted, command, now)
            self._start_due_matches(now)

    def chat(self, hosted: HostedRoom, seat: int, typed: str, now: float) -> None:
        text = typed.strip()
        if not 1 <= len(text) <= MAX_CHAT:
            raise Rejected("bad_chat", limit=MAX_CHAT)
        self.catch_up(hosted, now)
        if hosted.room.seats[seat].holder != "player":
            raise Rejected("seat_lost")
        audience = self.inspect(hosted, "chat_audience", lambda: _audience_of(hosted.room, seat), now)
        self.run(hosted, commands.Chat(seat, text, audience), now)

    def submit_input(self, hosted: HostedRoom, seat: int, sent: Any, source: InputSource | None, now: float) -> None:
        """Queue an input for a realtime room's next tick. Inputs are not commands, and are not journaled."""
        match = hosted.room.match
        match.check_running()
        try:
            match.ticks.queue_input(seat, sent, source)
        except Rejected:
            raise
        except BaseException as error:
            raise self._game_error(hosted, error, "validate", now) from None

    def note_visit(self, hosted: HostedRoom, account: int, now: float) -> bool:
        """A player has come by HTTP. False if that takes a `Join`."""
        return hosted.room.absences.note_visit(account, now)

    def note_look(self, hosted: HostedRoom, now: float) -> None:
        """One of the game's routes reads the room, and may change its state."""
        hosted.looked_at = now

    def inspect(self, hosted: HostedRoom, step: str, read: Callable[[], T], now: float) -> T:
        """Call something that reads the room through its game's code."""
        try:
            return read()
        except Rejected:
            raise
        except BaseException as error:
            raise self._game_error(hosted, error, step, now) from None

    def listen_to_seats(self, listener: Callable[[HostedRoom], None]) -> None:
        """Have it told of each room whose seats may have changed, or that has been loaded, so that it can subscribe."""
        self._registry.seat_listeners.append(listener)

    def record_matches(self) -> None:
        """From now on, record those of the games that ask for it."""
        self.listen_to_seats(record_if_wanted)

    def store_farewell(self, hosted: HostedRoom, farewell: Farewell) -> None:
        self._registry.batch.farewells.setdefault(hosted.id, []).append(farewell)

    def call_at(self, when: float | None, call: Callable[[float], None]) -> None:
        """Call it with the time, once, at the earliest that has been asked for it. None takes that back."""
        self._calls.set(call, when)

    def subscribe(self, hosted: HostedRoom, observer: Observer) -> None:
        hosted.observers.add(observer)

    def unsubscribe(self, hosted: HostedRoom, observer: Observer, now: float) -> None:
        hosted.observers.remove(observer)
        self.note_departure(hosted, now)

    def note_departure(self, hosted: HostedRoom, now: float) -> None:
        """An observer may have ceased to keep the room awake."""
        if self._registry.awake.get(hosted.code) is hosted:
            self._registry.postpone_sleep(hosted, now)

    def catch_up(self, hosted: HostedRoom, now: float) -> None:
        """Run what is due in a game that keeps its own time. Raises `Rejected` if the room is not open afterwards."""
        self._registry.catch_up(hosted, now)
        if not hosted.is_open:
            raise Rejected("match_over")

    def _check_schedule_admits(self, hosted: HostedRoom, account: int, now: float) -> None:
        self.inspect(hosted, "check_player", lambda: self._standing.schedules.check_player(hosted, account), now)

    def _start_due_matches(self, now: float) -> None:
        self._rematches.advance(now)
        self._arrangements.advance(now)

    def _game_error(self, hosted: HostedRoom, error: BaseException, step: str, now: float) -> Rejected:
        hosted.note_error(error, step)
        self._registry.review(hosted, now)
        return Rejected("game_error")

    # Searching

    def check_search(self, plugin: Plugin, options: bytes, claimant: Claimant, now: float) -> RoomPolicy:
        """Refuse a search, or give the policy of the room that it would open."""
        policy = self._registry.policy_for(plugin, options, "public")
        table = self._directory.best_table((plugin.name, options), plugin.game.version, claimant.account)
        if table is None:
            self._capacity.check_opening(plugin, claimant, now)
        elif claimant.account not in table.listing.expected:
            self._capacity.check_sitting(claimant, now)
        return policy

    def check_party(self, lobby: HostedRoom, leader: Claimant, now: float) -> None:
        """Refuse a search by all the lobby's players together."""
        policy = self.check_search(lobby.plugin, lobby.room.record.options, leader, now)
        check_party(lobby.plugin, policy, len(lobby.room.seats))

    def search(self, search: Search, now: float) -> None:
        self._matchmaker.add(search, now)

    def stop_search(self, search: Search) -> None:
        self._matchmaker.remove(search)

    def note_turnout(self, turnout: Turnout, now: float) -> None:
        """Of a match that ran on another node."""
        self._no_shows.note(turnout, now)

    # Open tables, between nodes

    def own_listings(self) -> list[Listing]:
        return self._directory.own_listings()

    def note_listing(self, node: int, listing: Listing) -> None:
        self._directory.put(node, listing)

    def drop_listing(self, node: int, code: str) -> None:
        self._directory.remove(node, code)

    def note_lost_node(self, node: int, now: float) -> None:
        """Other nodes are about to take its tables."""
        self._directory.lose_node(node, now)

    def promise_seat(self, code: str, account: int, now: float) -> bool:
        """For a search on another node. False if the table is not here, or has no seat for the account."""
        return self._tables.promise(code, account, now)

    def note_seat_answer(self, node: int, code: str, account: int, *, promised: bool) -> None:
        self._matchmaker.note_seat_answer(node, code, account, promised=promised)

    # For the operator

    def arrange_room(self, arrangement: Arrangement, now: float) -> int:
        """Open a room with its players in their seats, and give its id."""
        return self._arrangements.open(arrangement, now).id

    def end_arranged_room(self, room: int, code: str, losers: Mapping[int, Reason], now: float) -> None:
        """Put the losers out, or with none cancel the match. It does nothing unless the room is in this hub."""
        self._arrangements.end(room, code, losers, now)

    def close_room(self, typed_code: str, now: float) -> None:
        self.run(self.find(typed_code), commands.Cancel(), now)
        self._standing.advance(now)

    def unseat(self, account: int, now: float, reason: Reason = "removed") -> bool:
        """Take the account out of every room that is awake. False if it had no seat."""
        rooms = self._registry.seats.rooms_of(account)
        for hosted in rooms:
            number = hosted.room.seats.held_by(account)
            assert number is not None
            self.enforce(hosted, commands.Remove(number, reason), now)
        for hosted in self._standing.rooms.values() if reason == "banned" else ():
            self._standing.schedules.note_ban(hosted, account, now)
        return bool(rooms)

    def rooms_set_aside(self, code: str) -> list[int]:
        """The ids of those in this hub that have the code."""
        return self._registry.quarantine.rooms_with(code)

    def close_set_aside(self, rooms: Iterable[int], now: float) -> None:
        self._registry.close_set_aside(rooms, now)

    def retry_set_aside(self, stored: StoredRoom, now: float) -> None:
        """Load the room again, unless it has been closed or given away since it was read."""
        if stored.id not in self.rooms_set_aside(stored.code):
            return
        self._registry.quarantine.remove(stored.id)
        self.restore(stored, now)
        hosted = self._registry.awake.get(stored.code)
        if hosted is not None and hosted.id == stored.id and hosted.is_standing:
            # The next run has taken its place.
            self.enforce(hosted, commands.Cancel(), now)

    def summaries(self, text: str, limit: int) -> list[RoomSummary]:
        """The newest rooms that are awake and mention the text."""
        newest_first = reversed(self._registry.awake.values())
        found = (hosted for hosted in newest_first if mentions(hosted.plugin.name, hosted.room.record, text))
        return [
            summarise(hosted.plugin.name, hosted.room.record, sum(each.spectators for each in hosted.observers.all))
            for hosted in islice(found, limit)
        ]

    def statistics(self) -> Statistics:
        registry = self._registry
        rooms = {game: len(registry.by_game[game]) + registry.sleeping[game] for game in self._plugins}
        counters = registry.moves, self._room_timers.ticks, self._room_timers.late_ticks
        return Statistics(rooms, sum(registry.sleeping[game] for game in rooms), len(self._matchmaker), *counters)

    def is_full(self) -> bool:
        return self._capacity.is_full

    def has_sleeping_rooms(self) -> bool:
        return any(self._registry.sleeping.values())

    # Time

    def next_deadline(self) -> float | None:
        deadlines = (
            *self._registry.next_deadlines(),
            *self._matchmaker.next_deadlines(),
            self._standing.next_deadline(),
            self._tables.next_deadline(),
            self._calls.next(),
        )
        return min((when for when in deadlines if when is not None), default=None)

    def advance(self, now: float, must_yield: Callable[[], bool] = lambda: False) -> int:
        """Fire the timers that are due, and tell how many rooms ticked. Once `must_yield`, the rest stay due."""
        ticks = self._room_timers.ticks
        self._tables.advance(now)
        self._matchmaker.advance(now)
        self._room_timers.fire_due(now, must_yield)
        if not must_yield():
            for call in self._calls.pop_all(now):
                call(now)
            self._start_due_matches(now)
            self._registry.advance(now)
            self._standing.advance(now)
        return self._room_timers.ticks - ticks

    def recover(self, seconds: float, now: float) -> None:
        """Give every room that is awake the time of an outage back."""
        self._tables.recover(now)
        for hosted in list(self._registry.awake.values()):
            self.enforce(hosted, commands.Recover(seconds), now)

    def take_bot_searches(self) -> list[BotSearch]:
        searches, self._bots.searches = self._bots.searches, []
        return searches

    def answer_bot_search(self, search: BotSearch, action: bytes | None, now: float) -> None:
        self._bots.answer(search, action, now)

    # Storage

    def has_writes(self) -> bool:
        return bool(self._registry.batch)

    def take_batch(self) -> Batch:
        batch, self._registry.batch = self._registry.batch, Batch()
        return batch

    def note_ratings(self, stored: Batch, now: float) -> None:
        """After a batch is committed, and before its messages leave: tell its rooms how ratings have changed."""
        for room, _, _, result in stored.results:
            hosted = self._registry.awake.get(result.code)
            if result.rated and hosted is not None and hosted.id == room:
                self.enforce(hosted, commands.Rated(result.rating_changes), now)

    def withdraw(self, batch: Batch, refusals: Iterable[RefusedWrite], now: float) -> None:
        """Set aside the rooms whose part of a batch the database has refused."""
        for refused in refusals:
            self._registry.withdraw(refused, batch.sleeping.get(refused.room), now)
        self._standing.advance(now)

    def restore(self, stored: StoredRoom, now: float, *, restarted: bool = True) -> None:
        self._registry.restore(stored, self._plugins.get(stored.game), now, restarted=restarted)
        if stored.banned:
            put_out_banned(self._registry, stored, now)
            self._start_due_matches(now)

    def versions_set_aside(self) -> list[tuple[str, int]]:
        """The games and versions of the stored rooms that this hub could not load."""
        return self._registry.quarantine.versions()

    def give_rooms_set_aside(self, game: str, version: int, node: int) -> None:
        self._registry.quarantine.give(game, version, node, self._registry.batch)

    def begin_standing_rooms(self, records: Mapping[str, StandingRecord], now: float) -> None:
        """After restoring. It takes each game that this server holds, with what its standing room has kept."""
        self._standing.begin(records, now)

    def count_sleeping_rooms(self, by_game: Mapping[str, int]) -> None:
        """The hub goes on from these counts as rooms fall asleep and wake."""
        self._registry.sleeping = Counter(by_game)

    def save_all(self, now: float) -> None:
        """Before a clean stop, so that the next start has nothing to replay."""
        self._registry.save_all(now)
