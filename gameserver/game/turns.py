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

    Only `apply`, `on_leave` and `on_rename` change the state, and all chance comes from `ctx.random`: that is
    what lets the server rebuild a match from its journal.
    """

    turn_seconds: ClassVar[float] = 30

    anytime: ClassVar[tuple[type[Action], ...]] = ()
    """Actions that a seat may send out of turn too, such as resigning. Leave them out of `legal_actions`."""

    @abstractmethod
    def setup(self, ctx: Context) -> S:
        """The state at the start of a match."""

    @abstractmethod
    def to_act(self, state: S) -> Sequence[int]:
        """The seats that may act now: at least one until there is a result."""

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

    def on_leave(self, state: S, seat: int, ctx: Context) -> None:
        """Take out of the match a seat whose player left a private room. Without an override, a bot plays on."""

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
