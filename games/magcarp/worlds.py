"""What a world can set, and reading the file of worlds."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from games.magcarp.files import Table, check_keys, convert, located, read_id, read_toml, tables_of

TICK_SECONDS = 0.2
TICK_MS = 200
MAX_WORLDS = 200
MAX_WATCH_DELAY = 600

Side = Annotated[int, Meta(ge=500, le=100_000)]
Amount = Annotated[float, Meta(ge=0, le=1_000_000)]
Positive = Annotated[float, Meta(gt=0, le=1_000_000)]
Whole = Annotated[int, Meta(ge=0, le=1_000_000)]
Share = Annotated[float, Meta(ge=0, le=1)]
RunSeconds = Annotated[int, Meta(ge=1, le=86_400)]
Name = Annotated[str, Meta(min_length=1, max_length=100)]
Description = Annotated[str, Meta(max_length=1000)]
WatchDelay = Annotated[int, Meta(ge=0, le=MAX_WATCH_DELAY)] | Literal["end"] | None
"""How many seconds watchers are behind under limited sight, or that they see nothing until the run's end."""


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Stored with each run: add fields only with defaults."""

    rules: Literal["open", "contest"] = "open"
    run_seconds: RunSeconds = 1200
    arena_width: Side = 9000
    arena_height: Side = 9000
    max_velocity: Annotated[float, Meta(gt=0, le=2000)] = 110.0
    max_acceleration: Positive = 40.0
    friction: Share = 0.98
    carpet_count: Annotated[int, Meta(ge=1, le=20)] = 5
    transport_radius: Annotated[int, Meta(ge=1, le=50)] = 5
    enable_respawn: bool = True
    revive_timeout_sec: Whole = 2
    carpet_death_loss_percent: Annotated[int, Meta(ge=0, le=100)] = 30
    anomaly_quota: Annotated[int, Meta(ge=0, le=500)] = 50
    anomaly_speed_min: Amount = 30.0
    anomaly_speed_max: Positive = 160.0
    anomaly_core_radius_min: Positive = 20.0
    anomaly_core_radius_max: Positive = 30.0
    anomaly_effect_radius_min: Positive = 300.0
    anomaly_effect_radius_max: Positive = 2000.0
    anomaly_force_min: Amount = 4.0
    anomaly_force_max: Amount = 22.0
    anomaly_force_outlier_probability: Share = 0.1
    anomaly_force_outlier_min: Amount = 55.0
    anomaly_force_outlier_max: Amount = 100.0
    bounty_quota: Annotated[int, Meta(ge=0, le=20_000)] = 5000
    bounty_base_value: Annotated[int, Meta(ge=1, le=1_000_000)] = 25
    bounty_max_value: Annotated[int, Meta(ge=1, le=1_000_000)] = 1000
    bounty_spawn_margin: Whole = 40
    attack_range: Whole = 200
    attack_damage: Whole = 30
    attack_explosion_radius: Whole = 30
    attack_cooldown_ms: Whole = 10_000
    shield_time_ms: Whole = 5000
    shield_cooldown_ms: Whole = 40_000

    def __post_init__(self) -> None:
        pairs = [(low, low[:-3] + "max") for low in self.__struct_fields__ if low.endswith("_min")]
        for low, high in (*pairs, ("bounty_base_value", "bounty_max_value")):
            if getattr(self, low) > getattr(self, high):
                raise ValueError(f"{low} ({getattr(self, low)}) is above {high} ({getattr(self, high)})")
        if self.rules == "open" and self.anomaly_core_radius_max >= self.anomaly_effect_radius_min:
            raise ValueError("anomaly_core_radius_max must be below anomaly_effect_radius_min")
        width, height = (side - 2 * self.bounty_spawn_margin for side in (self.arena_width, self.arena_height))
        if min(width, height) < 100 or self.bounty_quota > width * height / 100:
            raise ValueError("bounty_quota and bounty_spawn_margin leave too little space for each coin")


_CONTEST = {
    "run_seconds": 3300,
    "max_acceleration": 10,
    "friction": 1,
    "carpet_death_loss_percent": 5,
    "anomaly_quota": 40,
    "anomaly_speed_min": 40,
    "anomaly_speed_max": 80,
    "anomaly_core_radius_min": 30,
    "anomaly_core_radius_max": 60,
    "anomaly_force_min": 900,
    "anomaly_force_max": 1100,
    "anomaly_force_outlier_probability": 0.05,
    "anomaly_force_outlier_min": 3700,
    "anomaly_force_outlier_max": 4400,
    "bounty_base_value": 1,
    "bounty_max_value": 484,
}


class World(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    name: Name
    description: Description = ""
    config: Config = Config()
    watch_delay: WatchDelay = None


# No file can have these two ids. The first is the arena between two rounds of a contest that has no warm-up.
BREAK = World("_break", "Between rounds", "", Config(run_seconds=86_400, anomaly_quota=0, bounty_quota=0))
# This is the world of private rooms while a contest has no public one.
PLAIN = World("_plain", "Plain Desert")

_COMBAT_KEYS = [key for key in Config.__struct_fields__ if key.startswith(("attack_", "shield_"))]
# The answers to moves have other names for some keys, and people copy those.
_KEY_FOR = {
    "maxspeed": "`max_velocity`",
    "maxaccel": "`max_acceleration`",
    "mapsize": "`arena_width` and `arena_height`",
    "seconds": "`run_seconds`",
    **{key.replace("_", ""): f"`{key}`" for key in Config.__struct_fields__},
}


def read_worlds(path: Path) -> dict[str, World]:
    """By id, in the file's order. Raises `ValueError`, naming the file, the world and the key."""
    with located(path):
        document = read_toml(path)
        advice = dict.fromkeys([*World.__struct_fields__, *Config.__struct_fields__], "Move it under a [[world]]")
        advice |= {"worlds": "Begin each world with [[world]]", "config": "Write [world.config]"}
        check_keys(document, ["world"], advice)
        if not (worlds := worlds_in(document, {})):
            raise ValueError("it has no world. Begin each with [[world]]")
    return worlds


def worlds_in(document: Table, advice: Mapping[str, str]) -> dict[str, World]:
    """`advice` is for keys of the document that have strayed into a world."""
    worlds: dict[str, World] = {}
    for number, table in enumerate(tables_of(document, "world", MAX_WORLDS), 1):
        with located(f"world {number} ({table.get('id', 'no id')})"):
            world = _read_world(table, advice)
            if worlds.setdefault(world.id, world) is not world:
                raise ValueError("an earlier world has that id. Give each its own")
    return worlds


def _read_world(table: Table, advice: Mapping[str, str]) -> World:
    inside = {key: f"Set {name} in the world's `config`" for key in table if (name := _config_key_for(key))}
    check_keys(table, World.__struct_fields__, {**advice, **inside})
    key, config = read_id(table), table.get("config", {})
    if isinstance(config, dict):
        config = _with_defaults(config, advice)
    world = convert({"name": key, **table, "id": key, "config": config}, World, words=["watch_delay"])
    check_watch_delay(world.watch_delay, world)
    return world


def check_watch_delay(delay: WatchDelay, world: World) -> None:
    if delay and world.config.rules == "open":
        advice = 'Give the world rules = "contest", or remove the key'
        raise ValueError(f"`watch_delay` is for limited sight, and in {world.id} teams see the whole map. {advice}")


def _with_defaults(config: Table, advice: Mapping[str, str]) -> Table:
    renamed = {key: f"Write {name}" for key in config if (name := _config_key_for(key))}
    outside = dict.fromkeys(World.__struct_fields__, "Move it out of `config`, to just below [[world]]")
    check_keys(config, Config.__struct_fields__, {**advice, **outside, **renamed})
    rules = str(config.get("rules", "open")).strip().lower()
    if rules == "open" and (armed := [key for key in config if key in _COMBAT_KEYS]):
        raise ValueError(f'`{armed[0]}` is for combat, which the open rules lack. Add rules = "contest", or remove it')
    return (_CONTEST if rules == "contest" else {}) | config | {"rules": rules}


def _config_key_for(typed: str) -> str | None:
    return _KEY_FOR.get(re.sub(r"[-_ ]", "", typed.lower()))
