"""A team's commands for its carpets, and which of them the rules accept."""

import math
from typing import Annotated

import msgspec

from games.magcarp.rules import rules_of
from games.magcarp.state import State

MAX_ORDERS = 100
_ROUNDING = 1 + 1e-9  # a vector scaled to the limit often comes out a hair over it

HoldMs = Annotated[int, msgspec.Meta(ge=1, le=60_000)]


class Vector(msgspec.Struct, gc=False):
    x: float
    y: float


class Order(msgspec.Struct, rename="camel", gc=False):
    id: str
    acceleration: Vector | None = None
    activate_shield: bool | None = None
    attack: Vector | None = None
    hold_ms: HoldMs | None = None  # The acceleration ends by itself after this long.


class Orders(msgspec.Struct):
    transports: Annotated[list[Order], msgspec.Meta(max_length=MAX_ORDERS)] = []


def judge(state: State, seat: int, orders: list[Order], errors: list[str]) -> dict[int, Order]:
    """Each carpet with the valid part of its order. Every field stands or falls alone, with a line in `errors`."""
    fleet, rules, most = state.fleet(seat), rules_of(state), state.config.max_acceleration
    own, health = state.carpet_ids[fleet], state.carpets.health[fleet].tolist()
    accepted: dict[int, Order] = {}
    for order in orders:
        if order.id not in own:
            errors.append(f"transport {order.id[:64]} is not yours")
            continue
        if not health[index := own.index(order.id)]:
            errors.append(f"transport {order.id} is dead")
            continue
        carpet, thrust = fleet.start + index, order.acceleration
        if thrust is not None and not math.hypot(thrust.x, thrust.y) <= most * _ROUNDING:
            thrust = _limit(order.id, thrust, most, rules.clamps_thrust, errors)
        valid = accepted.get(carpet) or Order(order.id)  # some bots send a carpet's thrust and shot apart
        if thrust is not None:
            valid.acceleration, valid.hold_ms = thrust, order.hold_ms
        if rules.combat:
            _judge_combat(state, carpet, order, valid, errors)
        if thrust is not None or valid.activate_shield or valid.attack is not None:
            accepted[carpet] = valid
    return accepted


def _limit(carpet_id: str, thrust: Vector, most: float, clamp: bool, errors: list[str]) -> Vector | None:
    if not (math.isfinite(thrust.x) and math.isfinite(thrust.y)):
        errors.append(f"transport {carpet_id}: the acceleration is not finite")
    elif not clamp:
        errors.append(f"transport {carpet_id}: the acceleration is above the maximum of {most:g}")
    else:
        largest = max(abs(thrust.x), abs(thrust.y))  # divided out first, or the length could overflow
        x, y = thrust.x / largest, thrust.y / largest
        return Vector(x * most / math.hypot(x, y), y * most / math.hypot(x, y))
    return None


def _judge_combat(state: State, carpet: int, order: Order, valid: Order, errors: list[str]) -> None:
    carpets, target = state.carpets, order.attack
    if order.activate_shield:
        if carpets.shield_ready[carpet] > state.now:
            errors.append(f"transport {order.id}: the shield is cooling down")
        else:
            valid.activate_shield = True
    if target is not None and (target.x or target.y):  # several bots write 0, 0 for "no shot"
        x, y = carpets.position[carpet].tolist()
        if carpets.attack_ready[carpet] > state.now:
            errors.append(f"transport {order.id}: the attack is cooling down")
        elif not math.hypot(target.x - x, target.y - y) <= state.config.attack_range:
            errors.append(f"transport {order.id}: the target is out of range")
        else:
            valid.attack = target
