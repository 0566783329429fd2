"""The engine of turn games: whose turn it is, what they may do, and when they are late."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any

import msgspec

from gameserver.engine import timetable
from gameserver.engine.base import Engine, MakeContext
from gameserver.engine.clock import MatchClock
from gameserver.engine.stored_state import StoredState, encode_readable_state, encode_state
from gameserver.engine.timetable import Timetable
from gameserver.engine.turn import SeatTurn, Turn
from gameserver.game.context import Context
from gameserver.game.faults import LimitError, PluginError
from gameserver.game.plugin import Plugin
from gameserver.game.policy import Policy
from gameserver.game.refusals import Rejected
from gameserver.game.turns import TurnGame

MAX_LEGAL_ACTIONS = 10_000
MAX_TIMEOUT_ACTIONS = 1000

_decode_match = msgspec.msgpack.Decoder(tuple[Turn, msgspec.Raw]).decode


class NobodyToAct(PluginError):
    """The match has no result, and `to_act` names no seat that is in it."""


class TurnEngine(Engine):
    __slots__ = (
        *("game", "turn", "timetable"),
        *("_open_table", "_checks_by_listing", "_choices", "_actor", "_expired_turn", "_unchecked"),
    )

    timer = "turn"

    def __init__(self, plugin: Plugin, policy: Policy, clock: MatchClock, make_context: MakeContext) -> None:
        super().__init__(plugin, policy, clock, make_context)
        assert isinstance(plugin.game, TurnGame)
        self.game: TurnGame[Any, Any] = plugin.game
        self.turn = Turn()
        self.timetable: Timetable | None = None
        """Without one, all acting seats share `turn.deadline`."""
        if plugin.has_own_clock or policy.secret_turns:
            self.timetable = Timetable(plugin, secret=policy.secret_turns)
        self._open_table = policy.open_table
        self._checks_by_listing = not plugin.overrides("validate")
        self._choices = 0  # How many legal actions the last validation had to list.
        self._actor: int | None = None  # The seat that has used its turn since the last review.
        self._expired_turn = 0  # The value of `turn.turns` when the shared deadline last passed.
        self._unchecked = False  # The state has changed since `check_limits`.

    @property
    def acting(self) -> Sequence[int]:
        return self.turn.acting

    @property
    def due_at(self) -> float:
        if self.timetable is not None:
            return timetable.next_due(self.turn)
        return self.turn.deadline if self.turn.acting else math.inf

    def turn_of(self, seat: int) -> SeatTurn | None:
        """None unless the seat may act."""
        turn = self.turn
        if seat not in turn.acting:
            return None
        return SeatTurn(turn.turns, turn.deadline) if self.timetable is None else turn.seats[seat]

    def prompt_of(self, seat: int) -> int:
        """For a seat that may act, a number that is new whenever it is asked anew."""
        return self.turn.prompts.get(seat, 0)

    def turn_ends_at(self) -> float | None:
        """The last deadline of the acting seats, or if they have none the alarm."""
        turns = map(self.turn_of, self.turn.acting)
        return max((own.deadline for own in turns if own and own.deadline is not None), default=self.turn.alarm)

    def start(self, seats: int, now: float) -> None:
        # The copy is what a restart would read, so a match plays the same with and without one.
        self.set_up(self.plugin.copy(self.game.setup(self._current_context())), seats)
        self.review(now)

    def set_up(self, state: Any, seats: int) -> None:
        """The first half of `start`. `review` must follow."""
        self.state, self.places, self._unchecked = state, [None] * seats, True
        if self._open_table:
            for seat in range(seats):
                self.add_seat(seat)

    # Moves

    def legal_actions(self, seat: int) -> Sequence[Any]:
        actions = self.game.legal_actions(self.state, seat)
        _check_choices(len(actions))
        return actions

    def check(self, seat: int, action: Any, *, lenient: bool = False) -> None:
        """Raise `Rejected` unless the seat may play this action now."""
        if seat not in self.turn.acting and not isinstance(action, self.game.anytime):
            raise Rejected("not_your_turn")
        self.validate(seat, action, lenient=lenient)

    def validate(self, seat: int, action: Any, *, lenient: bool = False) -> None:
        """A `validate` that returns False refuses too. A journal may have such a move, so replays are `lenient`."""
        if not self._checks_by_listing or isinstance(action, self.game.anytime):
            verdict: object = self.game.validate(self.state, seat, action)  # type: ignore[func-returns-value]
            if verdict is False and not lenient:
                raise Rejected("illegal_action")
            return
        # This is the contract's default `validate`, repeated here to learn how long the list is.
        actions = self.game.legal_actions(self.state, seat)
        self._choices = len(actions) if hasattr(actions, "__len__") else 0
        if action not in actions:
            raise Rejected("illegal_action")

    def play(self, seat: int, action: Any, now: float) -> None:
        """Apply an action that `check` has accepted."""
        self.apply(seat, action)
        self.review(now)

    def apply(self, seat: int, action: Any) -> None:
        """The first half of `play`. `review` must follow."""
        self._unchecked = True
        self._actor = None if isinstance(action, self.game.anytime) else seat
        self.game.apply(self.state, seat, action, self._current_context())

    def review(self, now: float) -> None:
        game, state, turn = self.game, self.state, self.turn
        actor, self._actor = self._actor, None
        if self._context is not None and self._context.cancelled:
            self.cancelled = True
            self._end_turns()
            return
        if (result := game.result(state)) is not None:
            self.finish(result)
            return
        places = game.places(state)
        if places is not None and list(places) != self.places:
            self.places = msgspec.convert(list(places), list[int | None])
            self.changes.add("places")
        acting = list(game.to_act(state))
        for seat in acting:
            if not 0 <= seat < len(self.places) or seat in turn.removed:
                raise NobodyToAct(f"there is no result, and to_act gave {acting}, not seats that are in the match")
        number = game.turn_number(state)
        if number is not None and type(number) is not int:
            raise PluginError(f"turn_number gave {number!r}, not an integer")
        acts_again = actor in acting if number is None else number != turn.turn_number
        began = acts_again or not set(turn.acting).issuperset(acting)
        if began:
            turn.turns += 1
            turn.deadline = self.clock.time(now) + game.turn_seconds
            self.changes.add("turn_began")
        elif acting != turn.acting:
            self.changes.add("turn_changed")
        for seat in acting:
            if seat == actor or seat not in turn.acting or number != turn.turn_number:
                turn.prompts[seat] = turn.prompts.get(seat, 0) + 1
        turn.acting, turn.turn_number = acting, number
        if self.timetable is not None:
            again = [seat for seat in acting if acts_again and (number is not None or seat == actor)]
            self.timetable.review(turn, state, self._current_context().now, again, began=began)
        if not acting and turn.alarm is None and not self._open_table:
            raise NobodyToAct("there is no result and no alarm, and to_act gave [], not seats that are in the match")

    def finish(self, result: Sequence[int]) -> None:
        super().finish(result)
        self._end_turns()

    def bot_action(self, seat: int, random: Random) -> Any:
        """What the game's own bot would play."""
        return self.game.bot(self.plugin.copy(self.state), seat, random)

    def random_action(self, seat: int, random: Random) -> Any:
        return random.choice(self.legal_actions(seat))

    def _end_turns(self) -> None:
        self.turn.acting, self.turn.seats, self.turn.alarm = [], {}, None
        self.changes -= {"turn_began", "turn_changed"}

    # Seats

    def rename(self, seat: int, name: str) -> None:
        self._unchecked = True
        self.game.on_rename(self.state, seat, name)

    def add_seat(self, seat: int) -> None:
        self._unchecked = True
        if seat == len(self.places):
            self.places.append(None)
        if seat in self.turn.removed:
            self.turn.removed.remove(seat)
        self.game.on_join(self.state, seat, self._current_context())

    def remove_seat(self, seat: int) -> None:
        self._unchecked = True
        self.turn.removed.append(seat)
        self.game.on_leave(self.state, seat, self._current_context())

    def hand_to_bot(self, seat: int, now: float) -> None:
        if self.turn.acting == [seat]:
            self.restart_turn(now)

    def reconnect(self, seat: int) -> None:
        """Nothing of a turn depends on the connection."""

    def is_decided(self) -> bool:
        return self.game.result(self.state) is not None

    # Time

    def begin_due(self, now: float) -> list[int]:
        """Go to `due_at`. Run the alarm if that comes first, or else give the seats that are late.

        Call `time_out` for each of those for which `is_late` still holds when its turn comes.
        """
        turn, context = self.turn, self._current_context()
        context.now = self.due_at
        if self.timetable is None:
            self.restart_turn(now)
            self._expired_turn = turn.turns
            return list(turn.acting)
        timetable.count_due(turn, context.now)
        if not timetable.alarm_comes_first(turn):
            return [seat for seat in turn.acting if self.is_late(seat)]
        rang_at, self._unchecked = turn.alarm, True
        self.game.on_alarm(self.state, context)
        self.review(now)
        if rang_at is not None and turn.alarm is not None and turn.alarm <= rang_at:
            raise PluginError(f"after on_alarm at {rang_at}, next_alarm gave {turn.alarm}, not None or a later time")
        return []

    def is_late(self, seat: int) -> bool:
        """After `begin_due`."""
        own = self.turn_of(seat)
        if own is None:
            return False
        if self.timetable is None:
            return own.number == self._expired_turn
        return own.deadline is not None and own.deadline <= self._current_context().now

    def time_out(self, seat: int, now: float) -> None:
        """Play for a late seat until it is late no more."""
        for _ in range(MAX_TIMEOUT_ACTIONS):
            action = self.game.on_timeout(self.state, seat, self._current_context())
            if self.asked_to_cancel():
                self.review(now)
                return
            self.validate(seat, action, lenient=True)
            self.play(seat, action, now)
            if not self.is_late(seat):
                return
        raise PluginError(f"on_timeout did not end the turn in {MAX_TIMEOUT_ACTIONS} actions")

    def restart_turn(self, now: float) -> None:
        self.turn.deadline = self.clock.time(now) + self.game.turn_seconds
        if self.timetable is not None:
            self.timetable.restart(self.turn, self.clock.time(now))

    def recover(self, now: float, *, restarted: bool) -> None:
        """A game that keeps its own time gets back the outage, and no more."""
        if not self.plugin.has_own_clock:
            self.restart_turn(now)
        self.changes |= {"turn_changed", "clock"}

    def start_clock(self, now: float) -> None:
        self.clock.start(now, self.clock.time(now))

    # Storing

    def check_limits(self) -> None:
        """The state is encoded after every move, so that a move which spoils it is refused and not acknowledged."""
        if self._unchecked:
            self._unchecked = False
            _check_choices(self._choices)
            encode_state(self.plugin, self.state)

    def dump(self) -> bytes:
        state = encode_readable_state(self.plugin, self.state)
        self.turn.own_format = self.plugin.has_own_format
        return msgspec.msgpack.encode((self.turn, state if self.turn.own_format else msgspec.Raw(state)))

    def _load_core(self, stored: bytes) -> StoredState:
        turn, state = _decode_match(stored)
        self.turn = turn
        if self.timetable is not None and not turn.seats:
            # The game has gained a clock since. Its own times hold from the next review.
            turn.seats = dict.fromkeys(turn.acting, SeatTurn(turn.turns, turn.deadline))
        data = msgspec.msgpack.decode(state, type=bytes) if turn.own_format else bytes(state)
        return StoredState(data, turn.own_format)

    def _current_context(self) -> Context:
        if self._context is None:
            context = self._context = self._make_context(b"")
            # Rounding may leave the clock just short of a time that has been due.
            if context.now < self.turn.now:
                context.now = self.turn.now
        return self._context


def _check_choices(count: int) -> None:
    if count > MAX_LEGAL_ACTIONS:
        raise LimitError(f"legal_actions gave {count:,} actions, over the limit of {MAX_LEGAL_ACTIONS:,}")
