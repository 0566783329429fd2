"""Monte Carlo tree search over what one seat knows (information-set MCTS)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from msgspec.msgpack import encode

from gameserver.game.context import Context, take_lines
from gameserver.game.turns import TurnGame

EXPLORATION = 0.9
MOST_ROLLOUT = 400  # actions, after which a game counts as drawn


@dataclass(slots=True)
class _Node:
    seat: int  # who chose the action that leads here
    visits: int = 0
    offered: int = 1  # how often that action was legal, which differs between deals
    reward: float = 0
    children: dict[tuple[int, bytes], "_Node"] = field(default_factory=dict)


def search(
    game: TurnGame[Any, Any],
    deal: Callable[[], Any],
    seat: int,
    ctx: Context,
    iterations: int,
    in_time: Callable[[], bool],
) -> Any:
    """`deal` gives a new state that the seat cannot tell from the true one. All chance comes from `ctx`."""
    root, choices = _Node(seat), game.legal_actions(deal(), seat)
    for done in range(iterations if len(choices) > 1 else 0):
        if not in_time() or (done % 64 == 63 and _decided(root, iterations - done)):
            break
        state = deal()
        path = _descend(game, state, root, seat, ctx)
        rewards = _roll_out(game, state, ctx)
        take_lines(ctx)
        for node in path:
            node.visits += 1
            node.reward += rewards[node.seat]

    def merit(action: Any) -> tuple[int, float, float]:
        node = root.children.get((seat, encode(action)), _Node(seat))
        return node.visits, node.reward, ctx.random.random()

    return max(choices, key=merit)


def _decided(root: _Node, remaining: int) -> bool:
    *_, second, first = sorted([0, 0, *(node.visits for node in root.children.values())])
    return first - second > remaining


def _descend(game: TurnGame[Any, Any], state: Any, node: _Node, seat: int, ctx: Context) -> list[_Node]:
    """Follow the tree, and add one node to it."""
    path: list[_Node] = []
    while game.result(state) is None and len(path) < MOST_ROLLOUT:
        seat = ctx.random.choice(game.to_act(state)) if path else seat
        best, best_score, untried = None, -1.0, []
        for action in game.legal_actions(state, seat):
            if (child := node.children.get((seat, encode(action)))) is None:
                untried.append(action)
                continue
            child.offered += 1
            score = child.reward / child.visits + EXPLORATION * math.sqrt(math.log(child.offered) / child.visits)
            if score > best_score:
                best, best_score = action, score
        action = ctx.random.choice(untried) if untried else best
        path.append(node := node.children.setdefault((seat, encode(action)), _Node(seat)))
        game.apply(state, seat, action, ctx)
        if untried:
            break
    return path


def _roll_out(game: TurnGame[Any, Any], state: Any, ctx: Context) -> Sequence[float]:
    """Each seat's share of the rivals that it beat in random play, with a tie as half."""
    random: Random = ctx.random
    for _ in range(MOST_ROLLOUT):
        if (places := game.result(state)) is not None:
            if len(places) == 1:
                return [1 / places[0]]
            return [
                (sum((other > own) + (other == own) / 2 for other in places) - 0.5) / (len(places) - 1)
                for own in places
            ]
        seat = random.choice(game.to_act(state))
        game.apply(state, seat, random.choice(game.legal_actions(state, seat)), ctx)
    return [0.5] * ctx.seats
