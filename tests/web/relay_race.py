"""A game whose turns can be made to expire at once. Its view, `relay_race.js`, is written for release 1."""

import msgspec
from msgspec.structs import replace

from gameserver import Action, TurnGame

LAPS = 6


class Run(Action, tag="run"):
    pass


class Stumble(Action, tag="stumble"):
    pass


class State(msgspec.Struct):
    laps: int = 0
    deadline: float | None = None


class Relay(TurnGame[State, Run | Stumble]):
    """Three seats run a lap each, in turn."""

    name, min_players, max_players = "relay", 2, 3

    def room_policy(self, options, default, *, public):
        return replace(default, max_timeouts=2)

    def setup(self, ctx):
        ctx.emit("started", None)
        return State()

    def to_act(self, state):
        return [state.laps % 3]

    def legal_actions(self, state, seat):
        return [Run(), Stumble()] if seat == 0 else [Run()]

    def apply(self, state, seat, action, ctx):
        state.laps += 1
        state.deadline = ctx.now + 0.05 if isinstance(action, Stumble) else None

    def turn_deadline(self, state, seat):
        return state.deadline

    def view(self, state, seat):
        return {"laps": state.laps}

    def result(self, state):
        return [1, 2, 3] if state.laps == LAPS else None
