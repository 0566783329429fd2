"""Small games in which seat 0 picks a door, and each of which needs one part of the contract to be played well."""

import msgspec
from msgspec.structs import replace

from gameserver import Action, Rejected, TurnGame

BEST = 2


class Open(Action, tag="open"):
    door: int


class State(msgspec.Struct):
    door: int | None = None
    places: list[int] | None = None
    due: float | None = None
    chips: list[int] = []


class Doors(TurnGame[State, Open]):
    name, min_players, max_players = "doors", 2, 4

    def setup(self, ctx):
        return State()

    def to_act(self, state):
        return [0] if state.door is None else []

    def legal_actions(self, state, seat):
        return [Open(door) for door in range(3)]

    def apply(self, state, seat, action, ctx):
        state.door = action.door
        self.opened(state, ctx)

    def opened(self, state, ctx):
        self.reveal(state, ctx)

    def reveal(self, state, ctx):
        winner = 0 if state.door == BEST else 1
        state.places, state.due = [1 if seat == winner else 2 for seat in range(ctx.seats)], None

    def view(self, state, seat):
        return state

    def result(self, state):
        return state.places


class Delayed(Doors):
    """Nobody is to act until an alarm tells what was behind the door."""

    name = "delayed"

    def opened(self, state, ctx):
        state.due = ctx.now + 3600

    def next_alarm(self, state):
        return state.due

    def on_alarm(self, state, ctx):
        assert ctx.now == state.due
        self.reveal(state, ctx)


class Chatter(Delayed):
    """Seat 1 may go on acting, to no effect, for the hour until the alarm."""

    name = "chatter"

    def to_act(self, state):
        return [0] if state.door is None else [1]

    def legal_actions(self, state, seat):
        return [Open(0)] if seat else super().legal_actions(state, seat)

    def apply(self, state, seat, action, ctx):
        if seat == 0:
            super().apply(state, seat, action, ctx)

    def turn_deadline(self, state, seat):
        return None


class Late(Chatter):
    """Only the move that is made for a late seat ends it."""

    name = "late"

    def next_alarm(self, state):
        return None

    def turn_deadline(self, state, seat):
        return state.due

    def on_timeout(self, state, seat, ctx):
        assert ctx.now == state.due
        self.reveal(state, ctx)
        return Open(0)


class Cancelling(Doors):
    """Door 0 cancels the match, which is better than to lose and worse than to win."""

    name = "cancelling"

    def opened(self, state, ctx):
        if state.door == 0:
            ctx.cancel()
        else:
            self.reveal(state, ctx)


class Partners(Doors):
    """The best door lets seat 0's partner win, and the others put seat 0 second."""

    name, min_players = "partners", 4

    def room_policy(self, options, default, *, public):
        return replace(default, teams=2)

    def reveal(self, state, ctx):
        assert list(ctx.teams) == [0, 1, 0, 1]
        state.places = [4, 2, 1, 3] if state.door == BEST else [2, 1, 3, 4]


class BuyIn(msgspec.Struct):
    chips: int = 100


class Purse(msgspec.Struct):
    gold: int = 500


class Casino(Delayed):
    """An open table with no result. In each round, the best door wins seat 0 ten of seat 1's chips."""

    name = "casino"
    options_type, profile_type = BuyIn, Purse

    def room_policy(self, options, default, *, public):
        return replace(default, open_table=True, bots=options.chips == 0)

    def on_join(self, state, seat, ctx):
        state.chips[seat : seat + 1] = [ctx.stakes[seat] or 0]

    def on_leave(self, state, seat, ctx):
        pass

    def opened(self, state, ctx):
        state.due = ctx.now + 2

    def reveal(self, state, ctx):
        gain = min(10, state.chips[1]) if state.door == BEST else -min(10, state.chips[0])
        state.chips[0] += gain
        state.chips[1] -= gain
        state.door = state.due = None

    def take_stake(self, profile, options, loadout):
        if profile.gold < options.chips:
            raise Rejected("too_poor", "You have too little gold")
        profile.gold -= options.chips
        return options.chips

    def stake_value(self, state, seat):
        return state.chips[seat]

    def return_stake(self, profile, amount):
        profile.gold += amount
