"""What 5,000 waiting polls add to the latency of a move by HTTP, on the same server."""

import asyncio
import statistics
import time
from typing import Any

import aiohttp

from benchmarks.processes import Running, ours
from benchmarks.rows import Row
from gameserver.tools.process import run

POLLS = 5000
# The server's limit for one account. Each of them sits in a lobby, so that its polls have a room to follow.
POLLS_PER_ACCOUNT = 16
MOVE_SECONDS = 4
WAIT_SECONDS = 50


class Api:
    def __init__(self, http: aiohttp.ClientSession) -> None:
        self.http = http

    async def call(self, route: str, token: str = "", body: object = None) -> Any:
        method, headers = "GET" if body is None else "POST", {"Authorization": f"Bearer {token}"}
        async with self.http.request(method, f"/api/{route}", json=body, headers=headers) as reply:
            return await reply.json()

    async def guest(self) -> str:
        return str((await self.call("guests", body={"name": "guest"}))["token"])

    async def open_polls(self) -> int:
        async with self.http.get("/metrics") as reply:
            return int(float((await reply.text()).partition("\ngameserver_polls ")[2].split()[0]))


def beside_moves() -> list[Row]:
    with ours() as server:
        figures = run(_measure(server))
    note = (
        "**{ratio:.2f}** of the p50 with no polls, which is {alone:.1f} ms, and {ratio99:.2f} of the p99. "
        "{kb:.0f} KB a poll"
    )
    return [Row(f"A move by HTTP, beside {POLLS:,} waiting polls", "Ours", figures, note)]


async def _measure(server: Running) -> dict[str, float]:
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(server.url, connector=connector, raise_for_status=True) as http:
        api = Api(http)
        tokens = [await api.guest() for _ in range(0, POLLS, POLLS_PER_ACCOUNT)]
        for token in tokens:
            await api.call("rooms", token, {"game": "tictactoe"})
        before, megabytes = await _time_moves(api), server.megabytes()
        polls: list[asyncio.Task[Any]] = []
        for number in range(POLLS):
            token = tokens[number // POLLS_PER_ACCOUNT]
            polls.append(asyncio.create_task(api.call(f"me/turns?wait={WAIT_SECONDS}", token)))
            if len(polls) % 250 == 0:
                await _until_waiting(api, tokens[0], len(polls))
        beside, added = await _time_moves(api), server.megabytes() - megabytes
        if any(poll.done() for poll in polls):
            raise SystemExit("Not every poll was still waiting")
        for poll in polls:
            poll.cancel()
        await _until_waiting(api, tokens[0], 0)
        # Moves are timed on both sides of the polls, so that a drift of the machine does not pass for their cost.
        alone = before + await _time_moves(api)
    (p50, p99), (alone50, alone99) = percentiles(beside), percentiles(alone)
    figures = {"p50": p50, "p99": p99, "mb": megabytes + added, "kb": 1024 * added / POLLS}
    return figures | {"alone": alone50, "ratio": p50 / alone50, "ratio99": p99 / alone99}


async def _until_waiting(api: Api, token: str, count: int) -> None:
    async with asyncio.timeout(WAIT_SECONDS):
        while await api.open_polls() != count:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    # This takes its turn behind the polls' own first looks at their rooms.
    await api.call("me/rooms", token)


async def _time_moves(api: Api) -> list[float]:
    """Two players play one match after another. Gives the milliseconds from each move to its answer."""
    players, times, until = [await api.guest(), await api.guest()], [], time.monotonic() + MOVE_SECONDS
    while time.monotonic() < until:
        room = "rooms/" + (await api.call("rooms", players[0], {"game": "tictactoe"}))["room"]
        await api.call(f"{room}/join", players[1], {})
        document = await api.call(f"{room}/start_game", players[0], {})
        while document["to_act"]:
            mover = players[document["to_act"][0]]
            turn, began = await api.call(room, mover), time.perf_counter()
            document = await api.call(f"{room}/act", mover, {"prompt": turn["prompt"], "action": turn["actions"][0]})
            times.append(1000 * (time.perf_counter() - began))
    return times


def percentiles(times: list[float]) -> tuple[float, float]:
    cuts = statistics.quantiles(times, n=100)
    return cuts[49], cuts[98]
