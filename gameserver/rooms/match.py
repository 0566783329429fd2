"""A room's running match: it joins the seats to the engine, and keeps the match clock."""

import math
from random import Random
from typing import Any

from gameserver.engine.base import Change, Engine
from gameserver.engine.ticks import TickEngine
from gameserver.engine.turns import TurnEngine
from gameserver.game.announcements import Announcement, GameEvent, Line
from gameserver.game.host import Standing
from gameserver.game.plugin import Plugin
from gameserver.game.refusals import Rejected
from gameserver.rooms import departures, events, lifetime
from gameserver.rooms.chat import ChatLog
from gameserver.rooms.commands import Act, Pause
from gameserver.rooms.contexts import Contexts
from gameserver.rooms.lifetime import close, disconnect, keep_open
from gameserver.rooms.lobby import assign_teams
from gameserver.rooms.reasons import Reason
from gameserver.rooms.record import RoomRecord
from gameserver.rooms.results import Result, places_without
from gameserver.rooms.seats import Seat, Seats
from gameserver.rooms.stakes import Stakes
from gameserver.rooms.timing import Timing

# A seat remembers the ids of so many actions, to tell a repeat from a new one.
MAX_ACTION_IDS = 64


class Match:
    """The present time is always `record.now`."""

    __slots__ = (
        *("engine", "turns", "ticks", "contexts", "chat", "stakes", "last_bot"),
        *("_plugin", "_record", "_seats", "_timing", "_emit", "_bots", "_checked_action", "_stays_open_for_turns"),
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
            self.engine = self.ticks = TickEngine(plugin, record.policy, record.clock, self.contexts.make)
        else:
            self.engine = self.turns = TurnEngine(plugin, record.policy, record.clock, self.contexts.make)
        self.chat = ChatLog(record.chat, record.seats)
        self.stakes = Stakes(record.seats, self.engine)
        self.last_bot = -1
        """The seat for which a bot has moved last."""
        self._stays_open_for_turns = lifetime.stays_open_for_turns(plugin, record.policy)
        self._bots: list[int] | None = None  # Their seats, once a tick has needed them.
        self._checked_action: Any = None  # It is kept from `check_move` for `move`, which need not decode it again.

    def result(self) -> Result:
        record, engine = self._record, self.engine
        assert record.seconds_played is not None and engine.result is not None
        standings = [
            Standing(seat.account, seat.name, engine.result[number], self.rewards(number), seat.quit)
            for number, seat in enumerate(record.seats)
        ]
        seconds, rated = record.seconds_played, record.policy.rated
        return Result(standings, seconds, record.options, record.public, record.run, rated, record.teams, record.code)

    def rewards(self, number: int) -> dict[str, int | None]:
        """What the game gives for a place that the core has taken away is shown as 0."""
        rewards = self.engine.rewards(number)
        return (
            {name: amount and 0 for name, amount in rewards.items()} if self._record.seats[number].demoted else rewards
        )

    def is_played_by_bot(self, seat: Seat) -> bool:
        record = self._record
        return seat.holder == "bot" or (record.policy.bot_covers and seat.is_coverable(record.now))

    def unplaced_players(self) -> list[Seat]:
        return departures.unplaced_players(self._record.seats, self.engine.places)

    def someone_earned_a_place(self) -> bool:
        return departures.someone_earned_a_place(self._record.seats, self.engine.places)

    # Refusals

    def check_running(self) -> None:
        record = self._record
        if record.phase != "playing" or record.paused_by is not None:
            self._check_playing()
            raise Rejected("paused")

    def check_move(self, move: Act, *, lenient: bool = False) -> None:
        self.check_running()
        action = self._plugin.actions.decode(move.action)
        self.turns.check(move.seat, action, lenient=lenient)
        self._checked_action = action

    def check_pause(self, pause: Pause) -> None:
        record = self._record
        if not record.policy.pausable:
            raise Rejected("not_pausable" if record.policy.has_leader else "private_only")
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
        if record.policy.teams is not None:
            assign_teams(record.seats, record.policy.teams)
        self._emit(events.MatchStarting())
        self.engine.start(len(record.seats), record.now)
        self.engine.changes.add("seats")
        if self.engine.is_over:
            self._publish()
            return
        self.stakes.revalue()
        changes, announcements = self._take_news()
        if not self._plugin.realtime:
            record.opening_events = [each for each in announcements if isinstance(each, GameEvent)]
        self._emit(events.MatchSetUp(changes, announcements))

    def move(self, move: Act) -> None:
        """Play the move that `check_move` has just accepted."""
        record = self._record
        action, self._checked_action = self._checked_action, None
        seat = record.seats[move.seat]
        if seat.holder == "player" and (seat.absence is None or not self.is_played_by_bot(seat)):
            if seat.timeouts:
                seat.timeouts = 0
                self._emit(events.TimeoutsEnded())
            if isinstance(action, self.turns.game.anytime):
                lifetime.keep_open_without_play(record, self._timing)
            else:
                keep_open(record, self._timing)
        else:
            record.timers.pop("bot", None)
            self.last_bot = move.seat
        if move.prompt is not None:
            seat.answered = move.prompt, move.action
            # An answer uses its prompt up, even with an action that needs no turn and so begins no new one.
            self.turns.turn.prompts[move.seat] = move.prompt + 1
        elif move.id is not None:
            seat.action_ids = (*seat.action_ids[1 - MAX_ACTION_IDS :], move.id)
        self.turns.play(move.seat, action, record.now)
        self._publish()

    def time_out(self) -> None:
        """The alarm rings, or a deadline has passed for every seat that has it."""
        record, engine, max_timeouts = self._record, self.turns, self._record.policy.max_timeouts
        late = engine.begin_due(record.now)
        if not late:
            if record.policy.secret_turns and "turn_began" in engine.changes:
                # Otherwise a bot that was about to move in secret would show it, by moving early in the new turn.
                record.timers.pop("bot", None)
            self._publish()
        for number in late:
            if record.phase != "playing" or not engine.is_late(number):
                continue
            seat = record.seats[number]
            seat.timeouts += 1
            if seat.holder == "player" and max_timeouts is not None and seat.timeouts >= max_timeouts:
                self._put_out_idler(number)
            else:
                engine.time_out(number, record.now)
                self._publish()

    def tick(self, random: Random, *, with_bots: bool) -> bool:
        """Run the ticks that are due, and tell whether a player has lost their seat."""
        record, engine = self._record, self.ticks
        if engine.advance(record.now, self._seats_for_bots() if with_bots else (), random):
            keep_open(record, self._timing)
        self._announce()
        idlers = self._idlers() if record.policy.max_idle_seconds is not None and not engine.is_over else ()
        for number in idlers:
            if record.phase == "playing":
                self._put_out_idler(number)
        if record.phase == "playing" and (engine.changes or engine.is_over):
            self._publish()
        return bool(idlers)

    def _seats_for_bots(self) -> list[int]:
        record = self._record
        if self._bots is None:
            self._bots = [number for number, seat in enumerate(record.seats) if seat.holder == "bot"]
        if not record.policy.bot_covers:
            return self._bots
        away = [number for number, seat in enumerate(record.seats) if seat.absence is not None]
        return self._bots + [number for number in away if record.seats[number].is_coverable(record.now)]

    # Seats

    def admit(self, number: int) -> None:
        """Let a player into the running match. `announce_admission` must follow."""
        record = self._record
        seat = record.seats[number]
        if record.policy.teams is not None and seat.team is None:
            seat.team = self._seats.smallest_team(record.policy.teams)
        seat.holder, seat.quit, seat.timeouts, seat.gone = "player", False, 0, None
        self.engine.add_seat(number)
        self.engine.changes.add("seats")
        self.engine.review(record.now)

    def announce_admission(self) -> None:
        """In a realtime match the next tick tells of the new seat, so a crowd that arrives costs one list."""
        if self._record.phase != "playing":
            return
        if self._plugin.realtime and not self.engine.is_over:
            self._announce()
            self.stakes.revalue()
        else:
            self._publish()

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

    def vacate(self, number: int, reason: Reason) -> None:
        """A player has left the running match. Only an open table takes them back."""
        record, engine, policy = self._record, self.engine, self._record.policy
        seat = record.seats[number]
        seat.quit, seat.left_at = policy.leaving_is_quitting and engine.places[number] is None, record.seq
        seat.holder = "bot" if policy.bot_replaces_leaver else "nobody"
        seat.gone, self._bots = reason, None
        engine.changes.add("seats")
        if record.paused_by == number:
            self.unpause()
        takes_seat_out = not policy.bot_replaces_leaver and self._plugin.overrides("on_leave")
        if policy.bot_replaces_leaver:
            engine.hand_to_bot(number, record.now)
        elif takes_seat_out:
            engine.remove_seat(number)
        elif engine.places[number] is None:
            engine.finish(places_without(number, engine.places))
        self.stakes.revalue()
        self.stakes.release(seat)
        self.contexts.seats_changed()
        has_ended = engine.is_over or engine.asked_to_cancel() or engine.is_decided()
        if not has_ended and departures.too_few_remain(record, engine.places, self._plugin.game.min_players):
            self._emit(events.TooFewRemain(*self._take_news()))
            close(record, "too_few", self._emit)
            return
        if takes_seat_out:
            engine.review(record.now)
        self._publish()

    def _idlers(self) -> list[int]:
        engine, limit = self.ticks, self._record.policy.max_idle_seconds
        assert limit is not None
        idlers = []
        for number, seat in enumerate(self._record.seats):
            if seat.absence is None and engine.idle_seconds(number) > limit + 1e-9:
                idlers.append(number)
            elif seat.absence is not None and seat.absence.excuse is None:
                engine.forget_last_input(number)
        return idlers

    def _put_out_idler(self, number: int) -> None:
        """The player stays connected until the end of this, and so sees the seat go."""
        record = self._record
        seat, to_a_bot = record.seats[number], record.policy.bot_replaces_leaver
        self._emit(events.Noted(Line("player_idle" if to_a_bot else "player_idle_out", {"player": seat.name})))
        assert seat.account is not None
        self._emit(events.PlayerGone(seat.account, "idle"))
        self.vacate(number, "idle")
        if not to_a_bot and record.phase == "playing":
            self._emit(events.PlayerExpelled(seat.account))
        disconnect(record, seat, self._emit)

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
            self.engine.changes |= {"turn_changed", "clock"}
            self._publish()

    def is_due(self, now: float) -> bool:
        """Whether a game that keeps its own time has an alarm or a deadline that must run before any command."""
        if not self._plugin.has_own_clock or self._record.phase != "playing":
            return False
        clock, due_at = self._record.clock, self.engine.due_at
        return clock.origin + due_at <= now if clock.stopped_at is None else due_at <= clock.stopped_at

    def set_timers(self, *, awaiting_players: bool) -> None:
        """Start or stop the match clock, and the timers that follow it, to suit what a command has left."""
        record, engine, now = self._record, self.engine, self._record.now
        clock, timers = record.clock, record.timers
        wanted = record.policy.clock_runs_when_away or self._seats.is_attended(now) or not self.unplaced_players()
        in_play = wanted and record.paused_by is None
        if in_play and not awaiting_players:
            if clock.stopped_at is not None:
                engine.start_clock(now)
            if (due_at := engine.due_at) < math.inf:
                timers[engine.timer] = clock.origin + due_at
            else:
                timers.pop(engine.timer, None)
        else:
            clock.stop(now)
            timers.pop(engine.timer, None)
        if self._stays_open_for_turns:
            lifetime.keep_open_for_turn(record, self.turns)
        for number in engine.acting if in_play else ():
            seat = record.seats[number]
            if seat.holder == "bot" or (seat.absence is not None and self.is_played_by_bot(seat)):
                timers.setdefault("bot", now + self._timing.bot)
                return
        timers.pop("bot", None)

    # Events

    def _publish(self) -> None:
        """Tell what a step has changed, and end the match if that step has."""
        engine = self.engine
        if self._plugin.takes_stakes:
            self.stakes.revalue()
        if engine.cancelled:
            self._emit(events.MatchAborted(*self._take_news()))
            close(self._record, "aborted", self._emit)
        elif engine.result is None:
            if "turn_began" in engine.changes:
                lifetime.keep_open_for_new_turn(self._record, self._timing)
            if "places" in engine.changes:
                for seat, place in zip(self._record.seats, engine.places, strict=False):
                    seat.earned_place |= place is not None and not self.is_played_by_bot(seat)
            self._emit(events.MatchChanged(*self._take_news()))
        else:
            self._end(engine.result)

    def _announce(self) -> None:
        if announcements := self._take_announcements():
            self._emit(events.Announced(announcements))

    def _take_news(self) -> tuple[set[Change], list[Announcement]]:
        engine = self.engine
        changes, engine.changes = engine.changes, set()
        return changes, self._take_announcements()

    def _take_announcements(self) -> list[Announcement]:
        announcements = self.engine.take_announcements()
        for announcement in announcements:
            if type(announcement) is Line:
                self.chat.add_games_line(announcement)
        return announcements

    def _end(self, places: list[int]) -> None:
        record = self._record
        assert record.started_at is not None
        for seat in record.seats:
            self.stakes.release(seat)
            seat.quit |= seat.holder == "player" and self.is_played_by_bot(seat) and not seat.earned_place
        final_places = departures.final_places(record, places)
        for seat, earned, final in zip(record.seats, places, final_places, strict=True):
            seat.demoted = final > earned
        self.engine.finish(final_places)
        record.phase = "finished"
        record.paused_by = None
        record.seconds_played = record.now - record.started_at
        record.clock.stop(record.now)
        record.timers = {name: when for name, when in record.timers.items() if name == "grace"}
        keep_open(record, self._timing)
        self._emit(events.MatchEnded(*self._take_news()))
