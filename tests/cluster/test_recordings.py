import asyncio

from tests.cluster.nodes import OPERATOR, until
from tests.games.magcarp.calls import MOVE
from tests.recordings.reading import download, worlds_in


async def test_the_arenas_recording_outlasts_its_node_with_no_tick_lost_or_doubled(cluster):
    (first,) = await cluster.add(1)
    (second,) = await cluster.add(1)
    team = {"X-Auth-Token": (await second.post("/api/teams", name="ana"))[1]["token"]}
    assert (await second.call("POST", MOVE, headers=team))[0] == 200

    async def has_more_parts_than(count):
        return len(await asyncio.to_thread(cluster.query, "SELECT DISTINCT part FROM recording_pieces")) > count

    await until(lambda: has_more_parts_than(0))
    await first.kill()
    await until(lambda: has_more_parts_than(1))
    assert (await second.call("GET", "/api/recordings/magcarp-1"))[0] == 404
    code = (await second.call("GET", "/api/worlds"))[1]["active"]["room"]
    assert (await second.post("/api/operator/close", OPERATOR, code=code))[0] == 200
    worlds = worlds_in(await download(second, "magcarp-1"))
    assert list(worlds) == list(range(min(worlds), max(worlds) + 1))
    assert {world["t0"]["name"] for world in worlds.values()} == {"ana"}
