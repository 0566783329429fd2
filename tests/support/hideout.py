"""A recorded realtime game whose spectators are delayed. Its scout's `x` is the tick, so a test sees how old it is."""

import math
from typing import Annotated

import msgspec

from gameserver import RealtimeGame, Sync


class Options(msgspec.Struct):
    delay: float | None = 2  # None until the end
    ticks: int = 10_000
    ballast: int = 0  # characters that change in every tick


class Order(msgspec.Struct):
    fail: bool = False


class Scout(msgspec.Struct):
    x: Annotated[float, Sync(step=0.5)]
    heading: Annotated[float, Sync(blend="angle")] = 0.0


class State(msgspec.Struct):
    options: Options
    tick: int = 0
    seats: int = 0


class Hideout(RealtimeGame[State, Order]):
    name = "hideout"
    min_players = 1
    max_players = 4
    tick_seconds = 0.25
    rewind_seconds = 0
    options_type = Options
    recorded = True

    def setup(self, ctx):
        return State(ctx.options)

    def on_join(self, state, seat, ctx):
        state.seats = ctx.seats

    def on_leave(self, state, seat, ctx):
        pass

    def step(self, state, inputs, ctx):
        if any(order.fail for order in inputs.values()):
            raise ValueError("it was told to fail")
        state.tick = ctx.tick

    def entities(self, state):
        # Each flare lasts for one tick.
        flare = {"text": "." * state.options.ballast}
        return {1: Scout(state.tick + 0.1), f"flare{state.tick}": flare, "secret": {}, **self.live_entities(state)}

    def visible(self, state, seat):
        return [key for key in self.entities(state) if key != "secret" or seat is not None]

    def spectator_delay(self, state):
        return math.inf if state.options.delay is None else state.options.delay

    def live_entities(self, state):
        return {"score": {"points": state.tick}}

    def result(self, state):
        return [1] * state.seats if state.tick >= state.options.ticks else None
