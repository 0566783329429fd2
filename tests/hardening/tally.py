"""A game without an end, for the room that plays while the server is tested."""

import msgspec

from gameserver import Action, TurnGame


class Count(Action, tag="count"):
    pass


class State(msgspec.Struct):
    total: int = 0


class Tally(TurnGame[State, Count]):
    name = "tally"
    min_players = 2
    max_players = 2

    def setup(self, ctx):
        return State()

    def to_act(self, state):
        return [state.total % 2]

    def legal_actions(self, state, seat):
        return [Count()]

    def apply(self, state, seat, action, ctx):
        state.total += 1

    def view(self, state, seat):
        return {"total": state.total}

    def result(self, state):
        return None
