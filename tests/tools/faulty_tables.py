"""Games with clocks, open tables, stakes and formats. The line that the checker must name ends in `# wrong`."""

import json
import pickle
from collections import deque

import msgspec
from msgspec.structs import replace

from gameserver import Action, Rejected, TurnGame
from tests.tools.faulty import Sound


class Bet(Action, tag="bet"):
    chips: int


class Purse(msgspec.Struct):
    gold: int = 100
    buy_ins: int = 0


class Table(msgspec.Struct):
    chips: dict[int, int] = {}
    pot: int = 0
    turn: int = 0
    pay_at: float = 10
    """The pot then goes to the lowest seat."""


class OpenTable(TurnGame[Table, Bet]):
    name = "faulty"
    min_players, max_players = 2, 3
    profile_type = Purse

    def room_policy(self, options, default, *, public):
        return replace(default, open_table=True, bots=False, teams=2)

    def setup(self, ctx):
        return Table()

    def on_join(self, state, seat, ctx):
        assert ctx.profiles[seat].buy_ins >= 1 and ctx.teams[seat] in (0, 1) and ctx.names[seat]
        state.chips[seat] = ctx.stakes[seat]

    def on_leave(self, state, seat, ctx):
        """The leaver's chips stay in the state, for `stake_value`."""
        state.chips[-1 - seat] = state.chips.pop(seat)
        if not self.seated(state):
            state.chips[-1 - seat] += state.pot
            state.pot = 0

    def seated(self, state):
        return sorted(seat for seat in state.chips if seat >= 0)

    def to_act(self, state):
        seated = self.seated(state)
        return [seated[state.turn % len(seated)]] if len(seated) > 1 else []

    def legal_actions(self, state, seat):
        return [Bet(chips) for chips in (0, 1) if chips <= state.chips[seat]]

    def apply(self, state, seat, action, ctx):
        state.chips[seat] -= action.chips
        state.pot += action.chips
        state.turn += 1

    def next_alarm(self, state):
        return state.pay_at

    def on_alarm(self, state, ctx):
        assert ctx.now == state.pay_at
        state.chips[self.seated(state)[0]] += state.pot
        state.pot, state.pay_at = 0, ctx.now + 10

    def view(self, state, seat):
        return {"chips": state.chips, "pot": state.pot}

    def result(self, state):
        return None

    def take_stake(self, profile, options, loadout):
        if profile.gold < 40:
            raise Rejected("too_poor", "You need 40 gold")
        profile.gold -= 40
        profile.buy_ins += 1
        return 40

    def stake_value(self, state, seat):
        if seat not in state.chips:
            return state.chips[-1 - seat]
        return state.chips[seat] + state.pot * (seat == self.seated(state)[0])

    def return_stake(self, profile, amount):
        profile.gold += amount


class EmptyPurse(Purse):
    gold: int = 0


class NewAccountsCannotPay(OpenTable):
    name = "faulty"
    profile_type = EmptyPurse

    def take_stake(self, profile, options, loadout):  # wrong
        return super().take_stake(profile, options, loadout)


class BuyIn(msgspec.Struct):
    agreed: bool = False


class NeedsALoadout(OpenTable):
    loadout_type = BuyIn

    def take_stake(self, profile, options, loadout):
        if loadout is None or not loadout.agreed:
            raise Rejected("not_agreed")
        return super().take_stake(profile, options, loadout)


class NobodyCanPay(OpenTable):
    def take_stake(self, profile, options, loadout):  # wrong
        raise Rejected("members_only")


class LetsBotsPlayForChips(OpenTable):
    def room_policy(self, options, default, *, public):
        return replace(default, open_table=True, bots=public, teams=2)  # wrong


class LetsBotsPlayForNothing(LetsBotsPlayForChips):
    def take_stake(self, profile, options, loadout):
        profile.buy_ins += 1
        return 0


class ForgetsThePot(OpenTable):
    def stake_value(self, state, seat):
        return state.chips.get(seat, state.chips.get(-1 - seat))  # wrong


class TakesNothing(OpenTable):
    def take_stake(self, profile, options, loadout):
        return 40  # wrong


class ReturnsDouble(OpenTable):
    def return_stake(self, profile, amount):
        profile.gold += 2 * amount  # wrong


class ReturnsTheBuyIn(OpenTable):
    def return_stake(self, profile, amount):
        profile.gold += 40  # wrong


class NegativeValue(OpenTable):
    def stake_value(self, state, seat):
        return -1  # wrong


class FailsOnAReturn(OpenTable):
    name = "faulty"

    def on_join(self, state, seat, ctx):
        assert -1 - seat not in state.chips or ctx.now < 10  # wrong
        super().on_join(state, seat, ctx)


class FailsOnANewcomer(OpenTable):
    def on_join(self, state, seat, ctx):
        state.chips[seat] = [40, 40, 40][seat]  # wrong


class AlarmStandsStill(OpenTable):
    def on_alarm(self, state, ctx):
        pass

    def next_alarm(self, state):
        return state.pay_at  # wrong


class DeadlineIsText(Sound):
    def turn_deadline(self, state, seat):
        return "soon"  # wrong


class BadPublicPolicy(Sound):
    def room_policy(self, options, default, *, public):
        return replace(default, max_timeouts=0 if public else None)  # wrong


class BadAudience(Sound):
    def chat_audience(self, state, seat):
        return [seat + 1]  # wrong


class ForgetsThatBotsHaveNoProfile(Sound):
    profile_type = Purse

    def then(self, state, action, ctx):
        state.notes.append(ctx.profiles[state.turn].gold)  # wrong


class Cancels(Sound):
    """It has no result, so only its cancellations end it."""

    def setup(self, ctx):
        if ctx.seats == 3:
            ctx.cancel()
        return super().setup(ctx)

    def then(self, state, action, ctx):
        if not state.stones:
            ctx.cancel()

    def result(self, state):
        return None

    def settle(self, profile, outcome):
        raise AssertionError("a cancelled match is not settled")


class Migrates(Sound):
    version = 2

    def migrate_state(self, stored, version):
        stored["stones"] = stored.pop("pebbles")
        return stored


class MigrationForgetsToReturn(Sound):
    version = 2

    def migrate_state(self, stored, version):
        stored["stones"] = stored.pop("pebbles", 0)  # wrong


class ProfileMigrationForgetsToReturn(Sound):
    profile_type = Purse
    profile_version = 2

    def migrate_profile(self, stored, version):
        stored["gold"] = stored.pop("coins", 0)  # wrong


class Pile:
    """As a library's object, it can be neither encoded nor compared."""

    def __init__(self, stones, taken=()):
        self.stones, self.taken = stones, deque(taken)


class Pickles(TurnGame[Pile, Bet]):
    name = "faulty"
    min_players, max_players = 2, 2

    def setup(self, ctx):
        return Pile(6)

    def to_act(self, state):
        return [state.stones % 2]

    def legal_actions(self, state, seat):
        return [Bet(1), Bet(2)]

    def apply(self, state, seat, action, ctx):
        state.stones -= action.chips
        state.taken.append(action.chips)

    def view(self, state, seat):
        return {"stones": state.stones, "taken": list(state.taken)}

    def result(self, state):
        return None if state.stones > 0 else [1, 1]

    def dump(self, state):
        return pickle.dumps(state)

    def load(self, stored, kind):
        return pickle.loads(stored)


class DumpLeavesSomethingOut(Pickles):
    def dump(self, state):
        return json.dumps(state.stones).encode()  # wrong

    def load(self, stored, kind):
        return Pile(json.loads(stored))


class LoadRaises(Pickles):
    def load(self, stored, kind):
        return Pile(**json.loads(stored))  # wrong


class ViewEmptiesALibraryObject(Pickles):
    def view(self, state, seat):
        state.taken.clear()  # wrong
        return {}
