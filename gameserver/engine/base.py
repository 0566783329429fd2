"""What a room may ask of a running game, whether it is played in turns or in ticks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal, Self

import msgspec

from gameserver.engine.clock import MatchClock
from gameserver.game.context import Context, Line, take_lines
from gameserver.game.faults import LimitError
from gameserver.game.plugin import Plugin, PluginError

MAX_STATE_BYTES = 8 * 1024 * 1024
MAX_PLACE = 2**31 - 1

Change = Literal["seats", "places", "turn_began", "turn_changed"]
"""What is new in a match beside the game's own state. `turn_changed` is for a turn that was already under way."""

MakeContext = Callable[[bytes], Context]
"""Gives the context of the present command. Its argument is added to the seed, so that ticks draw differently."""


class MalformedResult(PluginError):
    """`result` gave something other than a place for each seat."""


class Engine(ABC):
    """It knows seats only as numbers, and nothing of lobbies, presence or pauses. `now` is always wall time."""

    __slots__ = ("_context", "_make_context", "changes", "clock", "places", "plugin", "result", "state")

    timer: ClassVar[Literal["turn", "tick"]]
    """What happens when the match time reaches `due_at`."""

    def __init__(self, plugin: Plugin, clock: MatchClock, make_context: MakeContext) -> None:
        self.plugin = plugin
        self.clock = clock
        self.state: Any = None
        self.places: list[int | None] = []
        """For each seat, the place that it has earned so far."""
        self.result: list[int] | None = None
        """Set by the step that ends the match."""
        self.changes: set[Change] = set()
        """They collect here until the engine's owner takes them."""
        self._make_context = make_context
        self._context: Context | None = None

    @classmethod
    def untimed(cls, plugin: Plugin, context: Context) -> Self:
        """For a tool that plays with no room: the clock stands still, and the whole match has one context."""
        return cls(plugin, MatchClock(), lambda salt: context)

    @property
    @abstractmethod
    def acting(self) -> Sequence[int]:
        """The seats that the match waits for."""

    @property
    @abstractmethod
    def due_at(self) -> float:
        """The match time at which the turn expires, or the next tick runs."""

    @abstractmethod
    def start(self, seats: int, now: float) -> None:
        """Set the match up."""

    @abstractmethod
    def remove_seat(self, seat: int) -> None:
        """Take a seat out of the game. Call `review` afterwards, unless the match is cancelled."""

    @abstractmethod
    def hand_to_bot(self, seat: int, now: float) -> None:
        """A bot plays this seat from now on."""

    @abstractmethod
    def reconnect(self, seat: int) -> None:
        """A new connection has come to this seat."""

    @abstractmethod
    def is_decided(self) -> bool:
        """Whether a departure has given the match its result."""

    @abstractmethod
    def review(self, now: float) -> None:
        """Ask the rules where the match stands after a change."""

    @abstractmethod
    def recover(self, now: float, *, restarted: bool) -> None:
        """Go on after a time in which nobody could play."""

    @abstractmethod
    def start_clock(self, now: float) -> None:
        """Let the stopped match time run again."""

    @abstractmethod
    def check_limits(self) -> None:
        """Raise `LimitError` if the last command took the match past a limit."""

    @abstractmethod
    def dump(self) -> bytes:
        """The match, for a snapshot. Raises `LimitError` unless `load` can read it back."""

    @abstractmethod
    def load(self, stored: bytes, places: list[int | None]) -> None: ...

    def end_command(self) -> None:
        """Each command has a context of its own. Freeing it now, while it is in the processor's cache, costs least."""
        self._context = None

    def take_lines(self) -> list[Line]:
        """What the rules have said since the last call."""
        return [] if self._context is None else take_lines(self._context)

    def rewards(self, seat: int) -> dict[str, int | None]:
        return msgspec.convert(dict(self.plugin.game.rewards(self.state, seat)), dict[str, int | None])

    def _finish(self, result: Sequence[int]) -> None:
        seats = len(self.places)
        has_every_seat = hasattr(result, "__len__") and len(result) == seats
        if not has_every_seat or not all(type(place) is int and 1 <= place <= MAX_PLACE for place in result):
            raise MalformedResult(f"result gave {result!r}, not a place from 1 up for each of {seats} seats")
        self.result = list(result)
        self.places = list(result)


def store(encode: Callable[[Any], bytes], state: Any) -> bytes:
    """The state as bytes. Raises `LimitError` if it cannot be encoded, or is too large."""
    try:
        stored = encode(state)
    except (TypeError, OverflowError, UnicodeError, RecursionError) as error:
        raise LimitError(f"the state does not survive storing: {error}") from error
    if len(stored) > MAX_STATE_BYTES:
        raise LimitError(f"a state of {len(stored):,} bytes is over the limit of {MAX_STATE_BYTES:,}")
    return stored


def check_readable(decode: Callable[[bytes], Any], stored: bytes) -> None:
    """A snapshot that cannot be read back must never replace one that can."""
    try:
        decode(stored)
    except Exception as error:
        raise LimitError(f"the state does not survive storing: {error}") from error
