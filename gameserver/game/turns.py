"""The contract for turn games."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from random import Random
from typing import ClassVar, Generic, TypeVar

import msgspec

from gameserver.game.actions import Action
from gameserver.game.base import Game
from gameserver.game.context import Context
from gameserver.game.refusals import Rejected

S = TypeVar("S")
A = TypeVar("A", bound=Action)


class TurnGame(Game, ABC, Generic[S, A]):
    """Rules over a state `S` and actions `A`. Seats are numbered from 0 in join order.

    Only `apply`, `on_alarm`, `on_join`, `on_leave` and `on_rename` change the state. All chance comes from `ctx.random`
    and all time from `ctx.now`: that is what lets the server rebuild a match from its journal.
    """

    turn_seconds: ClassVar[float] = 30

    anytime: ClassVar[tuple[type[Action], ...]] = ()
    """Actions that a seat may send out of turn too, such as resigning. Leave them out of `legal_actions`."""

    @abstractmethod
    def setup(self, ctx: Context) -> S:
        """The state at the start of a match."""

    @abstractmethod
    def to_act(self, state: S) -> Sequence[int]:
        """The seats that may act now: at least one until there is a result, but for an alarm or an open table."""

    @abstractmethod
    def legal_actions(self, state: S, seat: int) -> Sequence[A]:
        """What a seat in `to_act` may do: at least one thing."""

    @abstractmethod
    def apply(self, state: S, seat: int, action: A, ctx: Context) -> None:
        """Play an action that `validate` accepted. It never refuses."""

    @abstractmethod
    def view(self, state: S, seat: int | None) -> Mapping[str, object] | msgspec.Struct:
        """All that a seat may see; None is a spectator. Nothing else of the state leaves the server."""

    @abstractmethod
    def result(self, state: S) -> Sequence[int] | None:
        """Each seat's place once the match is over. 1 is best, and places may be shared."""

    def validate(self, state: S, seat: int, action: A) -> None:
        """Raise `Rejected` unless the action is legal. Override it to give reasons, or for speed."""
        if not isinstance(action, self.anytime) and action not in self.legal_actions(state, seat):
            raise Rejected("illegal_action")

    def turn_number(self, state: S) -> int | None:
        """For turns of several actions: a number that changes when a turn begins, and so restarts the deadline."""
        return None

    def on_timeout(self, state: S, seat: int, ctx: Context) -> A:
        """The action to play for a seat whose time ran out. Asked again until that seat's turn is over."""
        return ctx.random.choice(self.legal_actions(state, seat))

    def turn_deadline(self, state: S, seat: int) -> float | None:
        """The match time at which a seat in `to_act` is late; None for never. It takes the place of `turn_seconds`."""
        return None

    def next_alarm(self, state: S) -> float | None:
        """The match time at which `on_alarm` is to run, if any."""
        return None

    def on_alarm(self, state: S, ctx: Context) -> None:
        """What happens with no move, such as the end of a phase. Afterwards `next_alarm` must be None or later."""

    def on_join(self, state: S, seat: int, ctx: Context) -> None:
        """At an open table, seat a player: the next new seat, or one that had left. Also after `setup`, for each."""

    def on_leave(self, state: S, seat: int, ctx: Context) -> None:
        """Take out of the match a seat whose player has left, and which no bot takes."""

    def on_rename(self, state: S, seat: int, name: str) -> None:
        """A player has returned under a new name. Without an override, the seat keeps the old one."""

    def bot(self, state: S, seat: int, random: Random) -> A:
        """A bot's next action. `state` is a copy."""
        return random.choice(self.legal_actions(state, seat))

    def places(self, state: S) -> Sequence[int | None] | None:
        """For games where some finish before the end: each seat's place so far, None while it still plays."""
        return None

    def resample(self, state: S, seat: int, random: Random) -> S | None:
        """A copy of the state with all that the seat cannot see dealt anew; None if the game offers none."""
        return None

    def dump(self, state: S) -> bytes:
        """Override this and `load` for a state that msgspec cannot store, such as one with a library's objects."""
        return msgspec.msgpack.encode(state)

    def load(self, stored: bytes, kind: type[S]) -> S:
        return msgspec.msgpack.decode(stored, type=kind)
