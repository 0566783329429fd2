"""Predicts the player's own entity ahead of the server, and smooths the corrections for drawing."""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping
from copy import deepcopy
from typing import Any

from gameserver.netcode.blend import Entity, between, gap, is_number
from gameserver.netcode.shapes import Shape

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
        self.shape = Shape()
        """How the entity's fields are rounded and drawn. `Netcode` sets it."""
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
            self.error = self._distance(before, state, sorted(numbers))
            if not all(self._agree(name, before.get(name), state.get(name)) for name in self._predicted):
                self.corrections += 1

    def visual(
        self, dt: float, rate: float = 12, snap: float = 0, fields: Collection[str] | None = None
    ) -> Entity | None:
        """The state to draw, `dt` seconds after the last call. It jumps if as far off as `snap` (0: never)."""
        old, goal, blends = self._visual, self.state, self.shape.blends
        self._visual, self.visual_error = goal, 0.0
        if old is not None and goal is not None:
            wanted = goal if fields is None else fields
            names = [name for name in wanted if is_number(goal.get(name)) and is_number(old.get(name))]
            names = [name for name in names if blends.get(name) != "none"]
            jumps = snap > 0 and self._distance(old, goal, names) >= snap
            if not jumps:
                share = 1 - math.exp(-rate * dt)
                self._visual = goal | {name: between(old[name], goal[name], share, blends.get(name)) for name in names}
                self.visual_error = self._distance(self._visual, goal, names)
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

    def _agree(self, name: str, one: Any, other: Any) -> bool:
        """Two predictions from rounded snapshots may be a step apart, and both be right."""
        if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
            return all(self._agree(name, *pair) for pair in zip(one, other, strict=True))
        if not (is_number(one) and is_number(other)):
            return bool(one == other)
        step = self.shape.steps.get(name)
        rounding = 0 if step is None else step.numerator / step.denominator
        return abs(gap(one, other, self.shape.blends.get(name))) <= rounding + TOLERANCE

    def _distance(self, one: Entity, other: Entity, names: Iterable[str]) -> float:
        return math.hypot(*(gap(one[name], other[name], self.shape.blends.get(name)) for name in names))
