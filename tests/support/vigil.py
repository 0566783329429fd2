"""An open table with secret turns, teams, events and a long clock, which takes no bot, pause or spectator."""

import msgspec
from msgspec.structs import replace

from gameserver import Action, Rejected, TurnGame


class Ring(Action, tag="ring"):
    pass


class State(msgspec.Struct):
    seated: list[int] = []
    rings: int = 0
    deadline: float | None = None
    rest_until: float | None = None


class Options(msgspec.Struct):
    rest: float = 0.01
    """Between two rings, nobody may act for this long."""
    rings: int = 1000
    """After this many, the rules cancel the match."""
    spectators: bool = False


class Profile(msgspec.Struct):
    candles: int = 2


class Vigil(TurnGame[State, Ring]):
    """The seats ring a bell in turn. Only the first ring has no deadline. A seat costs a candle, which burns."""

    name, min_players, max_players = "vigil", 2, 3
    options_type, profile_type = Options, Profile

    def room_policy(self, options, default, *, public):
        chosen = {"open_table": True, "secret_turns": True, "teams": 2, "spectators": options.spectators}
        return replace(default, **chosen, bots=False, pausable=False)

    def setup(self, ctx):
        ctx.emit("lit", None)
        return State()

    def on_join(self, state, seat, ctx):
        state.seated.append(seat)

    def on_leave(self, state, seat, ctx):
        state.seated.remove(seat)

    def to_act(self, state):
        is_awake = state.seated and state.rest_until is None
        return [state.seated[state.rings % len(state.seated)]] if is_awake else []

    def legal_actions(self, state, seat):
        return [Ring()]

    def apply(self, state, seat, action, ctx):
        state.rings += 1
        state.rest_until = ctx.now + ctx.options.rest
        ctx.emit("rang", {"rings": state.rings})
        if state.rings == ctx.options.rings:
            ctx.say("Dawn has come")
            ctx.cancel()

    def next_alarm(self, state):
        return state.rest_until

    def on_alarm(self, state, ctx):
        state.rest_until, state.deadline = None, ctx.now + 2.5 * 86_400 + 1800

    def turn_deadline(self, state, seat):
        return state.deadline

    def chat_audience(self, state, seat):
        return []

    def view(self, state, seat):
        return {"rings": state.rings}

    def result(self, state):
        return None

    def take_stake(self, profile, options, loadout):
        if not profile.candles:
            raise Rejected("no_candle")
        profile.candles -= 1
        return 0

    def return_stake(self, profile, amount):
        pass
