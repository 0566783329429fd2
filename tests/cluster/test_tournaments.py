"""A tournament goes on whichever node is asked, and whichever is lost."""

from tests.support.callers import callers
from tests.support.live import NIM
from tests.tournaments.steps import RESULTS, Cup, check_against_results, endings, playing


async def test_it_outlasts_the_node_that_has_its_rooms(cluster):
    [first] = await cluster.add(1, "--only", "nim", games=(NIM,))
    [second] = await cluster.add(1, "--only", "nim", games=(NIM,))
    players = await callers(*[second] * 6)

    # The first node has the room of a match that a withdrawal on the second decides.
    cup = await Cup.started(second, *players[:2], game="nim")
    await cup.open_match(1)
    await players[0].ok("POST", f"{cup.path}/withdraw")
    assert endings(await cup.finished()) == [("forfeit", 2)]
    assert [turn["gone"] for turn in await players[1].turns(10)] == ["forfeit"]

    cup = await Cup.started(second, *players, game="nim")
    async with playing(*players):
        await cup.until(lambda document: document["round"] > 1)
        await first.kill()
        document = await cup.finished()
    check_against_results(document, cluster.query(RESULTS))
    assert sum(line["points"] for line in document["standings"]) == 15
    assert cluster.query("SELECT count(*) FROM rooms") == [(15,)]
