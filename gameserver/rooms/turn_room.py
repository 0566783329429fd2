"""A room that runs a turn game: moves, deadlines, pauses, bots and the result."""

import logging
from collections.abc import Sequence
from random import Random
from typing import Any

import msgspec
from msgspec.json import encode

from gameserver.bots.levels import LEVELS, Question
from gameserver.game.plugin import Plugin, PluginError
from gameserver.game.refusals import Rejected
from gameserver.game.turns import TurnGame
from gameserver.rooms.effects import Release, Send
from gameserver.rooms.match import MatchRoom
from gameserver.rooms.records import Act, Command, Resume, RoomRecord, Seat, Timer
from gameserver.rooms.room import Room
from gameserver.rooms.timing import Timing
from gameserver.rooms.views import Views

MISSED_TURNS = 3  # in a row, before a bot takes a public seat
MAX_TIMEOUT_ACTIONS = 1000
_OF_THE_TURN = frozenset(["current_turn", "remaining_turn_secs"])

log = logging.getLogger(__name__)


class Progress(msgspec.Struct):
    """The core's side of a match. Stored: add fields only with defaults."""

    acting: list[int] = []
    turns: int = 0  # how many have begun
    turn_number: int | None = None
    seconds_left: float = 0  # of the turn, while its timer is not running


_matches = msgspec.msgpack.Decoder(tuple[Progress, msgspec.Raw])


class TurnRoom(MatchRoom):
    __slots__ = ("_views", "game", "progress")

    def __init__(self, plugin: Plugin, record: RoomRecord, timing: Timing) -> None:
        super().__init__(plugin, record, timing)
        assert isinstance(plugin.game, TurnGame)
        self.game: TurnGame[Any, Any] = plugin.game
        self.progress = Progress()
        self._views = Views()

    def dump_match(self) -> bytes:
        stored = msgspec.msgpack.encode((self.progress, self.state))
        self._read_match(stored)  # a snapshot that cannot be read back must never replace one that can
        self.unsaved = False
        return stored

    def load_match(self, stored: bytes) -> None:
        self.progress, self.state = self._read_match(stored)

    def _read_match(self, stored: bytes) -> tuple[Progress, Any]:
        progress, state = _matches.decode(stored)
        return progress, self.plugin.states.decode(state)

    def take_over(self, broken: Room) -> None:
        assert isinstance(broken, TurnRoom)
        self.watched, self._views = broken.watched, broken._views
        self._views.distrust()

    def open_actions(self, index: int) -> Sequence[object]:
        may_act = self.record.phase == "playing" and self.record.paused_by is None and index in self.progress.acting
        return self.game.legal_actions(self.state, index) if may_act else []

    def question(self, random: Random) -> Question | None:
        """What to ask the search, if the bot whose turn it is has a level that searches."""
        index, record = self._bot_to_act(), self.record
        if (level := record.seats[index].level) is None or not LEVELS[level].iterations:
            return None
        state, names = msgspec.msgpack.encode(self.state), [seat.name for seat in record.seats]
        return Question(self.plugin.name, level, state, index, names, record.options, random.getrandbits(63))

    def _bot_to_act(self) -> int:
        return next(index for index in self.progress.acting if self.record.seats[index].holder == "bot")

    def bot_move(self, random: Random, found: bytes | None) -> Act:
        """The next move of a bot whose turn it is. A random one stands in if the search or the game's bot fails."""
        index = self._bot_to_act()
        try:
            if found:
                action = self.plugin.actions.decode(found)
            elif self.record.seats[index].level is None:
                action = self.game.bot(self.plugin.copy(self.state), index, random)
            else:
                action = random.choice(self.game.legal_actions(self.state, index))
            self.game.validate(self.state, index, action)
        except Exception:
            log.exception("Room %s: the bot of %s failed, and plays at random", self.record.code, self.plugin.name)
            action = random.choice(self.game.legal_actions(self.state, index))
        return Act(index, msgspec.msgpack.encode(action))

    # Commands

    def check(self, command: Command) -> None:
        if not isinstance(command, Act):
            super().check(command)
            return
        self._check_playing()
        if self.record.paused_by is not None:
            raise Rejected("paused")
        action = self.plugin.actions.decode(command.action)
        if command.seat not in self.progress.acting and not isinstance(action, self.game.anytime):
            raise Rejected("not_your_turn")
        self.game.validate(self.state, command.seat, action)

    def _run(self, command: Command) -> None:
        if not isinstance(command, Act):
            super()._run(command)
            return
        seat = self.record.seats[command.seat]
        if seat.holder == "player":
            seat.missed = 0
            self._stay_open()
        else:
            self.record.timers.pop("bot", None)
        self._play(command.seat, self.plugin.actions.decode(command.action))
        self._publish()

    def _begin(self) -> None:
        self.state = self.plugin.copy(self.game.setup(self._context()))
        self.unsaved = True  # so that recovery and replays do not depend on the data files that `setup` read
        self.record.places = [None] * len(self.record.seats)
        self._news.add("players")
        self._review(None)
        self._publish()

    def _rename(self, index: int, name: str) -> None:
        if self.record.phase == "lobby":
            super()._rename(index, name)
        elif self.record.phase == "playing" and type(self.game).on_rename is not TurnGame.on_rename:
            super()._rename(index, name)
            self.game.on_rename(self.state, index, self.record.seats[index].name)
            self._news |= {"players", "current_turn", "remaining_turn_secs"}
            self._news |= {"leaderboard"} if any(self.record.places) else set()
            self._publish()

    def _play(self, index: int, action: Any) -> None:
        self.game.apply(self.state, index, action, self._context())
        self._review(None if isinstance(action, self.game.anytime) else index)

    def _review(self, actor: int | None) -> None:
        """Ask the rules where the match stands after a change."""
        game, progress, seats = self.game, self.progress, self.record.seats
        if (result := game.result(self.state)) is not None:
            progress.acting = []
            self._news = self._news - _OF_THE_TURN | self._finish(result)
            return
        if (places := game.places(self.state)) is not None and list(places) != self.record.places:
            self.record.places = msgspec.convert(list(places), list[int | None])
            self._news.add("leaderboard")
        acting, number = list(game.to_act(self.state)), game.turn_number(self.state)
        for index in acting or [-1]:
            if not 0 <= index < len(seats) or seats[index].holder == "nobody":
                raise PluginError(f"there is no result, and to_act gave {acting}, not seats that are in the match")
        if number is not None and type(number) is not int:
            raise PluginError(f"turn_number gave {number!r}, not an integer")
        again = actor in acting if number is None else number != progress.turn_number
        if again or not set(progress.acting).issuperset(acting):
            progress.turns += 1
            self._wind_clock()
            self._news.add("current_turn")
        elif acting != progress.acting:
            self._news |= _OF_THE_TURN
        progress.acting, progress.turn_number = acting, number

    def _vacate(self, index: int) -> None:
        record, game, progress = self.record, self.game, self.progress
        seat = record.seats[index]
        seat.quit = self.record.places[index] is None
        removed = not record.public and type(game).on_leave is not TurnGame.on_leave
        seat.holder = "nobody" if removed else "bot"
        self._news.add("players")
        if self.record.paused_by == index:
            self._unpause()
        if removed:
            game.on_leave(self.state, index, self._context())
        elif index in progress.acting and len(progress.acting) == 1:
            self._wind_clock()
        if game.result(self.state) is None and self._too_few_remain():
            if not removed and record.public:
                self._publish()  # an idle player learns from this that the seat is gone
            self._close()
            return
        if removed:
            self._review(None)
        self._publish()

    def _too_few_remain(self) -> bool:
        record = self.record
        if self._someone_earned_a_place() and (record.public or self.headcount >= self.game.min_players):
            return False  # others walking out must not cost a finisher the prize: bots play the rest
        if record.public:
            return len(self.players) < max(1, self.game.min_humans)
        staying = sum(seat.holder == "player" or seat.account is None for seat in record.seats)
        return not self.players or staying < self.game.min_players

    def _someone_earned_a_place(self) -> bool:
        seats = zip(self.record.seats, self.record.places, strict=True)
        return any(place is not None and seat.account is not None and not seat.quit for seat, place in seats)

    # Time

    def _expire(self, timer: Timer) -> None:
        if timer == "turn":
            self._time_out()
        elif timer == "idle" and self.record.phase == "playing" and self._someone_earned_a_place() and self._unplaced():
            self._stay_open()
            for seat in self._unplaced():
                if self.record.phase == "playing":
                    self._send(seat, "game_cancelled")
                    self._depart(seat)
        else:
            super()._expire(timer)
            if timer == "grace" and self.record.phase == "playing":
                self._news |= _OF_THE_TURN  # the clock starts only now
                self._publish()

    def _time_out(self) -> None:
        record, progress = self.record, self.progress
        turn = progress.turns

        def overdue(index: int) -> bool:
            return record.phase == "playing" and progress.turns == turn and index in progress.acting

        self._wind_clock()
        for index in filter(overdue, list(progress.acting)):
            seat = record.seats[index]
            seat.missed += 1
            if record.public and seat.holder == "player" and seat.missed >= MISSED_TURNS:
                self._say("player_idle", player=seat.name)
                self._vacate(index)
                self._release(seat)
                continue
            for _ in range(MAX_TIMEOUT_ACTIONS):
                action = self.game.on_timeout(self.state, index, self._context())
                self.game.validate(self.state, index, action)
                self._play(index, action)
                if not overdue(index):
                    break
            else:
                raise PluginError(f"on_timeout did not end the turn in {MAX_TIMEOUT_ACTIONS} actions")
            self._publish()

    def _resume(self, command: Resume) -> None:
        super()._resume(command)
        if self.record.phase == "playing":
            self._wind_clock()
            self._news |= _OF_THE_TURN
            self._publish()

    def _wind_clock(self) -> None:
        self.record.timers.pop("turn", None)
        self.progress.seconds_left = self.game.turn_seconds

    def _unplaced(self) -> list[Seat]:
        """The humans who still have a match to play."""
        seats = zip(self.record.seats, self.record.places, strict=True)
        return [seat for seat, place in seats if seat.holder == "player" and place is None]

    def _set_timers(self) -> None:
        timers, progress, seats = self.record.timers, self.progress, self.record.seats
        running = self.record.paused_by is None and (self._attended or not self._unplaced())
        if running and "grace" not in timers:
            timers.setdefault("turn", self._now + progress.seconds_left)
        elif "turn" in timers:
            progress.seconds_left = max(0.0, timers.pop("turn") - self._now)
        if running and "bot" in [seats[index].holder for index in progress.acting]:
            timers.setdefault("bot", self._now + self.timing.bot)
        else:
            timers.pop("bot", None)

    # Updates

    def _publish(self) -> None:
        news, self._news = self._news, set()
        if self.silent:
            return
        for index, seat in enumerate(self.record.seats):
            if seat.present:
                self._update(index, seat.account, news)
        if self.watched:
            try:
                self._update(None, None, news)
            except Exception:  # a spectator must not be able to stop the match
                log.exception("Room %s: the spectators' view of %s failed", self.record.code, self.plugin.name)
                self._effects += [Send(None, "game_cancelled"), Release(None)]
        self._pass_on_lines()
        if "finished" in news:
            self._broadcast("game_ended", self._ending())

    def _show_all(self, index: int | None) -> None:
        if self.silent:
            return
        finished = self.record.phase == "finished"
        keys = self._keys_for_a_newcomer() | (set() if finished else _OF_THE_TURN)
        self._views.forget(index)
        self._update(index, self._account_at(index), keys)
        if finished:
            self._effects.append(Send(self._account_at(index), "game_ended", self._ending()))

    def _update(self, viewer: int | None, account: int | None, keys: set[str]) -> None:
        record, acting = self.record, self.progress.acting
        update = self._views.changes(viewer, self.game.view(self.state, viewer))
        if not keys <= _OF_THE_TURN:
            update |= self._core_fields(viewer, keys)
        if "current_turn" in keys:
            update["current_turn"] = record.seats[viewer if viewer is not None and viewer in acting else acting[0]].name
        if "remaining_turn_secs" in keys:
            deadline = record.timers.get("turn")
            left = self.progress.seconds_left if deadline is None else deadline - self._now
            update["remaining_turn_secs"] = max(0.0, float(left))
        if update:
            self._effects.append(Send(account, "game_update", encode(update)))
