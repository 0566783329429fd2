"""A tournament as its operator and its players see it, over HTTP."""

import asyncio
from contextlib import asynccontextmanager, suppress

import aiohttp

from tests.back_end.steps import Operator, operated
from tests.support.live import NIM, PATIENCE, ROOT

DUELS = ROOT / "tests/tournaments/duels.py"
RESULTS = "SELECT room, account, place FROM results"


def hosting(folder, **settings):
    usual = {"only": ("nim", "duel", "paidduel", "dash"), "game_files": [NIM, DUELS]}
    return operated(folder, **usual | settings)


class Cup:
    def __init__(self, site, id):
        self.site, self.id, self.path = site, id, f"tournaments/{id}"
        self.operator = Operator(site)

    @classmethod
    async def made(cls, site, *players, game="duel", format="round_robin", **more):
        made = await Operator(site).ok("POST", "tournaments", game=game, name="Cup", format=format, **more)
        cup = cls(site, made["id"])
        for player in players:
            await player.ok("POST", f"{cup.path}/join")
        return cup

    @classmethod
    async def started(cls, site, *players, **how):
        cup = await cls.made(site, *players, **how)
        await cup.tell("start")
        return cup

    async def tell(self, action, **fields):
        await self.operator.ok("POST", f"{self.path}/{action}", **fields)

    async def read(self):
        status, document = await self.site.call("GET", f"/api/{self.path}")
        assert status == 200, document
        return document

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition(document := await self.read()):  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        return document

    async def finished(self):
        return await self.until(lambda document: document["phase"] == "finished")

    async def open_match(self, number):
        """The match with that number among all, from 1, once it has a room."""
        document = await self.until(lambda each: any(match["room"] for match in matches(each)[number - 1 : number]))
        return matches(document)[number - 1]


def matches(document):
    return [match for round in document["rounds"] for match in round["matches"]]


def endings(document):
    return [(match["ending"], match["winner"]) for match in matches(document)]


def points(document):
    """In the order of the ranks."""
    return [(line["account"], line["points"]) for line in document["standings"]]


async def next_turn(player):
    async with asyncio.timeout(PATIENCE):
        while True:
            for turn in await player.turns(5):
                if turn["prompt"]:
                    return turn


async def say(word, first, second):
    """Both come to their duel, and the first ends it."""
    await second.turns()
    turn = await next_turn(first)
    return await first.tell("act", turn["room"], prompt=turn["prompt"], action={"event": "say", "word": word})


async def _play(player):
    while True:
        # The server may be killed at any moment, and a prompt is safe to answer twice.
        with suppress(aiohttp.ClientError):
            for turn in (await player.call("GET", "me/turns?wait=5"))[1].get("turns", ()):
                if turn["prompt"]:
                    move = {"prompt": turn["prompt"], "action": turn["actions"][-1]}
                    await player.call("POST", f"rooms/{turn['room']}/act", json=move)
        await asyncio.sleep(0.01)


@asynccontextmanager
async def playing(*players):
    """They know of nothing but their turns."""
    tasks = [asyncio.create_task(_play(player)) for player in players]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def check_against_results(document, stored):
    """`stored` has the room, the account and the place of every result. Each is one pairing's, and its point counts."""
    winners = {f"{room:016x}": account for room, account, place in stored if place == 1}
    played = [match for match in matches(document) if match["ending"] != "bye"]
    assert {match["match"]: match["winner"] for match in played} == winners and len(played) == len(winners)
    assert len({frozenset(player["account"] for player in match["players"]) for match in played}) == len(played)
    for line in document["standings"]:
        assert line["wins"] == list(winners.values()).count(line["account"])
