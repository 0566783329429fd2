"""The built-in pilot: each carpet heads for a near coin, around cores and away from the edge."""

from weakref import WeakKeyDictionary

import numpy as np

from games.magcarp.geometry import capped, circles_around, lengths, neighbours
from games.magcarp.orders import Order, Orders, Vector
from games.magcarp.rules import rules_of
from games.magcarp.state import Floats, Ints, State

_SIGHT = 300  # under limited sight, all that is this near is seen
_DANGER = 250  # from a core
_LOOKAHEAD = 1.5  # seconds

# A room's bots are all worked out in one pass: the tick, and each carpet's thrust and victim.
_plans: WeakKeyDictionary[State, tuple[int, Floats, Ints]] = WeakKeyDictionary()


def pilot(state: State, seat: int) -> Orders:
    carpets, fleet = state.carpets, state.fleet(seat)
    if (plan := _plans.get(state)) is None or plan[0] != state.tick or len(plan[1]) < fleet.stop:
        plan = _plans[state] = state.tick, _thrusts(state), _victims(state)
    orders = []
    rows = state.carpet_ids[fleet], carpets.health[fleet].tolist(), plan[1][fleet].tolist(), plan[2][fleet].tolist()
    for name, health, thrust, victim in zip(*rows, strict=True):
        if health:
            shot = None if victim < 0 else Vector(*carpets.position[victim].tolist())
            orders.append(Order(name, Vector(*thrust), attack=shot))
    return Orders(orders)


def _thrusts(state: State) -> Floats:
    carpets, config = state.carpets, state.config
    goal = _goals(state) - carpets.position
    distance = np.maximum(1, lengths(goal))
    speed = np.minimum(config.max_velocity, np.sqrt(config.max_acceleration * distance))  # slow enough to stop there
    wanted = goal * (speed / distance)[:, None] + _evasion(state)
    return capped(2 * (wanted - carpets.velocity) - carpets.pull, config.max_acceleration)


def _goals(state: State) -> Floats:
    """The coin nearest to where each carpet is drifting, or with none near it the centre of the map."""
    carpets, coins = state.carpets, state.coins.position[state.coins.value > 0]
    spacing = np.sqrt(np.prod(state.size) / max(1, len(coins)))
    carpet, coin = neighbours(carpets.position, coins, _SIGHT if rules_of(state).sight_cell else 2 * spacing)
    order = np.argsort(lengths(coins.take(coin, 0) - (carpets.position + carpets.velocity / 2).take(carpet, 0)))
    served, nearest = np.unique(carpet[order], return_index=True)
    goals = np.tile(np.array(state.size) / 2, (len(carpets.health), 1))
    goals[served] = coins[coin[order[nearest]]]
    return goals


def _evasion(state: State) -> Floats:
    carpets, anomalies = state.carpets, state.anomalies
    soon, cores = (thing.position + thing.velocity * _LOOKAHEAD / 2 for thing in (carpets, anomalies))
    carpet, anomaly = circles_around(soon, cores, anomalies.core + _DANGER)
    away = soon[carpet] - cores[anomaly]
    distance = np.maximum(lengths(away), 1)
    urgency = np.clip(1 - (distance - anomalies.core[anomaly]) / _DANGER, 0, 1)
    ahead = carpets.position + carpets.velocity * _LOOKAHEAD
    push = np.clip(ahead, 0, state.size) - ahead
    np.add.at(push, carpet, away * (2 * state.config.max_velocity * urgency / distance)[:, None])
    return push


def _victims(state: State) -> Ints:
    """For each carpet, one that it can shoot without hurting itself, or -1."""
    carpets, config = state.carpets, state.config
    victims = np.full(len(carpets.health), -1)
    if rules_of(state).combat:
        one, other = neighbours(carpets.position, carpets.position, max(1, min(_SIGHT, config.attack_range)))
        fair = (one // config.carpet_count != other // config.carpet_count) & (carpets.health[other] > 0)
        fair &= lengths(carpets.position[one] - carpets.position[other]) > config.attack_explosion_radius
        fair &= carpets.attack_ready[one] <= state.now
        victims[one[fair]] = other[fair]
    return victims
