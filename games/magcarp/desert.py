"""What lives on the map besides the carpets: anomalies cross it, and coins appear on it."""

import numpy as np
from numpy.random import Generator

from games.magcarp.geometry import circles_around, inside_any, lengths
from games.magcarp.rules import rules_of
from games.magcarp.state import Anomalies, Floats, State

_COIN_TRIES = 3  # in one tick, for places outside the cores


def pull_at(state: State, points: Floats) -> Floats:
    """The sum of the anomalies' accelerations at each point."""
    anomalies = state.anomalies
    point, anomaly = circles_around(points, anomalies.position, anomalies.field)
    towards = anomalies.position.take(anomaly, 0) - points.take(point, 0)
    core = anomalies.core[anomaly]
    distance = np.maximum(lengths(towards), core)
    scale = np.where(distance > core, rules_of(state).pull(anomalies.strength[anomaly], distance) / distance, 0)
    return np.column_stack([np.bincount(point, axis * scale, len(points)) for axis in towards.T]).astype(np.float64)


def drift_anomalies(state: State, seconds: float, random: Generator) -> None:
    """They pass through each other. One whose field has left the map is replaced by a new one outside it."""
    anomalies = state.anomalies
    anomalies.position += anomalies.velocity * seconds
    outwards = anomalies.position - np.clip(anomalies.position, 0, state.size)
    gone = (lengths(outwards) > anomalies.field) & (np.einsum("ij,ij->i", outwards, anomalies.velocity) > 0)
    if missing := state.config.anomaly_quota - len(gone) + int(gone.sum()):
        born = _new_anomalies(state, missing, random)
        for name in anomalies.__struct_fields__:
            setattr(anomalies, name, np.concatenate([getattr(anomalies, name)[~gone], getattr(born, name)]))


def _new_anomalies(state: State, count: int, random: Generator) -> Anomalies:
    config, size = state.config, np.array(state.size)
    core, field, force = rules_of(state).anomaly_sizes(config, count, random)
    position, axis = random.uniform(0, size, (count, 2)), random.integers(0, 2, count)
    position[np.arange(count), axis] = np.where(random.random(count) < 0.5, -field - 1, size[axis] + field + 1)
    heading = random.uniform(0, size, (count, 2)) - position
    speed = random.uniform(config.anomaly_speed_min, config.anomaly_speed_max, count)
    velocity = heading * (speed / lengths(heading))[:, None]
    strength = force * random.choice((-1, 1), count) + 0.0  # the sum turns -0.0 into 0.0
    return Anomalies(state.new_serials(count), position, velocity, core, field, strength)


def refill_coins(state: State, random: Generator) -> None:
    coins, anomalies, rules = state.coins, state.anomalies, rules_of(state)
    for _ in range(_COIN_TRIES):
        if not len(free := np.flatnonzero(coins.value == 0)):
            return
        offered = rules.coin_places(state, len(free), random)
        places = offered[~inside_any(offered, anomalies.position, anomalies.core + state.config.transport_radius)]
        slots = free[: len(places)]
        coins.position[slots], coins.serial[slots] = places, state.new_serials(len(slots))
        coins.value[slots] = rules.coin_values(state, places, random)
        if len(places) == len(offered):
            return
