"""Predicts the player's own entity ahead of the server, and smooths the corrections for drawing."""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping
from copy import deepcopy
from typing import Any

from gameserver.netcode.blend import Entity, is_number

MAX_PENDING = 256
TOLERANCE = 1e-6

Step = Callable[[Entity, Mapping[str, Any]], Entity]


class Prediction:
    """`step(entity, input)` gives the entity after one input, as the server's rules would."""

    def __init__(self, step: Step) -> None:
        self.state: Entity | None = None
        self.corrections = 0
        self.error = 0.0
        """How far the last snapshot moved the state, over the fields that `step` changes."""
        self.visual_error = 0.0
        self._step = step
        self._pending: deque[Mapping[str, Any]] = deque(maxlen=MAX_PENDING)
        self._predicted: set[str] = set()
        self._visual: Entity | None = None

    def apply(self, sent: Mapping[str, Any]) -> None:
        self._pending.append(sent)
        if self.state is not None:
            self.state = self._advance(self.state, sent)

    def reconcile(self, confirmed: Entity | None, seq: int) -> None:
        """Go back to the server's entity, and replay the inputs after `seq`."""
        while self._pending and self._pending[0]["seq"] <= seq:
            self._pending.popleft()
        before, state = self.state, confirmed
        if state is not None:
            for sent in self._pending:
                state = self._advance(state, sent)
        self.state, self.error = state, 0.0
        if before is not None and state is not None:
            numbers = {name for name in self._predicted if is_number(before.get(name)) and is_number(state.get(name))}
            self.error = _distance(before, state, sorted(numbers))
            others_differ = any(before.get(name) != state.get(name) for name in self._predicted - numbers)
            if self.error > TOLERANCE or others_differ:
                self.corrections += 1

    def visual(
        self, dt: float, rate: float = 12, snap: float = 0, fields: Collection[str] | None = None
    ) -> Entity | None:
        """The state to draw, `dt` seconds after the last call. It jumps if as far off as `snap` (0: never)."""
        old, goal = self._visual, self.state
        self._visual, self.visual_error = goal, 0.0
        if old is not None and goal is not None:
            wanted = goal if fields is None else fields
            names = [name for name in wanted if is_number(goal.get(name)) and is_number(old.get(name))]
            jumps = snap > 0 and _distance(old, goal, names) >= snap
            if not jumps:
                share = 1 - math.exp(-rate * dt)
                self._visual = goal | {name: old[name] + (goal[name] - old[name]) * share for name in names}
                self.visual_error = _distance(self._visual, goal, names)
        return self._visual

    def reset_visual(self) -> None:
        self._visual, self.visual_error = None, 0.0

    def reset(self) -> None:
        self.state = None
        self._pending.clear()
        self.reset_visual()

    def _advance(self, state: Entity, sent: Mapping[str, Any]) -> Entity:
        # A step may write to its argument, and that must not change the replica.
        after = self._step(deepcopy(state), sent)
        self._predicted.update(name for name, value in after.items() if state.get(name) != value)
        return after


def _distance(one: Entity, other: Entity, names: Iterable[str]) -> float:
    return math.sqrt(sum((one[name] - other[name]) ** 2 for name in names))
