"""One tick, for either rule set; and fleets arriving and leaving."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from games.magcarp import combat, desert
from games.magcarp.geometry import capped, distances_to_segments, inside_any, lengths, neighbours
from games.magcarp.orders import Order, Orders, judge
from games.magcarp.rules import rules_of
from games.magcarp.state import FULL_HEALTH, NEVER, Floats, Ints, State, empty_state
from games.magcarp.worlds import TICK_SECONDS, World

SPAWN_CLEARANCE = 50  # from the edges and the cores
SPAWN_TRIES = 100
_WARM_UP_STEP = 4  # seconds


def begin(world: World, seconds: int, random: Generator) -> State:
    state = empty_state(world, round(seconds / TICK_SECONDS), int(random.integers(2**62)))
    for _ in range(1 + rules_of(state).warm_up_seconds // _WARM_UP_STEP):
        desert.drift_anomalies(state, _WARM_UP_STEP, random)
        desert.refill_coins(state, random)
    return state


def add_fleet(state: State, seat: int, name: str, random: Generator) -> None:
    fleet = state.fleet(seat)
    if seat == len(state.teams):
        state.add_team(name)
        _spawn(state, np.arange(fleet.start, fleet.stop), random)
    state.teams[seat].playing = True


def remove_fleet(state: State, seat: int) -> None:
    """Its carpets die, so leaving and returning is no way out of danger."""
    fleet = state.fleet(seat)
    for carpet in np.flatnonzero(state.carpets.health[fleet]).tolist():
        combat.kill(state, fleet.start + carpet)
    state.teams[seat].playing = False


def step(state: State, inputs: Mapping[int, Orders], random: Generator) -> None:
    carpets = state.carpets
    orders: dict[int, Order] = {}
    for seat, sent in inputs.items():
        orders |= judge(state, seat, sent.transports, [])
    _steer(state, orders)
    state.tick += 1
    if rules_of(state).combat:
        combat.fight(state, orders, random)
    starts = carpets.position.copy()
    _fly(state)
    desert.drift_anomalies(state, TICK_SECONDS, random)
    _crash(state)
    reborn = _revive(state, random)
    starts[reborn] = carpets.position[reborn]
    _collect(state, starts)
    desert.refill_coins(state, random)


def _steer(state: State, orders: Mapping[int, Order]) -> None:
    """A thrust lasts until the next one, or until its `holdMs` is over."""
    carpets, ends = state.carpets, state.thrust_ends
    steering = {carpet: order.acceleration for carpet, order in orders.items() if order.acceleration is not None}
    thrust = np.column_stack([[vector.x for vector in steering.values()], [vector.y for vector in steering.values()]])
    carpets.thrust[list(steering)] = capped(thrust, state.config.max_acceleration)
    for carpet in steering:
        ends.pop(carpet, None)
        if (hold_ms := orders[carpet].hold_ms) is not None:
            ends[carpet] = state.now + hold_ms
    for carpet in [carpet for carpet, end in ends.items() if end <= state.now]:
        carpets.thrust[carpet] = 0
        del ends[carpet]


def _fly(state: State) -> None:
    """Steps 2 to 5 of the Euler scheme. A dead carpet has no velocity, thrust or pull, so it stays put."""
    carpets, config = state.carpets, state.config
    carpets.pull = np.where(carpets.health[:, None] > 0, desert.pull_at(state, carpets.position), 0)
    velocity = carpets.velocity * config.friction + (carpets.thrust + carpets.pull) * TICK_SECONDS
    carpets.velocity = capped(velocity, config.max_velocity)
    carpets.position += carpets.velocity * TICK_SECONDS
    carpets.travelled += lengths(carpets.velocity) * TICK_SECONDS


def _crash(state: State) -> None:
    """Cores, then collisions, then the edge. Only where the tick ends counts, so fast carpets can pass each other."""
    carpets, anomalies, radius = state.carpets, state.anomalies, state.config.transport_radius
    alive = np.flatnonzero(carpets.health)
    places, health = carpets.position[alive], carpets.health[alive]
    health[inside_any(places, anomalies.position, anomalies.core + radius)] = 0
    one, other = neighbours(places, places, 2 * radius)
    # Each loses the other's health. Without combat all have the same, so both die.
    health -= np.bincount(one, health[other] * (one != other), len(alive)).astype(np.int64)
    health[((places < 0) | (places > state.size)).any(axis=1)] = 0
    carpets.health[alive] = health
    for carpet in alive[health <= 0].tolist():
        combat.kill(state, carpet)


def _revive(state: State, random: Generator) -> Ints:
    carpets = state.carpets
    due = np.flatnonzero((carpets.health == 0) & (carpets.revive_at <= state.now))
    due = due[[state.team_of(carpet).playing for carpet in due.tolist()]] if len(due) else due
    _spawn(state, due, random)
    return due


def _spawn(state: State, waiting: Ints, random: Generator) -> None:
    carpets, anomalies, size = state.carpets, state.anomalies, np.array(state.size)
    everyone = waiting
    for _ in range(SPAWN_TRIES):
        if not len(waiting):
            break
        places = random.uniform(SPAWN_CLEARANCE, size - SPAWN_CLEARANCE, (len(waiting), 2))
        clear = ~inside_any(places, anomalies.position, anomalies.core + SPAWN_CLEARANCE)
        others = np.concatenate([places, carpets.position[carpets.health > 0]])
        one, other = neighbours(places, others, 4 * state.config.transport_radius)
        clear[one[other > one]] = False
        carpets.position[waiting[clear]], carpets.health[waiting[clear]] = places[clear], FULL_HEALTH
        waiting = waiting[~clear]
    carpets.position[waiting], carpets.health[waiting] = size / 2, FULL_HEALTH
    carpets.revive_at[everyone] = NEVER


def _collect(state: State, starts: Floats) -> None:
    """A coin goes to the carpet whose path in this tick came nearest, if that is within reach."""
    carpets, coins, config = state.carpets, state.coins, state.config
    alive, reach = np.flatnonzero(carpets.health), 2 * config.transport_radius
    if not len(alive):
        return
    starts, ends = starts[alive], carpets.position[alive]
    half_path = config.max_velocity * TICK_SECONDS / 2
    path, coin = neighbours((starts + ends) / 2, coins.position, reach + half_path + 1e-6)
    distance = distances_to_segments(coins.position.take(coin, 0), starts.take(path, 0), ends.take(path, 0))
    touched = np.flatnonzero((distance <= reach) & (coins.value[coin] > 0))
    touched = touched[np.lexsort((path[touched], distance[touched]))]
    taken, nearest = np.unique(coin[touched], return_index=True)
    takers, values = alive[path[touched[nearest]]], coins.value[taken]
    np.add.at(carpets.purse, takers, values)
    np.add.at(carpets.collected, takers, values)
    np.add.at(carpets.health, takers, rules_of(state).coin_heals)
    np.minimum(carpets.health, FULL_HEALTH, out=carpets.health)
    earned = np.bincount(takers // config.carpet_count, values)
    for seat in np.flatnonzero(earned).tolist():
        state.teams[seat].gold += int(earned[seat])
    coins.value[taken] = 0
