"""What a move costs in a cluster, when its players are on its room's node and when all are on another."""

import statistics
from contextlib import ExitStack

import click

from benchmarks.generator import GAMES, Work, put
from benchmarks.processes import Running, ours
from tests.support import services

PARTS = "room's node", "sockets' node", "PostgreSQL", "NATS"


def measure(relayed: bool, rate: float) -> list[float]:
    with ExitStack() as stack:
        postgres = stack.enter_context(services.postgresql())
        nats = stack.enter_context(services.running(services.Nats()))
        flags = "--game", GAMES, "--database", postgres.fresh(), "--nats", nats.url
        owner, other = (stack.enter_context(ours(*flags)) for _ in range(2))
        watched = [owner, other, *(Running(each.process.pid, each.port) for each in (postgres, nats))]
        tally = put(Work("hands", 250, rate=rate, url=owner.url, via=other.url if relayed else None), watched)
    return [*tally.micros, tally.count / tally.seconds, tally.p50, tally.p99]


@click.command()
@click.option("--runs", default=3)
def main(runs: int) -> None:
    print(f"| Move | {' | '.join(f'{part}, µs' for part in PARTS)} | Moves a second | p50, ms | p99, ms |")
    print("|---" * 8 + "|")
    for rate in (1000, 0):
        for relayed in (False, True):
            medians = map(statistics.median, zip(*(measure(relayed, rate) for _ in range(runs)), strict=True))
            name = f"{'Relayed' if relayed else 'Local'}, {'paced' if rate else 'flat out'}"
            print(f"| {name} | {' | '.join(f'{median:,.0f}' for median in medians)} |", flush=True)


if __name__ == "__main__":
    main()
