"""The operator lists the rooms that are set aside, and retries or closes them."""

import asyncio

import pytest

from gameserver.hub import quarantine
from gameserver.rooms.timing import Timing
from tests.back_end.steps import Operator, operated
from tests.cluster.nodes import until
from tests.support.callers import callers, match, play_out
from tests.support.databases import refuse_inserts, rows
from tests.support.pot import Pot
from tests.support.world import World


async def refused_at_its_end(site, database):
    """Gives the code, the player, and the statement after which the database takes the result."""
    [ana] = await callers(site)
    document = await match(ana, game="pot")
    code, mend = document["room"], refuse_inserts(database, "matches", int(document["match"], 16))
    for chips in 1, 2:
        document = await ana.tell("act", code, prompt=document["prompt"], action={"event": "bet", "chips": chips})
    finish = {"prompt": document["prompt"], "action": {"event": "finish"}}
    assert (await ana.refused("POST", f"rooms/{code}/act", **finish))[1] == "room_set_aside"
    return code, ana, mend


async def test_a_room_that_the_database_refused_plays_on_after_a_retry_with_every_move(tmp_path, database_url):
    async with operated(tmp_path, database=database_url) as site:
        operator = Operator(site)
        code, ana, mend = await refused_at_its_end(site, database_url)
        [room] = (await operator.ok("GET", f"set-aside?code={code.lower()}&game=pot"))["rooms"]
        assert room["cause"].startswith("the database refused it: ") and "not this one" in room["cause"]
        assert room["closes_at"] == pytest.approx(room["since"] + 7 * 24 * 3600)
        for query in "game=nim", "code=%00", "game=%00":
            assert await operator.ok("GET", f"set-aside?{query}") == {"count": 0, "rooms": []}

        rows(database_url, mend)
        retries = await asyncio.gather(*(operator.call("POST", "set-aside/retry", json={"code": code}) for _ in "ab"))
        assert sorted(status for status, _ in retries) == [200, 404] and (200, {"cause": None}) in retries
        assert (await operator.ok("GET", "set-aside"))["count"] == 0
        assert (await operator.refusal("POST", "set-aside/close", code=code))[1] == "not_set_aside"
        document = await ana.tell("join", code)
        assert document["view"]["pot"] == 3
        assert (await ana.tell("act", code, prompt=document["prompt"], action={"event": "finish"}))["result"]


async def test_closing_one_returns_its_stakes_and_tells_the_back_end(tmp_path, database_url, receiver):
    async with operated(tmp_path, database=database_url, **receiver.settings) as site:
        operator = Operator(site)
        code, ana, _ = await refused_at_its_end(site, database_url)
        await operator.ok("POST", "set-aside/close", code=code)
        assert (await operator.ok("GET", "profile?game=pot&account=1"))["profile"]["chips"] == 100
        assert (await receiver.event("cancelled", code))["reason"] == "set_aside"
        assert (await ana.refused("POST", f"rooms/{code}/join"))[1] == "unknown_room"
        for typed in code, "\0":
            assert (await operator.refusal("POST", "set-aside/retry", code=typed))[1] == "not_set_aside"


async def test_rooms_of_a_game_that_is_left_out_are_listed_awake_or_asleep_and_wait_for_it(tmp_path, database_url):
    async with operated(tmp_path, database=database_url, timing=Timing(sleep=0.01, visit=0.01)) as site:
        ana, ben = await callers(site, site)
        awake = (await match(ana, ben))["room"]
        order = {"game": "nim", "seats": [{"account": 1}, {"account": 2}], "wait_seconds": 0}
        asleep, unwanted = [(await Operator(site).ok("POST", "rooms", **order))["room"] for _ in range(2)]

        async def both_sleep():
            codes = rows(database_url, "SELECT code FROM rooms WHERE wake_at IS NOT NULL")
            return {(asleep,), (unwanted,)} <= set(codes)

        await until(both_sleep)

    async with operated(tmp_path, database=database_url, only=["pot"]) as site:
        operator, cause = Operator(site), "the game nim is not loaded"
        listed = (await operator.ok("GET", "set-aside"))["rooms"]
        expected = dict.fromkeys([awake, asleep, unwanted], (cause, None))
        assert {room["code"]: (room["cause"], room["closes_at"]) for room in listed} == expected
        await operator.ok("POST", "set-aside/close", code=unwanted)
        assert await ana.on(site).rooms() == []
        assert await operator.ok("POST", "set-aside/retry", code=asleep) == {"cause": cause}
        assert (await operator.ok("GET", "set-aside"))["count"] == 2

    async with operated(tmp_path, database=database_url) as site:
        assert (await Operator(site).ok("GET", "set-aside"))["count"] == 0
        assert {room["room"] for room in await ana.on(site).rooms()} == {awake, asleep}
        await play_out(awake, ana.on(site), ben.on(site))


def test_the_seven_days_begin_only_when_the_game_is_back():
    class Newer(Pot):
        version = 2

    world = World(Pot)
    code, _ = world.match(2, "pot")
    world.restart()
    world.wait(3 * quarantine.KEEP_SECONDS)
    world.restart(Newer)
    world.wait(quarantine.KEEP_SECONDS - 10)
    assert world.codes() == [code]
    world.wait(20)
    assert world.codes() == []
