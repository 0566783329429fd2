"""A match of one move that pays a coin. Its `settle` waits while the file that the options name exists."""

import time
from pathlib import Path

import msgspec

from gameserver import Action, TurnGame


class Bag(msgspec.Struct):
    hats: int = 0


class Profile(msgspec.Struct):
    coins: int = 0
    title: str = ""
    bag: Bag = msgspec.field(default_factory=Bag)

    def __post_init__(self):
        if self.coins < 0:
            raise ValueError("coins must not be negative")


class Options(msgspec.Struct):
    waits_for: str = ""


class Work(Action, tag="work"):
    pass


class State(msgspec.Struct):
    coins: int
    done: bool = False


class Wages(TurnGame[State, Work]):
    name = "wages"
    min_players = max_players = 1
    options_type = Options
    profile_type = Profile

    def setup(self, ctx):
        return State(ctx.profiles[0].coins)

    def to_act(self, state):
        return [0]

    def legal_actions(self, state, seat):
        return [Work()]

    def apply(self, state, seat, action, ctx):
        state.done = True

    def view(self, state, seat):
        return {"coins": state.coins}

    def result(self, state):
        return [1] if state.done else None

    def rewards(self, state, seat):
        return {"coins": 1}

    def settle(self, profile, outcome):
        while outcome.options.waits_for and Path(outcome.options.waits_for).exists():
            time.sleep(0.01)
        profile.coins += outcome.rewards["coins"]
