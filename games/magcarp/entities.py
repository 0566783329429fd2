"""The arena as entities, for Socket.IO players and watchers."""

from collections.abc import Iterator
from typing import Annotated, Literal, TypedDict
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from games.magcarp.combat import is_wanted
from games.magcarp.rules import rules_of
from games.magcarp.sight import Sight
from games.magcarp.state import Ints, State
from games.magcarp.worlds import Config
from gameserver import Sync

# A client shows it as it is, and never as a fraction between two ticks.
Count = Annotated[int, Sync(blend="none")]


class Coin(msgspec.Struct, frozen=True, tag="coin", tag_field="kind", gc=False):
    x: int
    y: int
    value: int


class ShownWorld(TypedDict):
    kind: Literal["world"]
    id: str
    name: str
    config: Config
    ticks: int


class ShownTeam(msgspec.Struct, tag="team", tag_field="kind", gc=False):
    owner: int
    name: str
    gold: Count
    wanted: bool


class Anomaly(TypedDict):
    kind: Literal["anomaly"]
    x: float
    y: float
    vx: float
    vy: float
    core: float
    field: float
    strength: float


class Carpet(msgspec.Struct, tag="carpet", tag_field="kind", gc=False):
    owner: int
    x: float
    y: float
    vx: float
    vy: float
    ax: float
    ay: float
    health: Count
    shield_ms: int


class Gear(TypedDict):
    kind: Literal["gear"]
    owner: int
    carpet: str
    shield_cooldown_ms: int
    attack_cooldown_ms: int


Entity = ShownWorld | ShownTeam | Anomaly | Carpet | Gear | Coin

_shown_coins: WeakKeyDictionary[State, tuple[Ints, dict[str, Coin]]] = WeakKeyDictionary()  # with each slot's serial


def scoreboard(state: State) -> dict[str, Entity]:
    """The world and the teams, which say nothing of where anything is."""
    world = state.world
    found: dict[str, Entity] = {
        "world": {"kind": "world", "id": world.id, "name": world.name, "config": world.config, "ticks": state.ticks}
    }
    for seat, team in enumerate(state.teams):
        found[f"t{seat}"] = ShownTeam(seat, team.name, team.gold, is_wanted(team))
    return found


def all_entities(state: State) -> dict[str, Entity]:
    """Numbers are rounded to hundredths, which halves a delta."""
    found, anomalies = scoreboard(state), state.anomalies
    rows = np.column_stack(
        [anomalies.position, anomalies.velocity, anomalies.core, anomalies.field, anomalies.strength]
    )
    for serial, (x, y, vx, vy, core, field, strength) in zip(
        anomalies.serial.tolist(), rows.round(2).tolist(), strict=True
    ):
        found[f"a{serial}"] = {
            "kind": "anomaly",
            "x": x,
            "y": y,
            "vx": vx,
            "vy": vy,
            "core": core,
            "field": field,
            "strength": strength,
        }
    found.update(_carpets(state))
    return _coins(state) | found


def _coins(state: State) -> dict[str, Coin]:
    coins = state.coins
    serials = coins.serial * (coins.value > 0)
    before, shown = _shown_coins.get(state) or (np.zeros_like(serials), {})
    changed = np.flatnonzero(serials != before)
    rows = np.column_stack([before[changed], serials[changed], coins.position[changed], coins.value[changed]])
    for old, new, x, y, value in rows.astype(np.int64).tolist():
        shown.pop(f"c{old}", None)
        if new:
            shown[f"c{new}"] = Coin(x, y, value)
    _shown_coins[state] = serials, shown
    return shown


def _carpets(state: State) -> Iterator[tuple[str, Carpet | Gear]]:
    carpets, count, armed = state.carpets, state.config.carpet_count, rules_of(state).combat
    motion = np.hstack([carpets.position, carpets.velocity, carpets.thrust]).round(2).tolist()
    timers = np.column_stack([carpets.shield_until, carpets.shield_ready, carpets.attack_ready]) - state.now
    rows = zip(state.carpet_ids, motion, carpets.health.tolist(), timers.clip(0).tolist(), strict=True)
    for carpet, (name, (x, y, vx, vy, ax, ay), health, (shield, shield_wait, attack_wait)) in enumerate(rows):
        owner = carpet // count
        if state.teams[owner].playing:
            yield name, Carpet(owner, x, y, vx, vy, ax, ay, health, shield)
            if armed:
                gear: Gear = {
                    "kind": "gear",
                    "owner": owner,
                    "carpet": name,
                    "shield_cooldown_ms": shield_wait,
                    "attack_cooldown_ms": attack_wait,
                }
                yield f"g{name}", gear


def visible_ids(state: State, seat: int | None) -> list[str] | None:
    if rules_of(state).sight_cell is None:
        return None
    ids = ["world", *(f"t{other}" for other in range(len(state.teams)))]
    ids += [f"a{serial}" for serial in state.anomalies.serial.tolist()]
    if seat is None:
        return ids + state.carpet_ids + list(_coins(state))
    coins, enemies = Sight(state).of(state, seat)
    ids += [f"c{serial}" for serial in state.coins.serial[coins].tolist()]
    ids += [state.carpet_ids[carpet] for carpet in np.flatnonzero(enemies).tolist()]
    for other, team in enumerate(state.teams):
        if other == seat or is_wanted(team):
            ids += state.carpet_ids[state.fleet(other)]
    return ids + [f"g{name}" for name in state.carpet_ids[state.fleet(seat)]]
