"""Two open tables with stakes, one in turns and one in ticks, at which players push chips to each other."""

import msgspec
from aiohttp import web
from msgspec.structs import replace

from gameserver import Action, RealtimeGame, Rejected, TurnGame

PURSE = 100


class Profile(msgspec.Struct):
    chips: int = PURSE
    # Once every stake has gone back exactly once, these two are equal.
    taken: int = 0
    returned: int = 0


class Options(msgspec.Struct):
    buy_in: int = 10


class Bet(Action, tag="bet"):
    chips: int


class Collect(Action, tag="collect"):
    pass


class Finish(Action, tag="finish"):
    pass


class Abort(Action, tag="abort"):
    pass


class State(msgspec.Struct):
    stacks: dict[int, int] = {}  # By seat.
    seated: list[int] = []  # Longest first.
    purses: dict[int, int] = {}  # What each seat's profile had left after its stake.
    pot: int = 0
    seats: int = 0
    finished: bool = False


def bet(state, seat, chips):
    chips = max(0, min(chips, state.stacks[seat]))
    state.stacks[seat] -= chips
    state.pot += chips


def collect(state, seat):
    state.stacks[seat] += state.pot
    state.pot = 0


class Staking:
    """Until somebody collects the pot, it belongs to whoever has sat longest."""

    min_players = 1
    max_players = 3
    options_type = Options
    profile_type = Profile
    texts = {"en": {"too_poor": "You need {chips} chips"}}  # noqa: RUF012

    def room_policy(self, options, default, *, public):
        return replace(default, open_table=True, bots=False)

    def take_stake(self, profile, options, loadout):
        if profile.chips < options.buy_in:
            raise Rejected("too_poor", chips=options.buy_in)
        profile.chips -= options.buy_in
        profile.taken += 1
        return options.buy_in

    def stake_value(self, state, seat):
        return state.stacks.get(seat, 0) + (state.pot if state.seated[:1] == [seat] else 0)

    def return_stake(self, profile, amount):
        profile.chips += amount
        profile.returned += 1

    def setup(self, ctx):
        return State()

    def on_join(self, state, seat, ctx):
        state.stacks[seat], state.purses[seat] = ctx.stakes[seat], ctx.profiles[seat].chips
        state.seats = ctx.seats
        state.seated.append(seat)

    def on_leave(self, state, seat, ctx):
        state.seated.remove(seat)
        if not state.seated:
            collect(state, seat)

    def result(self, state):
        return [1] * state.seats if state.finished else None


class Pot(Staking, TurnGame[State, Bet | Collect | Finish | Abort]):
    name = "pot"
    turn_seconds = 300

    def to_act(self, state):
        return sorted(state.seated)

    def legal_actions(self, state, seat):
        return [Bet(1), Collect()]

    def validate(self, state, seat, action):
        pass

    def apply(self, state, seat, action, ctx):
        match action:
            case Bet(chips):
                bet(state, seat, chips)
            case Collect():
                collect(state, seat)
            case Finish():
                state.finished = True
            case Abort():
                ctx.cancel()

    def routes(self, host):
        async def purse(request):
            return web.json_response({"chips": (await host.profile(await host.caller(request))).chips})

        return [web.get("/pot/purse", purse)]

    def view(self, state, seat):
        return {"pot": state.pot, "stack": state.stacks.get(seat), "purse": state.purses.get(seat)}


class Push(msgspec.Struct):
    bet: int = 0
    collect: bool = False
    finish: bool = False


class LivePot(Staking, RealtimeGame[State, Push]):
    name = "livepot"
    tick_seconds = 0.5

    def step(self, state, inputs, ctx):
        for seat, push in inputs.items():
            bet(state, seat, push.bet)
            if push.collect:
                collect(state, seat)
            state.finished |= push.finish

    def entities(self, state):
        return {seat: {"chips": state.stacks[seat]} for seat in state.seated}
