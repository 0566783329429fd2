"""What a team can see, where the rules limit it."""

import numpy as np

from games.magcarp.rules import rules_of
from games.magcarp.state import Flags, Floats, Ints, State

_BORDER = 3  # cells around the map, for carpets that died beyond its edge


class Sight:
    """The grid cell of each coin and carpet at one moment."""

    def __init__(self, state: State) -> None:
        cell = rules_of(state).sight_cell
        assert cell is not None
        self._cell = cell
        self._shape = np.array(state.size) // cell + 1 + 2 * _BORDER
        self._block = (np.arange(-1, 2)[:, None] * self._shape[1] + np.arange(-1, 2)).ravel()
        self._coins = np.where(state.coins.value > 0, self._cells(state.coins.position), -1)
        playing = np.repeat([team.playing for team in state.teams], state.config.carpet_count).astype(bool)
        self._carpets = np.where(playing, self._cells(state.carpets.position), -1)

    def of(self, state: State, seat: int) -> tuple[Flags, Flags]:
        """Which coins, and which carpets of other teams."""
        fleet = state.fleet(seat)
        seen = np.zeros(self._shape.prod() + 1, bool)  # the last cell, which nobody sees, holds what is not there
        seen[(self._cells(state.carpets.position[fleet])[:, None] + self._block).ravel()] = True
        enemies = seen[self._carpets]
        enemies[fleet] = False
        return seen[self._coins], enemies

    def _cells(self, points: Floats) -> Ints:
        cells = np.floor(points / self._cell).astype(np.int64) + _BORDER
        return cells[:, 0] * self._shape[1] + cells[:, 1]
