"""Sleeping rooms on a real server: waking by a command, by a timer and by the operator."""

import asyncio

from gameserver.rooms.timing import Timing
from tests.support.live import eventually, serving

OPERATOR = "an-operator-token-for-tests"


async def sleeping_match(site):
    """Gives the code, the players, and the stones that were left."""
    players = [await site.player(name) for name in ("ana", "ben")]
    code = await site.match("nim", *players)
    await players[0].ok("take", 2)
    for player in players:
        await player.close()
    await eventually(lambda: not site.server.core.hub.holds(code))
    return code, players, players[0].view["stones"]


async def test_events_keep_their_order_while_a_room_wakes_and_a_start_loads_none(tmp_path, database_url):
    async with serving(tmp_path, database=database_url, timing=Timing(sleep=0.01)) as site:
        matches = [await sleeping_match(site) for _ in range(5)]
    # Here they must not fall asleep again between waking and the join, however slow the machine is.
    async with serving(tmp_path, database=database_url) as site:
        metrics = await site.metrics()
        assert (metrics['gameserver_rooms{game="nim"}'], metrics["gameserver_sleeping_rooms"]) == (5, 5)

        async def come_back(code, players, stones):
            ben = await site.player("ben", players[1].token)
            await ben.sio.emit("join", code)
            await ben.ok("take", 1)
            assert ben.view["stones"] == stones - 1

        await asyncio.gather(*(come_back(*match) for match in matches))
        metrics = await site.metrics()
        assert (metrics['gameserver_rooms{game="nim"}'], metrics["gameserver_sleeping_rooms"]) == (5, 0)


async def test_leave_reaches_a_sleeping_room(tmp_path):
    async with serving(tmp_path, timing=Timing(sleep=0.01)) as site:
        code, (ana, _), _ = await sleeping_match(site)
    async with serving(tmp_path) as site:
        ana = await site.player("ana", ana.token)
        await ana.ok("leave")
        assert await ana.refused("join", code) in ("seat_lost", "unknown_room")


async def test_its_timer_wakes_it(tmp_path, database_url, monkeypatch):
    monkeypatch.setattr("gameserver.hub.registry.SOON_SECONDS", 0.1)
    async with serving(tmp_path, database=database_url, timing=Timing(sleep=0.01, abandon=2)) as site:
        code, (ana, _), _ = await sleeping_match(site)
        hub = site.server.core.hub
        assert hub.statistics().sleeping == 1
        await eventually(lambda: hub.statistics().rooms["nim"] == 0)
        assert await (await site.player("ana", ana.token)).refused("join", code) == "unknown_room"


async def test_the_operator_finds_closes_and_empties_sleeping_rooms(tmp_path):
    async with serving(tmp_path, operator_token=OPERATOR, timing=Timing(sleep=0.01)) as site:

        async def find(text):
            return (await site.call("GET", f"/api/operator/status?find={text}", OPERATOR))[1]["rooms"]

        (closed, _, _), (emptied, (ana, _), _) = [await sleeping_match(site) for _ in range(2)]
        assert {room["code"] for room in await find("ANA")} == {closed, emptied}
        [room] = await find(emptied.lower())
        assert [(player["name"], player["here"]) for player in room["players"]] == [("ana", False), ("ben", False)]
        assert (await site.post("/api/operator/close", OPERATOR, code=closed))[0] == 200
        assert (await site.post("/api/operator/remove", OPERATOR, account=room["players"][0]["account"]))[0] == 200
        ana = await site.player("ana", ana.token)
        assert [await ana.refused("join", code) for code in (closed, emptied)] == ["unknown_room"] * 2


async def test_sleeping_rooms_count_against_their_account(tmp_path, monkeypatch):
    monkeypatch.setattr("gameserver.hub.capacity.MAX_ROOMS_PER_ACCOUNT", 1)
    async with serving(tmp_path, timing=Timing(sleep=0.01)) as site:
        _, (ana, _), _ = await sleeping_match(site)
        ana, host = await site.player("ana", ana.token), await site.player("host")
        await host.ok("create_game")
        refusals = await ana.refused("create_game"), await ana.refused("join", host.last("create_game")["code"])
        assert refusals == ("too_many_rooms", "too_many_rooms")


async def test_at_that_limit_a_sleeping_game_against_bots_makes_way(tmp_path, database_url, monkeypatch):
    monkeypatch.setattr("gameserver.hub.capacity.MAX_ROOMS_PER_ACCOUNT", 1)
    async with serving(tmp_path, database=database_url, timing=Timing(sleep=0.2, grace=0.1)) as site:
        ana = await site.player("ana")
        for event in "create_game", "add_bot", "start_game":
            await ana.ok(event)
        code = ana.last("create_game")["code"]
        await ana.close()
        await eventually(lambda: not site.server.core.hub.holds(code))
        await (await site.player("ana", ana.token)).ok("create_game")
        assert await (await site.player("eve")).refused("watch", code) == "unknown_room"


async def test_a_burst_of_events_is_taken_whole_though_each_new_room_needs_a_read(tmp_path):
    async with serving(tmp_path, timing=Timing(sleep=0.01)) as site:
        await sleeping_match(site)
        raw = await site.raw(await site.guest())
        for _ in range(200):
            await raw.ws.send_str('42["create_game"]')
            await raw.ws.send_str('42["leave"]')
        assert (await raw.send("get_room"))["code"] == "not_in_room"
        assert len(raw.seen("create_game")) == 200
