"""Small games of two seats, whose players choose how a match ends."""

import msgspec

from gameserver import Action, RealtimeGame, Rejected, TurnGame


class Say(Action, tag="say"):
    word: str


class Options(msgspec.Struct):
    seconds: float | None = None
    """For the one move. If it does not come, the match is aborted."""
    fee: int = 0
    broken: bool = False


class Loadout(msgspec.Struct):
    motto: str = ""


class Profile(msgspec.Struct):
    coins: int = 10


class State(msgspec.Struct):
    seconds: float | None
    mottos: list[str]
    places: list[int] | None = None


PLACES = {"win": [1, 2], "lose": [2, 1], "draw": [1, 1]}


class Duel(TurnGame[State, Say]):
    """The first seat says how it ends."""

    name = "duel"
    min_players = max_players = 2
    options_type, loadout_type = Options, Loadout

    def setup(self, ctx):
        assert not ctx.options.broken
        return State(ctx.options.seconds, [loadout.motto if loadout else "" for loadout in ctx.loadouts])

    def to_act(self, state):
        return [0]

    def turn_deadline(self, state, seat):
        return state.seconds

    def on_timeout(self, state, seat, ctx):
        ctx.cancel()

    def legal_actions(self, state, seat):
        return [Say(word) for word in (*PLACES, "abort")]

    def apply(self, state, seat, action, ctx):
        state.places = PLACES.get(action.word)
        if state.places is None:
            ctx.cancel()

    def view(self, state, seat):
        return {"mottos": state.mottos}

    def result(self, state):
        return state.places


class PaidDuel(Duel):
    name = "paidduel"
    profile_type = Profile

    def take_stake(self, profile, options, loadout):
        if profile.coins < options.fee:
            raise Rejected("too_poor", "You cannot pay the fee")
        profile.coins -= options.fee
        return options.fee

    def stake_value(self, state, seat):
        return 0

    def return_stake(self, profile, amount):
        profile.coins += amount


class Ticks(msgspec.Struct):
    count: int = 0


class Dash(RealtimeGame[Ticks, Loadout]):
    """The first seat wins after a few ticks."""

    name = "dash"
    min_players = max_players = 2
    tick_seconds = 0.02

    def setup(self, ctx):
        return Ticks()

    def on_join(self, state, seat, ctx):
        pass

    def on_leave(self, state, seat, ctx):
        pass

    def step(self, state, inputs, ctx):
        state.count += 1

    def entities(self, state):
        return {}

    def result(self, state):
        return [1, 2] if state.count > 3 else None
