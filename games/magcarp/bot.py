"""The built-in pilot: each carpet heads for a near coin, around cores and away from the edge."""

import numpy as np

from games.magcarp.geometry import capped, lengths
from games.magcarp.orders import Order, Orders, Vector
from games.magcarp.rules import rules_of
from games.magcarp.state import Floats, State

_SIGHT = 300  # under limited sight, all that is this near is seen
_DANGER = 250  # from a core
_LOOKAHEAD = 1.5  # seconds


def pilot(state: State, seat: int) -> Orders:
    carpets, config, fleet = state.carpets, state.config, state.fleet(seat)
    coins = state.coins.position[state.coins.value > 0]
    orders = []
    for carpet in (np.flatnonzero(carpets.health[fleet]) + fleet.start).tolist():
        here, velocity = carpets.position[carpet], carpets.velocity[carpet]
        goal = _goal(state, here, velocity, coins) - here
        distance = max(1.0, float(np.hypot(*goal)))
        speed = min(config.max_velocity, np.sqrt(config.max_acceleration * distance))  # slow enough to stop there
        wanted = goal * speed / distance + _evasion(state, here, velocity)
        thrust = capped(np.array([2 * (wanted - velocity) - carpets.pull[carpet]]), config.max_acceleration)[0]
        orders.append(Order(state.carpet_ids[carpet], Vector(*thrust.tolist()), attack=_target(state, seat, carpet)))
    return Orders(orders)


def _goal(state: State, here: Floats, velocity: Floats, coins: Floats) -> Floats:
    if rules_of(state).sight_cell:
        coins = coins[lengths(coins - here) <= _SIGHT]
    if not len(coins):
        return np.array(state.size) / 2
    return coins[lengths(coins - (here + velocity / 2)).argmin()]


def _evasion(state: State, here: Floats, velocity: Floats) -> Floats:
    anomalies = state.anomalies
    away = here - anomalies.position + (velocity - anomalies.velocity) * _LOOKAHEAD / 2
    distance = np.maximum(lengths(away), 1)
    urgency = np.clip(1 - (distance - anomalies.core) / _DANGER, 0, 1)
    ahead = here + velocity * _LOOKAHEAD
    inwards = np.clip(ahead, 0, state.size) - ahead
    return 2 * state.config.max_velocity * (urgency / distance) @ away + inwards


def _target(state: State, seat: int, carpet: int) -> Vector | None:
    carpets, config = state.carpets, state.config
    if not rules_of(state).combat or carpets.attack_ready[carpet] > state.now:
        return None
    distance = lengths(carpets.position - carpets.position[carpet])
    fair = (
        (carpets.health > 0)
        & (distance > config.attack_explosion_radius)
        & (distance <= min(_SIGHT, config.attack_range))
    )
    fair[state.fleet(seat)] = False
    return Vector(*carpets.position[fair.argmax()].tolist()) if fair.any() else None
