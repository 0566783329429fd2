"""Everything in which the two rule sets differ. The simulation is the same for both."""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator

from games.magcarp.geometry import inside_any, lengths
from games.magcarp.state import Floats, Ints, State
from games.magcarp.worlds import Config


class Rules(ABC):
    combat = False  # shots, shields and the wanted list
    clamps_thrust = True  # else too much is refused
    sight_cell: int | None = None  # a team sees the 3 by 3 block of such cells around each of its carpets
    coin_heals = 0
    warm_up_seconds = 0  # for which anomalies drift and coins appear before the run starts

    @abstractmethod
    def pull(self, strength: Floats, distance: Floats) -> Floats:
        """The acceleration towards an anomaly, inside its field."""

    @abstractmethod
    def anomaly_sizes(self, config: Config, count: int, random: Generator) -> tuple[Floats, Floats, Floats]:
        """The core radius, field radius and unsigned strength of new anomalies."""

    @abstractmethod
    def coin_places(self, state: State, free: int, random: Generator) -> Floats:
        """Whole coordinates for up to `free` new coins. Those inside a core are dropped afterwards."""

    @abstractmethod
    def coin_values(self, state: State, places: Floats, random: Generator) -> Ints: ...

    @abstractmethod
    def at_stake(self, state: State, carpet: int) -> int:
        """The gold of which a death costs a percentage."""


def _with_outliers(forces: Floats, config: Config, random: Generator) -> Floats:
    outliers = random.uniform(config.anomaly_force_outlier_min, config.anomaly_force_outlier_max, len(forces))
    return np.where(random.random(len(forces)) < config.anomaly_force_outlier_probability, outliers, forces)


class Open(Rules):
    """The specification's game."""

    def pull(self, strength: Floats, distance: Floats) -> Floats:
        return strength

    def anomaly_sizes(self, config: Config, count: int, random: Generator) -> tuple[Floats, Floats, Floats]:
        width = random.random(count)  # the wider the field, the weaker its force
        field = np.interp(width, (0, 1), (config.anomaly_effect_radius_min, config.anomaly_effect_radius_max))
        force = np.interp(width, (0, 1), (config.anomaly_force_max, config.anomaly_force_min))
        core = random.uniform(config.anomaly_core_radius_min, config.anomaly_core_radius_max, count)
        return core, field, _with_outliers(force, config, random)

    def coin_places(self, state: State, free: int, random: Generator) -> Floats:
        """Each in an empty cell of a grid that has at least one cell for each coin."""
        coins, margin = state.coins, state.config.bounty_spawn_margin
        span = np.array(state.size) - 2 * margin
        columns = math.ceil(math.sqrt(len(coins.value) * span[0] / span[1]))
        shape = np.array([columns, math.ceil(len(coins.value) / columns)])
        column, row = ((coins.position[:, i].astype(np.int64) - margin) * shape[i] // span[i] for i in (0, 1))
        empty = np.ones(shape.prod(), bool)
        empty[(column * shape[1] + row)[coins.value > 0]] = False
        chosen = np.column_stack(np.divmod(random.choice(np.flatnonzero(empty), free, replace=False), shape[1]))
        low, high = -(-chosen * span // shape), -(-(chosen + 1) * span // shape)
        return (margin + random.integers(low, high)).astype(np.float64)

    def coin_values(self, state: State, places: Floats, random: Generator) -> Ints:
        config, tick = state.config, state.tick
        luck = random.integers(0, 20 + tick // 10, len(places), endpoint=True)
        return np.minimum(config.bounty_base_value + math.floor(0.05 * tick**1.05) + luck, config.bounty_max_value)

    def at_stake(self, state: State, carpet: int) -> int:
        return int(state.carpets.purse[carpet])


class Contest(Rules):
    """The game of the 2024 contest."""

    combat = True
    clamps_thrust = False
    sight_cell = 300
    coin_heals = 10
    warm_up_seconds = 100  # coins appear only inside fields, so the map would start bare

    _INERT_SHARE = 0.08  # of anomalies: all core, no pull
    _COINS_WITHOUT_TEAMS, _COINS_PER_TEAM = 2000, 50

    def pull(self, strength: Floats, distance: Floats) -> Floats:
        return strength * np.abs(strength) / (distance * distance)

    def anomaly_sizes(self, config: Config, count: int, random: Generator) -> tuple[Floats, Floats, Floats]:
        force = random.uniform(config.anomaly_force_min, config.anomaly_force_max, count)
        inert = random.random(count) < self._INERT_SHARE
        force = np.where(inert, 0, _with_outliers(force, config, random).round())
        core = random.uniform(config.anomaly_core_radius_min, config.anomaly_core_radius_max, count) * (1 + inert)
        return core, core * np.sqrt(np.maximum(force, 1)), force

    def coin_places(self, state: State, free: int, random: Generator) -> Floats:
        config, anomalies = state.config, state.anomalies
        above_cap = config.bounty_quota - self._COINS_WITHOUT_TEAMS - self._COINS_PER_TEAM * len(state.teams)
        margin, tries = config.bounty_spawn_margin, min(free - max(0, above_cap), 1 + config.bounty_quota // 50)
        places = random.integers(margin, np.array(state.size) - margin, (max(0, tries), 2)).astype(np.float64)
        return places[inside_any(places, anomalies.position, anomalies.field)]

    def coin_values(self, state: State, places: Floats, random: Generator) -> Ints:
        """Fits the contest's table: at the end 484 in the centre and 4 in a corner; 1 in the first 5 minutes."""
        config, centre = state.config, np.array(state.size) / 2
        nearness = 1 - lengths(places - centre) / math.hypot(*centre)
        age = max(0.0, (11 * state.tick / state.ticks - 1) / 10)
        value = config.bounty_max_value * age * ((1 + 10 * nearness) / 11) ** 2
        return np.maximum(config.bounty_base_value, value.round()).astype(np.int64)

    def at_stake(self, state: State, carpet: int) -> int:
        return state.team_of(carpet).gold


_RULES: dict[str, Rules] = {"open": Open(), "contest": Contest()}


def rules_of(state: State) -> Rules:
    return _RULES[state.world.config.rules]
