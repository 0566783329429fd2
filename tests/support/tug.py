"""A tug of war between two teams, for all that a player owns. The server can be killed in a hook of the stakes."""

import os
import signal
from pathlib import Path

import msgspec
from aiohttp import web
from msgspec.structs import replace

from gameserver import Action, Rejected, TurnGame

PURSE = 100


class Profile(msgspec.Struct):
    chips: int = PURSE


class Loadout(msgspec.Struct):
    fuse: str = ""
    """A file. While it exists, the taking of this player's stake removes it and kills the server."""


class Pull(Action, tag="pull"):
    pass


class State(msgspec.Struct):
    teams: list[int]
    winner: int | None = None


def blow(fuse):
    if fuse.is_file():
        fuse.unlink()
        os.kill(os.getpid(), signal.SIGKILL)


class Tug(TurnGame[State, Pull]):
    name = "tug"
    min_players = max_players = 4
    turn_seconds = 3000
    profile_type = Profile
    loadout_type = Loadout
    texts = {"en": {"too_poor": "You have too few chips"}}  # noqa: RUF012

    def room_policy(self, options, default, *, public):
        return replace(default, teams=2, bots=False)

    def take_stake(self, profile, options, loadout):
        if loadout is not None:
            blow(Path(loadout.fuse))
        if profile.chips < PURSE:
            raise Rejected("too_poor")
        profile.chips -= PURSE
        return PURSE

    def stake_value(self, state, seat):
        return PURSE if state.winner is None else 2 * PURSE * (state.teams[seat] == state.winner)

    def return_stake(self, profile, amount):
        blow(Path("fuse of return_stake"))
        profile.chips += amount

    def setup(self, ctx):
        return State(list(ctx.teams))

    def to_act(self, state):
        return range(4)

    def legal_actions(self, state, seat):
        return [Pull()]

    def apply(self, state, seat, action, ctx):
        state.winner = state.teams[seat]

    def routes(self, host):
        async def purse(request):
            return web.json_response((await host.profile(await host.caller(request))).chips)

        return [web.get("/tug/purse", purse)]

    def view(self, state, seat):
        return {}

    def result(self, state):
        return None if state.winner is None else [1 + (team != state.winner) for team in state.teams]
