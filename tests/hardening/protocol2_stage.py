"""Two players on protocol 2, put where each event would succeed, and a check that a refusal has changed nothing."""

import json
import sqlite3
from contextlib import AsyncExitStack, asynccontextmanager, closing
from typing import Annotated

import msgspec

from gameserver.game.plugin import Plugin
from gameserver.runtime.plugins import Catalogue
from gameserver.runtime.settings import Settings
from gameserver.transports.service import Service
from tests.hardening.junk import as_json
from tests.support.live import Site
from tests.support.pot import LivePot, Pot
from tests.support.relay_race import RelayRace

FAULTS = {"server_error", "game_error", "unavailable", "rate_limited"}

# Where Ana is when she sends an event. For any other she leads a lobby.
SCENES = {
    **dict.fromkeys(["create_game", "search_game", "join", "watch"], "outside"),
    **dict.fromkeys(["act", "pause_game", "get_actions", "input", "confirm", "ping"], "match"),
    "stop_searching": "searching",
    "unwatch": "watching",
    "rematch": "finished",
}
# After one of these has succeeded, it can succeed again with no new room.
REPEATABLE = {
    *("act", "chat", "confirm", "get_actions", "get_room", "input", "pause_game", "ping", "ready", "rematch"),
    *("set_loadout", "set_options", "set_team"),
}
OWN_ROUTES = {
    "create_game": ("POST", "/api/rooms"),
    "search_game": ("POST", "/api/search"),
    "stop_searching": ("DELETE", "/api/search"),
}

# Every command is a new row of the commit log, and every room a new row of `rooms`.
_STORED = """
SELECT (SELECT max(first) FROM daybook), (SELECT count(*) FROM journal), (SELECT count(*) FROM rooms),
       (SELECT count(*) FROM seats), (SELECT group_concat(account) FROM stakes)
"""


class FreeSeats(msgspec.Struct):
    buy_in: Annotated[int, msgspec.Meta(ge=0, le=0)] = 0


class FreePot(Pot):
    """`Pot` itself would take a negative stake, which is a fault of the game."""

    options_type = FreeSeats


class Stage:
    def __init__(self, site, database, ana, ben, by_http):
        self.site, self.database, self.ana, self.ben, self.by_http = site, database, ana, ben, by_http
        self.scene = self.code = self.document = self.before = None

    async def attempt(self, game, event, *arguments):
        """Gives the refusal, if there is one. `<room>`, `<prompt>` and `<match>` stand for the present ones."""
        scene = game, SCENES.get(event, "lobby")
        if self.scene != scene:
            await self._arrange(*scene)
        self.scene, self.before = scene, self.before or await self.look()
        texts = [as_json(argument) for argument in arguments]
        for key in "room", "prompt", "match":
            texts = [text.replace(f'"<{key}>"', json.dumps(self.document[key])) for text in texts]
        answer = await self._send(event, texts)
        case = f"{event} {texts!a:.300}: {answer!a:.300}"
        if "error" not in answer:
            self.scene, self.before = scene if event in REPEATABLE else None, None
            return None
        assert answer.keys() == {"error", "code", "fields"} and answer["code"] not in FAULTS, case
        assert await self.look(expect_silence=True) == self.before, case
        return answer

    async def look(self, expect_silence=False):
        """Ben's document and what is stored."""
        room = {"room": self.code}
        if not expect_silence:
            self.document = await self.ana.send("get_room", room)
            if "error" in self.document:
                self.document = {"prompt": None, "match": None} | room
        document = await self.ben.send("get_room", room)
        for player in self.ana, self.ben:
            assert not expect_silence or set(player.names()) <= {"snapshot", "input_refused"}, player.events
            player.events.clear()
        return document | {"now": None}, self.database.execute(_STORED).fetchone()

    async def _send(self, event, texts):
        if not self.by_http:
            return await self.ana.send_text(f"[{','.join([json.dumps(event), *texts])}]")
        method, path = OWN_ROUTES.get(event, ("POST", f"/api/rooms/{self.code}/{event}"))
        status, answer = await self.site.call(method, path, self.ana.token, data=",".join(texts))
        assert status == (400 if "error" in answer else 200), answer
        return answer

    async def _arrange(self, game, scene):
        await self._clear()
        inside = scene in ("lobby", "match", "finished")
        leader, options = self.ana if inside else self.ben, {"buy_in": 0} if "pot" in game else {"laps": 1}
        room = await self._ok(leader, "create_game", {"game": game, "options": options})
        self.code, self.before = room["room"], None
        if inside:
            await self._ok(self.ben, "join", room)
        if scene in ("match", "finished"):
            await self._ok(self.ana, "start_game", room)
        if scene == "finished":
            prompt = (await self._ok(self.ana, "get_room", room))["prompt"]
            await self._ok(self.ana, "act", room | {"prompt": prompt, "action": {"event": "run", "pace": 1}})
        if scene == "watching":
            await self._ok(self.ana, "watch", room)
        if scene == "searching":
            assert await self._send("search_game", [json.dumps({"game": game})]) == {}
        if inside and self.by_http:
            # A caller's first request makes it present, whatever it asks for.
            await self._send("get_room", [])

    async def _clear(self):
        await self._send("stop_searching", [])
        for player in self.ana, self.ben:
            if self.code is not None:
                await player.send("leave", {"room": self.code})
        for own in (await self.site.call("GET", "/api/me/rooms", self.ana.token))[1]["rooms"]:
            await self.ana.send("leave", {"room": own["room"]})

    async def _ok(self, player, event, argument):
        answer = await player.send(event, argument)
        assert "error" not in answer, answer
        return answer


async def _player(site, name):
    raw = await site.raw()
    raw.token = await site.guest(name)
    await raw.ws.send_str("40" + json.dumps({"token": raw.token, "protocol": 2}))
    assert (await raw.read()).startswith("40{")
    return raw


@asynccontextmanager
async def staged(folder, *, by_http):
    """The server has no other room, so whatever it stores comes from the stage."""
    settings = Settings(port=0, database=f"sqlite:///{folder}/test.db", rate_limits=False, default_game=RelayRace.name)
    server = Service(settings, Catalogue({game.name: Plugin(game, "en") for game in (RelayRace, FreePot, LivePot)}))
    async with AsyncExitStack() as stack, server.running():
        site = Site(server.url, stack)
        database = stack.enter_context(closing(sqlite3.connect(folder / "test.db")))
        yield Stage(site, database, await _player(site, "ana"), await _player(site, "ben"), by_http)
