"""200 teams on the arena at 5 requests a second, beside a plain handler."""

import asyncio
import gzip
import json
import math
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import uvloop

from benchmarks.processes import Running, ours, running
from benchmarks.rows import Row

WORK = "A magcarp request, 200 teams"
TEAMS, SECONDS = 200, 20
PERIOD = 0.201  # a hair over a tick, as a bot must keep to if it wants no 429
PLAIN_REQUESTS = 300


class Team:
    """One keep-alive connection. It reads each answer whole but does not inflate it, to stay light."""

    def __init__(self, token: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._token, self._reader, self._writer = token, reader, writer
        self.carpets: list[str] = []

    @classmethod
    async def connect(cls, port: int, token: str) -> "Team":
        return cls(token, *await asyncio.open_connection("127.0.0.1", port, limit=2**20))

    async def move(self) -> tuple[int, bytes]:
        angles = (random.uniform(0, math.tau) for _ in self.carpets)
        thrusts = ({"x": 40 * math.cos(angle), "y": 40 * math.sin(angle)} for angle in angles)
        orders = [{"id": name, "acceleration": thrust} for name, thrust in zip(self.carpets, thrusts, strict=True)]
        body = json.dumps({"transports": orders})
        request = (
            f"POST /play/magcarp/player/move HTTP/1.1\r\nHost: 127.0.0.1\r\nX-Auth-Token: {self._token}\r\n"
            f"Accept-Encoding: gzip\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        )
        self._writer.write(request.encode())
        head = await self._reader.readuntil(b"\r\n\r\n")
        return int(head[9:12]), await self._reader.readexactly(int(head.partition(b"Content-Length:")[2].split()[0]))

    async def play(self, start: float, end: float, waits: list[float], statuses: Counter[int]) -> None:
        while start < end:
            await asyncio.sleep(start - time.monotonic())
            sent = time.monotonic()
            statuses[(await self.move())[0]] += 1
            waits.append(time.monotonic() - sent)
            start = max(start + PERIOD, sent + 0.2)


def call(server: Running, path: str, body: object = None) -> Any:
    with urlopen(server.url + path, None if body is None else json.dumps(body).encode()) as reply:
        return json.load(reply)


async def measure_ours(server: Running) -> tuple[Row, bytes]:
    """With ticks and checkpoints in the CPU. It also gives one snapshot."""
    tokens = [call(server, "/api/teams", {"name": f"team-{number}"})["token"] for number in range(TEAMS)]
    teams = [await Team.connect(server.port, token) for token in tokens]
    for team in teams:
        team.carpets = [carpet["id"] for carpet in json.loads(gzip.decompress((await team.move())[1]))["transports"]]
    waits: list[float] = []
    statuses: Counter[int] = Counter()
    late, cpu, start = call(server, "/healthz")["late_ticks"], server.cpu_seconds(), time.monotonic() + 0.3
    await asyncio.gather(
        *(team.play(start + PERIOD * random.random(), start + SECONDS, waits, statuses) for team in teams)
    )
    cpu, late = server.cpu_seconds() - cpu, call(server, "/healthz")["late_ticks"] - late
    await asyncio.sleep(1)
    packed = (await teams[0].move())[1]
    snapshot = gzip.decompress(packed)
    waits.sort()
    figures = {"cpu": 1e6 * cpu / statuses[200], "mb": server.peak_megabytes(), "late": late}
    figures |= {"p50": 1000 * waits[len(waits) // 2], "p99": 1000 * waits[len(waits) * 99 // 100]}
    figures |= {"whole": len(snapshot) / 1000, "sent": len(packed) / 1000, "refused": statuses[429] / len(waits)}
    note = "{whole:.0f} KB sent as {sent:.0f}, {late:.0f} late ticks, {refused:.1%} refused"
    return Row(WORK, "Ours", figures, note), snapshot


async def measure_plain(server: Running, own: Row) -> Row:
    team = await Team.connect(server.port, "")
    sent, before = len((await team.move())[1]) / 1000, server.cpu_seconds()
    for _ in range(PLAIN_REQUESTS):
        await team.move()
    cpu = 1e6 * (server.cpu_seconds() - before) / PLAIN_REQUESTS
    figures = {"cpu": cpu, "sent": sent, "times": cpu / own.figures["cpu"]}
    return Row(WORK, "A plain handler", figures, "Sent as {sent:.0f} KB. Ours takes **1/{times:.0f}** of its CPU")


def requests() -> list[Row]:
    with ours() as server:
        own, snapshot = uvloop.run(measure_ours(server))
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(snapshot)
        with running(sys.executable, Path(__file__).with_name("plain_handler.py"), file.name) as server:
            return [own, uvloop.run(measure_plain(server, own))]
