"""Games that hang where their options say, and one with a short turn."""

import time

import msgspec

from gameserver import Action, RealtimeGame, TurnGame


class Step(Action, tag="step"):
    by: int = 1


class Options(msgspec.Struct):
    hang_in: str = ""


class State(msgspec.Struct):
    hang_in: str
    total: int = 0
    turn: int = 0


def hang_if(state, method):
    while state.hang_in == method:
        time.sleep(0.01)


class Troubled(TurnGame[State, Step]):
    name = "troubled"
    min_players = max_players = 2
    turn_seconds = 300
    options_type = Options

    def check_options(self, options):
        hang_if(options, "check_options")

    def setup(self, ctx):
        return State(ctx.options.hang_in)

    def to_act(self, state):
        return [state.turn]

    def legal_actions(self, state, seat):
        return [Step(100)]

    def validate(self, state, seat, action):
        hang_if(state, "validate")

    def apply(self, state, seat, action, ctx):
        hang_if(state, "apply")
        state.total, state.turn = state.total + action.by, 1 - seat

    def bot(self, state, seat, random):
        hang_if(state, "bot")
        return Step()

    def view(self, state, seat):
        return {"total": state.total}

    def result(self, state):
        return None

    def routes(self, host):
        from aiohttp import web

        async def hang(request):
            hang_if(Options("hang"), "hang")

        async def leave(request):
            raise SystemExit

        return [web.get("/troubled/hang", hang), web.get("/troubled/exit", leave)]


class Brisk(Troubled):
    name = "brisk"
    turn_seconds = 3

    def routes(self, host):
        return []


class Spinning(RealtimeGame[State, Options]):
    name = "spinning"
    min_players = max_players = 1
    options_type = Options

    def setup(self, ctx):
        return State(ctx.options.hang_in)

    def on_join(self, state, seat, ctx):
        pass

    def on_leave(self, state, seat, ctx):
        pass

    def step(self, state, inputs, ctx):
        hang_if(state, "step")

    def entities(self, state):
        return {}

    def result(self, state):
        return None
