"""What a world can set, and reading the file of worlds."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

TICK_SECONDS = 0.2
TICK_MS = 200
MAX_WORLDS = 200

Side = Annotated[int, Meta(ge=500, le=100_000)]
Amount = Annotated[float, Meta(ge=0, le=1_000_000)]
Positive = Annotated[float, Meta(gt=0, le=1_000_000)]
Whole = Annotated[int, Meta(ge=0, le=1_000_000)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Stored with each run: add fields only with defaults."""

    rules: Literal["open", "contest"] = "open"
    run_seconds: Annotated[int, Meta(ge=1, le=86_400)] = 1200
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
    id: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_-]{0,39}\Z")]
    name: Annotated[str, Meta(min_length=1, max_length=100)]
    description: Annotated[str, Meta(max_length=1000)] = ""
    config: Config = Config()


class _File(msgspec.Struct, forbid_unknown_fields=True):
    world: Annotated[list[dict[str, Any]], Meta(min_length=1, max_length=MAX_WORLDS)]


def read_worlds(path: Path) -> dict[str, World]:
    """By id, in the file's order. Raises `ValueError`, naming the file, the world and the key."""
    worlds: dict[str, World] = {}
    where = str(path)
    try:
        for number, entry in enumerate(msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), _File).world, 1):
            where = f"{path}, world {number} ({entry.get('id', 'no id')})"
            for table, key in ((entry, "id"), (entry.get("config"), "rules")):
                if isinstance(table, dict) and isinstance(table.get(key), str):
                    table[key] = table[key].strip().lower()
            if isinstance(config := entry.get("config"), dict) and config.get("rules") == "contest":
                entry["config"] = _CONTEST | config
            world = msgspec.convert(entry, World)
            if worlds.setdefault(world.id, world) is not world:
                raise ValueError("an earlier world has that id")
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise ValueError(f"{where}: {error}") from None
    return worlds
