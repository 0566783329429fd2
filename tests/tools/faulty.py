"""Turn games with one mistake each. The line that the checker must name ends in `# wrong`."""

import datetime
import math
import random
import sys
import time
from concurrent.futures import Future
from functools import partial
from itertools import cycle
from typing import ClassVar

import msgspec
from msgspec.structs import replace

from gameserver import Action, Rejected, TurnGame


class Take(Action, tag="take"):
    count: int


class Quit(Action, tag="quit"):
    pass


class Chat(Action, tag="chat"):
    pass


class State(msgspec.Struct):
    stones: int
    secrets: list[int]
    turn: int = 0
    notes: list[float] = []
    more: list[float] = []
    by_seat: dict[int, float] = {}
    by_pair: dict[tuple[int, int], int] = {}


class Options(msgspec.Struct):
    stones: int = 0


class Record(msgspec.Struct):
    wins: int = 0


class Sound(TurnGame[State, Take | Quit]):
    name = "faulty"
    min_players, max_players = 2, 3

    def setup(self, ctx):
        return State(12, [ctx.random.randrange(1000) for _ in range(ctx.seats)])

    def to_act(self, state):
        return [state.turn]

    def legal_actions(self, state, seat):
        return [Take(n) for n in (1, 2, 3) if n <= state.stones]

    def apply(self, state, seat, action, ctx):
        state.stones -= action.count
        state.turn = (seat + 1) % ctx.seats
        self.then(state, action, ctx)

    def then(self, state, action, ctx):
        pass

    def view(self, state, seat):
        return {"stones": state.stones, "own": None if seat is None else state.secrets[seat]}

    def result(self, state):
        return None if state.stones > 0 else [1] * len(state.secrets)

    def resample(self, state, seat, random):
        secrets = [own if other == seat else random.randrange(1000) for other, own in enumerate(state.secrets)]
        return replace(state, secrets=secrets)


# Innocent games


class KeysThatAreNotText(Sound):
    def then(self, state, action, ctx):
        state.by_seat[state.turn] = 0
        state.by_pair[state.turn, action.count] = 1


class ReturnsItsState(Sound):
    def apply(self, state, seat, action, ctx):
        super().apply(state, seat, action, ctx)
        return state


class KeepsCaches(Sound):
    squares: ClassVar = {}

    def __init__(self):
        self.words = None

    def view(self, state, seat):
        if self.words is None:
            self.words = ["few", "many"]
        square = self.squares.setdefault(state.stones, state.stones**2)
        return {"square": square, "word": self.words[state.stones > 5]}


class SendsLargeNumbersThatFit(Sound):
    def view(self, state, seat):
        return {"largest": 2**53, "text": str(2**60), "in_text": f"[{2**60}]", "float": 1e15 + 0.5, "huge": 1e300}


class AcceptsMoreThanItLists(Sound):
    def validate(self, state, seat, action):
        if not isinstance(action, Take) or not 1 <= action.count <= 5:
            raise Rejected("bad_count", stones=state.stones, own=state.secrets[seat])
        return True


# Exceptions and wrong answers


class Raises(Sound):
    name = "faulty"

    def then(self, state, action, ctx):
        1 / (len(state.secrets) - 3 or action.count - 2)  # wrong


class MissesAKey(Sound):
    def view(self, state, seat):
        return {"stones": {"pebbles": 1}["stones"]}  # wrong


class RaisesInALibrary(Sound):
    def bot(self, state, seat, random):
        return random.choice([])  # wrong


def failed_future():
    error, future = OverflowError("too far"), Future()
    error.__cause__ = error
    future.set_exception(error)
    return future


class RaisesAnErrorFromItself(Sound):
    """The error passes through no line of the game, so all its causes are searched for one."""

    setup = staticmethod(partial(failed_future().result))  # wrong


class Exits(Sound):
    def then(self, state, action, ctx):
        sys.exit(0)  # wrong


class SettleRaises(Sound):
    def settle(self, profile, outcome):
        profile.wins += 1  # wrong


class AnytimeRaises(Sound):
    anytime = (Quit,)

    def apply(self, state, seat, action, ctx):
        state.stones -= action.count  # wrong


class RefusesInApply(Sound):
    def then(self, state, action, ctx):
        raise Rejected("too_late")  # wrong


class ToActGivesANumber(Sound):
    def to_act(self, state):
        if state.stones < 9:
            return state.turn  # wrong
        return [state.turn]


class ToActGivesNames(Sound):
    def to_act(self, state):
        return ["Player 1"]  # wrong


class LegalActionsForgetsToReturn(Sound):
    def legal_actions(self, state, seat):
        list(map(Take, (1, 2)))  # wrong


class ViewGivesAList(Sound):
    def view(self, state, seat):
        return [state.stones]  # wrong


class ViewIsNotJson(Sound):
    def view(self, state, seat):
        return {"pile": {"top": object()}}  # wrong


class SetupForgetsToReturn(Sound):
    def setup(self, ctx):
        State(1, [])  # wrong


class RewardsAreText(Sound):
    def rewards(self, state, seat):
        return {"coins": "many"}  # wrong


class BotForgetsToReturn(Sound):
    def bot(self, state, seat, random):
        Take(1)  # wrong


class WrongSignature(Sound):
    def on_timeout(self, state, seat):  # wrong
        return Take(1)


class Stuck(Sound):
    def legal_actions(self, state, seat):
        return [Take(2)] * (state.stones > 7)  # wrong


class BadResult(Sound):
    def result(self, state):
        return None if state.stones else [0, 1]  # wrong


class BadLeave(Sound):
    def on_leave(self, state, seat, ctx):
        state.turn = 7

    def to_act(self, state):
        return [state.turn]  # wrong


class ResampleForgetsToReturn(Sound):
    def resample(self, state, seat, random):
        replace(state)  # wrong


class CoreKey(Sound):
    def view(self, state, seat):
        return {
            "stones": state.stones,
            "players": 2,  # wrong
            "turn": state.turn,
        }


class CoreTag(Sound):
    name = "faulty"


CoreTag.__orig_bases__ = (TurnGame[State, Take | Chat],)


class Endless(Sound):
    def result(self, state):  # wrong
        return None

    def then(self, state, action, ctx):
        state.stones = 9


class Hangs(Sound):
    def then(self, state, action, ctx):
        time.sleep(60)  # wrong


class AsyncApply(Sound):
    async def apply(self, state, seat, action, ctx):  # wrong
        state.stones = 0


class HiddenCoroutine(Sound):
    def validate(self, state, seat, action):
        return self.ask_later()  # wrong

    async def ask_later(self):
        raise Rejected("no")


# Refusals


class RefusesALegalAction(Sound):
    def validate(self, state, seat, action):
        if action not in (Take(1), Take(2)):
            raise Rejected("too_many")  # wrong


class ValidateReturnsFalse(Sound):
    def validate(self, state, seat, action):
        return action in self.legal_actions(state, seat)  # wrong


class ValidateReturnsItsRefusal(Sound):
    def validate(self, state, seat, action):
        if action not in self.legal_actions(state, seat):
            return Rejected("no")  # wrong
        return None


class CheckOptionsReturnsFalse(Sound):
    options_type = Options

    def check_options(self, options):
        return options.stones >= 0  # wrong


class ValidateLetsTooMuchThrough(Sound):
    def validate(self, state, seat, action):
        if not isinstance(action, Take) or action.count < 1:
            raise Rejected("too_few")

    def then(self, state, action, ctx):
        state.notes.append([0.5, 1.5, 2.5][action.count - 1])  # wrong


class ValidateRaises(Sound):
    def validate(self, state, seat, action):
        if not isinstance(action, Take) or not [0, 1, 1, 1][abs(action.count)]:  # wrong
            raise Rejected("no")


# The state


class ValidateWrites(Sound):
    def validate(self, state, seat, action):
        state.notes.append(1)  # wrong
        return super().validate(state, seat, action)


class ViewWrites(Sound):
    def view(self, state, seat):
        state.secrets.sort(reverse=state.stones < 9)  # wrong
        return {"stones": state.stones}


class ToActWritesOnce(Sound):
    def to_act(self, state):
        state.notes = [1]  # wrong
        return [state.turn]


class ReturnsANewState(Sound):
    def apply(self, state, seat, action, ctx):
        return replace(state, stones=state.stones - action.count)  # wrong


class SettleReturnsANewProfile(Sound):
    profile_type = Record

    def settle(self, profile, outcome):
        return Record(profile.wins + 1)  # wrong


class WrongType(Sound):
    def then(self, state, action, ctx):
        state.notes.append("text")  # wrong
        state.more.append(1)


class WrongTypeInADict(Sound):
    def then(self, state, action, ctx):
        state.by_seat |= {0: 1, 1: None, 2: 1}  # wrong


class TooWideToStore(Sound):
    def then(self, state, action, ctx):
        state.by_seat[1] = 2**70  # wrong
        state.more.append(1)


class Shared(Sound):
    def setup(self, ctx):
        state = super().setup(ctx)
        state.more = state.notes
        return state

    def then(self, state, action, ctx):
        state.notes.append(1.0)  # wrong


class Infinite(Sound):
    def then(self, state, action, ctx):
        state.notes.append(math.inf)  # wrong
        state.more.append(1)


class CountsOnSelf(Sound):
    def __init__(self):
        self.moves = 0

    def then(self, state, action, ctx):
        self.moves += 1  # wrong
        state.notes.append(1)


class ShowsWhatIsOnSelf(Sound):
    def then(self, state, action, ctx):
        self.started = True  # wrong

    def view(self, state, seat):
        return {"started": getattr(self, "started", False)}


class PlaysBySelf(Sound):
    def __init__(self):
        self.taken = set()

    def then(self, state, action, ctx):
        state.notes.append(float(state.stones in self.taken))
        self.taken.add(state.stones)  # wrong


class KeepsAListOnItsClass(Sound):
    history: ClassVar = []

    def then(self, state, action, ctx):
        self.history.append(action.count)  # wrong


class DealsOntoSelf(Sound):
    def __init__(self):
        self.hands = {}

    def setup(self, ctx):
        self.hands[0] = 1 + ctx.random.random()  # wrong
        return super().setup(ctx)


# Chance and time


class GlobalRandom(Sound):
    def then(self, state, action, ctx):
        state.notes.append(float(random.random() < 2))  # wrong
        state.more.append(1)


class Clock(Sound):
    def then(self, state, action, ctx):
        state.notes.append(time.perf_counter())  # wrong
        state.more.append(1)


class CoarseClock(Sound):
    name = "faulty"

    def then(self, state, action, ctx):
        state.notes.append(time.time() // 86400)  # wrong


class Hour(Sound):
    name = "faulty"

    def then(self, state, action, ctx):
        state.notes.append(float(datetime.datetime.now().hour))  # wrong


class SetOrder(Sound):
    name = "faulty"

    def then(self, state, action, ctx):
        state.notes.append(float(next(iter({str(n) for n in range(50)}))))  # wrong


ONE_OR_TWO = cycle([1, 2])


class TimeoutChance(Sound):
    def on_timeout(self, state, seat, ctx):
        return Take(min(state.stones, next(ONE_OR_TWO)))  # wrong


# Numbers


class LargeIntegerInAView(Sound):
    def view(self, state, seat):
        return {
            "piles": [{"id": 1}, {"id": -(2**53) - 1}],  # wrong
            "stones": state.stones,
        }


class LargeIntegerInRawJson(Sound):
    def view(self, state, seat):
        return {"deck": msgspec.Raw(b'{"id": 9007199254740993}')}  # wrong


class LargeIntegerInATimeoutsEvent(Sound):
    def on_timeout(self, state, seat, ctx):
        ctx.emit("took", {"hash": 2**70}, to=[seat])  # wrong
        return Take(1)

    def then(self, state, action, ctx):
        ctx.emit("took", {"hash": 0})


class LargeIntegerInPlayerInfo(Sound):
    def player_info(self, profile, *, own, is_ai):
        return {"id": 2**60} if own else {}  # wrong


class LargeIntegerInAWinnersInfo(Sound):
    profile_type = Record

    def settle(self, profile, outcome):
        profile.wins += 1

    def player_info(self, profile, *, own, is_ai):
        return {"badges": profile.wins << 60}  # wrong


class LargeIntegerInAReward(Sound):
    def rewards(self, state, seat):
        return {"coins": 2**60}  # wrong


class LargeIntegerInAnAction(Sound):
    def legal_actions(self, state, seat):
        return [Take(2**60)]  # wrong


class LargeIntegerInAnEvent(Sound):
    def then(self, state, action, ctx):
        ctx.emit("took", {"hash": 2**60})  # wrong
        state.more.append(1)
