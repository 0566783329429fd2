"""The levels of `add_bot`, and keeping the search away from what a seat cannot see."""

from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

import msgspec
from msgspec.msgpack import encode

from gameserver.bots.search import search
from gameserver.game.context import Context
from gameserver.game.plugin import Plugin
from gameserver.game.turns import TurnGame

PROBE_DEALS, PROBE_GAMES, PROBE_ACTIONS = 40, 3, 60


class Budget(NamedTuple):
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


def answer(plugin: Plugin, question: Question, in_time: Callable[[], bool] = lambda: True) -> Any:
    game, seat = plugin.game, question.seat
    assert isinstance(game, TurnGame)
    ctx = Context(question.names, plugin.options(question.options), question.seed)
    state, iterations = plugin.states.decode(question.state), LEVELS[question.level].iterations
    if iterations and game.resample(state, seat, ctx.random) is not None:
        return search(game, lambda: plugin.copy(game.resample(state, seat, ctx.random)), seat, ctx, iterations, in_time)
    if iterations and not _views_differ(game, state, ctx.seats) and not _seems_secretive(game, ctx):
        return search(game, lambda: plugin.states.decode(question.state), seat, ctx, iterations, in_time)
    return ctx.random.choice(game.legal_actions(state, seat))


def _views_differ(game: TurnGame[Any, Any], state: Any, seats: int) -> bool:
    return len({encode(game.view(state, seat)) for seat in range(seats)}) > 1


def _seems_secretive(game: TurnGame[Any, Any], like: Context) -> bool:
    """Whether, in trial games, seats see different things, or two deals look alike and are not: a face-down deck."""
    dealt: dict[bytes, bytes] = {}
    for seed in range(PROBE_DEALS):
        state = game.setup(ctx := Context(like.names, like.options, seed))
        if dealt.setdefault(encode((game.view(state, 0), game.to_act(state))), encode(state)) != encode(state):
            return True
        for _ in range(PROBE_ACTIONS if seed < PROBE_GAMES else 0):
            if game.result(state) is not None:
                break
            if _views_differ(game, state, like.seats):
                return True
            random: Random = ctx.random
            seat = random.choice(game.to_act(state))
            game.apply(state, seat, random.choice(game.legal_actions(state, seat)), ctx)
    return False
