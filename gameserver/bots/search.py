"""Monte Carlo tree search over what one seat knows (information-set MCTS)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.msgpack import encode

from gameserver.game.context import Context, take_announcements
from gameserver.game.turns import TurnGame

# A higher value tries seldom-visited actions more, and repeats good ones less.
EXPLORATION = 0.9
MAX_PLAYOUT_ACTIONS = 400  # A playout that is longer counts as a draw.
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
    game: TurnGame[Any, Any],
    sample_state: Callable[[], Any],
    seat: int,
    ctx: Context,
    iterations: int,
    in_time: Callable[[], bool],
) -> Any:
    """The best action that was found. All chance comes from `ctx`.

    `sample_state` gives a new state that the seat cannot tell from the true one.
    """
    root = _Node(seat)
    choices = game.legal_actions(sample_state(), seat)
    if len(choices) <= 1:
        iterations = 0
    for done in range(iterations):
        if not in_time():
            break
        if (done + 1) % EARLY_STOP_INTERVAL == 0 and _is_decided(root, iterations - done):
            break
        state = sample_state()
        path = _select_and_expand(game, state, root, seat, ctx)
        rewards = _play_out(game, state, ctx)
        # Drop the chat lines that the rules wrote, or they would pile up.
        take_announcements(ctx)
        for node in path:
            node.visits += 1
            node.total_reward += rewards[node.seat]

    def merit(action: Any) -> tuple[int, float, float]:
        node = root.children.get((seat, encode(action)), _Node(seat))
        return node.visits, node.total_reward, ctx.random.random()

    return max(choices, key=merit)


def _is_decided(root: _Node, iterations_left: int) -> bool:
    """Whether the most visited action is too far ahead to be caught."""
    *_, second, first = sorted([0, 0, *(node.visits for node in root.children.values())])
    return first - second > iterations_left


def _select_and_expand(game: TurnGame[Any, Any], state: Any, node: _Node, seat: int, ctx: Context) -> list[_Node]:
    """Play the most promising actions down the tree, until one adds a node. Returns the nodes on the way."""
    path: list[_Node] = []
    while game.result(state) is None and len(path) < MAX_PLAYOUT_ACTIONS:
        if path:
            seat = ctx.random.choice(game.to_act(state))
        best, best_score = None, -1.0
        untried = []
        for action in game.legal_actions(state, seat):
            child = node.children.get((seat, encode(action)))
            if child is None:
                untried.append(action)
                continue
            child.times_legal += 1
            score = _upper_confidence_bound(child)
            if score > best_score:
                best, best_score = action, score
        action = ctx.random.choice(untried) if untried else best
        node = node.children.setdefault((seat, encode(action)), _Node(seat))
        path.append(node)
        game.apply(state, seat, action, ctx)
        if untried:
            break
    return path


def _upper_confidence_bound(node: _Node) -> float:
    return node.total_reward / node.visits + EXPLORATION * math.sqrt(math.log(node.times_legal) / node.visits)


def _play_out(game: TurnGame[Any, Any], state: Any, ctx: Context) -> Sequence[float]:
    """Play at random to the end, and return each seat's reward."""
    random = ctx.random
    for _ in range(MAX_PLAYOUT_ACTIONS):
        places = game.result(state)
        if places is not None:
            return [_reward(place, places) for place in places]
        seat = random.choice(game.to_act(state))
        game.apply(state, seat, random.choice(game.legal_actions(state, seat)), ctx)
    return [0.5] * ctx.seats


def _reward(place: int, places: Sequence[int]) -> float:
    """The share of its rivals that a seat beat, with a tie as half. A seat that plays alone gets 1 / place."""
    rivals = len(places) - 1
    if not rivals:
        return 1 / place
    beaten = sum(other > place for other in places)
    tied = sum(other == place for other in places) - 1
    return (beaten + tied / 2) / rivals
