"""The cost of a tick at 1 and 10 times the carpets and coins: python -m benchmarks.magcarp_tick"""

import statistics
import time

from numpy.random import default_rng

from games.magcarp import simulation
from games.magcarp.orders import Order, Orders, Vector
from games.magcarp.worlds import Config, World

WARM_UP, TICKS = 150, 150


def tick_seconds(teams: int, config: Config) -> float:
    """The median, with every carpet sent a new acceleration in every tick."""
    random = default_rng(1)
    state = simulation.begin(World("bench", "Bench", config=config), 1200, random)
    for seat in range(teams):
        simulation.add_fleet(state, seat, f"team-{seat}", random)
    headings = random.uniform(-25, 25, (len(state.carpet_ids), 2))
    times = []
    for _ in range(WARM_UP + TICKS):
        headings = 0.95 * headings + random.uniform(-8, 8, headings.shape)
        orders = list(map(Order, state.carpet_ids, map(Vector, *headings.T.tolist())))
        inputs = {seat: Orders(orders[state.fleet(seat)]) for seat in range(teams)}
        start = time.process_time()
        simulation.step(state, inputs, random)
        times.append(time.process_time() - start)
    return statistics.median(times[WARM_UP:])


def main() -> None:
    base = tick_seconds(200, Config())
    print(f"1,000 carpets and 5,000 coins: {1000 * base:.2f} ms")
    for place, side in (("the same map", 9000), ("10 times the area", 28_460)):
        cost = tick_seconds(2000, Config(arena_width=side, arena_height=side, bounty_quota=50_000))
        print(f"10,000 carpets and 50,000 coins on {place}: {1000 * cost:.2f} ms, {cost / base:.1f} times as much")


if __name__ == "__main__":
    main()
