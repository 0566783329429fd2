"""One trial of a realtime game."""

import time
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

import msgspec

from gameserver.engine.ticks import TickEngine
from gameserver.game.refusals import Rejected
from gameserver.game.stored_fields import Path, show_path
from gameserver.netcode.stream import Stream
from gameserver.tools.check.contents import (
    audience_of,
    check_ending,
    check_events,
    check_sent,
    check_storing,
    check_unchanged,
)
from gameserver.tools.check.faults import Fault, set_hang_alarm
from gameserver.tools.check.members import check_state_migration
from gameserver.tools.check.seating import Seating
from gameserver.tools.check.steps import Join, Leave, Move
from gameserver.tools.check.subject import Subject, Trial
from gameserver.tools.check.traced_context import TracedContext
from gameserver.tools.check.trees import leaves, pack, pack_state, value_at, with_value_at
from gameserver.tools.values import invent

MIN_TICKS, MAX_TICKS = 12, 5000
# One or two slow steps may be the machine's fault.
SLOW_STEPS = 3
# Once in so many ticks, the match goes on from its checkpoint.
RELOAD_EVERY = 5
MAX_BOTS = 32
# A number above this, or below its inverse, is extreme.
EXTREME = 1e15

_READERS = ("entities", "visible", "visible_area", "chat_audience", "stake_value", "validate", "bot")


class Extreme(NamedTuple):
    """A number in an input that is far larger, or far nearer to 0, than any game expects."""

    seat: int
    tick: int
    key: Path
    value: float

    def add_to(self, fault: Fault) -> None:
        fault.cause += (
            f", after seat {self.seat} sent {show_path(self.key)}={self.value!r} for tick {self.tick}. "
            "Any player can do that: bound the field with msgspec.Meta, or refuse it in validate"
        )
        fault.key = fault.key or self.key


class _SilentSeat(KeyError):
    """`step` has read the input of a seat that sent none."""


class _Inputs(dict[int, Any]):
    def __missing__(self, seat: int) -> Any:
        raise _SilentSeat(seat)


class RealtimeTrial:
    """Plays every seat, with the game's bot and with invented inputs. Now and then a seat is silent, comes or goes."""

    _seating: Seating
    _context: TracedContext
    _engine: TickEngine

    def __init__(self, subject: Subject, seed: int, players: int, *, extremes: bool = True) -> None:
        self._subject, self._plugin, self._sends_extremes = subject, subject.plugin, extremes
        self._trial = Trial(seed, players)
        self._random = Random(f"inputs {seed}")
        self._slow_steps = 0
        self.last_extreme: Extreme | None = None
        """Of those that `validate` has accepted."""

    def run(self, seconds: float, ticks: int = MAX_TICKS) -> Trial:
        trial = self._trial
        with self._subject.running(trial, self._answers):
            self._play(time.monotonic() + seconds, ticks)
        if trial.fault is not None:
            trial.fault.cause += f", at tick {self._subject.watch.step}"
        return trial

    def _play(self, until: float, ticks: int) -> None:
        subject, trial = self._subject, self._trial
        seating = self._seating = Seating(subject, trial.seed, trial.players)
        self._context = seating.context(trial.seed)
        engine = self._engine = TickEngine.untimed(self._plugin, seating.policy, self._context)
        engine.start(trial.players, now=0)
        check_state_migration(subject, self._check_changes())
        while not engine.is_over and (tick := engine.counters.tick) < ticks:
            if tick >= MIN_TICKS and time.monotonic() >= until:
                break
            set_hang_alarm()
            subject.watch.step = tick + 1
            inputs = self._read_the_state()
            if tick % RELOAD_EVERY == 0:
                engine.load(engine.dump(), engine.places)
            self._step(inputs)
            if not engine.is_over and self._random.random() < 0.04 and self._come_or_go():
                return
            # Looking at a large attribute is slow, so it is done ever more rarely.
            if tick.bit_count() <= 1:
                subject.attributes.check(self._answers)
        if not engine.cancelled:
            check_ending(subject, engine)

    def _check_changes(self) -> bytes:
        """Gives the state as it is stored."""
        check_events(self._engine.take_announcements(), self._context)
        return check_storing(self._subject, self._engine.state)

    def _read_the_state(self) -> dict[int, Any]:
        """Call all that must only read it, and give the inputs for the next tick."""
        engine, seating = self._engine, self._seating
        before = pack_state(self._plugin, engine.state)
        check_sent(engine.game.entities(engine.state), "an entity", "entities")
        engine.record_entities()
        viewer = self._random.choice([None, *seating.present])
        sight = engine.sight(viewer)
        for compact in False, True:
            engine.history.snapshot(Stream(compact), sight, 0, 0)
        if not engine.game.rewind_seconds:
            engine.history.trim([])
        if viewer is not None and self._plugin.overrides("chat_audience"):
            audience_of(engine, engine.state, viewer)
        seating.check_stakes(engine)
        inputs = self._choose_inputs()
        check_unchanged(self._plugin, engine.state, before, *_READERS)
        return inputs

    def _choose_inputs(self) -> dict[int, Any]:
        engine, random, inputs = self._engine, self._random, {}
        silence, present = random.choice([0, 0, 0, 0.3, 1]), self._seating.present
        # One field of one seat goes to an extreme at a time, so that a fault can be put down to it.
        daring = random.choice(present) if engine.counters.tick >= MIN_TICKS / 2 and random.random() < 0.5 else None
        for seat in present:
            if random.random() < silence:
                continue
            asks_bot = seat < MAX_BOTS and seat != daring and random.random() < 0.6
            sent, extreme = engine.game.bot(engine.state, seat, random) if asks_bot else None, None
            with suppress(Rejected, msgspec.ValidationError):
                if sent is None:
                    fields = invent(self._subject.schema(self._plugin.move_type), random)
                    if seat == daring and (extreme := self._choose_extreme(seat, fields)):
                        fields = with_value_at(fields, extreme.key, extreme.value)
                    sent = msgspec.convert(fields, self._plugin.move_type)
                engine.validate(seat, sent)
                inputs[seat], self.last_extreme = sent, extreme or self.last_extreme
        return inputs

    def _choose_extreme(self, seat: int, fields: object) -> Extreme | None:
        """It draws as much chance when it sends none, so that the trial is otherwise the same."""
        other = invent(self._subject.schema(self._plugin.move_type), self._random, extreme=True)
        numbers = [
            part for part in leaves(other) if type(part[1]) in (int, float) and value_at(fields, part[0]) is not None
        ]
        extremes = [part for part in numbers if abs(part[1]) > EXTREME or 0 < abs(part[1]) < 1 / EXTREME]
        if not extremes:
            return None
        key, value = self._random.choice(extremes)
        return Extreme(seat, self._engine.counters.tick + 1, key, value) if self._sends_extremes else None

    def _step(self, inputs: dict[int, Any]) -> None:
        engine, period = self._engine, self._engine.game.tick_seconds
        self._trial.steps = [Move(seat, sent) for seat, sent in inputs.items()]
        try:
            began = time.thread_time()
            engine.step(_Inputs(inputs))
            took = time.thread_time() - began
        except _SilentSeat as error:
            cause = f"step reads inputs[{error}], and that seat sent nothing in this tick. Use inputs.get, or its items"
            raise Fault("silent seat", cause, "step", key=("inputs", *error.args)) from error
        self._check_changes()
        self._slow_steps += took > period and self._subject.watch.run_hook is None
        if self._slow_steps >= SLOW_STEPS:
            cause = f"step took {1000 * took:.0f} ms of {1000 * period:.0f}"
            raise Fault("slower than its tick", cause, "step", place=self._subject.source.defined_at("step"))

    def _come_or_go(self) -> bool:
        """Tell whether the room has closed. The first seat always stays."""
        seating, engine, random = self._seating, self._engine, self._random
        number = random.randint(1, len(seating.seats))
        if number in seating.present:
            step: Join | Leave = Leave(number)
        else:
            step = Join(number if number < len(seating.seats) else None)
        if not seating.allows(step):
            return False
        self._trial.steps.append(step)
        if isinstance(step, Join):
            seating.join(step, engine, self._context)
        elif seating.leave(step, engine, self._context):
            return True
        engine.review(now=0)
        self._check_changes()
        return False

    def _answers(self) -> bytes:
        engine = self._engine
        sights = [engine.sight(viewer) for viewer in (*self._seating.present[:1], None)]
        return pack([dict(engine.game.entities(engine.state)), sights])
