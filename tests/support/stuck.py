"""Games whose code hangs, sleeps or exits. Each is over after one move."""

import itertools
import os
import time
from pathlib import Path

import msgspec
from aiohttp import web

from gameserver import Action, TurnGame


def spin():
    while True:
        pass


def spin_and_catch():
    while True:
        try:  # noqa: SIM105
            spin()
        except:  # noqa: E722
            pass


def leave():
    raise SystemExit


TROUBLES = {
    "spin": spin,
    "catch": spin_and_catch,
    "sleep": lambda: time.sleep(600),
    "nap": lambda: time.sleep(0.4),
    "exit": leave,
    "crash": lambda: os._exit(1),
    "spin in C": lambda: any(itertools.repeat(False)),
}


class Move(Action, tag="move"):
    number: int


class Options(msgspec.Struct):
    """Each names one of `TROUBLES`, or is "wait", or is empty."""

    in_apply: str = ""
    in_settle: str = ""
    while_exists: str = "/"  # The trouble happens only while there is such a file.


class Profile(msgspec.Struct):
    paid: int = 0
    note: str = ""


class State(msgspec.Struct):
    over: bool = False


def make_trouble(name, while_exists="/"):
    switch = Path(while_exists)
    if name == "wait" and switch.exists():
        with switch.open("a") as calls:
            calls.write("call\n")
        while switch.exists():
            time.sleep(0.01)
    elif name in TROUBLES and switch.exists():
        TROUBLES[name]()


class Stuck(TurnGame[State, Move]):
    name = "stuck"
    min_players = 1
    max_players = 1
    options_type = Options
    profile_type = Profile

    def setup(self, ctx):
        return State()

    def to_act(self, state):
        return [0]

    def legal_actions(self, state, seat):
        return [Move(1), Move(2)]

    def apply(self, state, seat, action, ctx):
        make_trouble(ctx.options.in_apply, ctx.options.while_exists)
        state.over = True

    def view(self, state, seat):
        return {"over": state.over}

    def result(self, state):
        return [1] if state.over else None

    def settle(self, profile, outcome):
        profile.paid += 1
        make_trouble(outcome.options.in_settle, outcome.options.while_exists)

    def routes(self, host):
        async def show(request):
            profile = await host.profile(await host.caller(request))
            return web.json_response(msgspec.to_builtins(profile))

        async def edit(request):
            form = await request.json()

            def write_note(profile):
                profile.note = form.get("note", "") * form.get("times", 1)
                make_trouble(form.get("trouble"))

            await host.edit(request, profile=write_note)
            return web.json_response({})

        return [web.get(f"/{self.name}/profile", show), web.post(f"/{self.name}/profile", edit)]


class Sound(Stuck):
    """The same under another name, for tests to leave untroubled."""

    name = "sound"
