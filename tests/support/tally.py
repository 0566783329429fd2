"""A game that counts every move, so that one which is played twice shows."""

import msgspec

from gameserver import Action, TurnGame


class Add(Action, tag="add"):
    amount: int


class Shout(Action, tag="shout"):
    pass


class Finish(Action, tag="finish"):
    pass


class State(msgspec.Struct):
    total: int = 0
    shouts: int = 0
    finished: bool = False


class Tally(TurnGame[State, Add | Shout | Finish]):
    """It is always the first seat's turn, so a move that is sent again would be legal again."""

    name = "tally"
    min_players = max_players = 2
    turn_seconds = 300
    anytime = (Shout, Finish)

    def setup(self, ctx):
        ctx.emit("opened", ctx.seats)
        return State()

    def to_act(self, state):
        return [0]

    def legal_actions(self, state, seat):
        return [Add(1), Add(2)]

    def apply(self, state, seat, action, ctx):
        state.total += action.amount if isinstance(action, Add) else 0
        state.shouts += isinstance(action, Shout)
        state.finished = isinstance(action, Finish)

    def view(self, state, seat):
        return {"total": state.total, "shouts": state.shouts} | ({} if state.total else {"untouched": True})

    def result(self, state):
        return [1, 2] if state.finished else None
