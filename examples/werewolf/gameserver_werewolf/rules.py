"""Nights and days: who may act and talk in them, and who dies as they end."""

from collections import Counter
from collections.abc import Iterable
from random import Random

from msgspec.structs import replace

from gameserver import Context, Policy, TurnGame
from gameserver_werewolf.actions import Attack, Choice, Inspect, Vote
from gameserver_werewolf.bot import choose
from gameserver_werewolf.knowledge import View, imagine, view_for
from gameserver_werewolf.state import Death, Options, Phase, Role, State, roles_for, team_of
from gameserver_werewolf.texts import TEXTS


class Werewolf(TurnGame[State, Choice]):
    """Wolves kill by night. By day the village tries to banish them."""

    name = "werewolf"
    min_players = 5
    max_players = 12
    options_type = Options
    texts = TEXTS

    def room_policy(self, options: Options, default: Policy, *, public: bool) -> Policy:
        return replace(
            default,
            secret_turns=True,
            # Only those who act at night would ever need a pause then.
            pausable=False,
            # A room that closed an hour after the last move would tell when that was. The clock ends every match.
            abandon_seconds=None,
            clock_runs_when_away=True,
            return_seconds=None,
            # With no `on_leave`, a bot takes a leaver's seat and role. The match goes on for the last human.
            fewest_to_continue=1,
        )

    def deal(self, seats: int, random: Random) -> list[Role]:
        return random.sample(roles_for(seats), seats)

    def setup(self, ctx: Context) -> State:
        state = State(self.deal(ctx.seats, ctx.random))
        for seat, role in enumerate(state.roles):
            ctx.tell([seat], f"you_are_{role}")
        _begin(state, "night", ctx)
        return state

    # Playing

    def to_act(self, state: State) -> list[int]:
        awake = [seat for seat in state.living if state.phase == "day" or state.roles[seat] != "villager"]
        return [seat for seat in awake if seat not in state.choices]

    def legal_actions(self, state: State, seat: int) -> list[Choice]:
        others = [other for other in state.living if other != seat]
        if state.phase == "day":
            return [Vote(other) for other in others]
        if state.roles[seat] == "wolf":
            return [Attack(other) for other in state.prey]
        return [Inspect(other) for other in others]

    def apply(self, state: State, seat: int, action: Choice, ctx: Context) -> None:
        # A phase never ends early. A short night would tell that its last actor was somebody who is quick.
        state.choices[seat] = action.target
        if isinstance(action, Inspect):
            state.inspected.append(action.target)
            ctx.tell([seat], f"saw_{state.roles[action.target]}", player=ctx.names[action.target])

    def chat_audience(self, state: State, seat: int) -> list[int] | None:
        if seat not in state.living:
            return [death.seat for death in state.deaths]
        if state.phase == "day":
            return None
        return state.wolves if state.roles[seat] == "wolf" else []

    def result(self, state: State) -> list[int] | None:
        """The dead win or lose with their team."""
        winner = state.winner
        return None if winner is None else [1 if team_of(role) == winner else 2 for role in state.roles]

    def view(self, state: State, seat: int | None) -> View:
        return view_for(state, seat)

    def resample(self, state: State, seat: int, random: Random) -> State:
        return imagine(state, seat, random)

    def bot(self, state: State, seat: int, random: Random) -> Choice:
        return choose(view_for(state, seat), self.legal_actions(state, seat), random)

    # Time. Those who may act are told their deadline. The alarm rings first, so the server never acts for them.

    def turn_number(self, state: State) -> int:
        return state.phase_number

    def turn_deadline(self, state: State, seat: int) -> float:
        return state.ends_at

    def next_alarm(self, state: State) -> float | None:
        return state.ends_at if state.winner is None else None

    def on_alarm(self, state: State, ctx: Context) -> None:
        if state.phase == "night":
            _end_night(state, ctx)
        else:
            _end_day(state, ctx)
        state.choices = {}
        if winner := state.winner:
            ctx.say(f"{winner}_won")
        else:
            _begin(state, "day" if state.phase == "night" else "night", ctx)


def _begin(state: State, phase: Phase, ctx: Context) -> None:
    seconds = ctx.options.night_seconds if phase == "night" else ctx.options.day_seconds
    state.phase, state.began_at, state.ends_at = phase, ctx.now, ctx.now + seconds
    state.phase_number += 1
    ctx.say(f"{phase}_begins")


def _end_night(state: State, ctx: Context) -> None:
    """Somebody dies even if no wolf has chosen. A quiet night would point at the players who were away."""
    attacked = _most_named(state.choices[wolf] for wolf in state.wolves if wolf in state.choices)
    victim = ctx.random.choice(attacked or state.prey)
    state.deaths.append(Death(victim, "night"))
    ctx.say("killed", player=ctx.names[victim])


def _end_day(state: State, ctx: Context) -> None:
    match _most_named(state.choices.values()):
        case [accused]:
            state.deaths.append(Death(accused, "day"))
            ctx.say("banished", player=ctx.names[accused])
        case _:
            ctx.say("nobody_banished")


def _most_named(named: Iterable[int]) -> list[int]:
    counts = Counter(named)
    return sorted(seat for seat, count in counts.items() if count == max(counts.values()))
