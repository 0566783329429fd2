"""The cost of a tick at 1 and 10 times the carpets and coins."""

import statistics
import time
from collections.abc import Iterator
from itertools import islice

from numpy.random import default_rng

from benchmarks.rows import Row
from games.magcarp import simulation
from games.magcarp.orders import Order, Orders, Vector
from games.magcarp.worlds import Config, World

WARM_UP, ROUNDS, TICKS = 10, 10, 15


def tick_seconds(teams: int, config: Config) -> Iterator[float]:
    """The time of each tick, with every carpet sent a new acceleration in each."""
    random = default_rng(1)
    state = simulation.begin(World("bench", "Bench", config=config), 1200, random)
    for seat in range(teams):
        simulation.add_fleet(state, seat, f"team-{seat}", random)
    headings = random.uniform(-25, 25, (len(state.carpet_ids), 2))
    while True:
        headings = 0.95 * headings + random.uniform(-8, 8, headings.shape)
        orders = list(map(Order, state.carpet_ids, map(Vector, *headings.T.tolist())))
        inputs = {seat: Orders(orders[state.fleet(seat)]) for seat in range(teams)}
        start = time.process_time()
        simulation.step(state, inputs, random)
        yield time.process_time() - start


def ticks() -> list[Row]:
    larger = (Config(arena_width=side, arena_height=side, bounty_quota=50_000) for side in (9000, 28_460))
    arenas = [tick_seconds(200, Config()), *(tick_seconds(2000, config) for config in larger)]
    # In turns, so that a change in the machine's speed meets all three alike.
    rounds = [[statistics.median(islice(arena, TICKS)) for arena in arenas] for _ in range(WARM_UP + ROUNDS)]
    base, *costs = map(statistics.median, zip(*rounds[WARM_UP:], strict=True))
    figures = {"cpu": 1e6 * base, "same": costs[0] / base, "wider": costs[1] / base}
    note = "Ten times both: {same:.1f} times that on the same map, {wider:.1f} on ten times the area"
    return [Row("A magcarp tick, 1,000 carpets and 5,000 coins", "The rules alone", figures, note)]
