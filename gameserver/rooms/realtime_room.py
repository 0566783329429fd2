"""A room that runs a realtime game: ticks, inputs, seats that come and go, and snapshots."""

import math
from collections import defaultdict
from collections.abc import Iterable
from random import Random
from typing import Any

import msgspec
from msgspec.json import encode

from gameserver.game.base import Game
from gameserver.game.context import Context
from gameserver.game.plugin import MAX_SEATS, Plugin, PluginError
from gameserver.game.realtime import RealtimeGame
from gameserver.game.refusals import Rejected
from gameserver.netcode.history import History, Stream
from gameserver.netcode.inputs import InputQueue
from gameserver.rooms.effects import Effect, Send
from gameserver.rooms.match import MatchRoom
from gameserver.rooms.records import Join, Resume, RoomRecord, Seat
from gameserver.rooms.room import Room
from gameserver.rooms.timing import Timing

MAX_CATCH_UP = 5  # ticks in one go; the time of any more is dropped
CHECKPOINT_SECONDS = 1.5  # so that with its commit, a crash loses under 2 s
UNSEEN_CHECKPOINT_SECONDS = 60  # for a standing room that nobody is in or has asked about
WINDOW_SECONDS = 1  # of snapshots on their way to one client. The history is twice as long
DISPLAY_SECONDS = 0.1  # that a client may lag beyond its round trip and two ticks of interpolation
IDS_SKIPPED = 1_000_000  # at a restart, since those given after the last checkpoint are forgotten
IDLE_SECONDS = 90  # without input, before a bot takes a seat that matchmaking gave
VISIT_SECONDS = 60  # a player who comes by HTTP counts as present for this long


class Clock(msgspec.Struct):
    """The core's side of a match. Stored: add fields only with defaults."""

    tick: int = 0
    epoch: float = 0  # tick n is due n periods after this, so lateness never adds up
    ids: int = 0  # how many `ctx.new_id` has given


class RealtimeRoom(MatchRoom):
    __slots__ = ("_heard", "_saved_at", "_window", "clock", "game", "history", "inputs", "visited_at")

    def __init__(self, plugin: Plugin, record: RoomRecord, timing: Timing) -> None:
        super().__init__(plugin, record, timing)
        assert isinstance(plugin.game, RealtimeGame)
        self.game: RealtimeGame[Any, Any] = plugin.game
        self.clock = Clock()
        self.inputs: defaultdict[int, InputQueue] = defaultdict(InputQueue)
        self._window = max(8, math.ceil(WINDOW_SECONDS / self.game.tick_seconds))
        self.history = History(2 * self._window + 1)
        self.visited_at = -math.inf
        self._heard: dict[int, int] = {}  # seat to the tick of its last input
        self._saved_at = record.now

    def dump_match(self) -> bytes:
        stored = self.game.dump(self.state)
        self.plugin.load(stored)  # a checkpoint that cannot be read back must never replace one that can
        self._saved_at, self.unsaved = self.record.now, False
        return msgspec.msgpack.encode((self.clock, stored))

    def load_match(self, stored: bytes) -> None:
        self.clock, state = msgspec.msgpack.decode(stored, type=tuple[Clock, bytes])
        self.state = self.plugin.load(state)

    def take_over(self, broken: Room) -> None:
        """The world steps back to its checkpoint, but ticks and ids go on, so that clients need notice nothing."""
        assert isinstance(broken, RealtimeRoom)
        self.watched, self.visited_at = broken.watched, broken.visited_at
        if self.record.phase == "playing":
            self.clock, self.inputs, self.history = broken.clock, broken.inputs, broken.history
            self._heard, self._now = broken._heard, broken._now
            self._stay_open()
            self._set_timers()

    @property
    def ticking(self) -> bool:
        return "tick" in self.record.timers

    def deserted(self, now: float) -> bool:
        return super().deserted(now) and now >= self.visited_at + VISIT_SECONDS

    def awaits_visit(self, index: int) -> bool:
        """Whether the clock stands until this seat, which has no connection, is known to be attended."""
        record, seat = self.record, self.record.seats[index]
        if self.ticking or seat.present or record.phase != "playing" or record.paused_by is not None:
            return False
        return "grace" not in record.timers or not seat.remote or all(s.present or s.remote for s in self.players)

    # What needs no journal

    def admit(self, index: int, sent: Any) -> InputQueue:
        """Refuse an input, or give the queue for it."""
        if self.record.phase != "playing" or self.record.paused_by is not None:
            self._check_playing()
            raise Rejected("paused")
        self.game.validate(self.state, index, sent)
        return self.inputs[index]

    def take_input(self, index: int, sent: Any, seq: int, seen: float | None, stream: Stream | None) -> None:
        """The tick that its sender saw is what it says, as far as its measured round trip explains that."""
        queue = self.admit(index, sent)
        if stream is None or stream.confirmed is None or stream.rtt is None:
            seen = None
        else:
            queue.rtt = stream.rtt
            earliest = self.clock.tick - (stream.rtt + DISPLAY_SECONDS) / self.game.tick_seconds - 2
            seen = max(earliest, stream.confirmed if seen is None else seen)
        queue.put(seq, seen, sent)

    def snapshots(self, viewers: Iterable[tuple[int | None, Stream]], now: float) -> list[bytes]:
        """The present tick for each seat or spectator, from what its stream has confirmed. Empty if it must wait."""
        history, tick, window, ticking = self.history, self.clock.tick, self._window, self.ticking
        sights: dict[int | None, frozenset[str] | None] = {}
        snapshots = []
        for viewer, stream in viewers:
            if ticking and stream.unconfirmed >= window and not stream.wants(tick, window):
                snapshots.append(b"")
                continue
            if history.tick != tick:
                self._record()
            if viewer not in sights:
                ids = self.game.visible(self.state, viewer)
                sights[viewer] = None if ids is None else frozenset(map(str, ids))
            seq = 0 if viewer is None else self.inputs[viewer].applied
            snapshots.append(history.snapshot(stream, sights[viewer], seq, now))
        return snapshots

    def _record(self) -> None:
        if self.history.tick != self.clock.tick:
            self.history.record(self.clock.tick, self.game.entities(self.state))

    def _rewind(self, index: int, entity: int | str) -> dict[str, Any] | None:
        if not self.game.rewind_seconds or self.history.tick is None:
            raise PluginError("ctx.rewind works in step, and needs rewind_seconds above 0")
        newest, seen = self.history.tick, self.inputs[index].seen
        earliest = newest - self.game.rewind_seconds / self.game.tick_seconds
        return self.history.entity_at(newest if seen is None else max(earliest, seen), str(entity))

    def tick(self, now: float, random: Random) -> list[Effect]:
        """Run the ticks that are due."""
        record, clock, period = self.record, self.clock, self.game.tick_seconds
        self._effects, self._now = [], now
        due = 1 + int((now - record.timers["tick"]) / period)
        clock.epoch += max(0, due - MAX_CATCH_UP) * period
        for _ in range(min(due, MAX_CATCH_UP)):
            if record.phase == "playing":
                self._step(random)
        if record.phase == "playing" and record.public and record.run is None:
            self._replace_idlers()
        if record.phase == "playing":
            self._set_timers()
        self._publish()
        record.now = now
        seen = record.seats or self.visited_at >= self._saved_at
        self.unsaved |= now + period - self._saved_at > (CHECKPOINT_SECONDS if seen else UNSEEN_CHECKPOINT_SECONDS)
        return self._effects

    def _step(self, random: Random) -> None:
        game, state = self.game, self.state
        if game.rewind_seconds:
            self._record()
        inputs = {index: queue.take() for index, queue in self.inputs.items() if queue.waiting}
        if inputs:
            self._heard |= dict.fromkeys(inputs, self.clock.tick)
            self._stay_open()
        for index, seat in enumerate(self.record.seats):
            if seat.holder == "bot" and (sent := game.bot(state, index, random)) is not None:
                inputs[index] = sent
        self.clock.tick += 1
        self._ctx = None
        game.step(state, inputs, self._context())
        self._pass_on_lines()
        if (result := game.result(state)) is not None:
            self._news |= self._finish(result)
            self.unsaved = True

    def _replace_idlers(self) -> None:
        tick, patience = self.clock.tick, IDLE_SECONDS / self.game.tick_seconds
        for index, seat in enumerate(self.record.seats):
            if (
                self.record.phase == "playing"
                and seat.present
                and tick - self._heard.setdefault(index, tick) > patience
            ):
                self._say("player_idle", player=seat.name)
                self._vacate(index)
                self._release(seat)
                self.unsaved = True

    # Seats

    def _check_join(self, account: int) -> None:
        record = self.record
        index = self.seat_of(account)
        is_open = record.run is not None or (self.game.late_join and not record.public)
        if record.phase != "playing" or not is_open or (index is not None and record.seats[index].holder == "player"):
            super()._check_join(account)
        elif index is None and len(record.seats) >= MAX_SEATS:
            raise Rejected("room_full")
        else:
            self._check_space()

    def _join(self, command: Join) -> None:
        record = self.record
        index = self.seat_of(command.account)
        if command.remote:
            self.visited_at = self._now
        if record.phase == "playing" and (index is None or record.seats[index].holder == "nobody"):
            if index is None:
                index = len(record.seats)
                self._seat(
                    Seat(self._free_name(command.name), command.account, command.profile, loadout=command.loadout)
                )
            record.seats[index].holder, record.seats[index].quit = "player", False
            self.game.on_join(self.state, index, self._context())
            self._news.add("players")  # sent with the next tick, so that a crowd arriving costs one list
        if index is not None and not command.remote:
            self.inputs.pop(index, None)  # a new connection numbers its inputs afresh
        super()._join(command)
        self._pass_on_lines()

    def _rename(self, index: int, name: str) -> None:
        if self.record.phase == "lobby":
            super()._rename(index, name)

    def _begin(self) -> None:
        self.state = self.game.setup(self._context())
        for index in range(len(self.record.seats)):
            self.game.on_join(self.state, index, self._context())
        self.unsaved = True
        self._pass_on_lines()
        for index, seat in enumerate(self.record.seats):
            if seat.present:
                self._show_all(index)
        if self.watched:
            self._show_all(None)

    def _vacate(self, index: int) -> None:
        record = self.record
        seat, matched = record.seats[index], record.public and record.run is None
        seat.holder, seat.quit = "bot" if matched else "nobody", record.run is None
        self.inputs.pop(index, None)
        if record.paused_by == index:
            self._unpause()
        if not matched:
            self.game.on_leave(self.state, index, self._context())
        self._news.add("players")
        self._publish()
        if record.run is None and len(self.players) < max(1, self.game.min_humans if matched else 1):
            self._close()

    # Time

    def _resume(self, command: Resume) -> None:
        super()._resume(command)
        self.record.timers.pop("tick", None)
        self.clock.ids += IDS_SKIPPED * command.restarted

    def _set_timers(self) -> None:
        record, clock, period = self.record, self.clock, self.game.tick_seconds
        attended = self._now < self.visited_at + VISIT_SECONDS or self._attended
        if record.run is None and (not attended or record.paused_by is not None or "grace" in record.timers):
            record.timers.pop("tick", None)
            return
        if not self.ticking:
            clock.epoch = self._now - clock.tick * period
        record.timers["tick"] = clock.epoch + (clock.tick + 1) * period

    def _context(self) -> Context:
        if self._ctx is None:
            record, clock = self.record, self.clock
            self._ctx = self._new_context(b"%b:%d:%d" % (record.seed, record.seq, clock.tick))
            self._ctx.tick, self._ctx.new_id = clock.tick, self._new_id
            self._ctx.rewind, self._ctx.rtt = self._rewind, lambda index: self.inputs[index].rtt
        return self._ctx

    def _new_id(self) -> int:
        self.clock.ids += 1
        return self.clock.ids

    # Updates

    def _publish(self) -> None:
        news, self._news = self._news, set()
        self._pass_on_lines()
        if self.silent or not news:
            return
        viewers: list[int | None] = [index for index, seat in enumerate(self.record.seats) if seat.present]
        personal, data = type(self.game).player_info is not Game.player_info, None
        for viewer in [*viewers, None] if self.watched else viewers:
            if personal or data is None:
                data = encode(self._core_fields(viewer, news))
            self._effects.append(Send(self._account_at(viewer), "game_update", data))
        if "finished" in news:
            self._broadcast("game_ended", self._ending())

    def _show_all(self, index: int | None) -> None:
        if not self.silent:
            about = {"seat": index, "tick_seconds": self.game.tick_seconds}
            account, fields = self._account_at(index), self._core_fields(index, self._keys_for_a_newcomer())
            self._effects.append(Send(account, "game_update", encode({**about, **fields})))
            if self.record.phase == "finished":
                self._effects.append(Send(account, "game_ended", self._ending()))
