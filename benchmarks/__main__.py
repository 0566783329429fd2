"""`make bench`: every benchmark of speed, in one table."""

from collections.abc import Callable

import click

from benchmarks import (
    blobs_tick,
    cluster,
    crowds,
    kards_speed,
    magcarp_http,
    magcarp_practice,
    magcarp_tick,
    peers,
    polls,
    sleeping,
    tournament,
)
from benchmarks.rows import HEAD, Row, median
from gameserver.tools.process import allow_files, calm_collector

PARTS: dict[str, Callable[[], list[Row]]] = {
    "turns": peers.turns,
    "paced": peers.paced,
    "scaling": peers.scaling,
    "realtime": peers.realtime,
    "players": crowds.full_house,
    "memory": crowds.long_day,
    "sleeping": sleeping.idle_rooms,
    "polls": polls.beside_moves,
    "tournament": tournament.swiss,
    "magcarp": magcarp_http.requests,
    "ticks": magcarp_tick.ticks,
    "practice": magcarp_practice.speed,
    "blobs": blobs_tick.ticks,
    "kards": kards_speed.actions,
    "cluster": cluster.moves,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--runs", default=3, type=click.IntRange(1), show_default=True, help="Each figure is their median.")
def main(parts: tuple[str, ...], runs: int) -> None:
    """Without PARTS, all but the cluster, which needs PostgreSQL and NATS."""
    allow_files(crowds.PLAYERS)
    calm_collector()
    click.echo(HEAD)
    for name in parts or [name for name in PARTS if name != "cluster"]:
        for rows in zip(*(PARTS[name]() for _ in range(runs)), strict=True):
            click.echo(median(rows))


main()
