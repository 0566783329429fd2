"""What the operator has been told is done stays done, whatever becomes of the server or the room."""

import asyncio

import pytest

from gameserver.game.refusals import Rejected
from gameserver.rooms.timing import Timing
from tests.back_end.steps import POT, Operator, operated
from tests.back_end.test_set_aside import refused_at_its_end
from tests.cluster.nodes import OPERATOR, until
from tests.support.callers import callers, match
from tests.support.databases import refuse_inserts, rows
from tests.support.live import spawned


@pytest.mark.parametrize(("route", "seated"), [("remove", [(1,)]), ("ban", [(1,)]), ("close", [])])
async def test_a_change_to_a_room_is_stored_before_its_answer(tmp_path, database_url, monkeypatch, route, seated):
    async with operated(tmp_path, database=database_url) as site:
        ana, ben = await callers(site, site)
        code = (await ana.ok("POST", "rooms", game="nim"))["room"]
        await ben.tell("join", code)
        writer = site.server.core.writer
        write = writer.write

        async def write_late(batch):
            await asyncio.sleep(0.3)
            return await write(batch)

        monkeypatch.setattr(writer, "write", write_late)
        await Operator(site).ok("POST", route, **{"code": code} if route == "close" else {"account": 2})
        assert rows(database_url, "SELECT account FROM seats") == seated


@pytest.mark.parametrize("route", ["remove", "close"])
async def test_a_change_that_the_database_refuses_is_not_called_done(tmp_path, database_url, route):
    async with operated(tmp_path, database=database_url) as site:
        document = await match(*await callers(site), game="pot")
        refuse_inserts(database_url, "journal", int(document["match"], 16))
        fields = {"code": document["room"]} if route == "close" else {"account": 1}
        assert (await Operator(site).refusal("POST", route, **fields))[1] == "room_set_aside"


async def players_of(caller, code):
    return [seat["name"] for seat in (await caller.tell("join", code))["seats"] if seat["holder"] == "player"]


@pytest.mark.parametrize("is_set_aside", [False, True])
async def test_a_room_that_missed_a_ban_puts_the_account_out_as_it_is_loaded(tmp_path, database_url, is_set_aside):
    flags = "--game", POT, "--only", "pot", "--database", database_url, "--operator-token", OPERATOR
    async with spawned(tmp_path, *flags) as site:
        ana, ben = await callers(site, site)
        lobby, table = (await ana.ok("POST", "rooms", game="pot"))["room"], (await match(ana, game="pot"))["room"]
        for code in lobby, table:
            await ben.tell("join", code)
    if is_set_aside:
        async with operated(tmp_path, database=database_url, only=["nim"]) as site:
            await Operator(site).ok("POST", "ban", account=2)
    else:
        # This is what a kill between storing the ban and unseating leaves.
        rows(database_url, "INSERT INTO sanctions VALUES (2, 'ban', '', 0, NULL)")
    async with operated(tmp_path, database=database_url) as site:
        assert [await players_of(ana.on(site), code) for code in (lobby, table)] == [["p0"], ["p0"]]
        assert (await Operator(site).ok("GET", "profile?game=pot&account=2"))["profile"]["chips"] == 100


async def test_a_retry_puts_out_an_account_that_was_banned_meanwhile(tmp_path, database_url):
    async with operated(tmp_path, database=database_url) as site:
        code, _, mend = await refused_at_its_end(site, database_url)
        await Operator(site).ok("POST", "ban", account=1)
        rows(database_url, mend)
        await Operator(site).ok("POST", "set-aside/retry", code=code)
        assert rows(database_url, "SELECT * FROM seats") == []


async def test_a_ban_holds_though_a_room_cannot_be_woken_and_reaches_it_as_it_wakes(tmp_path, monkeypatch):
    async def refuse(self, code):
        raise Rejected("unavailable")

    async def sleeps():
        return rows(f"sqlite:///{tmp_path}/test.db", "SELECT code FROM rooms WHERE wake_at IS NOT NULL")

    async with operated(tmp_path, timing=Timing(sleep=0.01, visit=0.01)) as site:
        ana, ben = await callers(site, site)
        order = {"game": "nim", "seats": [{"account": 1}, {"account": 2}], "wait_seconds": 0}
        code = (await Operator(site).ok("POST", "rooms", **order))["room"]
        await until(sleeps)
        with monkeypatch.context() as patch:
            patch.setattr("gameserver.runtime.single_node.SingleNode.wake", refuse)
            await Operator(site).ok("POST", "ban", account=2)
        assert await ben.refused("GET", "me/rooms") == (403, "banned")
        assert [room["room"] for room in await ana.rooms()] == [code]
        # An arranged room that has lost a player is cancelled.
        assert (await ana.refused("POST", f"rooms/{code}/join"))[1] == "unknown_room"
