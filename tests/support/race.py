from collections.abc import Mapping

import msgspec

from gameserver import Context, RealtimeGame


class Push(msgspec.Struct):
    forward: bool


class Runner(msgspec.Struct):
    owner: int
    x: int = 0


class State(msgspec.Struct):
    runners: dict[int, Runner] = {}  # by seat
    seats: int = 0


class Race(RealtimeGame[State, Push]):
    name = "race"
    min_players = 1
    max_players = 4
    tick_seconds = 0.05

    def setup(self, ctx: Context) -> State:
        return State()

    def on_join(self, state: State, seat: int, ctx: Context) -> None:
        state.runners[seat], state.seats = Runner(seat), ctx.seats

    def on_leave(self, state: State, seat: int, ctx: Context) -> None:
        del state.runners[seat]

    def step(self, state: State, inputs: Mapping[int, Push], ctx: Context) -> None:
        for seat, push in inputs.items():
            state.runners[seat].x += 1 if push.forward else -1

    def entities(self, state: State) -> dict[int, Runner]:
        return state.runners

    def result(self, state: State) -> list[int] | None:
        winners = [seat for seat, runner in state.runners.items() if runner.x >= 100]
        return [1 if seat in winners else 2 for seat in range(state.seats)] if winners else None
