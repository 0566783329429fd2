"""Players who keep sitting down at tables with stakes, betting and going again, through any trouble."""

import asyncio
from contextlib import suppress
from random import Random

from tests.cluster.nodes import OPERATOR, until
from tests.cluster.tables import Mishap, Traveller
from tests.support.live import ROOT
from tests.support.pot import PURSE

POT = ROOT / "tests/support/pot.py"
PLAYERS = 3

# One statement sees the profiles and the stakes as they were at one moment.
_TOTALS = f"""
    SELECT coalesce(sum((data::json->>'chips')::int - {PURSE}), 0) + (SELECT coalesce(sum(amount), 0) FROM stakes),
           coalesce(sum((data::json->>'taken')::int), 0),
           coalesce(sum((data::json->>'returned')::int), 0) + (SELECT count(*) FROM stakes)
    FROM profiles WHERE game = 'pot'"""


def check_chips(cluster):
    """Gives how many stakes have been taken."""
    ((made, taken, accounted_for),) = cluster.query(_TOTALS)
    assert made == 0, f"{made} chips were made"
    assert taken == accounted_for, f"{taken} stakes were taken, and {accounted_for} are returned or stored"
    return taken


async def close_tables(cluster):
    """Close those that are still open, after which all chips must be in profiles. Gives how many stakes were taken."""

    async def all_is_returned():
        for (code,) in cluster.query("SELECT code FROM rooms WHERE game = 'pot' AND closed_at IS NULL"):
            await cluster.nodes[0].post("/api/operator/close", OPERATOR, code=code)
        return not cluster.query("SELECT id FROM stakes")

    await until(all_is_returned)
    return check_chips(cluster)


class PotTable:
    """Its players do not mind what becomes of a request. The database alone shows whether chips were lost."""

    def __init__(self, number, random):
        self.number, self.random = number, random
        self.public = number % 2
        self.choice = {"game": "pot", "options": {"buy_in": 5 + number}}  # so each table has its own queue
        self.code = None
        self.moves = 0

    async def invite(self, cluster):
        names, nodes = [f"gambler{self.number}.{n}" for n in range(PLAYERS)], cluster.nodes
        self.players = [Traveller(name, await nodes[0].guest(name), nodes, Random(name)) for name in names]
        for player in self.players:
            cluster.stack.push_async_callback(player.close)

    async def play_until(self, over):
        async def play(player):
            while not over.is_set():
                await player.connect()
                with suppress(Mishap):
                    await self.visit(player)
                await asyncio.sleep(self.random.uniform(0.1, 0.5))
            await player.close()

        await asyncio.gather(*map(play, self.players))

    async def visit(self, player):
        await self.sit_down(player)
        for _ in range(self.random.randint(1, 6)):
            await asyncio.sleep(self.random.uniform(0.1, 0.5))
            move = self.random.choices([("bet", 2), ("collect",), ("finish",), ("abort",)], [20, 10, 1, 1])[0]
            outcome = await self.send(player, *move)
            self.moves += outcome == "ok"
        # The others just go, and leave their seat behind.
        if self.random.random() < 0.7:
            await self.send(player, "leave")

    async def sit_down(self, player):
        if self.public:
            await player.must("search_game", self.choice)
            await player.must("join", (await player.hear("found_game"))["code"])
        elif self.code is None or await self.send(player, "join", self.code) != "ok":
            await player.must("create_game", self.choice)
            self.code = (await player.hear("create_game"))["code"]
        if not self.public:
            await self.send(player, "start_game")

    async def send(self, player, *event):
        outcome = await player.send(*event)
        assert outcome not in ("server_error", "room_set_aside"), f"{event}: {outcome}"
        return outcome
