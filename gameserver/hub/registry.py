"""The rooms that are awake: how they enter memory, take commands, and leave it again."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from random import Random

from gameserver.game.faults import PluginError
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.hub.batch import Batch, Closing, RefusedWrite, Sleep, StoredRoom
from gameserver.hub.hosted_room import HostedRoom
from gameserver.hub.no_shows import NoShows, Turnout
from gameserver.hub.open_tables import OpenTables
from gameserver.hub.placement import Placement
from gameserver.hub.quarantine import Quarantine, missing_game
from gameserver.hub.seat_index import SeatIndex
from gameserver.hub.timers import Timers
from gameserver.rooms.commands import Act, Cancel, Command, Drop, Expire, Hold, Leave, Recover, Remove, Visit
from gameserver.rooms.lifetime import keep_open
from gameserver.rooms.policy import PolicyKind, RoomKind, RoomPolicy, choose_policy
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.snapshots import first_snapshot
from gameserver.rooms.timing import Timing
from gameserver.rooms.upgrades import can_run, migrate_snapshot

# A room stays awake for a timer that is due within this time.
SOON_SECONDS = 60
# A sleeping room's outage is worked out from two clocks, which may differ by a little.
SHORTEST_OUTAGE_SECONDS = 0.25

log = logging.getLogger(__name__)


class Registry:
    def __init__(
        self,
        timing: Timing,
        random: Random,
        placement: Placement,
        no_shows: NoShows,
        tables: OpenTables,
        on_fault: Callable[[BaseException], None],
    ) -> None:
        self.awake: dict[str, HostedRoom] = {}
        """By code, oldest first."""
        self.by_game: defaultdict[str, dict[HostedRoom, None]] = defaultdict(dict)
        self.by_address: Counter[str | None] = Counter()
        """How many of them each address has opened."""
        self.sleeping: Counter[str] = Counter()
        """How many rooms of each game are asleep."""
        self.seats = SeatIndex()
        self.timers: Timers[HostedRoom] = Timers()
        self.quarantine = Quarantine()
        self.batch = Batch()
        self.moves = 0
        self.seat_listeners: list[Callable[[HostedRoom], None]] = []
        """Each is told of a room whenever its seats may have changed, also as it is loaded."""
        self._unwatched: Timers[HostedRoom] = Timers()  # When each room that has no observer may fall asleep.
        self._timing = timing
        self._random = random
        self._placement = placement
        self._no_shows = no_shows
        self._tables = tables
        self._on_fault = on_fault

    def find(self, code: str) -> HostedRoom:
        if code not in self.awake:
            raise Rejected("room_set_aside" if code in self.quarantine else "unknown_room")
        return self.awake[code]

    def next_deadlines(self) -> list[float | None]:
        return [self.timers.next(), self._unwatched.next(), self.quarantine.next_deadline()]

    # Entering memory

    def policy_for(self, plugin: Plugin, options: bytes, kind: PolicyKind) -> RoomPolicy:
        """For a room that is about to open. Raises `Rejected`."""
        try:
            return choose_policy(plugin, options, kind, self._timing)
        except Rejected:
            raise
        except BaseException as error:
            log.error("%s failed on room_policy", plugin.name, exc_info=error)
            self._on_fault(error)
            raise Rejected("game_error") from None

    def open(
        self,
        plugin: Plugin,
        options: bytes,
        kind: RoomKind,
        policy: RoomPolicy,
        now: float,
        *,
        invited: Iterable[int] = (),
        run: int | None = None,
        code: str | None = None,
        opened_from: str | None = None,
        prepare: Callable[[RoomRecord], None] = lambda record: None,
    ) -> HostedRoom:
        # A seeded `Table` deals by the order of these three draws.
        room_id = self._random.getrandbits(63)
        code = code or self._placement.take_code(self._random)
        seed = self._random.randbytes(32)
        self._placement.keep_code(code)
        record = RoomRecord(room_id, code, seed, options, kind, policy, now, invited=list(invited), run=run)
        prepare(record)
        keep_open(record, self._timing)
        if policy.reserves_seats:
            record.timers["join"] = now + self._timing.join
        snapshot = first_snapshot(record)
        hosted = HostedRoom(plugin, self._timing, snapshot, [], self._on_fault, opened_from)
        self.batch.opened.append(StoredRoom(room_id, code, plugin.name, plugin.game.version, now, snapshot))
        self._enter(hosted)
        self._tables.update(hosted, now)
        self.review(hosted, now)
        return hosted

    def restore(self, stored: StoredRoom, plugin: Plugin | None, now: float, *, restarted: bool) -> None:
        """Load a stored room, and give it back the time of its outage. One that cannot run is set aside."""
        if stored.asleep:
            self.batch.sleeping[stored.id] = None
            self.sleeping[stored.game] = max(0, self.sleeping[stored.game] - 1)
        migrates = plugin is not None and stored.version != plugin.game.version and can_run(plugin, stored.version)
        if migrates and stored.has_result:
            self._close_finished(stored, now)
            return
        hosted = self._load(stored, plugin)
        if isinstance(hosted, str):
            self.quarantine.add_unloaded(stored, hosted, now, self.batch)
            return
        record = hosted.room.record
        if stored.has_result and record.seconds_played is None:
            # Format 1 took no snapshot at the end, and these rules do not replay the same. The result stands.
            self._close_finished(stored, now)
            return
        self._enter(hosted)
        stopped_at = record.now if stored.stopped_at is None else max(record.now, stored.stopped_at)
        if stored.aside_since is not None:
            self.batch.aside[stored.id] = None
            # It has lost its connections, even if it comes as a gift.
            stopped_at, restarted = record.now, True
        if stored.asleep and abs(now - stopped_at) < SHORTEST_OUTAGE_SECONDS:
            self.note_seats(hosted, now)
            self.review(hosted, now)
        else:
            self.run(hosted, Recover(now - stopped_at, restarted=restarted and not stored.asleep), now)

    def _close_finished(self, stored: StoredRoom, now: float) -> None:
        self.batch.closed.append(Closing(stored.id, stored.code, now, keep=True))
        self._placement.release_code(stored.code)

    def _load(self, stored: StoredRoom, plugin: Plugin | None) -> HostedRoom | str:
        """The room, or why it cannot run."""
        if plugin is None:
            return missing_game(stored.game)
        if not can_run(plugin, stored.version):
            return f"it was stored by version {stored.version} of {stored.game}, not {plugin.game.version}"
        if stored.code in self.awake:
            return "a later run has its code"
        snapshot, migrates = stored.snapshot, stored.version != plugin.game.version
        try:
            if migrates:
                snapshot = migrate_snapshot(plugin, snapshot, stored.version, self._timing)
            hosted = HostedRoom(plugin, self._timing, snapshot, stored.entries, self._on_fault)
            record = hosted.room.record
            if record.phase == "closed" or (record.seconds_played is not None and not stored.has_result):
                return f"{stored.game} replays it to an end that it never had"
            if migrates:
                hosted.save_migrated(self.batch)
        except BaseException as error:
            step = f"migrate it from version {stored.version}" if migrates else "replay it"
            return f"{stored.game} cannot {step}: {error if isinstance(error, PluginError) else repr(error)}"
        return hosted

    def _enter(self, hosted: HostedRoom) -> None:
        self.awake[hosted.code] = hosted
        self.by_game[hosted.plugin.name][hosted] = None
        self.by_address[hosted.opened_from] += 1

    # Commands

    def run(self, hosted: HostedRoom, command: Command, now: float) -> bool:
        """Whether the command took place. If the game failed on it, it was undone. Raises `Rejected`."""
        if hosted.plugin.has_own_clock and not self._still_applies(hosted, command, now):
            return True
        if type(command) is Act:
            done = hosted.run(command, now, self.batch)
            self.moves += done
        else:
            in_lobby = hosted.room.record.phase == "lobby"
            done = hosted.run(command, now, self.batch)
            self.note_seats(hosted, now)
            if in_lobby and done:
                self._note_turnout(hosted, now)
        self.review(hosted, now)
        return done

    def catch_up(self, hosted: HostedRoom, now: float) -> None:
        """Run the alarms and deadlines that are due, for a game that keeps its own time."""
        while hosted.is_open and hosted.room.match.is_due(now):
            self.run(hosted, Expire("turn"), now)

    def _still_applies(self, hosted: HostedRoom, command: Command, now: float) -> bool:
        """What is due runs before any command, and may close the room or take the sender's seat."""
        # A timer fires in its order anyway, and an outage is given back before anything can be due.
        if isinstance(command, Expire | Recover) or not hosted.room.match.is_due(now):
            return True
        number = getattr(command, "seat", None)
        holder = None if number is None else hosted.room.seats[number].holder
        self.catch_up(hosted, now)
        if hosted.is_open and (number is None or hosted.room.seats[number].holder == holder):
            return True
        if isinstance(command, Leave | Remove | Drop | Hold | Visit | Cancel):
            return False
        raise Rejected("seat_lost" if hosted.is_open else "match_over")

    def note_seats(self, hosted: HostedRoom, now: float) -> None:
        """After anything that may have changed who sits in a room, or who is connected to it."""
        self.seats.update(hosted, self.batch)
        self._tables.update(hosted, now)
        for listener in self.seat_listeners:
            listener(hosted)

    def review(self, hosted: HostedRoom, now: float) -> None:
        """After anything has happened to a room: schedule it, or let it go."""
        record = hosted.room.record
        if hosted.failure is not None or record.phase == "closed":
            self._retire(hosted, now)
            return
        if record.phase == "finished":
            self._tables.forget(hosted)
        self.timers.set(hosted, min(record.timers.values(), default=None))
        if not hosted.observers.keep_awake:
            self.postpone_sleep(hosted, now)

    def _note_turnout(self, hosted: HostedRoom, now: float) -> None:
        record = hosted.room.record
        # An open table starts without waiting for all who were invited.
        still_expected = record.policy.open_table and record.started_at is not None
        if record.policy.reserves_seats and record.phase != "lobby" and not still_expected:
            came = [seat.account for seat in record.seats if seat.account is not None]
            missed = [account for account in (*record.invited, *record.declined) if account not in came]
            if missed:
                turnout = Turnout(hosted.plugin.name, came, missed, started=record.started_at is not None)
                self._no_shows.note(turnout, now)
                self._placement.report_turnout(turnout)

    # Leaving memory

    def _retire(self, hosted: HostedRoom, now: float) -> None:
        if self.awake.get(hosted.code) is not hosted:
            return
        self.seats.update(hosted, self.batch)
        self._remove(hosted)
        if hosted.failure is None:
            self._placement.release_code(hosted.code)
            return
        self.quarantine.add(hosted.id, hosted.code, hosted.failure, now, self.batch)
        for observer in hosted.observers.all:
            observer.abandon()

    def _remove(self, hosted: HostedRoom) -> None:
        del self.awake[hosted.code]
        del self.by_game[hosted.plugin.name][hosted]
        self.by_address[hosted.opened_from] -= 1
        if not self.by_address[hosted.opened_from]:
            del self.by_address[hosted.opened_from]
        self.seats.forget(hosted)
        self._tables.forget(hosted)
        self.timers.set(hosted, None)
        self._unwatched.set(hosted, None)

    def give(self, hosted: HostedRoom, node: int, now: float) -> None:
        """Store a room that nobody has joined yet as another node's."""
        self.batch.given[hosted.id] = hosted.code, node
        self._tables.note_gift(hosted, now)
        self._remove(hosted)

    def withdraw(self, refused: RefusedWrite, sleep: Sleep | None, now: float) -> None:
        """Set a room aside as the database last took it, and forget all that has happened to it since."""
        sleep = self.batch.sleeping.get(refused.room, sleep)
        self.batch = self.batch.without({refused.room})
        if sleep is not None:
            self.sleeping[sleep.game] -= 1
        if hosted := next((hosted for hosted in self.awake.values() if hosted.id == refused.room), None):
            hosted.failure = refused.cause
            self._remove(hosted)
            self._placement.release_code(hosted.code)
            for observer in hosted.observers.all:
                observer.abandon()
        if refused.code is not None:
            self._placement.keep_code(refused.code)
            # The writer has stored that it is set aside, so the batch for that is thrown away.
            self.quarantine.add(refused.room, refused.code, refused.cause, now, Batch())

    def postpone_sleep(self, hosted: HostedRoom, now: float) -> None:
        # Rooms of a game with `max_rooms` stay awake, where they can be counted and displaced.
        if not hosted.plugin.realtime and hosted.plugin.game.max_rooms is None and self._timing.sleep < math.inf:
            self._unwatched.set(hosted, None)
            self._unwatched.set(hosted, now + self._timing.sleep)

    def close_set_aside(self, rooms: Iterable[int], now: float) -> None:
        for code in self.quarantine.close(rooms, now, self.batch):
            if code not in self.awake and code not in self.quarantine:
                self._placement.release_code(code)

    def advance(self, now: float) -> None:
        if expired := self.quarantine.pop_expired(now):
            self.close_set_aside(expired, now)
        for hosted in self._unwatched.pop_all(now):
            self._try_to_sleep(hosted, now)

    def save_all(self, now: float) -> None:
        """Before a clean stop."""
        for hosted in self._unwatched.pop_all(math.inf):
            self._try_to_sleep(hosted, now)
        for hosted in self.awake.values():
            hosted.save(self.batch)

    def _try_to_sleep(self, hosted: HostedRoom, now: float) -> None:
        room = hosted.room
        wake_in = min(room.record.timers.values(), default=math.inf) - now
        if hosted.observers.keep_awake or wake_in <= SOON_SECONDS or self._tables.must_stay_awake(hosted):
            return
        if "join" in room.record.timers:
            # A poll counts as coming to a lobby that waits for its caller, and would not find one that sleeps.
            return
        hosted.save(self.batch)
        if hosted.failure is not None:
            self._retire(hosted, now)
            return
        acting = [room.seats[number].account for number in room.match.engine.acting]
        to_act = [account for account in acting if account is not None and room.record.paused_by is None]
        self.batch.sleeping[hosted.id] = Sleep(hosted.plugin.name, now, wake_in, to_act, room.record.phase)
        self.sleeping[hosted.plugin.name] += 1
        self._remove(hosted)
