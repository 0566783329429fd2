"""Chooses a bot's action at each level of `add_bot`, without using what its seat cannot see."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from gameserver.bots.hidden_information import has_hidden_information
from gameserver.bots.search import search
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


def answer(plugin: Plugin, question: Question, in_time: Callable[[], bool] = lambda: True) -> Any:
    """The bot's action. The search stops early once `in_time` returns False."""
    game, seat = plugin.game, question.seat
    assert isinstance(game, TurnGame)
    ctx = Context(
        question.names,
        plugin.options(question.options),
        question.seed,
        now=question.now,
        teams=question.teams,
        stakes=question.stakes,
        profiles=[None if stored is None else plugin.profile(stored or None) for stored in question.profiles],
    )
    state = plugin.load(question.state)
    iterations = LEVELS[question.level].iterations
    if iterations and game.resample(state, seat, ctx.random) is not None:
        return search(game, lambda: plugin.copy(game.resample(state, seat, ctx.random)), seat, ctx, iterations, in_time)
    if iterations and not has_hidden_information(game, state, seat, ctx.seats):
        return search(game, lambda: plugin.load(question.state), seat, ctx, iterations, in_time)
    # Either the level does not search, or a search of the true state would use what the seat cannot see.
    return ctx.random.choice(game.legal_actions(state, seat))
