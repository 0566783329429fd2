"""Version 2 of the ledger. It renames a field of the state and one of the profile, and has one more option."""

import msgspec

from gameserver import TurnGame
from tests.support import ledger

# A match in which this has been written cannot be migrated.
UNLUCKY = 13


class Options(ledger.Options):
    ink: str = "black"


class Profile(msgspec.Struct):
    wages: int = 0


class State(msgspec.Struct):
    seats: int
    length: int
    lines: list[int] = []


class Ledger(TurnGame[State, ledger.Write]):
    name = "ledger"
    version = 2
    profile_version = 2
    min_players = 2
    max_players = 2
    turn_seconds = 300
    options_type = Options
    profile_type = Profile

    def migrate_state(self, stored, version):
        if UNLUCKY in stored["marks"]:
            raise ValueError("unlucky")
        return State(stored["seats"], stored["length"], stored["marks"])

    def migrate_profile(self, stored, version):
        return Profile(stored["paid"])

    def setup(self, ctx):
        return State(ctx.seats, ctx.options.length)

    def to_act(self, state):
        return range(state.seats)

    def legal_actions(self, state, seat):
        return [ledger.Write(ledger.TIMED_OUT)]

    def validate(self, state, seat, action):
        pass

    def apply(self, state, seat, action, ctx):
        state.lines.append(action.mark)

    def view(self, state, seat):
        return {"marks": state.lines}

    def result(self, state):
        return [1] * state.seats if len(state.lines) >= state.length else None

    def settle(self, profile, outcome):
        profile.wages += 1
