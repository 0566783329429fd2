"""Games without chance, written for release 1. The recordings depend on them, so do not change their rules."""

import os
import sys

import msgspec
from aiohttp import web

from gameserver import Action, RealtimeGame, Rejected, TurnGame


class Add(Action, tag="add"):
    amount: int


class Resign(Action, tag="resign"):
    pass


class Goal(msgspec.Struct):
    goal: int = 6


class Purse(msgspec.Struct):
    coins: int = 0


class Count(msgspec.Struct):
    seats: int
    goal: int
    total: int = 0
    turn: int = 0
    winner: int | None = None


class Tally(TurnGame[Count, Add | Resign]):
    """Players add 1 or 2 in turn, and whoever reaches the goal wins. No turn runs out during a test."""

    name = "tally"
    min_players = 2
    max_players = 3
    turn_seconds = 600
    anytime = (Resign,)
    options_type = Goal
    profile_type = Purse

    def setup(self, ctx):
        return Count(ctx.seats, ctx.options.goal)

    def to_act(self, state):
        return [state.turn]

    def legal_actions(self, state, seat):
        return [Add(1), Add(2)]

    def apply(self, state, seat, action, ctx):
        if isinstance(action, Resign):
            state.winner = (seat + 1) % state.seats
            ctx.say(f"{ctx.names[seat]} resigned")
            return
        state.total += action.amount
        state.turn = (seat + 1) % state.seats
        if state.total >= state.goal:
            state.winner = seat

    def view(self, state, seat):
        view = {"total": state.total, "seat": seat}

        # This key comes and goes, to show how a removed key is sent.
        if state.total % 2:
            view["odd"] = True
        return view

    def result(self, state):
        if state.winner is None:
            return None
        return [1 if seat == state.winner else 2 for seat in range(state.seats)]

    def rewards(self, state, seat):
        return {"coins": 5 if seat == state.winner else 1}

    def settle(self, profile, outcome):
        # The recorder sets this variable, which leaves a reward owed in the database.
        if os.environ.get("TALLY_CANNOT_PAY"):
            raise RuntimeError("this reward stays owed")
        profile.coins += outcome.rewards["coins"]

    def bot(self, state, seat, random):
        return Add(1)

    def on_timeout(self, state, seat, ctx):
        return Add(1)


class Pair(Tally):
    """Two players fill its table, so that matchmaking does not wait."""

    name = "pair"
    max_players = 2


class Hurried(Pair):
    """Its turns run out at once. Nobody moves in it, so no move races a deadline."""

    name = "hurried"
    turn_seconds = 0.3


class Roster(Tally):
    """It overrides the hooks whose mere presence changes what a room does. Its matches never end."""

    name = "roster"

    def on_leave(self, state, seat, ctx):
        if seat != state.seats - 1:
            raise ValueError("only the last seat may leave in this game")
        state.seats -= 1
        state.turn %= state.seats

    def on_rename(self, state, seat, name):
        pass

    def result(self, state):
        return None

    def routes(self, host):
        """These show a test what only code inside the server can see."""

        async def text(request):
            return web.json_response(host.text(request.match_info["code"]))

        async def sources(request):
            modules = [module for name, module in sys.modules.items() if name.split(".")[0] in ("gameserver", "games")]
            return web.json_response([module.__file__ for module in modules])

        return [web.get("/compat/texts/{code}", text), web.get("/compat/sources", sources)]


class Wager(Pair):
    """It shows each player their coins."""

    name = "wager"

    def routes(self, host):
        async def purse(request):
            profile = await host.profile(await host.caller(request))
            return web.json_response(profile.coins)

        return [web.get("/compat/coins", purse)]


class Push(msgspec.Struct):
    by: int


class Track(msgspec.Struct):
    seats: int = 0
    places: dict[int, int] = {}
    gone: set[int] = set()


class Sprint(RealtimeGame[Track, Push]):
    """The first to reach 10 wins. Only an input changes the world, so the number of ticks does not matter."""

    name = "sprint"
    min_players = 2
    max_players = 3
    tick_seconds = 0.1

    def setup(self, ctx):
        return Track()

    def on_join(self, state, seat, ctx):
        state.seats = max(state.seats, seat + 1)
        state.gone.discard(seat)

    def on_leave(self, state, seat, ctx):
        state.gone.add(seat)

    def validate(self, state, seat, sent):
        if sent.by < 1:
            raise Rejected("backwards", "Run forwards")

    def step(self, state, inputs, ctx):
        for seat, push in inputs.items():
            state.places = {other: x for other, x in state.places.items() if other not in state.gone}
            state.places[seat] = state.places.get(seat, 0) + push.by

    def entities(self, state):
        return {seat: {"owner": seat, "x": x} for seat, x in state.places.items()}

    def result(self, state):
        winners = [seat for seat, x in state.places.items() if x >= 10]
        return [1 if seat in winners else 2 for seat in range(state.seats)] if winners else None


class Dash(Sprint):
    """Two players fill its table, so that matchmaking does not wait."""

    name = "dash"
    max_players = 2


class Marathon(Sprint):
    """It has a standing room."""

    name = "marathon"
    min_players = 1
    options_type = Goal

    def standing_options(self, previous, random):
        return Goal(10)
