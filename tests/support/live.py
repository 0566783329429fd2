"""Real servers on loopback, and clients for them."""

import asyncio
import itertools
import json
import os
import shutil
import socket
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import aiohttp
import pytest
import socketio

from gameserver.rooms.timing import Timing
from gameserver.runtime.plugins import discover
from gameserver.runtime.settings import Settings
from gameserver.transports.service import Service
from tests.support.inbox import Inbox
from tests.support.protocol2 import merged

ROOT = Path(__file__).parents[2]
NIM = ROOT / "tests/support/nim.py"
PROGRAM = Path(sys.executable).with_name("gameserver")
PATIENCE = 60  # seconds; only a failing test waits this long


def need(found, advice):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)


def need_program(name):
    need(shutil.which(name), f"install {name}")


async def eventually(condition):
    async with asyncio.timeout(PATIENCE):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.005)
    return value


def python_blocks(page):
    return [block.partition("```")[0] for block in (ROOT / page).read_text().split("```python\n")[1:]]


def _ports_of_this_worker():
    """They are below 32768, where the kernel starts to give ports to clients and to servers that ask for any."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    ports = range(12000 + worker, 32000, workers)
    # Another run of the tests on this machine starts elsewhere.
    return itertools.islice(itertools.cycle(ports), os.getpid() * 97 % len(ports), None)


_PORTS = _ports_of_this_worker()


def free_port():
    """A port that stays free until the test listens on it, also between a server's stop and its next start."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", next(_PORTS))) as probe:
            return probe.getsockname()[1]


async def output_of(*command, **how):
    """What a program prints. It must succeed."""
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE, **how)
    try:
        output, _ = await asyncio.wait_for(process.communicate(), 4 * PATIENCE)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    assert process.returncode == 0, output
    return output


class Site:
    """Calls one server. `stack` closes whatever it opens."""

    def __init__(self, url, stack):
        self.url, self.stack = url, stack
        self.http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        stack.push_async_callback(self.http.close)

    async def call(self, method, path, token=None, headers=None, **how):
        headers = {**(headers or {}), **({"Authorization": f"Bearer {token}"} if token else {})}
        async with self.http.request(method, self.url + path, headers=headers, **how) as reply:
            return reply.status, await reply.json()

    async def post(self, path, token=None, **fields):
        return await self.call("POST", path, token, json=fields)

    async def metrics(self):
        """Each sample, by its name and labels."""
        async with self.http.get(f"{self.url}/metrics") as reply:
            lines = [line.rpartition(" ") for line in (await reply.text()).splitlines() if not line.startswith("#")]
        return {name: float(value) for name, _, value in lines}

    async def guest(self, name="guest"):
        status, answer = await self.post("/api/guests", name=name)
        assert status == 200, answer
        return answer["token"]

    async def account(self, name):
        login = {"email": f"{name}@example.com", "password": "secret-1"}
        assert (await self.post("/api/accounts", name=name, **login))[0] == 200
        return (await self.post("/api/login", **login))[1]["token"]

    async def player(self, name, token=None, transports=("websocket",)):
        player = LivePlayer(name, token or await self.guest(name))
        self.stack.push_async_callback(player.close)
        await player.sio.connect(self.url, auth={"token": player.token}, transports=list(transports), wait_timeout=20)
        return player

    async def socket(self, name, token=None, transport="websocket", **auth):
        """A player on protocol 2."""
        player = LiveSocket(name, token or await self.guest(name))
        self.stack.push_async_callback(player.close)
        auth = {"token": player.token, "protocol": 2, **auth}
        await player.sio.connect(self.url, auth=auth, transports=[transport], wait_timeout=20)
        return player

    async def match(self, game, *players):
        await players[0].ok("create_game", {"game": game})
        code = (await players[0].take("create_game"))["code"]
        for player in players[1:]:
            await player.ok("join", code)
        await players[0].ok("start_game")
        for player in players:
            await eventually(lambda player=player: player.view)
        return code

    async def rated_match(self, game):
        """Two new accounts find each other. Gives their sockets and the room's code."""
        players = [await self.socket(name, await self.account(name)) for name in ("ana", "ben")]
        for player in players:
            await player.ok("search_game", {"game": game})
        [code] = await eventually(lambda: players[0].rooms)
        for player in players:
            await player.sees(code, phase="playing")
        return players, code

    async def raw(self, token=None, **how):
        """A bare WebSocket, signed in if there is a token."""
        ws = await self.http.ws_connect(f"{self.url}/socket.io/?EIO=4&transport=websocket", **how)
        self.stack.push_async_callback(ws.close)
        raw = Raw(ws)
        raw.opening = json.loads((await raw.read())[1:])
        if token:
            await ws.send_str("40" + json.dumps({"token": token}))
            assert (await raw.read()).startswith("40{")
        return raw


class LivePlayer(Inbox):
    def __init__(self, name, token):
        self.name, self.token = name, token
        self.clear()
        self.sio = socketio.AsyncClient(reconnection=False, handle_sigint=False)
        self.sio.on("*", self.record)
        self.sio.on("disconnect", lambda reason: self.record("disconnect", reason))

    async def close(self):
        await self.sio.eio.disconnect(abort=True)
        if self.sio.eio.ws is not None:
            await self.sio.eio.ws.close()
        if self.sio.eio.http is not None:
            await self.sio.eio.http.close()

    async def send(self, event, *arguments):
        return await self.sio.call(event, arguments, timeout=PATIENCE)

    async def ok(self, event, *arguments):
        answer = await self.send(event, *arguments)
        assert answer is None or "error" not in answer, answer
        return answer

    async def refused(self, event, *arguments):
        return (await self.send(event, *arguments))["code"]

    async def take(self, event):
        return (await eventually(lambda: self.seen(event)))[-1]


class LiveSocket(LivePlayer):
    """`rooms` has each room's document, with its changes merged."""

    def __init__(self, name, token):
        super().__init__(name, token)
        self.rooms = {}

    def record(self, event, data=None):
        super().record(event, data)
        if event == "room":
            self.rooms[data["room"]] = merged(self.rooms.get(data["room"]), data)

    async def tell(self, event, code, **fields):
        return await self.ok(event, {"room": code, **fields})

    async def refusal(self, event, code, **fields):
        return await self.refused(event, {"room": code, **fields})

    async def lobby(self, game, *others, **more):
        """The others may be on either protocol."""
        code = (await self.ok("create_game", {"game": game, **more}))["room"]
        for other in others:
            await other.ok("join", {"room": code} if isinstance(other, LiveSocket) else code)
        return code

    async def match(self, game, *others, **more):
        code = await self.lobby(game, *others, **more)
        await self.tell("start_game", code)
        for player in self, *others:
            if isinstance(player, LiveSocket):
                await player.sees(code, phase="playing")
        return code

    async def sees(self, code, **keys):
        """Wait until the room's document has these values."""
        await eventually(lambda: code in self.rooms and all(self.rooms[code][key] == keys[key] for key in keys))
        return self.rooms[code]

    async def act(self, code, action=None):
        """Answer the room's prompt, by default with its first legal action."""
        document = await eventually(lambda: self.rooms[code]["prompt"] and self.rooms[code])
        return await self.tell("act", code, prompt=document["prompt"], action=action or document["actions"][0])

    async def agrees(self, code):
        """The merged changes are the whole document, but for the running time and the chat."""
        whole = await self.tell("get_room", code)
        assert self.rooms[code] | {"now": 0, "chat": []} == whole | {"now": 0, "chat": []}
        return whole


class Raw(Inbox):
    """Speaks the wire format by hand. It reads only while it is asked to."""

    def __init__(self, ws):
        self.ws = ws
        self.ids = itertools.count()
        self.clear()

    async def read(self):
        """The next packet that is not a ping; None once the socket has closed."""
        while (message := await self.ws.receive(PATIENCE)).type is aiohttp.WSMsgType.TEXT:
            if message.data != "2":
                if message.data.startswith("42"):
                    self.record(*json.loads(message.data[2:]))
                return message.data
            await self.ws.send_str("3")
        return None

    async def ack(self, number):
        while (packet := await self.read()) is not None:
            if packet.startswith(f"43{number}["):
                return next(iter(json.loads(packet[len(f"43{number}") :])), None)
        raise ConnectionResetError

    async def send_text(self, body):
        await self.ws.send_str(f"42{(number := next(self.ids))}{body}")
        return await self.ack(number)

    async def send(self, event, *arguments):
        return await self.send_text(json.dumps([event, *arguments]))

    async def until_closed(self):
        while await self.read() is not None:
            pass


@asynccontextmanager
async def serving(folder, **settings):
    """A server in this process."""
    usual = {"game_files": [NIM], "timing": Timing(bot=0), "database": f"sqlite:///{folder}/test.db"}
    chosen = Settings(port=0, **usual | settings)
    server = Service(chosen, discover(chosen.game_files, chosen.language, chosen.only))
    async with AsyncExitStack() as stack, server.running():
        site = Site(server.url, stack)
        site.server = server
        yield site


@asynccontextmanager
async def spawned(folder, *flags, program=PROGRAM, env=None):
    """`gameserver serve` as a process of its own. `site.output` is what it printed while starting."""
    process = await asyncio.create_subprocess_exec(
        *(program, "serve", "--port", "0", *flags),
        cwd=folder,
        env={**os.environ, **(env or {})},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        output = line = ""
        while not line.startswith("Listening on"):
            line = (await asyncio.wait_for(process.stdout.readline(), PATIENCE)).decode()
            assert line, output
            output += line
        async with AsyncExitStack() as stack:
            site = Site(line.split()[-1], stack)
            site.process, site.output = process, output
            yield site
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()
