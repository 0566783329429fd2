"""A room's running match: it joins the seats to the engine, and keeps the match clock."""

from random import Random
from typing import Any

from gameserver.engine.base import Change, Engine
from gameserver.engine.ticks import TickEngine
from gameserver.engine.turns import TurnEngine
from gameserver.game.context import Line
from gameserver.game.host import Standing
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms import events
from gameserver.rooms.commands import Act, Pause
from gameserver.rooms.contexts import Contexts
from gameserver.rooms.lifetime import close, disconnect, keep_open
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.results import Result
from gameserver.rooms.seats import Seat, Seats
from gameserver.rooms.timing import Timing


class Match:
    """The present time is always `record.now`."""

    __slots__ = (
        *("engine", "turns", "ticks", "contexts"),
        *("_plugin", "_record", "_seats", "_timing", "_emit", "_bots", "_checked_action"),
    )

    engine: Engine
    # Of these two, only the one that suits the game is set. It is the same object as `engine`.
    turns: TurnEngine
    ticks: TickEngine

    def __init__(self, plugin: Plugin, record: RoomRecord, seats: Seats, timing: Timing, emit: events.Emit) -> None:
        self._plugin = plugin
        self._record = record
        self._seats = seats
        self._timing = timing
        self._emit = emit
        self.contexts = Contexts(plugin, record)
        if plugin.realtime:
            self.engine = self.ticks = TickEngine(plugin, record.clock, self.contexts.make)
        else:
            self.engine = self.turns = TurnEngine(plugin, record.clock, self.contexts.make)
        self._bots: list[int] | None = None  # Their seats, once a tick has needed them.
        self._checked_action: Any = None  # It is kept from `check_move` for `move`, which need not decode it again.

    def result(self) -> Result:
        record, engine = self._record, self.engine
        assert record.seconds_played is not None and engine.result is not None
        standings = [
            Standing(seat.account, seat.name, engine.result[number], engine.rewards(number), seat.quit)
            for number, seat in enumerate(record.seats)
        ]
        return Result(standings, record.seconds_played, record.options, record.public, record.run, record.policy.rated)

    def unplaced_players(self) -> list[Seat]:
        """The humans who still have a match to play."""
        seats = zip(self._record.seats, self.engine.places, strict=True)
        return [seat for seat, place in seats if seat.holder == "player" and place is None]

    def someone_earned_a_place(self) -> bool:
        seats = zip(self._record.seats, self.engine.places, strict=True)
        return any(place is not None and seat.account is not None and not seat.quit for seat, place in seats)

    # Refusals

    def check_running(self) -> None:
        record = self._record
        if record.phase != "playing" or record.paused_by is not None:
            self._check_playing()
            raise Rejected("paused")

    def check_move(self, move: Act) -> None:
        self.check_running()
        action = self._plugin.actions.decode(move.action)
        self.turns.check(move.seat, action)
        self._checked_action = action

    def check_pause(self, pause: Pause) -> None:
        record = self._record
        if not record.policy.pausable:
            raise Rejected("private_only")
        self._check_playing()
        if not pause.paused and record.paused_by is not None and record.paused_by != pause.seat:
            raise Rejected("not_your_pause", player=record.seats[record.paused_by].name)

    def _check_playing(self) -> None:
        if self._record.phase != "playing":
            raise Rejected("not_started" if self._record.phase == "lobby" else "match_over")

    # Play

    def start(self) -> None:
        record = self._record
        record.phase = "playing"
        record.started_at = record.now
        record.timers.pop("join", None)
        keep_open(record, self._timing)
        self._emit(events.MatchStarting())
        self.engine.start(len(record.seats), record.now)
        self.engine.changes.add("seats")
        self._emit(events.MatchSetUp(*self._take_news()) if self.engine.result is None else self._end())

    def move(self, move: Act) -> None:
        """Play the move that `check_move` has just accepted."""
        record = self._record
        action, self._checked_action = self._checked_action, None
        seat = record.seats[move.seat]
        if seat.holder == "player":
            seat.timeouts = 0
            keep_open(record, self._timing)
        else:
            record.timers.pop("bot", None)
        self.turns.play(move.seat, action, record.now)
        self._publish()

    def time_out(self) -> None:
        """The turn has expired, for every seat that it still waits for."""
        record, engine = self._record, self.turns
        turns, max_timeouts = engine.turn.turns, record.policy.max_timeouts
        engine.restart_turn(record.now)
        for number in list(engine.acting):
            if record.phase != "playing" or engine.turn.turns != turns or number not in engine.acting:
                continue
            seat = record.seats[number]
            seat.timeouts += 1
            if seat.holder == "player" and max_timeouts is not None and seat.timeouts >= max_timeouts:
                self._replace_idler(number)
            else:
                engine.time_out(number, record.now)
                self._publish()

    def tick(self, random: Random, *, with_bots: bool) -> bool:
        """Run the ticks that are due, and tell whether a player has lost their seat."""
        record, engine = self._record, self.ticks
        if self._bots is None:
            self._bots = [number for number, seat in enumerate(record.seats) if seat.holder == "bot"]
        if engine.advance(record.now, self._bots if with_bots else (), random):
            keep_open(record, self._timing)
        self.announce_lines()
        idlers = self._idlers() if engine.result is None and record.policy.max_idle_seconds is not None else ()
        for number in idlers:
            if record.phase == "playing":
                self._replace_idler(number)
        if record.phase == "playing" and (engine.changes or engine.result is not None):
            self._publish()
        return bool(idlers)

    def announce_lines(self) -> None:
        for code, fields in self.engine.take_lines():
            self._emit(events.Announced(code, fields))

    # Seats

    def admit(self, number: int) -> None:
        """Let a player into the running match. The next tick tells of it, so a crowd that arrives costs one list."""
        seat = self._record.seats[number]
        seat.holder, seat.quit = "player", False
        self.ticks.add_seat(number)
        self.engine.changes.add("seats")

    def rename(self, number: int, name: str) -> None:
        """A game's state may hold the names, so a seat keeps its name unless the game can change it."""
        if self._plugin.overrides("on_rename"):
            engine = self.turns
            self._record.seats[number].name = name
            engine.rename(number, name)
            engine.changes |= {"seats", "turn_changed"}
            if any(engine.places):
                engine.changes.add("places")
            self._publish()

    def vacate(self, number: int) -> None:
        """A player has left the running match for good."""
        record, engine, policy = self._record, self.engine, self._record.policy
        seat = record.seats[number]
        seat.quit = policy.leaving_is_quitting and engine.places[number] is None
        seat.holder = "bot" if policy.bot_replaces_leaver else "nobody"
        self._bots = None
        engine.changes.add("seats")
        if record.paused_by == number:
            self.unpause()
        if policy.bot_replaces_leaver:
            engine.hand_to_bot(number, record.now)
        else:
            engine.remove_seat(number)
        if not engine.is_decided() and self._too_few_remain():
            self._emit(events.TooFewRemain(*self._take_news()))
            close(record, self._emit)
            return
        if not policy.bot_replaces_leaver:
            engine.review(record.now)
        self._publish()

    def _too_few_remain(self) -> bool:
        seats, policy = self._seats, self._record.policy
        # Others who walk out must not cost a finisher the prize, so bots play the rest.
        if self.someone_earned_a_place() and seats.headcount >= self._plugin.game.min_players:
            return False
        original = sum(seat.holder == "player" or seat.account is None for seat in seats)
        return len(seats.players) < policy.fewest_players or original < policy.fewest_original_seats

    def _idlers(self) -> list[int]:
        engine, limit = self.ticks, self._record.policy.max_idle_seconds
        assert limit is not None
        seats = enumerate(self._record.seats)
        return [number for number, seat in seats if seat.absence is None and engine.idle_seconds(number) > limit + 1e-9]

    def _replace_idler(self, number: int) -> None:
        """The player stays connected until the end of this, and so sees the seat go."""
        seat = self._record.seats[number]
        self._emit(events.Announced("player_idle", {"player": seat.name}))
        self.vacate(number)
        disconnect(self._record, seat, self._emit)

    # Time

    def pause(self, number: int) -> None:
        record = self._record
        if record.paused_by is None:
            record.paused_by = number
            record.timers["pause"] = record.now + self._timing.pause
            self._emit(events.PauseChanged(True, number))

    def unpause(self) -> None:
        record = self._record
        if (number := record.paused_by) is not None:
            record.paused_by = None
            record.timers.pop("pause", None)
            self._emit(events.PauseChanged(False, number))

    def recover(self, seconds: float, *, restarted: bool) -> None:
        record = self._record
        record.clock.skip(seconds)
        if "pause" in record.timers:
            record.timers["pause"] = record.now + self._timing.pause
        self.engine.recover(record.now, restarted=restarted)
        self._publish()

    def show_turn(self) -> None:
        """The wait for players is over, so the turn's time runs from now."""
        if self.engine.acting:
            self.engine.changes.add("turn_changed")
            self._publish()

    def set_timers(self, *, awaiting_players: bool) -> None:
        """Start or stop the match clock, and the timers that follow it, to suit what a command has left."""
        record, engine, now = self._record, self.engine, self._record.now
        clock, timers = record.clock, record.timers
        wanted = record.policy.clock_runs_when_away or self._seats.is_attended(now) or not self.unplaced_players()
        in_play = wanted and record.paused_by is None
        if in_play and not awaiting_players:
            if clock.stopped_at is not None:
                engine.start_clock(now)
            timers[engine.timer] = clock.origin + engine.due_at
        else:
            clock.stop(now)
            timers.pop(engine.timer, None)
        for number in engine.acting if in_play else ():
            if record.seats[number].holder == "bot":
                timers.setdefault("bot", now + self._timing.bot)
                return
        timers.pop("bot", None)

    # Events

    def _publish(self) -> None:
        self._emit(events.MatchChanged(*self._take_news()) if self.engine.result is None else self._end())

    def _take_news(self) -> tuple[set[Change], list[Line]]:
        engine = self.engine
        changes, engine.changes = engine.changes, set()
        return changes, engine.take_lines()

    def _end(self) -> events.MatchEnded:
        record = self._record
        assert record.started_at is not None
        record.phase = "finished"
        record.paused_by = None
        record.seconds_played = record.now - record.started_at
        record.clock.stop(record.now)
        record.timers = {name: when for name, when in record.timers.items() if name == "grace"}
        keep_open(record, self._timing)
        return events.MatchEnded(*self._take_news())
