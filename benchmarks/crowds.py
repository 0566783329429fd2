"""Our server alone, under the players of `gameserver load`: a full house, its restart, and a long day."""

import asyncio
import os
import signal
import tempfile
import time
from urllib.request import urlopen

from benchmarks.processes import Running, ours
from benchmarks.rows import Row
from gameserver.tools.load import crowd_at
from gameserver.tools.process import run

PLAYERS, ROOMS = 10_000, 2500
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
    note = "Serving again after **{seconds:.1f} s** (target 5)"
    return [playing, Row("Those 2,500 rooms after SIGKILL", "Ours", figures, note)]


async def _play_and_kill(server: Running) -> Row:
    try:
        async with crowd_at(server.url, "gatovid", PLAYERS, PLAYERS // ROOMS, think=2, options={}) as crowd:
            await crowd.gather()
            crowd.start()
            await asyncio.sleep(WARM_UP_SECONDS)
            report, peak = await crowd.measure(SECONDS), server.peak_megabytes()
            os.kill(server.pid, signal.SIGKILL)
    except* OSError:
        pass
    tally = report.tally
    assert report.cpu_seconds is not None
    figures = {"cpu": 1e6 * report.cpu_seconds / tally.moves, "p50": tally.wait(0.5), "p99": tally.wait(0.99)}
    figures |= {"mb": peak, "rate": tally.moves / report.seconds}
    return Row("A Gatovid move, 10,000 players", "Ours", figures, "{rate:,.0f} a second (targets: p99 50 ms, 600 MB)")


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
