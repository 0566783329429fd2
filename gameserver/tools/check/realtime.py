"""One trial of a realtime game."""

import time
from contextlib import suppress
from random import Random
from typing import Any

import msgspec

from gameserver.engine.ticks import TickEngine
from gameserver.game.faults import LimitError
from gameserver.game.plugin import Plugin
from gameserver.game.policy import Policy
from gameserver.game.refusals import Rejected
from gameserver.netcode.history import Stream
from gameserver.tools.check.faults import Fault, Trial, check_ending, check_finite, check_profiles, set_hang_alarm
from gameserver.tools.values import invent

MIN_TICKS, MAX_TICKS = 12, 5000
# One or two slow steps may be the machine's fault.
SLOW_STEPS = 3
# Once in so many ticks, the match goes on from its checkpoint.
RELOAD_EVERY = 5
MAX_BOTS = 32


def realtime_trial(plugin: Plugin, options: bytes, seed: int, players: int, seconds: float) -> Trial:
    trial = Trial(seed, players)
    player = None
    with trial.catching():
        set_hang_alarm()
        check_profiles(plugin)
        player = _Player(TickEngine.untimed(plugin, Policy(), trial.context(plugin, options)), trial)
        player.play(until=time.monotonic() + seconds)
        check_ending(player.engine, options)
    if trial.fault is not None:
        trial.fault.cause += f", at tick {0 if player is None else player.engine.counters.tick}"
    return trial


class _Player:
    """Plays every seat, with the game's bot and with invented inputs. Now and then a seat leaves or returns."""

    def __init__(self, engine: TickEngine, trial: Trial) -> None:
        self.engine = engine
        self._trial = trial
        self._random = Random(f"inputs {trial.seed}")
        self._input_schema = msgspec.json.schema(engine.plugin.move_type)
        self._away: set[int] = set()
        self._slow_steps = 0

    def play(self, until: float) -> None:
        engine = self.engine
        engine.start(self._trial.players, now=0)
        while engine.counters.tick < MIN_TICKS or (engine.counters.tick < MAX_TICKS and time.monotonic() < until):
            set_hang_alarm()
            before = self._dump()
            self._take_a_snapshot()
            inputs = self._choose_inputs()
            if self._dump() != before:
                raise Fault("changes the state", "entities, visible, validate and bot must only read it")
            if engine.counters.tick % RELOAD_EVERY == 0:
                self._reload()
            self._step(inputs)
            if engine.result is not None:
                return
            if self._trial.players > 1 and self._random.random() < 0.02:
                self._leave_or_return(self._random.randrange(1, self._trial.players))

    def _present(self) -> list[int]:
        return [seat for seat in range(self._trial.players) if seat not in self._away]

    def _dump(self) -> bytes:
        engine = self.engine
        try:
            stored = engine.game.dump(engine.state)
        except (TypeError, OverflowError, UnicodeError) as error:
            raise Fault("does not survive storing", str(error)) from None
        if not engine.plugin.overrides("dump"):
            check_finite(engine.state, "the state")
        return stored

    def _reload(self) -> None:
        try:
            self.engine.load(self.engine.dump(), self.engine.places)
        except LimitError as error:
            raise Fault("does not survive storing", str(error)) from None

    def _take_a_snapshot(self) -> None:
        engine = self.engine
        check_finite(engine.game.entities(engine.state), "an entity")
        engine.record_entities()
        viewer = self._random.choice([None, *self._present()])
        engine.history.snapshot(Stream(), engine.sight(viewer), 0, 0)
        if not engine.game.rewind_seconds:
            engine.history.trim([])

    def _choose_inputs(self) -> dict[int, Any]:
        engine, random, inputs = self.engine, self._random, {}
        for seat in self._present():
            with suppress(Rejected, msgspec.ValidationError):
                asks_bot = seat < MAX_BOTS and random.random() < 0.6
                sent = engine.game.bot(engine.state, seat, random) if asks_bot else None
                if sent is None:
                    sent = msgspec.convert(invent(self._input_schema, random), engine.plugin.move_type)
                engine.game.validate(engine.state, seat, sent)
                inputs[seat] = sent
        return inputs

    def _step(self, inputs: dict[int, Any]) -> None:
        engine, period = self.engine, self.engine.game.tick_seconds
        self._trial.moves = list(inputs.items())
        began = time.thread_time()
        engine.step(inputs)
        took = time.thread_time() - began
        engine.take_announcements()
        self._slow_steps += took > period
        if self._slow_steps >= SLOW_STEPS:
            raise Fault("slower than its tick", f"step took {1000 * took:.0f} ms of {1000 * period:.0f}")

    def _leave_or_return(self, seat: int) -> None:
        if seat not in self._away:
            self.engine.remove_seat(seat)
            self._away.add(seat)
        elif self.engine.game.late_join:
            self.engine.add_seat(seat)
            self._away.remove(seat)
