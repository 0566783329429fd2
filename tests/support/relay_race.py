"""A turn game with something in every field that a client can send: options, a loadout, teams and two actions."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from gameserver import Action, TurnGame


class Options(msgspec.Struct):
    laps: Annotated[int, msgspec.Meta(ge=1, le=9)] = 2
    track: Literal["road", "sand"] = "road"


class Loadout(msgspec.Struct):
    motto: str = ""
    gears: list[int] = []


class Run(Action, tag="run"):
    pace: int
    # The rules do not read it, so whatever JSON it holds reaches the journal.
    note: Any = None


class Cheer(Action, tag="cheer"):
    words: str


class State(msgspec.Struct):
    laps_left: int
    turn: int = 0
    is_at_start: bool = True


class RelayRace(TurnGame[State, Run | Cheer]):
    name = "relayrace"
    min_players = 2
    max_players = 4
    turn_seconds = 3000
    options_type = Options
    loadout_type = Loadout
    anytime = (Cheer,)

    def room_policy(self, options, default, *, public):
        return replace(default, teams=2)

    def setup(self, ctx):
        return State(ctx.options.laps)

    def to_act(self, state):
        return [state.turn]

    def legal_actions(self, state, seat):
        return [Run(0), Run(1)]

    def validate(self, state, seat, action):
        pass

    def apply(self, state, seat, action, ctx):
        if isinstance(action, Cheer):
            ctx.emit("cheered", action.words)
        elif action.pace == 1:
            state.laps_left -= 1
            state.turn, state.is_at_start = 1 - seat, False

    def view(self, state, seat):
        return {"laps_left": state.laps_left} | ({"flag": "down"} if state.is_at_start else {})

    def result(self, state):
        return None if state.laps_left else [2, 1]
