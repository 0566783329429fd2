"""A run with no room and no clock, which steps when it is told to. Practice and learning agents play it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from numpy.random import default_rng

from games.magcarp import simulation
from games.magcarp.bot import pilot
from games.magcarp.orders import Orders
from games.magcarp.worlds import World, read_worlds

MOST_TEAMS = 500
MOST_SECONDS = 86_400


def choose_world(typed: str | None, file: str | Path | None) -> World:
    """By default the first, of the worlds that a server would have. Raises `ValueError`."""
    path = file or os.environ.get("GAMESERVER_MAGCARP_WORLDS") or Path(__file__).with_name("worlds.toml")
    worlds = read_worlds(Path(path))
    world = worlds.get(next(iter(worlds)) if typed is None else typed.strip().lower())
    if world is None:
        raise ValueError(f"There is no world {typed!r}. Choose one of: {', '.join(worlds)}")
    return world


class OfflineRun:
    """The same seed, teams and orders give the same run. The built-in pilots have the last seats."""

    def __init__(self, world: World, seed: int, names: Sequence[str], pilots: int, seconds: int | None) -> None:
        self._random = default_rng(seed)
        self._pilots = range(len(names), len(names) + pilots)
        self.state = simulation.begin(world, seconds or world.config.run_seconds, self._random)
        for seat, name in enumerate([*names, *(f"pilot-{number + 1}" for number in range(pilots))]):
            simulation.add_fleet(self.state, seat, name, self._random)

    @property
    def is_over(self) -> bool:
        return self.state.tick >= self.state.ticks

    def step(self, inputs: Mapping[int, Orders]) -> None:
        # Shots are taken in order, which must not depend on whose orders came first.
        ordered = dict(sorted(inputs.items())) | {seat: pilot(self.state, seat) for seat in self._pilots}
        simulation.step(self.state, ordered, self._random)
