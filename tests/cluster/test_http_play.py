"""HTTP play on two real nodes, where each request may come to either."""

import asyncio

from tests.cluster.test_deployment import deployed_nginx
from tests.support.callers import callers, match, play_out, until_polls, waiting
from tests.support.live import NIM, Site
from tests.support.services import running


async def test_rooms_searches_and_polls_are_served_by_any_node_and_outlast_a_kill(cluster, tmp_path):
    one, two = await cluster.add(2, games=(NIM,))
    ana, ben = await callers(one, two)

    await ana.ok("POST", "search", game="nim")
    assert await ana.on(two).is_queued()
    assert await ana.on(two).refused("POST", "search") == (400, "already_searching")
    assert await ana.on(two).ok("DELETE", "search") == {}
    assert not await ana.is_queued()
    await ana.ok("POST", "search", game="nim")
    polls = [await waiting(ana.on(two)), await waiting(ben.on(one))]
    await ben.ok("POST", "search", game="nim")
    for poll in polls:
        await poll
    [room] = await ben.rooms()
    ended = await play_out(room["room"], ana, ben)
    for player in ana.on(two), ben.on(one):
        assert [turn["result"] for turn in await player.turns()] == [ended["result"]]
    assert await ana.turns() == []

    [eve] = await callers(one)
    poll = await waiting(eve)
    await eve.on(two).ok("POST", "logout")
    await asyncio.wait([poll])
    assert "unauthorized" in str(poll.exception())

    # This room is on the first node.
    document = await match(ana, ben)
    poll = await waiting(ben)
    await ana.act(document)
    await ben.act(*await poll)
    [document] = await ana.turns()

    # The kill takes longer to mend than this nginx waits for any other route.
    with running(deployed_nginx(tmp_path, cluster.nodes, patience="1s")) as nginx:
        front = Site(f"http://127.0.0.1:{nginx.port}", cluster.stack)
        url, headers = f"{front.url}/api/me/turns?wait=50", {"Authorization": f"Bearer {ben.token}"}
        polls = []
        # nginx takes the nodes in turn.
        for node in one, two:
            polls.append(asyncio.ensure_future(front.http.get(url, headers=headers)))
            await until_polls(node, 1)
        await one.kill()
        [turn] = await ana.on(two).turns(25)
        assert (turn["prompt"], turn["view"]) == (document["prompt"], document["view"])
        moved = await ana.on(two).act(turn)
        lost, kept = await asyncio.gather(*polls)
        assert (lost.status, kept.status) == (502, 200)
        assert [turn["view"] for turn in (await kept.json())["turns"]] == [moved["view"]]
        lost.close()

    poll = await waiting(ana.on(two))
    await two.stop()
    assert await poll == []
