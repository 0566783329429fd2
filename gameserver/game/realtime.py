"""The contract for realtime games."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from gameserver.game.base import Game
from gameserver.game.context import Context
from gameserver.game.schedule import Schedule

S = TypeVar("S")
In = TypeVar("In", bound=msgspec.Struct)


class RealtimeGame(Game, ABC, Generic[S, In]):
    """A simulation of a state `S` at a fixed tick, steered by inputs `In`. Seats are numbered from 0 in join order.

    The state is saved as a checkpoint, not replayed, so the rules need not be deterministic.
    """

    tick_seconds: ClassVar[float] = 0.05

    rewind_seconds: ClassVar[float] = 0.6
    """The furthest that `ctx.rewind` goes back, up to 2. With 0 there is none, and unwatched ticks cost less."""

    late_join: ClassVar[bool] = True
    """Whether a private match that has started takes new players, and those who had left."""

    recorded: ClassVar[bool] = False
    """Whether its matches are recorded, to be watched and downloaded once they are over."""

    standing_schedule: Schedule[S] | None = None
    """For a standing room that goes by the wall clock, remembers things between runs, or admits only some."""

    @abstractmethod
    def setup(self, ctx: Context) -> S:
        """The world with nobody in it. `on_join` follows for each seat."""

    @abstractmethod
    def on_join(self, state: S, seat: int, ctx: Context) -> None:
        """Put a seat in the world: the next new one, or one that had left."""

    @abstractmethod
    def on_leave(self, state: S, seat: int, ctx: Context) -> None:
        """Take a seat out of the world. It keeps its number and its place in the result."""

    @abstractmethod
    def step(self, state: S, inputs: Mapping[int, In], ctx: Context) -> None:
        """Advance by one tick. `inputs` has at most one for each seat, and none for a seat that sent nothing."""

    @abstractmethod
    def entities(self, state: S) -> Mapping[Any, Mapping[str, object] | msgspec.Struct]:
        """All that clients may be sent, by an id (an integer or a string) that is never used for another thing."""

    @abstractmethod
    def result(self, state: S) -> Sequence[int] | None:
        """Each seat's place once the match is over. 1 is best, and places may be shared."""

    def visible(self, state: S, seat: int | None) -> Iterable[int | str] | None:
        """The ids of the entities that a seat may see, or None for all. The seat None is a spectator."""
        return None

    def visible_area(self, state: S, seat: int | None) -> Sequence[tuple[float, float, float]] | None:
        """The circles in which a seat sees entities, each as x, y and radius; None for all.

        It also sees those that have no `x` and `y`, and those that `visible` names. The seat None is a spectator.
        In a game that has both methods, None from one counts as an empty list, unless the other gives None too.
        """
        return None

    def spectator_delay(self, state: S) -> float:
        """The seconds by which spectators are behind the players. With `math.inf` they wait until the match is over."""
        return 0

    def live_entities(self, state: S) -> Mapping[Any, Mapping[str, object] | msgspec.Struct]:
        """Those of the entities that spectators get at once in spite of a delay, such as the scores."""
        return {}

    def validate(self, state: S, seat: int, sent: In) -> None:
        """Raise `Rejected` to refuse an input as it arrives. The state may move on before `step` gets it."""

    def bot(self, state: S, seat: int, random: Random) -> In | None:
        """A bot's input for this tick. It must not change the state."""
        return None

    def standing_options(self, previous: S | None, random: Random) -> msgspec.Struct | None:
        """Override it to have a standing room: one that is always open to all, and starts a new run as one ends.

        It gives the `options_type` of the next run from the last state of the run before, if there is one.
        """
        return None

    def dump(self, state: S) -> bytes:
        """Override this and `load` for a state that msgspec cannot store, such as one with arrays."""
        return msgspec.msgpack.encode(state)

    def load(self, stored: bytes, kind: type[S]) -> S:
        return msgspec.msgpack.decode(stored, type=kind)
