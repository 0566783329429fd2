"""The parts of a snapshot as JSON, in either format. `contest` has whole positions and rounded vectors."""

import uuid
from itertools import repeat
from typing import Any

import msgspec
import numpy as np
from msgspec.json import encode

from games.magcarp.combat import kill_bounty
from games.magcarp.orders import Vector
from games.magcarp.rules import rules_of
from games.magcarp.scores import Format
from games.magcarp.state import Floats, Ints, State

_STATUS = "dead", "alive"


class _Shape(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    x: float
    y: float


class Coin(_Shape):
    points: int
    radius: int


class Anomaly(_Shape):
    id: str
    radius: float
    effective_radius: float
    strength: float
    velocity: Vector


class Enemy(_Shape):
    velocity: Vector
    health: int
    status: str
    kill_bounty: int
    shield_left_ms: int
    id: str | None = None


class Transport(_Shape):
    id: str
    velocity: Vector
    self_acceleration: Vector
    anomaly_acceleration: Vector
    health: int
    status: str
    death_count: int
    shield_left_ms: int
    shield_cooldown_ms: int
    attack_cooldown_ms: int


def _positions(points: Floats, form: Format) -> Any:
    return (points if form == "spec" else points.round().astype(np.int64)).T.tolist()


def _numbers(values: Floats, form: Format) -> Any:
    return (values if form == "spec" else values.round(2) + 0.0).T.tolist()  # the sum turns -0.0 into 0.0


def coins(state: State, slots: Ints) -> list[bytes]:
    """The same in both formats, since coins lie on whole coordinates. An empty slot gives no bytes."""
    values, radius = state.coins.value[slots].tolist(), state.config.transport_radius
    found = map(Coin, *_positions(state.coins.position[slots], "contest"), values, repeat(radius))
    return [encode(coin) if coin.points else b"" for coin in found]


def anomalies(state: State, form: Format) -> bytes:
    found = state.anomalies
    ids = [_uuid(state.salt, serial) for serial in found.serial.tolist()]
    sizes = (_numbers(values, form) for values in (found.core, found.field, found.strength))
    return encode(
        list(map(Anomaly, *_positions(found.position, form), ids, *sizes, map(Vector, *_numbers(found.velocity, form))))
    )


def _uuid(salt: int, serial: int) -> str:
    return str(uuid.UUID(int=salt << 64 | serial, version=4))


def enemies(state: State, form: Format) -> list[Enemy]:
    """Every carpet, as other teams see it."""
    carpets, armed = state.carpets, rules_of(state).combat
    prices = np.repeat([kill_bounty(team) if armed else 0 for team in state.teams], state.config.carpet_count)
    health = carpets.health.tolist()
    columns = (
        map(Vector, *_numbers(carpets.velocity, form)),
        health,
        [_STATUS[value > 0] for value in health],
        (prices * (carpets.health > 0)).tolist(),
        (carpets.shield_until - state.now).clip(0).tolist(),
        state.carpet_ids if form == "spec" else repeat(None),
    )
    return list(map(Enemy, *_positions(carpets.position, form), *columns))


def transports(state: State, rows: slice, form: Format) -> list[Transport]:
    carpets = state.carpets
    health = carpets.health[rows].tolist()
    timers = carpets.shield_until, carpets.shield_ready, carpets.attack_ready
    columns = (
        state.carpet_ids[rows],
        map(Vector, *_numbers(carpets.velocity[rows], form)),
        map(Vector, *_numbers(carpets.thrust[rows], "spec")),  # the contest echoed it unrounded
        map(Vector, *_numbers(carpets.pull[rows], form)),
        health,
        [_STATUS[value > 0] for value in health],
        carpets.deaths[rows].tolist(),
        *(np.maximum(timer[rows] - state.now, 0).tolist() for timer in timers),
    )
    return list(map(Transport, *_positions(carpets.position[rows], form), *columns))


def constants(state: State, form: Format) -> bytes:
    """The members of the top-level object that never change, without its braces."""
    config = state.config
    members = {
        "mapSize": {"x": config.arena_width, "y": config.arena_height},
        "maxSpeed": config.max_velocity,
        "maxAccel": config.max_acceleration,
        "attackRange": float(config.attack_range),
        "attackCooldownMs": config.attack_cooldown_ms,
        "attackDamage": config.attack_damage,
        "attackExplosionRadius": float(config.attack_explosion_radius),
        "reviveTimeoutSec": config.revive_timeout_sec,
        "shieldTimeMs": config.shield_time_ms,
        "shieldCooldownMs": config.shield_cooldown_ms,
        "transportRadius": config.transport_radius,
    }
    # A strict bot from 2024 fails on a key that it does not know.
    if form == "spec":
        members["friction"] = config.friction
    return encode(members)[1:-1]
