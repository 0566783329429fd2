"""Our server alone, under the players of `gameserver load`: a full house, its restart, and a long day."""

import asyncio
import os
import resource
import signal
import tempfile
import time
from urllib.request import urlopen

from benchmarks.probe import Probe
from benchmarks.processes import Running, ours
from benchmarks.rows import Row
from gameserver.tools.load import crowd_at
from gameserver.tools.process import run

SEATS = 4
# Each socket is an open file. Where the system allows too few of those, fewer players come, and the rows say how many.
SPARE_FILES = 100
ROOMS = min(20_000, resource.getrlimit(resource.RLIMIT_NOFILE)[1] - SPARE_FILES) // SEATS
PLAYERS = SEATS * ROOMS
WARM_UP_SECONDS, SECONDS = 5, 112  # so that each room takes a snapshot, and is killed shortly before its next
WARM_UP_MATCHES, MATCHES = 4000, 20_000


def full_house() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        flags = "--database", f"sqlite:///{folder}/full.db"
        with ours(*flags) as server:
            playing = run(_play_and_kill(server))
        began = time.monotonic()
        with ours(*flags) as server, urlopen(f"{server.url}/metrics") as reply:
            figures = {"seconds": time.monotonic() - began, "mb": server.peak_megabytes()}
            if b'gameserver_rooms{game="gatovid"} %d.0' % ROOMS not in reply.read():
                raise SystemExit("Not every room came back")
    note = "Serving again after **{seconds:.1f} s** (target 5, for 2,500 rooms)"
    return [*playing, Row(f"Those {ROOMS:,} rooms after SIGKILL", "Ours", figures, note)]


async def _play_and_kill(server: Running) -> list[Row]:
    try:
        async with crowd_at(server.url, "gatovid", PLAYERS, SEATS, think=2, options={}) as crowd:
            began, cpu_before = time.monotonic(), server.cpu_seconds()
            with Probe(server.port) as probe:
                await crowd.gather()
            arrival = {"cpu": 1e6 * (server.cpu_seconds() - cpu_before) / PLAYERS, "stop": probe.longest_ms}
            arrival["rate"] = PLAYERS / (time.monotonic() - began)
            crowd.start()
            await asyncio.sleep(WARM_UP_SECONDS)
            report, peak = await crowd.measure(SECONDS), server.peak_megabytes()
            os.kill(server.pid, signal.SIGKILL)
    except* OSError:
        pass
    tally = report.tally
    assert report.cpu_seconds is not None
    figures = {"cpu": 1e6 * report.cpu_seconds / tally.moves, "p50": tally.wait(0.5), "p99": tally.wait(0.99)}
    figures |= {"mb": peak, "rate": tally.moves / report.seconds, "busy": report.busy}
    arrival_note = "{rate:,.0f} a second. The event loop stops for at most **{stop:.0f} ms** (target 50)"
    move_note = "{rate:,.0f} a second, generator at {busy:.0%} (targets at 20,000: p99 50 ms, 700 MB)"
    return [
        Row(f"A guest arrives and is seated, {PLAYERS:,} of them", "Ours", arrival, arrival_note),
        Row(f"A Gatovid move, {PLAYERS:,} players", "Ours", figures, move_note),
    ]


def long_day() -> list[Row]:
    with ours() as server:
        return [run(_churn(server))]


async def _churn(server: Running) -> Row:
    sizes = []
    async with crowd_at(server.url, "tictactoe", players=200, seats=2, think=0, options={}) as crowd:
        await crowd.gather()
        before = server.cpu_seconds()
        crowd.start()
        for matches in (WARM_UP_MATCHES, MATCHES):
            while crowd.plan.tally.matches < matches:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            sizes.append(server.megabytes())
    figures = {"cpu": 1e6 * (server.cpu_seconds() - before) / MATCHES, "mb": sizes[1], "growth": sizes[1] - sizes[0]}
    return Row("A tic-tac-toe match, 20,000 of them", "Ours", figures, "**{growth:+.1f} MB** after the first 4,000")
