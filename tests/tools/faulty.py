"""One deliberately faulty plugin for each fault that the checker knows. A test loads one at a time, by `FAULTY`."""

import datetime
import math
import os
import random
import secrets
import sys
import time

import msgspec

from gameserver import Action, Rejected, TurnGame
from tests.support.race import Race


class Take(Action, tag="take"):
    count: int


class State(msgspec.Struct):
    stones: int
    secrets: list[int]
    turn: int = 0
    notes: list[float] = []
    more: list[float] = []
    by_seat: dict[int, float] = {}


class Sound(TurnGame[State, Take]):
    min_players, max_players = 2, 3

    def setup(self, ctx):
        return State(20, [ctx.random.randrange(1000) for _ in range(ctx.seats)])

    def to_act(self, state):
        return [state.turn]

    def legal_actions(self, state, seat):
        return [Take(n) for n in (1, 2, 3) if n <= state.stones]

    def apply(self, state, seat, action, ctx):
        state.stones -= action.count
        state.turn = (seat + 1) % ctx.seats
        self.then(state, action)

    def then(self, state, action):
        pass

    def view(self, state, seat):
        return {"stones": state.stones, "own": None if seat is None else state.secrets[seat]}

    def result(self, state):
        return None if state.stones else [1] * len(state.secrets)

    def resample(self, state, seat, random):
        secrets = [own if other == seat else random.randrange(1000) for other, own in enumerate(state.secrets)]
        return msgspec.structs.replace(state, secrets=secrets)


def noting(value):
    return {"then": lambda self, state, action: state.notes.append(value())}


def refuse(self, state, seat, action):
    if action.count == 3:
        raise Rejected("too_many")


def shared(self, ctx):
    state = Sound.setup(self, ctx)
    state.more = state.notes
    return state


def spin(*_):
    while True:
        pass


class Chat(Action, tag="chat"):
    pass


class Quit(Action, tag="quit"):
    count: int = 0


def dawdle(self, state, inputs, ctx):
    end = time.thread_time() + 0.06
    while time.thread_time() < end:
        pass


TURNS = {
    "sound": {},
    "raises": {"then": lambda self, state, action: 1 / (len(state.secrets) - 3 or action.count - 2)},
    "stuck": {"legal_actions": lambda self, state, seat: [Take(2)] * (state.stones > 7)},
    "refuses": {"validate": refuse},
    "validate_writes": {"validate": lambda self, state, seat, action: state.notes.append(1)},
    "view_writes": {"view": lambda self, state, seat: {"x": state.notes.append(1)}},
    "endless": {"then": lambda self, state, action: setattr(state, "stones", 9)},
    "hangs": {"then": spin},
    "bad_result": {"result": lambda self, state: None if state.stones else [0, 1]},
    "wrong_type": noting(lambda: "text"),
    "shared": {"setup": shared, **noting(lambda: 1.0)},
    "infinite": noting(lambda: math.inf),
    "global_random": noting(lambda: float(random.random() < 2)),
    "clock": noting(lambda: time.time()),
    "coarse_clock": noting(lambda: time.time() // 86400),
    "hour": noting(lambda: float(datetime.datetime.now().hour)),
    "set_order": noting(lambda: float(next(iter({str(n) for n in range(50)})))),
    "leaky_view": {"view": lambda self, state, seat: {"total": sum(state.secrets)}},
    "leaky_actions": {"legal_actions": lambda self, state, seat: [Take(min(state.stones, 1 + sum(state.secrets) % 2))]},
    "int_keys": {"then": lambda self, state, action: state.by_seat.update({state.turn: 0})},
    "exits": {"then": lambda *_: sys.exit(0)},
    "settle_raises": {"settle": lambda *_: 1 / 0},
    "bad_leave": {"on_leave": lambda self, state, seat, ctx: setattr(state, "turn", 7)},
    "anytime_raises": {"anytime": (Quit,), "then": lambda self, state, action: 1 / isinstance(action, Take)},
    "forgets_return": {"resample": lambda *_: None},
    "timeout_chance": {"on_timeout": lambda self, state, seat, ctx: Take(secrets.choice([1, min(2, state.stones)]))},
    "core_key": {"view": lambda self, state, seat: {"players": 2}},
    "core_tag": {"__orig_bases__": (TurnGame[State, Take | Chat],)},
}
REALTIME = {
    "slow": {"step": dawdle},
    "realtime_raises": {"step": lambda self, state, inputs, ctx: [1 / push.forward for push in inputs.values()]},
    "realtime_nan": {"entities": lambda self, state: {1: {"x": math.nan}}},
    "realtime_writes": {"entities": lambda self, state: {1: {"x": setattr(state, "seats", state.seats + 1)}}},
}
_name = os.environ["FAULTY"]
_members = {"name": "faulty", "__module__": __name__, **(TURNS | REALTIME)[_name]}
Faulty = type("Faulty", (Sound if _name in TURNS else Race,), _members)
Sound.__module__ = "elsewhere"  # so that it is not taken for a game of this file
