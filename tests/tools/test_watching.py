"""What an operator watches: metrics and the log."""

import asyncio
import json
import os
from contextlib import AsyncExitStack

from tests.support.live import PROGRAM, ROOT, Site, eventually, free_port

FAULTY = """
from tests.support.nim import Nim

class Faulty(Nim):
    name = "faulty"

    def apply(self, state, seat, action, ctx):
        raise ValueError("two\\nlines")
"""


async def test_metrics_count_rooms_connections_moves_refusals_and_times(site):
    ana, ben = await site.player("ana"), await site.player("ben")
    await site.match("nim", ana, ben)
    await ana.ok("take", 1)
    await ana.refused("take", 1)
    await site.call("GET", "/nowhere")
    await asyncio.sleep(0.5)  # for a tick, and a measurement of the loop
    metrics = {name.removeprefix("gameserver_"): value for name, value in (await site.metrics()).items()}
    counts = {'rooms{game="nim"}': 1, 'rooms{game="kards"}': 0, "connections": 2, "actions_total": 1}
    counts |= {'refusals_total{code="not_your_turn"}': 1, 'refusals_total{code="not_found"}': 1}
    assert metrics.items() >= counts.items()
    assert all(metrics[f"{name}_seconds_count"] for name in ("commit", "tick_lateness", "loop_lag"))


async def test_a_json_log_has_an_object_on_each_line_and_no_secret(tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    port, log = free_port(), tmp_path / "log"
    flags = ["--port", str(port), "--log-format", "JSON", "--game", "faulty.py", "--operator-token", "hush" * 4]
    async with AsyncExitStack() as stack:
        output = stack.enter_context(log.open("w"))
        how = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(ROOT)}, "stdout": output, "stderr": output}
        server = await asyncio.create_subprocess_exec(PROGRAM, "serve", *flags, **how)
        stack.push_async_callback(server.wait)
        stack.callback(server.terminate)
        await eventually(lambda: "Listening" in log.read_text())
        site = Site(f"http://127.0.0.1:{port}", stack)
        ana, ben = await site.player("ana", await site.account("ana")), await site.player("ben")
        await site.match("faulty", ana, ben)
        assert await ana.refused("take", 1) == "game_error"
        await site.post("/api/login", email="ana@example.com", password="hush-wrong")
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(f"GET /api/me HTTP/1.1\r\nAuthorization: Bearer {ana.token}\0\r\n\r\n".encode())
        assert b" 400 " in await reader.readline()
        writer.close()
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert [line["level"] for line in lines if "two\nlines" in line.get("trace", "")] == ["error"]
    assert not [secret for secret in ("hush", "secret-1", ana.token, ben.token) if secret in log.read_text()]
