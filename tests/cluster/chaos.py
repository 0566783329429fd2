"""Plays many matches on three nodes while things break. `make chaos` runs it for longer than its test does."""

import asyncio
import json
import math
import tempfile
import time
from pathlib import Path
from random import Random

import click

from tests.cluster.gamblers import POT, PotTable, check_chips, close_tables
from tests.cluster.nodes import LEDGER, clustered
from tests.cluster.tables import Table, Traveller
from tests.support.services import postgresql

FINISH_SECONDS = 120
# Beside so many matches, there is a private and a public table with stakes.
GAMES_PER_POT = 50


async def kill(cluster, node, random):
    await node.kill()
    await asyncio.sleep(random.uniform(0, 5))
    await node.start()


async def freeze(cluster, node, random):
    node.freeze()
    await asyncio.sleep(random.uniform(5, 7))
    node.thaw()


async def stall(cluster, node, random):
    """About as long as a lease, so it may or may not be evicted."""
    node.freeze()
    await asyncio.sleep(random.uniform(2, 5))
    node.thaw()


async def restart(cluster, node, random):
    await node.stop()
    await node.start()


async def _bounce(service, random):
    await asyncio.to_thread(service.stop)
    await asyncio.sleep(random.uniform(0, 5))
    await asyncio.to_thread(service.start)


async def restart_postgresql(cluster, node, random):
    await _bounce(cluster.postgres, random)


async def restart_nats(cluster, node, random):
    await _bounce(cluster.nats, random)


TROUBLES = [kill, freeze, stall, restart, restart_postgresql, restart_nats]


async def weather(cluster, seed, games, rounds, say):
    """Each round has each trouble once. Gives the tables, or raises at the first broken promise."""
    random = Random(seed)
    nodes = await cluster.add(3, "--no-rate-limits", games=(LEDGER, POT))
    players = [Traveller(f"p{n}", await nodes[0].guest(f"p{n}"), nodes, Random(seed + n)) for n in range(2 * games)]
    for player in players:
        cluster.stack.push_async_callback(player.close)
    tables = [Table(n, players[2 * n : 2 * n + 2], Random(seed + n)) for n in range(games)]
    pots = [PotTable(n, Random(seed - n)) for n in range(2 * math.ceil(games / GAMES_PER_POT))]
    for pot in pots:
        await pot.invite(cluster)
    over = asyncio.Event()
    async with asyncio.timeout(None) as patience, asyncio.TaskGroup() as group:
        for table in (*tables, *pots):
            group.create_task(table.play_until(over))
        for _ in range(rounds):
            for trouble in random.sample(TROUBLES, len(TROUBLES)):
                await asyncio.sleep(random.uniform(1, 3))
                began = time.monotonic()
                await trouble(cluster, random.choice(nodes), random)
                await cluster.whole()
                check_chips(cluster)
                done = sum(table.finished for table in tables)
                say(f"{trouble.__name__}: whole again after {time.monotonic() - began:.1f} s; {done} matches finished")
        over.set()
        patience.reschedule(asyncio.get_running_loop().time() + FINISH_SECONDS)
    rows = cluster.query("SELECT name, data FROM profiles JOIN accounts ON id = account WHERE game = 'ledger'")
    paid = {name: json.loads(data)["paid"] for name, data in rows}
    assert paid == {player.name: table.finished for table in tables for player in table.players}
    taken = await close_tables(cluster)
    assert all(pot.moves for pot in pots)
    say(f"{taken} stakes at {len(pots)} tables: each returned once, and no chip made or lost")
    return tables


@click.command()
@click.option("--seed", default=1)
@click.option("--games", default=50, help="At once.")
@click.option("--rounds", default=10, help="Of six troubles each, about a minute long.")
def main(seed, games, rounds):
    async def run(folder, postgres):
        async with clustered(folder, postgres) as cluster:
            return await weather(cluster, seed, games, rounds, print)

    with tempfile.TemporaryDirectory() as folder, postgresql() as postgres:
        tables = asyncio.run(run(Path(folder), postgres))
    matches, moves = sum(table.finished for table in tables), sum(table.moves for table in tables)
    print(f"{matches} matches of {moves} moves: none lost or applied twice, and each reward paid once")


if __name__ == "__main__":
    main()
