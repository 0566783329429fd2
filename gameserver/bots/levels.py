"""Chooses a bot's action at each level of `add_bot`, without using what its seat cannot see."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from gameserver.bots.hidden_information import find_secret
from gameserver.bots.playout import Playout
from gameserver.bots.search import search
from gameserver.bots.shown_profiles import ShownProfiles
from gameserver.game.context import Context
from gameserver.game.plugin import Plugin
from gameserver.game.turns import TurnGame


class Budget(NamedTuple):
    """A search ends when it reaches either limit."""

    iterations: int
    seconds: float


LEVELS = {"random": Budget(0, 0), "easy": Budget(15, 0.1), "medium": Budget(300, 0.3), "hard": Budget(5000, 1)}


class Question(msgspec.Struct):
    """All that a search needs, in a form that can go to another process."""

    game: str
    level: str
    state: bytes
    seat: int
    names: list[str]
    options: bytes
    seed: int
    now: float = 0
    teams: list[int] = []
    stakes: list[int | None] = []
    profiles: list[bytes | None] = []
    """As they are stored. One is empty for a player who has none yet, and None for a bot."""
    secret_turns: bool = False
    open_table: bool = False
    vacant: list[int] = []
    """The seats that nobody holds any more. The rules may have forgotten them."""


class Decision(NamedTuple):
    action: Any
    why_random: str | None = None
    """Set if a level that should search has chosen among several actions by chance alone."""


def answer(plugin: Plugin, question: Question, in_time: Callable[[], bool] = lambda: True) -> Any:
    """The bot's action. The search stops early once `in_time` returns False."""
    return decide(plugin, question, in_time).action


def decide(plugin: Plugin, question: Question, in_time: Callable[[], bool] = lambda: True) -> Decision:
    """As `answer`, for a caller that also wants to know whether the search was of any use."""
    game, seat = plugin.game, question.seat
    assert isinstance(game, TurnGame)
    ctx = Context(
        question.names,
        plugin.options(question.options),
        question.seed,
        now=question.now,
        teams=question.teams,
        stakes=question.stakes,
        profiles=ShownProfiles(plugin, question.profiles),
    )
    state = plugin.load(question.state)
    iterations = LEVELS[question.level].iterations
    if not iterations:
        return Decision(ctx.random.choice(game.legal_actions(state, seat)))
    resamples = game.resample(state, seat, ctx.random) is not None

    def sample_state() -> Any:
        return plugin.copy(game.resample(state, seat, ctx.random)) if resamples else plugin.load(question.state)

    seats = [number for number in range(ctx.seats) if number not in question.vacant]
    secret = None if resamples else find_secret(plugin, state, seat, seats, secret_turns=question.secret_turns)
    if secret is not None:
        # A search of the true state would use what the seat cannot see.
        action = ctx.random.choice(game.legal_actions(state, seat))
        why_random = f"{secret}, and the game has no resample. Show it in the view, or write one"
    else:
        playout = Playout(plugin, ctx, seats, open_table=question.open_table)
        action = search(playout, sample_state, seat, iterations, in_time)
        if playout.was_judged:
            return Decision(action)
        why_random = "no playout reached a result or moved a stake" if playout.count else "it had no time for a playout"
    return Decision(action, why_random if len(game.legal_actions(state, seat)) > 1 else None)
