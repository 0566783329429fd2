"""Sleeping rooms, outages and shares of the rooms, across nodes."""

import asyncio

from gameserver.hub.hosted_room import read_entry
from gameserver.rooms.commands import Recover
from tests.cluster.nodes import OPERATOR, until, writes
from tests.support.live import eventually


async def test_a_sleeping_room_has_no_owner_and_wakes_on_whichever_node_is_asked(cluster):
    first, second = await cluster.add(2)
    matches = []
    for _ in range(3):
        ana, ben = await first.player("ana"), await second.player("ben")
        matches.append((await first.match("ledger", ana, ben), ana, ben))
        await writes(ben, 1)
        await asyncio.gather(ana.close(), ben.close())

    async def all_asleep():
        counts = [await node.metrics() for node in (first, second)]
        totals = [
            sum(each[name] for each in counts)
            for name in ('gameserver_rooms{game="ledger"}', "gameserver_sleeping_rooms")
        ]
        return totals == [3, 3] and not cluster.query(
            "SELECT name FROM claims JOIN rooms ON code = name AND game = 'ledger'"
        )

    await until(all_asleep)
    await first.kill()
    (played, ana, ben), (left, leaver, _), (closed, *_) = matches
    ana, ben = await second.player("ana", ana.token), await second.player("ben", ben.token)
    await asyncio.gather(ana.ok("join", played), ben.ok("join", played))
    await writes(ana, 2)
    assert ana.view["marks"] == [1, 2]

    await (await second.player("ana", leaver.token)).ok("leave")
    await until(lambda: closes(second, closed))
    late = await second.player("late")
    assert [await late.refused("watch", code) for code in (left, closed)] == ["unknown_room"] * 2


async def closes(node, code):
    status, answer = await node.post("/api/operator/close", OPERATOR, code=code)
    return status == 200 or answer["code"] == "unknown_room"


async def test_a_timer_wakes_a_sleeping_room_and_a_takeover_gives_back_only_the_outage(cluster):
    (dying,) = await cluster.add(1)
    (other,) = await cluster.add(1)
    ana, ben, cat, dan = [await dying.player(name) for name in ("ana", "ben", "cat", "dan")]
    asleep, awake = await dying.match("ledger", ana, ben), await dying.match("ledger", cat, dan)
    await asyncio.gather(ana.close(), ben.close())
    await eventually(lambda: cluster.query("SELECT 1 FROM rooms WHERE code = %s AND wake_at IS NOT NULL", asleep))
    await dying.kill()
    # As if its hour had passed.
    cluster.query("UPDATE rooms SET slept_at = slept_at - 3600, wake_at = wake_at - 3600 WHERE code = %s", asleep)
    await eventually(lambda: cluster.query("SELECT 1 FROM rooms WHERE code = %s AND closed_at IS NOT NULL", asleep))

    cat = await other.player("cat", cat.token)

    async def rejoins():
        return await cat.send("join", awake) is None

    await until(rejoins)
    entries = cluster.query("SELECT entry FROM journal JOIN rooms ON id = room WHERE code = %s ORDER BY seq", awake)
    [outage] = [command for _, command in (read_entry(row[0]) for row in entries) if isinstance(command, Recover)]
    # The node stood still for the 4 s that it takes to evict it. The cluster as a whole had no outage.
    assert outage.restarted and 3.5 < outage.seconds < 15


async def test_one_who_never_joins_waits_though_the_match_ran_on_another_node_than_the_queue(cluster):
    (holder,) = await cluster.add(1)
    (other,) = await cluster.add(1)
    ana, ghost, ben = await other.player("ana"), await other.player("ghost"), await holder.player("ben")
    for player in ana, ghost:
        await player.ok("search_game", {"game": "ledger"})
    code = (await ghost.take("found_game"))["code"]
    await ghost.ok("join", code)
    assert (await other.metrics())['gameserver_rooms{game="ledger"}'] == 1
    await ghost.ok("leave")
    await ana.ok("join", code)
    await ana.take("game_cancelled")
    for player in ghost, ben, ana:
        player.clear()
        await player.ok("search_game", {"game": "ledger"})
    assert await ben.take("found_game") == await ana.take("found_game")
    assert ghost.seen("found_game") == []
