"""Puts one piece of work on a server with js/load.js, and reads what it cost."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from benchmarks.processes import Running

JS = Path(__file__).with_name("js")
GAMES = Path(__file__).with_name("games.py")


class Work(msgspec.Struct):
    game: Literal["hands", "walk"]
    rooms: int
    seconds: float = 10
    rate: float = 0  # moves a second in all; 0 is as fast as the server answers
    driver: str = "ours"
    url: str = ""
    via: str | None = None  # another node, to which the players connect


class Tally(msgspec.Struct):
    count: int  # of moves, or of realtime updates
    seconds: float
    p50: float  # ms
    p99: float
    bytes: int
    busy: float  # the generator's share of a core
    micros: list[float] = []  # of each watched process's CPU, for one of `count`


def put(work: Work, watched: Sequence[Running]) -> Tally:
    command = ["node", str(JS / "load.js"), msgspec.json.encode(work).decode()]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as generator:
        assert generator.stdout is not None
        generator.stdout.readline()
        before = [each.cpu_seconds() for each in watched]
        report = generator.stdout.readline()
        used = [each.cpu_seconds() - start for each, start in zip(watched, before, strict=True)]
    if generator.returncode:
        raise SystemExit("The load generator failed")
    tally = msgspec.json.decode(report, type=Tally)
    tally.micros = [1e6 * seconds / tally.count for seconds in used]
    return tally
