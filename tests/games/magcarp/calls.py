"""Calls magcarp's routes. Every answer is held to the OpenAPI file."""

import asyncio
import json
from contextlib import asynccontextmanager
from types import SimpleNamespace
from unittest.mock import patch

import yaml
from jsonschema import Draft202012Validator, validators

from tests.support.live import ROOT, serving

MOVE = "/play/magcarp/player/move"
OPENAPI = yaml.safe_load((ROOT / "games/magcarp/http/openapi.yaml").read_text())
WORLDS = """
[[world]]
id = "calm"
name = "Calm"
config = { anomaly_quota = 0, bounty_quota = 20, carpet_count = 2 }

[[world]]
id = "windy"
name = "Windy"
config = { anomaly_quota = 3, bounty_quota = 20, carpet_count = 2, enable_respawn = false }

[[world]]
id = "contest"
name = "Contest"
config = { rules = "contest", arena_width = 500, arena_height = 500, anomaly_quota = 3, bounty_quota = 30 }
"""

# JSON Schema counts 5.0 as an integer, but the JSON libraries of typed languages do not.
_types = Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
Strict = validators.extend(Draft202012Validator, type_checker=_types)


def resolved(node):
    """With references written out and objects closed, so that a key that the file lacks is an error."""
    if not isinstance(node, dict):
        return [resolved(item) for item in node] if isinstance(node, list) else node
    node = {key: resolved(value) for key, value in node.items()}
    if "$ref" in node:
        _, _, section, name = node.pop("$ref").split("/")
        base = resolved(OPENAPI["components"][section][name])
        if "properties" in node:
            node["properties"] |= base["properties"]
            node["required"] += base["required"]
        node = base | node
    return {"additionalProperties": False} | node if "properties" in node else node


OPERATIONS = {
    (method.upper(), path): resolved(operation)
    for path, methods in OPENAPI["paths"].items()
    for method, operation in methods.items()
}


class Hub:
    def __init__(self, site):
        self.site = site
        self.called = set()

    async def call(self, method, path, token=None, headers=None, **how):
        headers = {"X-Auth-Token": token} if token else headers
        status, answer = await self.site.call(method, path, headers=headers, **how)
        operation = method, path.partition("?")[0]
        responses = OPERATIONS[operation]["responses"]
        Strict(responses.get(str(status), responses["default"])["content"]["application/json"]["schema"]).validate(
            answer
        )
        self.called.add((*operation, status))
        return status, answer

    async def get(self, path, token=None):
        status, answer = await self.call("GET", path, token)
        assert status == 200, answer
        return answer

    async def team(self, name, **choices):
        status, answer = await self.call("POST", "/api/teams", json={"name": name, **choices})
        assert status == 200, answer
        return answer["token"]

    async def move(self, token, *commands, room=None):
        path = MOVE if room is None else f"{MOVE}?room={room}"
        return await self.call("POST", path, token, json={"transports": commands})

    async def desert(self, token, *commands, room=None):
        status, answer = await self.move(token, *commands, room=room)
        assert status == 200, answer
        return answer

    async def wire(self, request):
        """Send bytes as they are. Gives the status line and the JSON."""
        reader, writer = await asyncio.open_connection(*self.site.url.removeprefix("http://").split(":"))
        writer.write(request)
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        body = await reader.readexactly(int(head.lower().split("content-length: ")[1].split()[0]))
        writer.close()
        return head.splitlines()[0], json.loads(body)


class Clocked(Hub):
    """For a server in this process, whose time stands still between calls of `wait`."""

    def __init__(self, site, clock):
        super().__init__(site)
        self.clock, self.core = clock, site.server.core

    @property
    def arena(self):
        return self.core.hub.standing_room("magcarp").room.match.ticks

    async def wait(self, seconds):
        # A commit that is under way while the clock jumps would look like a database that hangs.
        await self.core.runner.flush()
        for _ in range(round(seconds * 10)):
            self.clock.now += 0.100001
            self.core.scheduler.fire_timers()
        await self.core.runner.flush()

    async def finish_run(self):
        self.arena.state.tick = self.arena.state.ticks - 1
        await self.wait(0.2)


@asynccontextmanager
async def clocked(folder, at=0.0, **settings):
    clock = SimpleNamespace(now=at, time=lambda: 1_800_000_000 + clock.now, monotonic=lambda: clock.now)
    with (
        patch("gameserver.runtime.clock.time", clock),
        patch("games.magcarp.http.play.time", clock),
        patch("games.magcarp.http.watch.time", clock),
        patch("games.magcarp.http.leaderboards.time", clock),
        patch("games.magcarp.http.rounds.time", clock),
        patch("games.magcarp.http.history.time", clock),
    ):
        async with serving(folder, **settings) as site:
            yield Clocked(site, clock)


def push(carpet, x=1, y=0):
    return {"id": carpet["id"], "acceleration": {"x": x, "y": y}}
