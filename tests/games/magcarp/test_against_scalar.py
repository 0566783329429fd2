"""Holds the vectorised tick to the rules as one would write them first: one carpet at a time, in plain floats."""

import math
from collections import Counter
from random import Random
from types import SimpleNamespace

import pytest

from tests.games.magcarp.arena import Arena

DT = 0.2


def limited(x, y, most):
    length = math.hypot(x, y)
    return (x, y) if length <= most else (x / length * most, y / length * most)


def to_segment(point, start, end):
    dx, dy = end[0] - start[0], end[1] - start[1]
    share = ((point[0] - start[0]) * dx + (point[1] - start[1]) * dy) / (dx * dx + dy * dy) if dx or dy else 0
    share = min(1, max(0, share))
    return math.dist(point, (start[0] + share * dx, start[1] + share * dy))


def rows(table, *names):
    columns = [getattr(table, name).tolist() for name in names]
    return [SimpleNamespace(**dict(zip(names, values, strict=True))) for values in zip(*columns, strict=True)]


def fly(carpet, command, anomalies, config):
    if command is not None and (config.rules == "open" or math.hypot(*command) <= config.max_acceleration):
        carpet.thrust = limited(*command, config.max_acceleration)
    (x, y), wx, wy = carpet.position, 0, 0
    for anomaly in anomalies:
        distance = math.dist(carpet.position, anomaly.position)
        if anomaly.core < distance <= anomaly.field:
            force = anomaly.strength
            if config.rules == "contest":
                force = math.copysign(force**2 / distance**2, force)
            wx += (anomaly.position[0] - x) / distance * force
            wy += (anomaly.position[1] - y) / distance * force
    vx = carpet.velocity[0] * config.friction + (carpet.thrust[0] + wx) * DT
    vy = carpet.velocity[1] * config.friction + (carpet.thrust[1] + wy) * DT
    vx, vy = limited(vx, vy, config.max_velocity)
    carpet.start, carpet.position, carpet.velocity, carpet.pull = (x, y), (x + vx * DT, y + vy * DT), (vx, vy), (wx, wy)


def crash(flying, anomalies, config, seen):
    radius = config.transport_radius
    for carpet in flying:
        if any(math.dist(carpet.position, anomaly.position) <= anomaly.core + radius for anomaly in anomalies):
            carpet.health = 0
            seen["core"] += 1
    blows = [
        sum(
            other.health
            for other in flying
            if other is not one and math.dist(one.position, other.position) <= 2 * radius
        )
        for one in flying
    ]
    for carpet, blow in zip(flying, blows, strict=True):
        carpet.health -= blow
        seen["collision"] += blow > 0
        if not (0 <= carpet.position[0] <= config.arena_width and 0 <= carpet.position[1] <= config.arena_height):
            carpet.health = 0
            seen["edge"] += 1


def tick(state, commands, seen):
    """The carpets and each team's gold after one tick, in a world without respawn."""
    config, gold = state.config, [team.gold for team in state.teams]
    carpets = rows(state.carpets, "position", "velocity", "thrust", "pull", "health", "purse", "deaths")
    anomalies = rows(state.anomalies, "position", "velocity", "core", "field", "strength")
    for number, carpet in enumerate(carpets):
        carpet.team = number // config.carpet_count
        if carpet.health:
            fly(carpet, commands.get(number), anomalies, config)
    for anomaly in anomalies:
        anomaly.position = [place + speed * DT for place, speed in zip(anomaly.position, anomaly.velocity, strict=True)]
    flying = [carpet for carpet in carpets if carpet.health]
    crash(flying, anomalies, config, seen)
    for carpet in flying:
        if carpet.health <= 0:
            stake = carpet.purse if config.rules == "open" else gold[carpet.team]
            loss = stake * config.carpet_death_loss_percent // 100
            gold[carpet.team] -= loss
            seen["penalty"] += loss > 0
            carpet.health, carpet.deaths, carpet.purse = 0, carpet.deaths + 1, max(0, carpet.purse - loss)
            carpet.velocity = carpet.thrust = carpet.pull = (0, 0)
    flying = [carpet for carpet in carpets if carpet.health]
    for coin in rows(state.coins, "position", "value"):
        paths = [(to_segment(coin.position, c.start, c.position), index) for index, c in enumerate(flying)]
        if coin.value and paths and min(paths)[0] <= 2 * config.transport_radius:
            taker = flying[min(paths)[1]]
            taker.purse += coin.value
            gold[taker.team] += coin.value
            taker.health = min(100, taker.health + 10)
            seen["coin"] += 1
    return carpets, gold


@pytest.mark.parametrize("rules", ["open", "contest"])
def test_the_tick_agrees_with_a_scalar_reading_on_random_worlds(rules):
    seen = Counter()
    for seed in range(12):
        random = Random(seed)
        arena = Arena(
            *[None] * random.randint(1, 6),
            seed=seed,
            rules=rules,
            enable_respawn=False,
            arena_width=random.randint(600, 1500),
            arena_height=random.randint(600, 1500),
            friction=random.uniform(0.8, 1),
            max_velocity=random.uniform(40, 250),
            max_acceleration=random.uniform(10, 80),
            carpet_count=random.randint(1, 5),
            transport_radius=random.randint(3, 25),
            carpet_death_loss_percent=random.randint(5, 90),
            anomaly_quota=random.randint(1, 12),
            anomaly_effect_radius_min=100,
            anomaly_effect_radius_max=400,
            bounty_quota=random.randint(30, 120),
        )
        carpets = arena.carpets
        if rules == "contest":
            carpets.health[:] = [random.choice((40, 70, 100)) for _ in carpets.health]
        for _ in range(60):
            commands = {n: (random.gauss(0, 40), random.gauss(0, 40)) for n in range(len(carpets.health))}
            commands = {number: thrust for number, thrust in commands.items() if random.random() < 0.2}
            expected, gold = tick(arena.state, commands, seen)
            for number, thrust in commands.items():
                arena.order(number, thrust)
            arena.step()
            for name in "position", "velocity", "thrust", "pull":
                flat = [value for carpet in expected for value in getattr(carpet, name)]
                assert getattr(carpets, name).ravel().tolist() == pytest.approx(flat, rel=1e-9, abs=1e-9), (seed, name)
            for name in "health", "purse", "deaths":
                assert getattr(carpets, name).tolist() == [getattr(carpet, name) for carpet in expected], (seed, name)
            assert [team.gold for team in arena.teams] == gold
    assert min(seen[event] for event in ("core", "collision", "edge", "penalty", "coin")) >= 5, seen
