"""magcarp as a parallel PettingZoo environment: each agent flies a fleet, and a step is a tick."""

import operator
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from games.magcarp.geometry import capped
from games.magcarp.observations import LIMIT, Observer
from games.magcarp.offline import MOST_SECONDS, MOST_TEAMS, OfflineRun, choose_world
from games.magcarp.orders import Order, Orders, Vector
from games.magcarp.rules import rules_of
from games.magcarp.scores import places, score_of

if find_spec("pettingzoo") is None:
    raise ModuleNotFoundError("games.magcarp.rl needs the rl extra: pip install '.[rl]' in a clone", name="pettingzoo")

from gymnasium.spaces import Box
from msgspec.structs import asdict
from pettingzoo import ParallelEnv

__all__ = ["parallel_env"]

MOST_NEAREST = 1000

Observations = dict[str, NDArray[np.float32]]
Infos = dict[str, dict[str, int]]


class MagcarpEnv(ParallelEnv):
    """The agent `team_N` has seat N. The manual's page on reinforcement learning explains each argument."""

    def __init__(
        self,
        world: str | None = None,
        teams: int = 2,
        *,
        pilots: int = 0,
        seconds: int | None = None,
        worlds: str | Path | None = None,
        coins: int = 8,
        enemies: int = 4,
        anomalies: int = 4,
    ) -> None:
        _check_range("teams", teams, 1, MOST_TEAMS)
        _check_range("pilots", pilots, 0, MOST_TEAMS - teams)
        _check_range("seconds", 1 if seconds is None else seconds, 1, MOST_SECONDS)
        for name, count in ("coins", coins), ("enemies", enemies), ("anomalies", anomalies):
            _check_range(name, count, 0, MOST_NEAREST)
        self._world, self._pilots, self._seconds = choose_world(world, worlds), pilots, seconds
        self._observer = Observer(coins, enemies, anomalies)
        self._seeds = Random()
        self.metadata = {"name": "magcarp", "render_modes": []}
        self.render_mode = None
        self.possible_agents = [f"team_{seat}" for seat in range(teams)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.agents: list[str] = []
        self._run = OfflineRun(self._world, 0, self.possible_agents, pilots, seconds)
        carpets, has_combat = self._world.config.carpet_count, rules_of(self._run.state).combat
        self.column_names = self._observer.names(carpets)
        self._action_shape = carpets, 6 if has_combat else 2
        actions, columns = (carpets * self._action_shape[1],), (len(self.column_names),)
        self.action_spaces = {agent: Box(-1, 1, actions, np.float32) for agent in self.possible_agents}
        self.observation_spaces = {agent: Box(-LIMIT, LIMIT, columns, np.float32) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: object = None) -> tuple[Observations, Infos]:
        if seed is not None:
            self._seeds.seed(operator.index(seed))
        seed = self._seeds.getrandbits(64)
        self._run = OfflineRun(self._world, seed, self.possible_agents, self._pilots, self._seconds)
        self.agents = list(self.possible_agents)
        return self._observations(), self._infos()

    def step(
        self, actions: Mapping[str, ArrayLike]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """A fleet with no action keeps its thrust. A `ValueError` changes nothing."""
        if not self.agents:
            raise RuntimeError("No episode is under way. Call reset")
        if unknown := actions.keys() - self._seats.keys():
            raise ValueError(f"There is no agent {unknown.pop()!r}")
        state = self._run.state
        inputs = {self._seats[agent]: self._orders(agent, action) for agent, action in actions.items()}
        before = [team.gold for team in state.teams]
        self._run.step(inputs)
        seats = {agent: self._seats[agent] for agent in self.agents}
        rewards = {agent: float(state.teams[seat].gold - before[seat]) for agent, seat in seats.items()}
        ended = {agent: self._run.is_over or self._is_destroyed(seat) for agent, seat in seats.items()}
        outcome = self._observations(), rewards, ended, dict.fromkeys(seats, False), self._infos()
        self.agents = [agent for agent in seats if not ended[agent]]
        return outcome

    def _orders(self, agent: str, action: ArrayLike) -> Orders:
        state, values = self._run.state, np.asarray(action, np.float64)
        if values.size != np.prod(self._action_shape) or not np.isfinite(values).all():
            raise ValueError(f"The action of {agent} must be {np.prod(self._action_shape)} finite numbers")
        rows, fleet = values.reshape(self._action_shape).clip(-1, 1), state.fleet(self._seats[agent])
        thrusts = capped(rows[:, :2], 1) * state.config.max_acceleration
        orders = list(map(Order, state.carpet_ids[fleet], map(Vector, *thrusts.T.tolist())))
        if rules_of(state).combat:
            # A shot at the full range must not be rounded out of it.
            targets = state.carpets.position[fleet] + capped(rows[:, 4:], 1 - 1e-9) * state.config.attack_range
            for order, (shield, shoot), target in zip(orders, rows[:, 2:4].tolist(), targets.tolist(), strict=True):
                order.activate_shield = shield > 0
                order.attack = Vector(*target) if shoot > 0 else None
        return Orders(orders)

    def _is_destroyed(self, seat: int) -> bool:
        state = self._run.state
        return not (state.config.enable_respawn or state.carpets.health[state.fleet(seat)].any())

    def _observations(self) -> Observations:
        rows = self._observer.observe(self._run.state, [self._seats[agent] for agent in self.agents])
        return dict(zip(self.agents, rows, strict=True))

    def _infos(self) -> Infos:
        state = self._run.state
        infos: dict[str, dict[str, Any]] = {agent: asdict(score_of(state, self._seats[agent])) for agent in self.agents}
        if self._run.is_over:
            ranks = places([score_of(state, seat) for seat in range(len(state.teams))])
            for agent, info in infos.items():
                info["place"] = ranks[self._seats[agent]]
        return infos


def _check_range(name: str, value: int, lowest: int, highest: int) -> None:
    if not lowest <= operator.index(value) <= highest:
        raise ValueError(f"{name} is {value}, not from {lowest} to {highest}")


parallel_env = MagcarpEnv
