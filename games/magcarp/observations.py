"""What a learning agent sees: for each of its carpets, a fixed number of the nearest things, as numbers near 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from games.magcarp.rules import rules_of
from games.magcarp.sight import Sight
from games.magcarp.state import FULL_HEALTH, Floats, State

LIMIT = 100  # of each column, either way
LENGTH = 500  # the unit of offsets and radii

_TEAM = "time_left", "gold"
_CARPET = "x", "y", "vx", "vy", "ax", "ay", "pull_x", "pull_y", "health", "shield", "shield_cooldown", "attack_cooldown"
_NEAR = "present", "dx", "dy"
_COIN = *_NEAR, "value"
_ENEMY = *_NEAR, "vx", "vy", "health", "shield"
_ANOMALY = *_NEAR, "vx", "vy", "core", "field", "strength"


@dataclass(frozen=True)
class Observer:
    """How many of each kind a carpet sees. It sees nothing that the move route would hide from its team."""

    coins: int
    enemies: int
    anomalies: int

    def names(self, carpets: int) -> list[str]:
        kinds = ("coin", self.coins, _COIN), ("enemy", self.enemies, _ENEMY), ("anomaly", self.anomalies, _ANOMALY)
        near = [f"{kind}[{n}].{name}" for kind, count, names in kinds for n in range(count) for name in names]
        return [*_TEAM, *(f"carpet[{carpet}].{name}" for carpet in range(carpets) for name in (*_CARPET, *near))]

    def observe(self, state: State, seats: Sequence[int]) -> list[NDArray[np.float32]]:
        carpets, config = state.carpets, state.config
        sight = Sight(state) if rules_of(state).sight_cell else None
        own, anomalies = _carpets(state), _anomalies(state)
        as_enemies = own[:, [_CARPET.index(name) for name in _ENEMY[len(_NEAR) :]]]
        observations = []
        for seat in seats:
            fleet = state.fleet(seat)
            coins, enemies = (state.coins.value > 0, carpets.health > 0) if sight is None else sight.of(state, seat)
            enemies &= carpets.health > 0
            enemies[fleet] = False
            values = state.coins.value[coins, None] / config.bounty_max_value
            origins = carpets.position[fleet]
            rows = [
                own[fleet],
                _nearest(origins, state.coins.position[coins], values, self.coins),
                _nearest(origins, carpets.position[enemies], as_enemies[enemies], self.enemies),
                _nearest(origins, state.anomalies.position, anomalies, self.anomalies),
            ]
            team = [1 - state.tick / state.ticks, np.log10(1 + max(0, state.teams[seat].gold))]
            observations.append(np.concatenate([team, np.hstack(rows).ravel()]).clip(-LIMIT, LIMIT).astype(np.float32))
        return observations


def _carpets(state: State) -> Floats:
    """A row of `_CARPET` for each."""
    carpets, config = state.carpets, state.config
    timers = (
        (carpets.shield_until, config.shield_time_ms),
        (carpets.shield_ready, config.shield_cooldown_ms),
        (carpets.attack_ready, config.attack_cooldown_ms),
    )
    return np.column_stack(
        [
            2 * carpets.position / state.size - 1,
            carpets.velocity / config.max_velocity,
            carpets.thrust / config.max_acceleration,
            carpets.pull / config.max_acceleration,
            carpets.health / FULL_HEALTH,
            *((end - state.now).clip(0) / max(1, length) for end, length in timers),
        ]
    )


def _anomalies(state: State) -> Floats:
    anomalies, config = state.anomalies, state.config
    sizes = anomalies.core / LENGTH, anomalies.field / LENGTH, anomalies.strength / max(1, config.anomaly_force_max)
    return np.column_stack([anomalies.velocity / config.max_velocity, *sizes])


def _nearest(origins: Floats, places: Floats, details: Floats, count: int) -> Floats:
    """For each origin a row with that many things, nearest first. Where there are too few, the rest is 0."""
    rows = np.zeros((len(origins), count, len(_NEAR) + details.shape[1]))
    if found := min(count, len(places)):
        squares = (places[:, 0] - origins[:, :1]) ** 2 + (places[:, 1] - origins[:, 1:]) ** 2
        chosen = np.argpartition(squares, found - 1)[:, :found]
        chosen = np.take_along_axis(chosen, np.take_along_axis(squares, chosen, 1).argsort(), 1)
        offsets = (places[chosen] - origins[:, None]) / LENGTH
        rows[:, :found] = np.dstack([np.ones(chosen.shape), offsets, details[chosen]])
    return rows.reshape(len(origins), -1)
