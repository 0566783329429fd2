"""Small arenas, arranged by hand."""

import msgspec
import numpy as np

from games.magcarp import simulation
from games.magcarp.orders import Order, Orders, Vector, judge
from games.magcarp.state import Anomalies
from games.magcarp.worlds import _CONTEST, Config, World


class Arena:
    def __init__(self, *places, seed=0, **config):
        """A team for each place, with one carpet unless the config says otherwise, on an empty map."""
        config = {"anomaly_quota": 0, "bounty_quota": 0, "carpet_count": 1} | config
        if config.get("rules") == "contest":
            config = _CONTEST | config
        self.random = np.random.default_rng(seed)
        self.state = simulation.begin(World("test", "Test", "", msgspec.convert(config, Config)), 1200, self.random)
        for seat in range(len(places)):
            simulation.add_fleet(self.state, seat, f"team {seat}", self.random)
        self.carpets, self.teams = self.state.carpets, self.state.teams
        for seat, place in enumerate(places):
            if place is not None:
                self.carpets.position[self.state.fleet(seat)] = place
        self._inputs = {}

    def put_anomalies(self, *rows):
        """Each is x, y, core, field, strength. They stand still."""
        table = np.array(rows, float)
        self.state.world = msgspec.structs.replace(
            self.state.world, config=msgspec.structs.replace(self.state.config, anomaly_quota=len(rows))
        )
        serials = self.state.new_serials(len(rows))
        self.state.anomalies = Anomalies(serials, table[:, :2].copy(), np.zeros((len(rows), 2)), *table[:, 2:].T.copy())

    def put_coins(self, *rows):
        """Each is x, y, value. The world needs that many slots."""
        table = np.array(rows)
        self.state.coins.position[:], self.state.coins.value[:] = table[:, :2], table[:, 2]
        self.state.coins.serial[:] = self.state.new_serials(len(rows))

    def order(self, carpet, acceleration=None, shield=None, attack=None):
        """Queue an order for the next step, and give the lines that the team would find in `errors`."""
        seat, errors = carpet // self.state.config.carpet_count, []
        thrust, target = (pair and Vector(*pair) for pair in (acceleration, attack))
        order = Order(self.state.carpet_ids[carpet], thrust, shield, target)
        judge(self.state, seat, [order], errors)
        self._inputs.setdefault(seat, Orders([])).transports.append(order)
        return errors

    def step(self, count=1):
        for _ in range(count):
            inputs, self._inputs = self._inputs, {}
            simulation.step(self.state, inputs, self.random)

    def alive(self):
        return (self.carpets.health > 0).tolist()
