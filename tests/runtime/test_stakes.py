"""Stakes on real servers: events that wait for them, copies of profiles, refused writes and kills."""

import asyncio
import json
import threading
from contextlib import asynccontextmanager

import pytest

from gameserver.runtime import stakes
from gameserver.storage import profiles
from tests.support.databases import refuse_inserts, rows
from tests.support.live import PATIENCE, ROOT, eventually, serving, spawned
from tests.support.pot import PURSE

POT = ROOT / "tests/support/pot.py"
# It dies as a player with this name joins, which is after their stake has been taken.
FATAL_POT = """
import os, signal
from tests.support import pot

class Fatal(pot.Pot):
    def on_join(self, state, seat, ctx):
        if ctx.names[seat] == "fatal":
            os.kill(os.getpid(), signal.SIGKILL)
        super().on_join(state, seat, ctx)
"""


@pytest.fixture(autouse=True)
def patient_transactions(monkeypatch):
    """On a busy machine even a quick hook can take longer than a transaction waits."""
    monkeypatch.setattr(profiles, "TRANSACTION_WAIT_SECONDS", PATIENCE)


def stored(url):
    """Each profile's chips by its owner's name, and the amounts of the stakes."""
    named = rows(url, "SELECT name, data FROM profiles JOIN accounts ON id = account")
    amounts = rows(url, "SELECT amount FROM stakes ORDER BY amount")
    return {name: json.loads(data)["chips"] for name, data in named}, [amount for (amount,) in amounts]


async def cached_chips(site, player):
    return json.loads((await site.server.core.accounts.holder(player.token)).profiles["pot"])["chips"]


@asynccontextmanager
async def held_after_taking(site):
    """The next stake is stored, and its join waits until the block ends. It gives an event that is set by then."""
    runtime, taken, may_go_on = site.server.core.stakes, asyncio.Event(), asyncio.Event()

    async def take(*arguments):
        del runtime.take
        stake = await runtime.take(*arguments)
        taken.set()
        await may_go_on.wait()
        return stake

    runtime.take = take
    yield taken
    may_go_on.set()


async def test_events_keep_their_order_and_copies_of_the_profile_follow_each_stake(tmp_path, database_url):
    async with serving(tmp_path, database=database_url, game_files=[POT]) as site:
        ana, ben = [await site.player(name) for name in ("ana", "ben")]
        ben_again = await site.raw(ben.token)
        code = await site.match("pot", ana, ben)
        assert (await cached_chips(site, ben), ben.view["purse"]) == (90, 90)
        await ana.ok("bet", 4)
        await ben.ok("collect")
        await ben.ok("leave")
        assert (await cached_chips(site, ben), stored(database_url)) == (104, ({"ana": 90, "ben": 104}, [6]))

        # None waits for the one before, and the last table takes every chip that he has.
        all_in = {"game": "pot", "options": {"buy_in": 103}}
        events = [["join", code], ["bet", 1], ["leave"], ["create_game", all_in], ["start_game"]]
        for number, event in enumerate(events):
            await ben_again.ws.send_str(f"42{number}{json.dumps(event)}")
        assert [await ben_again.ack(number) for number in range(len(events))] == [None] * len(events)
        assert stored(database_url) == ({"ana": 90, "ben": 0}, [7, 103])

        for event, argument in [("search_game", {"game": "pot"}), ("create_game", {"game": "pot"}), ("join", code)]:
            assert await ben.send(event, argument) == {"code": "too_poor", "error": "You need 10 chips"}
        await ben_again.send("leave")
        await ben.ok("search_game", {"game": "pot"})
        assert stored(database_url) == ({"ana": 90, "ben": 103}, [7])


async def test_a_stake_that_no_room_claims_goes_back_and_none_does_while_a_room_may(
    tmp_path, database_url, monkeypatch
):
    monkeypatch.setattr(stakes, "POLL_SECONDS", 3600)
    async with serving(tmp_path, database=database_url, game_files=[POT]) as site:
        core = site.server.core
        ana, ben, cat, dan, eve = [await site.player(name) for name in ("ana", "ben", "cat", "dan", "eve")]
        code = await site.match("pot", ana)

        async with held_after_taking(site) as taken:
            joining = asyncio.create_task(ben.ok("join", code))
            await taken.wait()
            assert not await core.stakes._catch_up(retry_all=True)
        await joining
        assert stored(database_url) == ({"ana": 90, "ben": 90}, [10, 10])

        # The socket closes.
        async with held_after_taking(site) as taken:
            await cat.sio.emit("join", code)
            await taken.wait()
            await cat.close()
            await eventually(lambda: len(core.roster) == 4)
        await eventually(lambda: stored(database_url)[0]["cat"] == PURSE)
        assert len(core.hub.find(code).room.seats) == 2

        # Somebody else takes the last seat.
        async with held_after_taking(site) as taken:
            joining = asyncio.create_task(dan.refused("join", code))
            await taken.wait()
            await eve.ok("join", code)
        assert await joining == "room_full"
        # His next event waits until the stake is back.
        assert (await dan.refused("get_room"), stored(database_url)[0]["dan"]) == ("not_in_room", PURSE)

        # The database refuses the join, so the room is set aside with the stakes that it had.
        await eve.ok("leave")
        refuse_inserts(database_url, "seats", core.hub.find(code).id)
        assert await dan.refused("join", code) == "room_set_aside"
        assert await dan.refused("get_room") == "not_in_room"
        assert stored(database_url) == ({"ana": 90, "ben": 90, "cat": PURSE, "dan": PURSE, "eve": PURSE}, [10, 10])


async def test_hooks_that_hang_or_raise_stop_nobody_else_and_lose_nothing(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(stakes, "POLL_SECONDS", 0.05)
    url, unstuck = f"sqlite:///{tmp_path}/test.db", threading.Event()
    async with serving(tmp_path, game_files=[POT]) as site:
        ana, ben = [await site.player(name) for name in ("ana", "ben")]
        code, game = await site.match("pot", ana), site.server.core.plugins["pot"].game
        with monkeypatch.context() as patch:
            patch.setattr(profiles, "TRANSACTION_WAIT_SECONDS", 0.25)
            game.take_stake = lambda *_: unstuck.wait(PATIENCE)
            assert await asyncio.gather(ben.refused("join", code), ana.ok("bet", 1)) == ["game_error", None]
        unstuck.set()
        assert "take_stake ran for more than 0.25 s" in caplog.text

        game.return_stake = lambda *_: 1 / 0
        await ana.ok("leave")
        assert stored(url) == ({"ana": 90}, [10])
        del game.return_stake
        await eventually(lambda: stored(url) == ({"ana": PURSE}, []))


async def test_a_sigkill_between_a_stake_and_its_join_loses_no_chip(tmp_path):
    (tmp_path / "fatal.py").write_text(FATAL_POT)
    url = f"sqlite:///{tmp_path}/test.db"
    async with spawned(tmp_path, "--database", url, "--game", "fatal.py", env={"PYTHONPATH": str(ROOT)}) as site:
        ana, ben, fatal = [await site.player(name) for name in ("ana", "ben", "fatal")]
        code = await site.match("pot", ana, ben)
        await ben.ok("bet", 3)
        await fatal.sio.emit("join", code)
        assert await site.process.wait() == -9
    assert stored(url) == ({"ana": 90, "ben": 90, "fatal": 90}, [7, 10, 13])

    async with serving(tmp_path, game_files=[POT]) as site:
        ana = await site.player("ana", ana.token)
        await ana.ok("join", code)
        assert stored(url) == ({"ana": 90, "ben": 90, "fatal": PURSE}, [7, 13])
        await ana.ok("finish")
        assert stored(url) == ({"ana": 103, "ben": 97, "fatal": PURSE}, [])
