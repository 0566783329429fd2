"""What 100,000 sleeping rooms add to the memory and the start-up of a server that has 100 in play."""

import asyncio
import os
import signal
import tempfile
import time
from random import Random
from urllib.request import urlopen

from benchmarks.processes import Running, ours
from benchmarks.rows import Row
from games.tictactoe import TicTacToe
from gameserver.game.plugin import Plugin
from gameserver.hub.capacity import Claimant
from gameserver.hub.hub import Hub
from gameserver.hub.placement import LocalPlacement
from gameserver.rooms.commands import Drop, Join, Start
from gameserver.rooms.timing import Timing
from gameserver.storage import journal
from gameserver.storage.database import Database
from gameserver.storage.settling import Settler
from gameserver.tools.load import crowd_at
from gameserver.tools.process import run

ASLEEP, IN_PLAY = 100_000, 100
ROOMS_PER_COMMIT = 1000
PLAY_SECONDS = 5
# The sleeping rooms' players have ids that no guest of the benchmark gets.
FIRST_ACCOUNT = 10**9


def idle_rooms() -> list[Row]:
    alone, beside = _measure(asleep=0), _measure(asleep=ASLEEP)
    figures = beside | {"memory": beside["mb"] / alone["mb"], "start": beside["seconds"] / alone["seconds"]}
    note = (
        "Starts in {seconds:.1f} s. **{memory:.2f}** of the memory and **{start:.2f}** of the start-up of the 100 alone"
    )
    return [Row("100 rooms in play, 100,000 asleep", "Ours", figures, f"{note} (target 1.5)")]


def _measure(asleep: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/rooms.db"
        run(_store_sleeping_rooms(url, asleep))
        with ours("--database", url) as server:
            megabytes = run(_play_and_kill(server))
        began = time.monotonic()
        with ours("--database", url) as server:
            seconds = time.monotonic() - began
            with urlopen(f"{server.url}/metrics") as reply:
                metrics = reply.read().decode()
        counts = f'rooms{{game="tictactoe"}} {float(asleep)}', f'rooms{{game="gatovid"}} {float(IN_PLAY)}'
        if not all(count in metrics for count in counts):
            raise SystemExit("Not every room came back")
    return {"mb": megabytes, "seconds": seconds}


async def _store_sleeping_rooms(url: str, count: int) -> None:
    """Each is a match that two players began and walked away from. The server's own hub and writes make them."""
    plugin, timing, now = Plugin(TicTacToe), Timing(), time.time()
    plugins, options = {plugin.name: plugin}, plugin.read_options(None)
    hub = Hub(plugins, timing, Random(0), LocalPlacement(), max_rooms=ROOMS_PER_COMMIT, limit_shares=False)
    database = Database(url)
    await database.open()
    for number in range(count):
        first = FIRST_ACCOUNT + 2 * number
        hosted = hub.open_private_room(plugin, options, Claimant(first, ""), now)
        for command in Join(first, "Ana", None), Join(first + 1, "Ben", None), Start(0), Drop(0), Drop(1):
            hub.run(hosted, command, now)
        if (number + 1) % ROOMS_PER_COMMIT == 0:
            hub.advance(now + timing.sleep)
            await database.run(journal.write, hub.take_batch(), plugins, Settler(plugins), now)
    await database.close()


async def _play_and_kill(server: Running) -> float:
    """Gives the server's peak memory."""
    try:
        async with crowd_at(server.url, "gatovid", 4 * IN_PLAY, 4, think=2, options={}) as crowd:
            await crowd.gather()
            crowd.start()
            await asyncio.sleep(PLAY_SECONDS)
            megabytes = server.peak_megabytes()
            os.kill(server.pid, signal.SIGKILL)
    except* OSError:
        pass
    return megabytes
