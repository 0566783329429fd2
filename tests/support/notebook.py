"""A game that writes down every move, whether it answers a prompt or needs no turn. A repeat would show as one."""

import os
import signal

import msgspec

from gameserver import Action, TurnGame

TIMED_OUT = -1
LAST = 999
"""It ends the match."""
FATAL = 666
"""With the variable below, it kills the server between the move and its commit."""
MAY_KILL = "NOTEBOOK_MAY_KILL"


class Write(Action, tag="write"):
    mark: int


class Note(Action, tag="note"):
    mark: int


class Profile(msgspec.Struct):
    paid: int = 0


class State(msgspec.Struct):
    paid: list[int]
    """How many rewards each seat's profile had at the start."""
    marks: list[int] = []


class Notebook(TurnGame[State, Write | Note]):
    name = "notebook"
    min_players = 2
    max_players = 2
    turn_seconds = 300
    profile_type = Profile
    anytime = (Note,)

    def setup(self, ctx):
        return State([profile.paid if profile else 0 for profile in ctx.profiles])

    def to_act(self, state):
        return [0, 1]

    def legal_actions(self, state, seat):
        return [Write(TIMED_OUT)]

    def validate(self, state, seat, action):
        pass

    def apply(self, state, seat, action, ctx):
        state.marks.append(action.mark)
        ctx.emit("written", action.mark)
        if action.mark == FATAL and MAY_KILL in os.environ:
            os.kill(os.getpid(), signal.SIGKILL)

    def view(self, state, seat):
        return {"marks": state.marks, "paid": state.paid}

    def result(self, state):
        return [1, 1] if LAST in state.marks else None

    def settle(self, profile, outcome):
        profile.paid += 1


def move_in(document, kind, mark):
    """The argument of an `act`, for a kind that is "prompt" or "id"."""
    if kind == "prompt":
        return {"room": document["room"], "prompt": document["prompt"], "action": {"event": "write", "mark": mark}}
    return {"room": document["room"], "match": document["match"], "id": mark, "action": {"event": "note", "mark": mark}}
