"""The server under test: a process with capped memory, in which one room plays all the while."""

import asyncio
import os
import re
import resource
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager
from pathlib import Path

import psycopg

from tests.support.live import PATIENCE, PROGRAM, Site

MEMORY_CAP = 768 * 2**20  # of data; a cap on address space would also count what threads only reserve
MOVE_SECONDS = 0.1  # between the moves of the room, unless a check is waiting for them
OPERATOR = "operator-token-for-tests"
PROXY = "127.0.0.2"
TALLY = Path(__file__).with_name("tally.py")


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value


def cap_memory(pid):
    resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def reader_of(url):
    """The bare driver, as the tables are read after each of thousands of requests."""
    if url.startswith("sqlite"):
        return sqlite3.connect(url.removeprefix("sqlite:///"))
    return psycopg.connect(url, autocommit=True)


class Target:
    def __init__(self, process, log):
        self.process, self.log = process, log
        wait_for(lambda: "Listening on" in log.read_text() or process.poll() is not None)
        listening = re.search(r"port (\d+)\nListening on (.*:(\d+))", log.read_text())
        assert listening, log.read_text()
        self.udp_port, self.url, self.port = int(listening[1]), listening[2], int(listening[3])
        self.moves, self.log_checked, self.stopping = 0, 0, threading.Event()
        self.goal, self.hurry = 0, threading.Event()
        self.room = self.code = self.database = None

    async def play(self):
        async with AsyncExitStack() as stack:
            site = Site(self.url, stack)
            players = [await site.raw(await site.guest(name)) for name in ("even", "odd")]
            await players[0].send("create_game", {"game": "tally"})
            self.code = players[0].last("create_game")["code"]
            await players[1].send("join", self.code)
            await players[0].send("start_game")
            while not self.stopping.is_set():
                mover = players[self.moves % 2]
                assert await mover.send("count") is None
                assert mover.view["total"] == self.moves + 1
                self.moves += 1
                if self.moves >= self.goal:
                    await asyncio.to_thread(self.hurry.wait, MOVE_SECONDS)
                    self.hurry.clear()

    def check(self):
        """The room still plays, has lost no move, and nothing has gone to the log as a fault."""
        self.goal = self.moves + 2
        self.hurry.set()
        wait_for(lambda: self.moves >= self.goal or self.room.done())
        log = self.log.read_text()
        news, self.log_checked = log[self.log_checked :], len(log)
        assert not re.search("Traceback|ERROR|MemoryError", news), news[:6000]
        assert not self.room.done(), self.room.result()

    def memory(self, kind="VmData"):
        return 1024 * int(re.search(rf"{kind}:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])

    def stored(self):
        """All that a route can write, outside the rooms."""
        return [set(self.database.execute(f"SELECT * FROM {name}")) for name in ("accounts", "tokens", "profiles")]


@contextmanager
def targeted(folder, *flags, database=None, worlds=None):
    database, log = database or f"sqlite:///{folder}/test.db", folder / "log"
    command = [PROGRAM, "serve", "--host", "127.0.0.1", "--port", "0", "--udp-port", "0", "--database", database]
    command += ["--game", TALLY, "--operator-token", OPERATOR, "--trusted-proxies", PROXY, *flags]
    # NumPy would take a buffer for each core, and the cap would mean something else on each machine.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GAMESERVER_")}
    env["OPENBLAS_NUM_THREADS"] = "1"
    if worlds:
        (folder / "worlds.toml").write_text(worlds)
        env["GAMESERVER_MAGCARP_WORLDS"] = "worlds.toml"
    with ExitStack() as stack:
        output = stack.enter_context(log.open("w"))
        process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output))
        stack.callback(process.kill)
        cap_memory(process.pid)
        target = Target(process, log)
        target.database = stack.enter_context(closing(reader_of(database)))
        target.room = stack.enter_context(ThreadPoolExecutor(1)).submit(asyncio.run, target.play())
        stack.callback(target.stopping.set)
        target.check()
        yield target
