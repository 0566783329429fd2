"""The engine of realtime games: inputs in, one step for each tick, and a history of the entities out."""

import logging
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, Self

import msgspec

from gameserver.engine.base import Engine, MakeContext
from gameserver.engine.clock import MatchClock
from gameserver.engine.spectators import DelayedSpectators
from gameserver.engine.stored_state import StoredState, encode_readable_state
from gameserver.game.announcements import Announcement
from gameserver.game.context import Context
from gameserver.game.faults import Interrupted, PluginError
from gameserver.game.plugin import Plugin
from gameserver.game.policy import Policy
from gameserver.game.realtime import RealtimeGame
from gameserver.game.refusals import Rejected
from gameserver.netcode.history import History
from gameserver.netcode.inputs import InputQueue
from gameserver.netcode.positions import read_circles
from gameserver.netcode.spatial_index import SpatialIndex
from gameserver.netcode.stream import Sight, Stream
from gameserver.netcode.world import id_named_by

# After a stall this many ticks run at once. The time of any more is dropped.
MAX_CATCH_UP = 5
# A client may have this much of its snapshots unconfirmed. The history is twice as long.
WINDOW_SECONDS = 1
# What a client sees may lag this far behind its round trip and two ticks of interpolation.
DISPLAY_SECONDS = 0.1
# A restart forgets the ids given since the last checkpoint, so it skips more than can have been given.
IDS_SKIPPED = 1_000_000

InputSource = tuple[int, float | None, Stream | None]
"""An input's number, the tick that its sender says it saw, and the snapshots that the sender has been sent."""

log = logging.getLogger(__name__)


class Counters(msgspec.Struct):
    """The core's side of a match. It is stored, so add fields only with defaults."""

    tick: int = 0
    ids: int = 0
    """How many ids `ctx.new_id` has given."""
    own_format: bool | None = None
    """The state that is stored beside this came from the game's `dump`. Format 1 does not tell."""


class TickEngine(Engine):
    """Tick n is due at n periods of match time, so lateness never adds up."""

    __slots__ = (
        "_delayed",
        "_earlier_announcements",
        "_last_input",
        "_validates",
        "bot_hung",
        "counters",
        "game",
        "history",
        "inputs",
        "limits_sight",
        "window",
    )

    timer = "tick"

    def __init__(self, plugin: Plugin, policy: Policy, clock: MatchClock, make_context: MakeContext) -> None:
        super().__init__(plugin, policy, clock, make_context)
        assert isinstance(plugin.game, RealtimeGame)
        self.game: RealtimeGame[Any, Any] = plugin.game
        self.counters = Counters()
        self.limits_sight = plugin.overrides("visible") or plugin.overrides("visible_area")
        self._validates = plugin.overrides("validate")
        self.inputs: defaultdict[int, InputQueue] = defaultdict(InputQueue)
        self.window = max(8, math.ceil(WINDOW_SECONDS / self.game.tick_seconds))
        self.history = History(2 * self.window + 1, SpatialIndex() if plugin.overrides("visible_area") else None)
        self._delayed = None
        if plugin.overrides("spectator_delay"):
            self._delayed = DelayedSpectators(plugin, History(2 * self.window + 1))
        self._last_input: dict[int, int] = {}  # By seat, the tick that took it.
        self._earlier_announcements: list[Announcement] = []  # Made in earlier ticks, and not taken yet.
        self.bot_hung = False
        """Set when `advance` ended early because a bot had to be interrupted. Its owner clears it."""

    @property
    def acting(self) -> Sequence[int]:
        return ()

    @property
    def due_at(self) -> float:
        return (self.counters.tick + 1) * self.game.tick_seconds

    def start(self, seats: int, now: float) -> None:
        self.state = self.game.setup(self._current_context())
        for seat in range(seats):
            self.add_seat(seat)
        self.review(now)

    # Seats

    def add_seat(self, seat: int) -> None:
        if seat == len(self.places):
            self.places.append(None)
        self.game.on_join(self.state, seat, self._current_context())

    def remove_seat(self, seat: int) -> None:
        self.inputs.pop(seat, None)
        self.forget_last_input(seat)
        self.game.on_leave(self.state, seat, self._current_context())

    def hand_to_bot(self, seat: int, now: float) -> None:
        self.inputs.pop(seat, None)

    def reconnect(self, seat: int) -> None:
        """A new connection numbers its inputs afresh."""
        self.inputs.pop(seat, None)

    def is_decided(self) -> bool:
        return False

    def review(self, now: float) -> None:
        """Only a tick can give a realtime match its result."""
        self.cancelled = self.asked_to_cancel()

    # Inputs

    def validate(self, seat: int, sent: Any) -> None:
        """A `validate` that returns False refuses too."""
        verdict: object = self.game.validate(self.state, seat, sent)  # type: ignore[func-returns-value]
        if verdict is False:
            raise Rejected("illegal_action")

    def queue_input(self, seat: int, sent: Any, source: InputSource | None) -> None:
        """Raises `Rejected` if the game refuses it. One with no source takes the place of any that wait."""
        if self._validates:
            self.validate(seat, sent)
        queue = self.inputs[seat]
        if source is None:
            queue.put_unnumbered(sent)
            return
        # The sender is believed about the tick that it saw, as far as its measured round trip explains that.
        seq, seen, stream = source
        queue.rounded = stream is not None and stream.compact
        if stream is None or stream.confirmed is None or stream.rtt is None:
            seen = None
        else:
            queue.rtt = stream.rtt
            earliest = self.counters.tick - (stream.rtt + DISPLAY_SECONDS) / self.game.tick_seconds - 2
            if seen is None:
                seen = stream.confirmed.tick
            if seen < earliest:
                seen = earliest
        queue.put(seq, seen, sent, stream)

    def idle_seconds(self, seat: int) -> float:
        """The match time since the seat's last input, or else since this was first asked."""
        tick = self.counters.tick
        return (tick - self._last_input.setdefault(seat, tick)) * self.game.tick_seconds

    def forget_last_input(self, seat: int) -> None:
        """The time in which a player is away is not idle time."""
        self._last_input.pop(seat, None)

    # Ticks

    def advance(self, now: float, bots: Sequence[int], random: Random) -> bool:
        """Run the ticks that are due, and tell whether any of them took a player's input."""
        period, heard = self.game.tick_seconds, False
        due = 1 + int((now - self.clock.origin - self.due_at) / period)
        if due > MAX_CATCH_UP:
            self.clock.skip((due - MAX_CATCH_UP) * period)
        for _ in range(min(due, MAX_CATCH_UP)):
            try:
                bot_inputs = self._bot_inputs(bots, random) if bots else None
            except Interrupted as error:
                log.error("The bots of %s stand still for a while: %s", self.plugin.name, error)
                self.bot_hung = True
                break
            inputs = {seat: queue.take() for seat, queue in self.inputs.items() if queue.waiting}
            if inputs:
                heard = True
                self._last_input |= dict.fromkeys(inputs, self.counters.tick)
            self.step(inputs | bot_inputs if bot_inputs else inputs)
            if self.result is not None or self.cancelled:
                break
        return heard

    def step(self, inputs: Mapping[int, Any]) -> None:
        """Run one tick with these inputs."""
        if self.game.rewind_seconds:
            self.record_entities()
        if self._context is not None:
            self._earlier_announcements += super().take_announcements()
            self._context = None
        self.counters.tick += 1
        context = self._current_context()
        self.game.step(self.state, inputs, context)
        if context.cancelled:
            self.cancelled = True
        elif (result := self.game.result(self.state)) is not None:
            self.finish(result)
        if self._delayed is not None:
            self._delayed.note_tick(self.state, self.counters.tick, self.entities_in_sight)

    def take_announcements(self) -> list[Announcement]:
        earlier, self._earlier_announcements = self._earlier_announcements, []
        return earlier + super().take_announcements()

    def record_entities(self, *, again: bool = False) -> None:
        """Put the present tick in the history, unless it is there. `again` takes in what has changed since."""
        if again or self.history.tick != self.counters.tick:
            self.history.record(self.counters.tick, self.game.entities(self.state))

    # What viewers see

    def entities_in_sight(self) -> dict[Any, object]:
        """What a spectator would see of the present tick if there were no delay."""
        sight, entities = self.sight(None), dict(self.game.entities(self.state))
        if sight is None:
            return entities
        # Sight names every id by a string, so a key that it lacks may still be in it.
        for key in entities.keys() - sight:
            if id_named_by(key) not in sight:
                del entities[key]
        return entities

    def entities_for_spectators(self) -> Mapping[Any, object]:
        delayed = self._delayed_now()
        return self.entities_in_sight() if delayed is None else delayed.entities(self.state)

    def delayed_history(self, *, again: bool) -> History | None:
        """While spectators are delayed, the history that their snapshots must come from, with the present tick."""
        if (delayed := self._delayed_now()) is None:
            return None
        if again or delayed.history.tick != self.counters.tick:
            delayed.history.record(self.counters.tick, delayed.entities(self.state))
        return delayed.history

    def _delayed_now(self) -> DelayedSpectators | None:
        delayed = self._delayed
        return delayed if delayed is not None and self.result is None and delayed.delay(self.state) else None

    def sight(self, seat: int | None) -> Sight:
        """What a seat, or with None a spectator, may see of the present tick.

        It is everything only if neither hook sets a limit, so that a None from one cannot undo the other.
        """
        named, index = self._named_as_visible(seat), self.history.index
        if index is None:
            return named
        area = self.game.visible_area(self.state, seat)
        if area is None and named is None:
            return None
        self.record_entities()
        near = index.seen_from([] if area is None else read_circles(area, seat))
        return near | named if named else near

    def _named_as_visible(self, seat: int | None) -> Sight:
        ids = self.game.visible(self.state, seat)
        if ids is None:
            return None
        try:
            each_id = iter(ids)
        except TypeError:
            raise PluginError(f"visible gave {ids!r} for seat {seat}, not a list of ids or None") from None
        return frozenset([str(each) if type(each) in (str, int) else id_named_by(each) for each in each_id])

    # Time

    def recover(self, now: float, *, restarted: bool) -> None:
        self.clock.stop(now)
        if restarted:
            self.counters.ids += IDS_SKIPPED

    def start_clock(self, now: float) -> None:
        """The next tick is a whole period away."""
        self.clock.start(now, self.counters.tick * self.game.tick_seconds)

    # Storing

    def check_limits(self) -> None:
        """A realtime state is checked with each checkpoint."""

    def dump(self) -> bytes:
        state = encode_readable_state(self.plugin, self.state)
        self.counters.own_format = self.plugin.has_own_format
        return msgspec.msgpack.encode((self.counters, state))

    def _load_core(self, stored: bytes) -> StoredState:
        self.counters, state = msgspec.msgpack.decode(stored, type=tuple[Counters, bytes])
        own_format = self.counters.own_format
        return StoredState(state, self.plugin.has_own_format if own_format is None else own_format)

    def take_over(self, broken: Self) -> None:
        """The world steps back to its checkpoint, but ticks and ids go on, so that clients need notice nothing."""
        self.counters, self.inputs, self.history = broken.counters, broken.inputs, broken.history
        self.clock.origin, self.clock.stopped_at = broken.clock.origin, broken.clock.stopped_at
        self._last_input, self._delayed = broken._last_input, broken._delayed

    def _bot_inputs(self, bots: Sequence[int], random: Random) -> dict[int, Any]:
        chosen = {seat: self.game.bot(self.state, seat, random) for seat in bots}
        return {seat: sent for seat, sent in chosen.items() if sent is not None}

    def _current_context(self) -> Context:
        if self._context is None:
            context = self._context = self._make_context(b":%d" % self.counters.tick)
            context.tick, context.new_id = self.counters.tick, self._new_id
            context.now = self.counters.tick * self.game.tick_seconds
            context.rewind, context.rtt = self._rewind, self._rtt
        return self._context

    def _new_id(self) -> int:
        self.counters.ids += 1
        return self.counters.ids

    def _rtt(self, seat: int) -> float:
        return self.inputs[seat].rtt

    def _rewind(self, seat: int, entity: int | str) -> dict[str, Any] | None:
        if not self.game.rewind_seconds or self.history.tick is None:
            raise PluginError("ctx.rewind works in step, and needs rewind_seconds above 0")
        newest, queue = self.history.tick, self.inputs[seat]
        earliest = newest - self.game.rewind_seconds / self.game.tick_seconds
        moment = newest if queue.seen is None else max(earliest, queue.seen)
        return self.history.entity_at(moment, id_named_by(entity), rounded=queue.rounded)
