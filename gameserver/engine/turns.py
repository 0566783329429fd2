"""The engine of turn games: whose turn it is, what they may do, and when they are late."""

from collections.abc import Sequence
from random import Random
from typing import Any

import msgspec

from gameserver.engine.base import Engine, MakeContext, check_readable, store
from gameserver.engine.clock import MatchClock
from gameserver.game.context import Context
from gameserver.game.faults import LimitError
from gameserver.game.plugin import Plugin, PluginError
from gameserver.game.refusals import Rejected
from gameserver.game.turns import TurnGame

MAX_LEGAL_ACTIONS = 10_000
MAX_TIMEOUT_ACTIONS = 1000

_encode = msgspec.msgpack.encode


class NobodyToAct(PluginError):
    """The match has no result, and `to_act` names no seat that is in it."""


class Turn(msgspec.Struct):
    """The core's side of a match. It is stored, so add fields only with defaults."""

    acting: list[int] = []
    turns: int = 0
    """How many turns have begun."""
    turn_number: int | None = None
    deadline: float = 0
    """In match time."""
    removed: list[int] = []
    """The seats that `on_leave` has taken out of the match."""


_decode_match = msgspec.msgpack.Decoder(tuple[Turn, msgspec.Raw]).decode


class TurnEngine(Engine):
    __slots__ = ("_actor", "_checks_by_listing", "_choices", "_unchecked", "game", "turn")

    timer = "turn"

    def __init__(self, plugin: Plugin, clock: MatchClock, make_context: MakeContext) -> None:
        super().__init__(plugin, clock, make_context)
        assert isinstance(plugin.game, TurnGame)
        self.game: TurnGame[Any, Any] = plugin.game
        self.turn = Turn()
        self._checks_by_listing = not plugin.overrides("validate")
        self._choices = 0  # How many legal actions the last validation had to list.
        self._actor: int | None = None  # The seat that has used its turn since the last review.
        self._unchecked = False  # The state has changed since `check_limits`.

    @property
    def acting(self) -> Sequence[int]:
        return self.turn.acting

    @property
    def due_at(self) -> float:
        return self.turn.deadline

    def seconds_left(self, now: float) -> float:
        return max(0.0, self.turn.deadline - self.clock.time(now))

    def start(self, seats: int, now: float) -> None:
        # The copy is what a restart would read, so a match plays the same with and without one.
        self.set_up(self.plugin.copy(self.game.setup(self._current_context())), seats)
        self.review(now)

    def set_up(self, state: Any, seats: int) -> None:
        """The first half of `start`. `review` must follow."""
        self.state, self.places, self._unchecked = state, [None] * seats, True

    # Moves

    def legal_actions(self, seat: int) -> Sequence[Any]:
        actions = self.game.legal_actions(self.state, seat)
        _check_choices(len(actions))
        return actions

    def check(self, seat: int, action: Any) -> None:
        """Raise `Rejected` unless the seat may play this action now."""
        if seat not in self.turn.acting and not isinstance(action, self.game.anytime):
            raise Rejected("not_your_turn")
        self.validate(seat, action)

    def validate(self, seat: int, action: Any) -> None:
        if not self._checks_by_listing or isinstance(action, self.game.anytime):
            self.game.validate(self.state, seat, action)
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
        if (result := game.result(state)) is not None:
            self._finish(result)
            turn.acting = []
            self.changes -= {"turn_began", "turn_changed"}
            return
        places = game.places(state)
        if places is not None and list(places) != self.places:
            self.places = msgspec.convert(list(places), list[int | None])
            self.changes.add("places")
        acting = list(game.to_act(state))
        for seat in acting or [-1]:
            if not 0 <= seat < len(self.places) or seat in turn.removed:
                raise NobodyToAct(f"there is no result, and to_act gave {acting}, not seats that are in the match")
        number = game.turn_number(state)
        if number is not None and type(number) is not int:
            raise PluginError(f"turn_number gave {number!r}, not an integer")
        acts_again = actor in acting if number is None else number != turn.turn_number
        if acts_again or not set(turn.acting).issuperset(acting):
            turn.turns += 1
            turn.deadline = self.clock.time(now) + game.turn_seconds
            self.changes.add("turn_began")
        elif acting != turn.acting:
            self.changes.add("turn_changed")
        turn.acting, turn.turn_number = acting, number

    def time_out(self, seat: int, now: float) -> None:
        """Play for a late seat until its turn is over."""
        turns = self.turn.turns
        for _ in range(MAX_TIMEOUT_ACTIONS):
            action = self.game.on_timeout(self.state, seat, self._current_context())
            self.validate(seat, action)
            self.play(seat, action, now)
            if self.turn.turns != turns or seat not in self.turn.acting:
                return
        raise PluginError(f"on_timeout did not end the turn in {MAX_TIMEOUT_ACTIONS} actions")

    def bot_action(self, seat: int, random: Random) -> Any:
        """What the game's own bot would play."""
        return self.game.bot(self.plugin.copy(self.state), seat, random)

    def random_action(self, seat: int, random: Random) -> Any:
        return random.choice(self.legal_actions(seat))

    # Seats

    def rename(self, seat: int, name: str) -> None:
        self._unchecked = True
        self.game.on_rename(self.state, seat, name)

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

    def restart_turn(self, now: float) -> None:
        self.turn.deadline = self.clock.time(now) + self.game.turn_seconds

    def recover(self, now: float, *, restarted: bool) -> None:
        self.restart_turn(now)
        self.changes.add("turn_changed")

    def start_clock(self, now: float) -> None:
        self.clock.start(now, self.clock.time(now))

    # Storing

    def check_limits(self) -> None:
        """The state is encoded after every move, so that a move which spoils it is refused and not acknowledged."""
        if self._unchecked:
            self._unchecked = False
            _check_choices(self._choices)
            store(_encode, self.state)

    def dump(self) -> bytes:
        state = store(_encode, self.state)
        check_readable(self.plugin.states.decode, state)
        return _encode((self.turn, msgspec.Raw(state)))

    def load(self, stored: bytes, places: list[int | None]) -> None:
        self.places = places
        self.turn, state = _decode_match(stored)
        self.state = self.plugin.states.decode(state)

    def _current_context(self) -> Context:
        if self._context is None:
            self._context = self._make_context(b"")
        return self._context


def _check_choices(count: int) -> None:
    if count > MAX_LEGAL_ACTIONS:
        raise LimitError(f"legal_actions gave {count:,} actions, over the limit of {MAX_LEGAL_ACTIONS:,}")
