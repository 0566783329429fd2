"""256 HTTP bots play a Swiss tournament of tic-tac-toe, each knowing only its own turns."""

import asyncio
import random
import secrets
import time
from typing import Any

import aiohttp

from benchmarks.polls import Api, percentiles
from benchmarks.processes import Running, ours
from benchmarks.rows import Row
from gameserver.tools.process import run

BOTS = 256
PATIENCE_SECONDS = 600


def swiss() -> list[Row]:
    operator = secrets.token_hex(24)
    with ours("--only", "tictactoe", "--operator-token", operator) as server:
        figures = run(_measure(server, operator))
    note = "{rounds:.0f} rounds and {matches:,.0f} matches in **{seconds:.1f} s**. No pair met twice"
    return [Row(f"A move in a Swiss tournament of {BOTS} HTTP bots", "Ours", figures, note)]


async def _measure(server: Running, operator: str) -> dict[str, float]:
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(server.url, connector=connector, raise_for_status=True) as http:
        api = Api(http)
        made = await api.call("operator/tournaments", operator, {"game": "tictactoe", "name": "Cup", "format": "swiss"})
        path, tokens = f"tournaments/{made['id']}", [await api.guest() for _ in range(BOTS)]
        for token in tokens:
            await api.call(f"{path}/join", token, {})
        times: list[float] = []
        async with asyncio.timeout(PATIENCE_SECONDS), asyncio.TaskGroup() as tasks:
            bots = [tasks.create_task(_play(api, token, times)) for token in tokens]
            began, cpu_before = time.monotonic(), server.cpu_seconds()
            await api.call(f"operator/{path}/start", operator, {})
            while not (await api.call("tournaments?phase=finished"))["tournaments"]:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            seconds, cpu = time.monotonic() - began, server.cpu_seconds() - cpu_before
            for bot in bots:
                bot.cancel()
        document = await api.call(path)
    p50, p99 = percentiles(times)
    figures = {"cpu": 1e6 * cpu / len(times), "p50": p50, "p99": p99, "mb": server.peak_megabytes()}
    return figures | {"seconds": seconds, "rounds": len(document["rounds"]), "matches": _count_matches(document)}


async def _play(api: Api, token: str, times: list[float]) -> None:
    """Adds the milliseconds from each move to its answer."""
    while True:
        for turn in (await api.call("me/turns?wait=50", token))["turns"]:
            if turn["prompt"]:
                move, began = {"prompt": turn["prompt"], "action": random.choice(turn["actions"])}, time.perf_counter()
                await api.call(f"rooms/{turn['room']}/act", token, move)
                times.append(1000 * (time.perf_counter() - began))


def _count_matches(document: dict[str, Any]) -> int:
    """The figures count only if the tournament was sound."""
    matches = [match for round in document["rounds"] for match in round["matches"]]
    pairs = {frozenset(player["account"] for player in match["players"]) for match in matches}
    if any(match["ending"] not in ("win", "draw") for match in matches):
        raise SystemExit("Not every match was played out")
    if not len(pairs) == len(matches) == sum(line["points"] for line in document["standings"]):
        raise SystemExit("A pair met twice, or the points do not add up")
    return len(matches)
