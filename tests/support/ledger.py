"""A game that writes down every move. All may move at any time, so a move that came twice would be applied twice."""

import msgspec

from gameserver import Action, TurnGame

TIMED_OUT = -1


class Write(Action, tag="write"):
    mark: int


class Options(msgspec.Struct):
    length: int = 1000


class Profile(msgspec.Struct):
    paid: int = 0


class State(msgspec.Struct):
    seats: int
    length: int
    marks: list[int] = []


class Ledger(TurnGame[State, Write]):
    name = "ledger"
    min_players = 2
    max_players = 2
    turn_seconds = 300
    options_type = Options
    profile_type = Profile

    def setup(self, ctx):
        return State(ctx.seats, ctx.options.length)

    def to_act(self, state):
        return range(state.seats)

    def legal_actions(self, state, seat):
        return [Write(TIMED_OUT)]

    def validate(self, state, seat, action):
        pass

    def apply(self, state, seat, action, ctx):
        state.marks.append(action.mark)

    def view(self, state, seat):
        return {"marks": state.marks}

    def result(self, state):
        return [1] * state.seats if len(state.marks) >= state.length else None

    def settle(self, profile, outcome):
        profile.paid += 1


class Hasty(Ledger):
    name = "hasty"
    turn_seconds = 4
