"""Players who have no socket."""

import asyncio

from tests.support.live import PATIENCE


class Caller:
    """One account, on one server or node. `on` gives the same account on another."""

    def __init__(self, site, token):
        self.site, self.token = site, token

    def on(self, site):
        return Caller(site, self.token)

    async def call(self, method, path, **how):
        return await self.site.call(method, f"/api/{path}", self.token, **how)

    async def ok(self, method, path, **fields):
        status, answer = await self.call(method, path, json=fields or None)
        assert status == 200, answer
        return answer

    async def refused(self, method, path, **fields):
        status, answer = await self.call(method, path, json=fields or None)
        assert answer.keys() == {"error", "code", "fields"}, answer
        return status, answer["code"]

    async def tell(self, event, code, **fields):
        return await self.ok("POST", f"rooms/{code}/{event}", **fields)

    async def act(self, document):
        """Answer the document's prompt with its last legal action."""
        return await self.tell("act", document["room"], prompt=document["prompt"], action=document["actions"][-1])

    async def turns(self, wait=0):
        return (await self.ok("GET", f"me/turns?wait={wait}"))["turns"]

    async def rooms(self):
        return (await self.ok("GET", "me/rooms"))["rooms"]

    async def is_queued(self):
        return (await self.ok("GET", "search"))["queued"]


async def callers(*sites):
    return [Caller(site, await site.guest(f"p{number}")) for number, site in enumerate(sites)]


async def match(leader, *others, game="nim"):
    """Gives the leader's document."""
    code = (await leader.ok("POST", "rooms", game=game))["room"]
    for other in others:
        await other.tell("join", code)
    return await leader.tell("start_game", code)


async def play_out(code, *players):
    """Gives the answer to the last move."""
    while True:
        for player in players:
            document = await player.ok("GET", f"rooms/{code}")
            if document["prompt"] and (moved := await player.act(document))["result"]:
                return moved


async def until_polls(site, count):
    async with asyncio.timeout(PATIENCE):
        while (await site.metrics())["gameserver_polls"] != count:
            pass


async def waiting(caller, seconds=50):
    """A task for a poll that has found nothing at its first look. It fails long before the poll would end by itself."""
    before = (await caller.site.metrics())["gameserver_polls"]
    poll = asyncio.create_task(asyncio.wait_for(caller.turns(seconds), PATIENCE))
    while not poll.done() and (await caller.site.metrics())["gameserver_polls"] <= before:
        pass
    # This takes the same way as the poll's first look, behind it.
    await caller.rooms()
    assert not poll.done(), poll.result()
    return poll
