"""200 teams on the arena at 5 requests a second, beside a plain handler: python -m benchmarks.magcarp_http [SECONDS]"""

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

from benchmarks.processes import Running, running

TEAMS = 200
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
    with urlopen(f"http://127.0.0.1:{server.port}{path}", None if body is None else json.dumps(body).encode()) as reply:
        return json.load(reply)


async def measure_ours(server: Running, seconds: float) -> tuple[float, bytes]:
    """CPU seconds for each request, ticks and checkpoints included, and one snapshot."""
    tokens = [call(server, "/api/teams", {"name": f"team-{number}"})["token"] for number in range(TEAMS)]
    teams = [await Team.connect(server.port, token) for token in tokens]
    for team in teams:
        team.carpets = [carpet["id"] for carpet in json.loads(gzip.decompress((await team.move())[1]))["transports"]]
    waits: list[float] = []
    statuses: Counter[int] = Counter()
    late, cpu, start = call(server, "/healthz")["late_ticks"], server.cpu_seconds(), time.monotonic() + 0.3
    await asyncio.gather(
        *(team.play(start + PERIOD * random.random(), start + seconds, waits, statuses) for team in teams)
    )
    cpu, late = server.cpu_seconds() - cpu, call(server, "/healthz")["late_ticks"] - late
    await asyncio.sleep(1)
    packed = (await teams[0].move())[1]
    snapshot = gzip.decompress(packed)
    waits.sort()
    print(f"Requests: {len(waits) / seconds:.0f} a second, statuses {dict(statuses)}")
    print(f"Snapshot: {len(snapshot) / 1000:.0f} KB, {len(packed) / 1000:.0f} KB as sent")
    print(f"Answer time: p50 {1000 * waits[len(waits) // 2]:.1f} ms, p99 {1000 * waits[len(waits) * 99 // 100]:.1f} ms")
    print(f"Late ticks: {late}. Peak memory: {server.peak_megabytes():.0f} MB")
    return cpu / statuses[200], snapshot


async def measure_plain(server: Running) -> float:
    team = await Team.connect(server.port, "")
    print(f"The plain handler sends {len((await team.move())[1]) / 1000:.0f} KB")
    cpu = server.cpu_seconds()
    for _ in range(PLAIN_REQUESTS):
        await team.move()
    return (server.cpu_seconds() - cpu) / PLAIN_REQUESTS


def main(seconds: str = "30") -> None:
    with running(Path(sys.executable).with_name("gameserver"), "serve", "--port", "0") as server:
        ours, snapshot = uvloop.run(measure_ours(server, float(seconds)))
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(snapshot)
        with running(sys.executable, Path(__file__).with_name("plain_handler.py"), file.name) as server:
            plain = uvloop.run(measure_plain(server))
    print(f"CPU for a request: ours {1e6 * ours:.0f} µs, plain {1e6 * plain:.0f} µs, ratio 1/{plain / ours:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
