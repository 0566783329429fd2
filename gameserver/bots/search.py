"""Monte Carlo tree search over what one seat knows (information-set MCTS)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf, log, sqrt
from typing import Any

from msgspec.msgpack import encode

from gameserver.bots.playout import Playout

# A higher value tries seldom-visited actions more, and repeats good ones less.
EXPLORATION = 0.9
# Once in so many iterations, the search stops if its choice can no longer change.
EARLY_STOP_INTERVAL = 64


@dataclass(slots=True)
class _Node:
    seat: int  # who chose the action that leads here
    visits: int = 0
    # How often that action could be chosen differs between the sampled states.
    times_legal: int = 1
    total_reward: float = 0
    children: dict[tuple[int, bytes], "_Node"] = field(default_factory=dict)  # by seat and encoded action


def search(
    playout: Playout, sample_state: Callable[[], Any], seat: int, iterations: int, in_time: Callable[[], bool]
) -> Any:
    """The best action that was found. All chance comes from the playout's context.

    `sample_state` gives a new state that the seat cannot tell from the true one.
    """
    root = _Node(seat)
    choices = playout.game.legal_actions(sample_state(), seat)
    if len(choices) <= 1:
        iterations = 0
    for done in range(iterations):
        if not in_time():
            break
        if (done + 1) % EARLY_STOP_INTERVAL == 0 and _is_decided(root, iterations - done):
            break
        state = sample_state()
        playout.begin(state)
        path = _select_and_expand(playout, state, root, seat)
        rewards = playout.finish(state)
        for node in path:
            node.visits += 1
            node.total_reward += rewards[node.seat]

    def merit(action: Any) -> tuple[int, float, float]:
        node = root.children.get((seat, encode(action)), _Node(seat))
        return node.visits, node.total_reward, playout.ctx.random.random()

    return max(choices, key=merit)


def _is_decided(root: _Node, iterations_left: int) -> bool:
    """Whether the most visited action is too far ahead to be caught."""
    *_, second, first = sorted([0, 0, *(node.visits for node in root.children.values())])
    return first - second > iterations_left


def _select_and_expand(playout: Playout, state: Any, node: _Node, seat: int | None) -> list[_Node]:
    """Play the most promising actions down the tree, until one adds a node. Returns the nodes on the way."""
    game, ctx = playout.game, playout.ctx
    path: list[_Node] = []
    while seat is not None:
        children = node.children
        best_action, best_score = None, -inf
        untried = []
        for action in game.legal_actions(state, seat):
            child = children.get((seat, encode(action)))
            if child is None:
                untried.append(action)
                continue
            child.times_legal = times_legal = child.times_legal + 1
            visits = child.visits
            # This is the upper confidence bound of the action's reward.
            score = child.total_reward / visits + EXPLORATION * sqrt(log(times_legal) / visits)
            if score > best_score:
                node, best_action, best_score = child, action, score
        if untried:
            best_action = ctx.random.choice(untried)
            node = children[seat, encode(best_action)] = _Node(seat)
        path.append(node)
        game.apply(state, seat, best_action, ctx)
        seat = None if untried else playout.next_seat(state)
    return path
