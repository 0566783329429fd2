"""What a room may ask of a running game, whether it is played in turns or in ticks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal, Self

import msgspec

from gameserver.engine.clock import MatchClock
from gameserver.engine.stored_state import StoredState
from gameserver.game.announcements import Announcement
from gameserver.game.context import Context, take_announcements
from gameserver.game.faults import PluginError
from gameserver.game.plugin import Plugin
from gameserver.game.policy import Policy

MAX_PLACE = 2**31 - 1

Change = Literal["seats", "places", "turn_began", "turn_changed", "clock"]
"""What is new in a match beside the game's own state.

`turn_changed` is for a turn that was already under way. `clock` means that the match time has stood still.
"""

MakeContext = Callable[[bytes], Context]
"""Gives the context of the present command. Its argument is added to the seed, so that ticks draw differently."""


class MalformedResult(PluginError):
    """`result` gave something other than a place for each seat."""


class Engine(ABC):
    """It knows seats only as numbers, and nothing of lobbies, presence or pauses. `now` is always wall time."""

    __slots__ = ("_context", "_make_context", "cancelled", "changes", "clock", "places", "plugin", "result", "state")

    timer: ClassVar[Literal["turn", "tick"]]
    """What happens when the match time reaches `due_at`."""

    def __init__(self, plugin: Plugin, policy: Policy, clock: MatchClock, make_context: MakeContext) -> None:
        self.plugin = plugin
        self.clock = clock
        self.state: Any = None
        self.places: list[int | None] = []
        """For each seat, the place that it has earned so far."""
        self.result: list[int] | None = None
        """Set by the step that ends the match."""
        self.cancelled = False
        """Set by the step in which the rules call `ctx.cancel`."""
        self.changes: set[Change] = set()
        """They collect here until the engine's owner takes them."""
        self._make_context = make_context
        self._context: Context | None = None

    @classmethod
    def untimed(cls, plugin: Plugin, policy: Policy, context: Context) -> Self:
        """For a tool that plays with no room: the whole match has one context, and time passes only by `skip_to`."""
        return cls(plugin, policy, MatchClock(stopped_at=context.now), lambda salt: context)

    def skip_to(self, match_time: float) -> None:
        """Set the clock of an untimed engine."""
        self.clock.stopped_at = self._make_context(b"").now = match_time

    @property
    def is_over(self) -> bool:
        return self.result is not None or self.cancelled

    @property
    @abstractmethod
    def acting(self) -> Sequence[int]:
        """The seats that the match waits for."""

    @property
    @abstractmethod
    def due_at(self) -> float:
        """The match time at which a deadline passes, the alarm rings or the next tick runs. Infinity for never."""

    @abstractmethod
    def start(self, seats: int, now: float) -> None:
        """Set the match up."""

    @abstractmethod
    def add_seat(self, seat: int) -> None:
        """Put a seat in the running game: the next new one, or one that had left. Call `review` afterwards."""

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
    def _load_core(self, stored: bytes) -> StoredState:
        """Take the core's side of what `dump` made, and give the game's."""

    def load(self, stored: bytes, places: list[int | None]) -> StoredState:
        """Go on from what `dump` made, and give the game's side of it."""
        stored_state = self._load_core(stored)
        self.state, self.places = stored_state.load(self.plugin), places
        return stored_state

    def migrate(self, stored: bytes, places: list[int | None], version: int) -> None:
        """As `load`, for what an older version of the game has stored. `review` must follow."""
        self.state, self.places = self._load_core(stored).migrate(self.plugin, version), places

    def end_command(self) -> None:
        """Each command has a context of its own. Freeing it now, while it is in the processor's cache, costs least."""
        self._context = None

    def take_announcements(self) -> list[Announcement]:
        """What the rules have said, told and emitted since the last call."""
        return [] if self._context is None else take_announcements(self._context)

    def asked_to_cancel(self) -> bool:
        """Whether the rules have called `ctx.cancel` in this step. `review` then sets `cancelled`."""
        return self._context is not None and self._context.cancelled

    def rewards(self, seat: int) -> dict[str, int | None]:
        return msgspec.convert(dict(self.plugin.game.rewards(self.state, seat)), dict[str, int | None])

    def finish(self, result: Sequence[int]) -> None:
        """End the match with these places."""
        seats = len(self.places)
        has_every_seat = hasattr(result, "__len__") and len(result) == seats
        if not has_every_seat or not all(type(place) is int and 1 <= place <= MAX_PLACE for place in result):
            raise MalformedResult(f"result gave {result!r}, not a place from 1 up for each of {seats} seats")
        self.result = list(result)
        self.places = list(result)
