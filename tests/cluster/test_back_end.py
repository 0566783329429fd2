"""Webhooks, arranged rooms, profiles and rooms that are set aside, whichever node is asked."""

import asyncio

from tests.back_end.receiver import receiving
from tests.back_end.steps import POT, WAGES, Operator
from tests.back_end.test_profiles import add_coins, read, work
from tests.cluster.nodes import until
from tests.support.callers import callers, match, play_out
from tests.support.databases import refuse_inserts, rows
from tests.support.live import NIM, eventually

BOTH = [{"account": 1}, {"account": 2}]


async def test_another_node_sends_what_a_killed_one_owed_and_lists_its_rooms_of_a_missing_game(cluster):
    async with receiving() as receiver:
        receiver.status = 503
        [first] = await cluster.add(1, "--only", "nim,pot", *receiver.flags, games=(NIM, POT))
        [second] = await cluster.add(1, "--only", "pot", *receiver.flags, games=(POT,))
        players, operator = await callers(first, first), Operator(second)
        ended = await match(*players)
        await play_out(ended["room"], *players)
        running = await match(*players)
        assert (await operator.ok("GET", "set-aside"))["count"] == 0
        await first.kill()
        receiver.status = 200
        assert await operator.call("POST", "webhooks/resend", json={}) == (200, {"count": 3})
        assert [seat["account"] for seat in (await receiver.event("ended", ended["room"]))["seats"]] == [1, 2]

        async def is_set_aside():
            return (await operator.ok("GET", f"set-aside?code={running['room']}"))["rooms"]

        [room] = await until(is_set_aside)
        assert (room["cause"], room["closes_at"]) == ("the game nim is not loaded", None)
        await first.start()

        async def is_back():
            return not await is_set_aside()

        await until(is_back)
        await play_out(running["room"], *players)
        await eventually(lambda: len(receiver.taken) == 4)
        assert len({webhook_id for webhook_id, _ in receiver.attempts}) == 4


async def test_a_back_end_may_call_any_node(cluster):
    nodes = await cluster.add(2, "--only", "pot,wages,magcarp", "--no-rate-limits", games=(POT, WAGES))
    operators = first, second = [Operator(node) for node in nodes]
    ana, ben = await callers(*nodes)
    socket = await nodes[1].socket("p1", ben.token)

    # One key, on both nodes at once.
    for number in range(4):
        order = {"game": "pot", "seats": BOTH, "key": f"table {number}"}
        answers = await asyncio.gather(*(operator.ok("POST", "rooms", **order) for operator in operators))
        [code] = {answer["room"] for answer in answers}
        assert sorted(answer["opened"] for answer in answers) == [False, True]
    assert cluster.query("SELECT count(*) FROM rooms WHERE game = 'pot'") == [(4,)]
    assert (await first.ok("GET", "profile?game=pot&account=2"))["profile"]["chips"] == 60
    await eventually(lambda: code in socket.rooms)
    assert len(await ana.rooms()) == 4

    # A room that is set aside is on one of them.
    for operator in operators:
        mend = refuse_inserts(cluster.database, "matches", int(answers[0]["match"], 16))
        finish = {"prompt": (await ana.tell("join", code))["prompt"], "action": {"event": "finish"}}
        assert (await ana.refused("POST", f"rooms/{code}/act", **finish))[1] == "room_set_aside"
        rows(cluster.database, f"{mend}; DROP FUNCTION refuse")
        assert await operator.ok("POST", "set-aside/retry", code=code) == {"cause": None}
        assert (await operator.refusal("POST", "set-aside/close", code=code))[1] == "not_set_aside"

    # All rooms of this game belong on one node.
    for operator in operators:
        code = (await operator.ok("POST", "rooms", game="magcarp", seats=BOTH))["room"]
        owners = cluster.query("SELECT DISTINCT node FROM claims WHERE name IN (%s, 'game:magcarp')", code)
        assert len(owners) == 1
        assert (
            "no option 'x'"
            in (await operator.refusal("POST", "rooms", game="magcarp", seats=BOTH, options={"x": 1}))[2]
        )

    await asyncio.gather(work(ana, 5), *(add_coins(operator, 100) for operator in operators * 4))
    assert (await read(second))["profile"]["coins"] == 805
    await add_coins(second, 1000)
    assert (await match(ana, game="wages"))["view"] == {"coins": 1805}
