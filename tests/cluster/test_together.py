"""What players see of a healthy cluster: one server."""

import asyncio

import pytest
import socketio

from gameserver.storage import formats
from tests.cluster.nodes import OPERATOR, until
from tests.games.magcarp.calls import MOVE
from tests.support.live import eventually


async def test_rooms_and_queues_are_the_same_from_every_node(cluster):
    one, two, three = await cluster.add(3)
    assert cluster.query("SELECT version_num FROM alembic_version") == [(formats.current(),)]

    ana, ben, eve = await one.player("ana"), await two.player("ben", transports=["polling"]), await three.player("eve")
    code = await one.match("ledger", ana, ben)
    assert await eve.refused("join", code) == "already_started"
    assert await eve.refused("join", "ZZZ") == "unknown_room"
    await eve.ok("watch", f" {code.lower()} ")
    for mark in range(40):  # none waits for the one before
        await ben.sio.emit("write", mark)
    await ben.ok("chat", "hello")
    assert await ben.refused("write", "x") == "bad_argument"
    assert await ben.refused("create_game") == "already_in_room"
    await eventually(lambda: ana.view["marks"] == ben.view["marks"] == eve.view["marks"] == list(range(40)))
    await eventually(lambda: {"msg": "hello", "owner": "ben"} in eve.seen("chat"))
    assert (await one.metrics())["gameserver_visitors"] == 2

    await eve.ok("leave")
    await ben.ok("leave")
    await asyncio.gather(*(player.ok("search_game", {"game": "tictactoe"}) for player in (ben, eve)))
    (found,) = {(await player.take("found_game"))["code"] for player in (ben, eve)}
    for player in (ben, eve):
        player.clear()
        await player.ok("join", found)
    await eventually(lambda: "board" in ben.view and "board" in eve.view)

    makers = [await node.raw(await node.guest()) for node in (one, two, three) for _ in range(30)]
    assert await asyncio.gather(*(maker.send("create_game") for maker in makers)) == [None] * 90
    assert len({maker.last("create_game")["code"] for maker in makers}) == 90


async def test_accounts_and_the_operator_reach_every_node(cluster):
    one, two = await cluster.add(2)
    token = await one.account("ana")
    ana, ben = await two.player("ana", token), await one.player("ben")
    assert (await two.call("GET", "/api/me", token))[0] == 200
    assert (await one.post("/api/logout", token))[0] == 200
    assert (await two.call("GET", "/api/me", token))[0] == 401
    await ana.take("disconnect")
    with pytest.raises(socketio.exceptions.ConnectionError):
        await two.player("ana", token)

    eve = await two.player("eve")
    code = await one.match("ledger", ben, eve)
    status = (await two.call("GET", "/api/operator/status?find=ledger", OPERATOR))[1]
    assert (status["nodes"], [room["code"] for room in status["rooms"]]) == (2, [code])
    assert (await two.call("GET", "/api/operator/status"))[0] == 401
    assert (await two.post("/api/operator/ban", OPERATOR, account=status["rooms"][0]["players"][0]["account"]))[
        0
    ] == 200
    await ben.take("disconnect")
    await eve.take("game_cancelled")
    await eve.ok("create_game")
    assert (await one.post("/api/operator/close", OPERATOR, code=eve.last("create_game")["code"]))[0] == 200
    await eventually(lambda: len(eve.seen("game_cancelled")) == 2)


async def test_a_magcarp_bot_has_one_arena_and_one_rate_limit_and_outlasts_the_arenas_node(cluster):
    (first,) = await cluster.add(1)
    (second,) = await cluster.add(1)
    team = {"X-Auth-Token": (await second.post("/api/teams", name="ana"))[1]["token"]}

    def move(node):
        return node.call("POST", MOVE, headers=team, json={"transports": []})

    answers = await asyncio.gather(*(move(node) for node in (first, second) * 5))
    assert sorted(status for status, _ in answers) == [200] * 5 + [429] * 5
    (fleet,) = {tuple(carpet["id"] for carpet in body["transports"]) for status, body in answers if status == 200}

    watcher = await second.player("eve")
    games = (await second.call("GET", "/api/games"))[1]["games"]
    await watcher.ok("watch", next(game["standing"] for game in games if game["name"] == "magcarp"))
    await first.stop()

    async def desert():
        status, body = await move(second)
        return status == 200 and body

    assert tuple(carpet["id"] for carpet in (await until(desert))["transports"]) == fleet
    await eventually(lambda: len(watcher.seen("start_game")) == 2)
    seen = len(watcher.seen("snapshot"))
    await eventually(lambda: len(watcher.seen("snapshot")) > seen + 2)
