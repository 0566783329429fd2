"""Realtime games with one mistake each. The line that the checker must name ends in `# wrong`."""

import math
import time
from typing import Annotated

import msgspec

from gameserver import RealtimeGame, Rejected


class Push(msgspec.Struct):
    dx: float = 0
    gear: Annotated[int, msgspec.Meta(ge=0, le=3)] = 0


class Ball(msgspec.Struct):
    x: float = 0
    y: float = 0


class World(msgspec.Struct):
    balls: dict[int, Ball] = {}
    cells: dict[tuple[int, int], int] = {}


class Rolling(RealtimeGame[World, Push]):
    name = "faulty"
    min_players, max_players = 2, 3

    def setup(self, ctx):
        return World(cells={(0, 0): 1})

    def on_join(self, state, seat, ctx):
        state.balls[seat] = Ball()

    def on_leave(self, state, seat, ctx):
        del state.balls[seat]

    def step(self, state, inputs, ctx):
        for seat, push in inputs.items():
            state.balls[seat].x += max(-1, min(1, push.dx))

    def entities(self, state):
        return state.balls

    def visible_area(self, state, seat):
        return None if seat is None else [(state.balls[seat].x, 0, 5)]

    def result(self, state):
        return None


class RefusesExtremes(Rolling):
    def validate(self, state, seat, sent):
        if abs(sent.dx) > 1000:
            raise Rejected("too_fast")

    def step(self, state, inputs, ctx):
        for seat, ball in state.balls.items():
            try:
                ball.x += inputs[seat].dx ** 2
            except KeyError:
                ball.y += 1


class StepRaises(Rolling):
    def step(self, state, inputs, ctx):
        for push in inputs.values():
            1 / push.gear  # wrong


class ReadsASilentSeat(Rolling):
    def step(self, state, inputs, ctx):
        for seat, ball in state.balls.items():
            ball.y = inputs[seat].gear  # wrong


class Overflows(Rolling):
    def step(self, state, inputs, ctx):
        for seat, push in inputs.items():
            state.balls[seat].x = math.sqrt(push.dx**2)  # wrong


class ReachesInfinity(Rolling):
    def step(self, state, inputs, ctx):
        for seat, push in inputs.items():
            state.balls[seat].x = push.dx * push.dx  # wrong
            state.balls[seat].y = 1


class Leap(msgspec.Struct):
    dx: int = 0


class OutgrowsAnInteger(RealtimeGame[World, Leap]):
    name = "faulty"
    min_players, max_players = 2, 3
    setup, on_join, on_leave = Rolling.setup, Rolling.on_join, Rolling.on_leave
    entities, result = Rolling.entities, Rolling.result

    def step(self, state, inputs, ctx):
        for leap in inputs.values():
            state.cells[0, 0] += leap.dx * leap.dx  # wrong


class StepReturnsANewState(Rolling):
    def step(self, state, inputs, ctx):
        return World({}, state.cells)  # wrong


class RefusesByReturning(Rolling):
    def validate(self, state, seat, sent):
        return sent.gear < 3  # wrong


class TicksOnSelf(Rolling):
    ticks = 0

    def step(self, state, inputs, ctx):
        self.ticks += 1  # wrong


class NanEntity(Rolling):
    def entities(self, state):
        return {1: {"size": math.nan}}  # wrong


class LargeIntegerInAnEntity(Rolling):
    def entities(self, state):
        return {1: {"owner": 2**63}}  # wrong


class LargeIntegerInATicksEvent(Rolling):
    def step(self, state, inputs, ctx):
        ctx.emit("ate", [2**54])  # wrong


class EntitiesAreAList(Rolling):
    def entities(self, state):
        return list(state.balls.values())  # wrong


class SightWrites(Rolling):
    def visible_area(self, state, seat):
        state.balls[0].y += 1  # wrong
        return [(0, 0, 1)]


class BadCircle(Rolling):
    def visible_area(self, state, seat):
        return [(0, 0)]  # wrong


class FailsOnALateJoin(Rolling):
    def on_join(self, state, seat, ctx):
        state.balls[seat] = Ball(1 / (ctx.tick == 0))  # wrong


class Slow(Rolling):
    tick_seconds = 0.01

    def step(self, state, inputs, ctx):  # wrong
        end = time.thread_time() + 0.011
        while time.thread_time() < end:
            pass
