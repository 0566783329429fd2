"""Open tables, a game's own clock and its audiences, across nodes and through the loss of one."""

import asyncio
import time
from collections import Counter

from tests.cluster.nodes import until
from tests.support.live import ROOT, eventually

PUPPETS = ROOT / "tests/cluster/puppets.py"
OPEN = {"game": "open", "options": {"policy": {"max_timeouts": None, "return_seconds": None}}}


async def search(player):
    async def is_taken():
        answer = await player.send("search_game", OPEN)
        assert answer is None or answer["code"] in ("unavailable", "interrupted"), answer
        return answer is None

    player.clear()
    await until(is_taken)


async def sit(player):
    code = (await player.take("found_game"))["code"]
    await player.ok("join", code)
    return code


async def seat_all(*players):
    """They search at once, and all are sent somewhere before any of them joins."""
    await asyncio.gather(*map(search, players))
    await asyncio.gather(*(player.take("found_game") for player in players))
    return await asyncio.gather(*map(sit, players))


async def fill_tables(dying, one, two):
    """Gives two full tables with their players, one on the node with the queues and one on another."""
    tables = []
    for home in one, dying:
        first, second = await home.player("first"), await home.player("second")
        [code, _] = await seat_all(first, second)
        assert (await home.metrics())['gameserver_rooms{game="open"}'] == 1
        latecomers = [await node.player("late") for node in (one, two)]
        assert await seat_all(*latecomers) == [code, code]
        tables.append((code, latecomers))
    return tables


async def check_audiences(speaker, hearer, outsider, watcher, word):
    """The speaker has seat 0, and the hearer seat 1."""
    everybody = speaker, hearer, outsider, watcher
    for player in everybody:
        player.events.clear()
    await speaker.ok("aside", {"hearers": {0: [1]}, "tell": [1], "emit": [1]})
    await speaker.ok("chat", word)
    await outsider.ok("chat", "the end")
    await eventually(lambda: all("the end" in str(player.seen("chat")) for player in everybody))
    heard = [[line["msg"] for line in player.seen("chat")] for player in everybody]
    assert heard == [[word, "the end"], ["0 whispers", word, "the end"], ["the end"], ["the end"]]
    assert [player.seen("game_event") for player in everybody] == [[], [{"name": "rolled", "data": {"by": 0}}], [], []]


async def match_time(player):
    """Makes a move, and gives its `ctx.now` between two readings of the wall clock."""
    moves = len(player.view["calls"])

    async def moves_now():
        before = time.monotonic()
        return await player.send("aside", {}) is None and before

    before = await until(moves_now)
    await eventually(lambda: len(player.view["calls"]) > moves)
    return before, player.view["calls"][-1][2], time.monotonic()


async def test_tables_clocks_and_audiences_span_nodes_and_outlast_the_one_with_the_queues(cluster):
    cluster.env["PYTHONPATH"] = str(ROOT)
    (dying,) = await cluster.add(1, games=[PUPPETS])  # so it holds the queues
    one, two = await cluster.add(2, games=[PUPPETS])
    (kept, at_kept), (lost, at_lost) = await fill_tables(dying, one, two)

    # One who waits gets the seat that frees on another node, and it is kept from a stranger with the code.
    waiting, stranger = await two.player("waiting"), await one.player("stranger")
    await search(waiting)
    await at_kept[0].ok("leave")
    await waiting.take("found_game")
    assert await stranger.refused("join", kept) == "room_full"
    assert await sit(waiting) == kept

    ana, ben, cat, eve = [await node.player(name) for node, name in zip((dying, one, two, two), "abce", strict=True)]
    clocked = await dying.match("clocked", ana, ben, cat)
    await eve.ok("watch", clocked)
    await check_audiences(ana, ben, cat, eve, "before")
    earliest, began, latest = await match_time(ben)
    await ben.ok("aside", {"alarms": [began + 4], "deadlines": {0: began + 5}})
    for player in waiting, *at_lost:
        await player.ok("leave")
    await asyncio.sleep(3)
    killed_at = time.monotonic()
    await dying.kill()

    # The takeover, which takes at least 4 s, is given back. The time before it is not, to within 2 s.
    _, resumed, after = await match_time(ben)
    assert killed_at - latest - 2 < resumed - began < after - earliest - 3.5
    # The clock runs on without the player whose node was lost.
    await eventually(lambda: ["move", 0, began + 5] in ben.view["calls"])
    assert ["alarm", None, began + 4] in ben.view["calls"]
    ana = await two.player("a", ana.token)
    await ana.ok("join", clocked)
    await check_audiences(ana, ben, cat, eve, "after")

    # Both tables are found by the queues' new node, and only those for whom they have no seat get a third.
    codes = Counter(await seat_all(*[await node.player("new") for node in (one, two, one, two, one, two)]))
    assert (codes.pop(kept), codes.pop(lost), list(codes.values())) == (1, 2, [3])
