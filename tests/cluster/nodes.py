"""Nodes as processes of their own, on one database and one broker."""

import asyncio
import os
import signal
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import aiohttp

from tests.support.live import PATIENCE, PROGRAM, ROOT, Site, free_port
from tests.support.services import Nats, query, running

OPERATOR = "an-operator-token-for-tests"
LEDGER = ROOT / "tests/support/ledger.py"


async def until(condition):
    """`eventually`, for a condition that is awaited and may fail to connect."""
    async with asyncio.timeout(PATIENCE):
        while True:
            with suppress(aiohttp.ClientError, ConnectionError):
                if value := await condition():
                    return value
            await asyncio.sleep(0.05)


async def writes(player, mark):
    """Send a move until it has taken place, as the protocol tells a client to."""

    async def written():
        answer = await player.send("write", mark)
        assert answer is None or answer["code"] in ("unavailable", "interrupted"), answer
        return mark in player.view["marks"]

    await until(written)


async def account_at(site, code, seat):
    """The id by which the operator knows the player in that seat."""
    [room] = (await site.call("GET", f"/api/operator/status?find={code}", OPERATOR))[1]["rooms"]
    return room["players"][seat]["account"]


class Node(Site):
    """It keeps its port across restarts. `games` are the files or folders that its next start loads."""

    def __init__(self, cluster, flags, games=(LEDGER,)):
        self.port = free_port()
        super().__init__(f"http://127.0.0.1:{self.port}", cluster.stack)
        self.cluster, self.flags, self.games, self.process = cluster, flags, games, None
        self.name = f"node{len(cluster.nodes) + 1}"
        cluster.nodes.append(self)
        self.log = cluster.folder / f"{self.port}.log"
        cluster.stack.push_async_callback(self.kill)

    async def start(self):
        cluster = self.cluster
        flags = ["--port", str(self.port), "--database", cluster.database, "--nats", cluster.nats.url]
        flags += [part for game in self.games for part in ("--game", game)]
        flags += ["--operator-token", OPERATOR, *self.flags, "--node-name", self.name]
        with self.log.open("a") as log:
            self.process = await asyncio.create_subprocess_exec(
                *(PROGRAM, "serve", *flags),
                cwd=cluster.folder,
                env=os.environ | cluster.env,
                stdout=log,
                stderr=log,
            )
        await self.becomes("ok")
        return self

    async def becomes(self, status):
        async def has_it():
            assert self.process.returncode is None, self.log.read_text()
            return (await self.call("GET", "/readyz"))[1]["status"] == status

        await until(has_it)

    async def kill(self):
        if self.process is not None and self.process.returncode is None:
            self.process.kill()
            await self.process.wait()

    async def stop(self):
        self.process.terminate()
        assert await self.process.wait() == 0, self.log.read_text()

    async def upgrade(self, *games):
        """One step of a rolling upgrade: stop, and start again with these games."""
        await self.stop()
        self.games = games
        await self.start()
        await self.cluster.whole()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class Cluster:
    def __init__(self, folder, postgres, nats, stack, env):
        self.folder, self.postgres, self.nats, self.stack, self.env = folder, postgres, nats, stack, env
        self.database, self.nodes = postgres.fresh(), []

    async def add(self, count, *flags, games=(LEDGER,)):
        """They start together."""
        nodes = [Node(self, flags, games) for _ in range(count)]
        await asyncio.gather(*(node.start() for node in nodes))
        await self.whole()
        return nodes

    async def whole(self):
        """Until each node that runs knows all the others, and no more."""
        live = [node for node in self.nodes if node.process.returncode is None]
        for node in live:

            async def knows_all(node=node):
                return (await node.metrics())["gameserver_nodes"] == len(live)

            await until(knows_all)
            await node.becomes("ok")

    def query(self, statement, *values):
        return query(self.database, statement, *values)

    def faults(self):
        return [text for node in self.nodes if "Traceback" in (text := node.log.read_text())]


@asynccontextmanager
async def clustered(folder, postgres, env=None):
    with running(Nats()) as nats:
        async with AsyncExitStack() as stack:
            cluster = Cluster(folder, postgres, nats, stack, env or {})
            try:
                yield cluster
            except BaseException:
                for node in cluster.nodes:
                    print(f"--- {node.url}\n{node.log.read_text()}")
                raise
            assert not cluster.faults(), cluster.faults()[0]
