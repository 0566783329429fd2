"""A stake is taken on its room's node, wherever its player's socket is."""

import json

from tests.cluster.gamblers import POT, check_chips
from tests.cluster.nodes import until


async def test_a_player_on_another_node_pays_in_order_and_is_paid_after_the_rooms_node_is_killed(cluster):
    one, two = await cluster.add(2, games=[POT])
    ana, token = await one.player("ana"), await two.guest("ben")
    code, ben = await one.match("pot", ana), await two.raw(token)

    async def has_chips(node, chips):
        return (await node.call("GET", "/pot/purse", token))[1] == {"chips": chips}

    assert await has_chips(two, 100)
    # None waits for the one before.
    events = [["join", code], ["bet", 3], ["leave"], ["join", code], ["bet", 1]]
    for number, event in enumerate(events):
        await ben.ws.send_str(f"42{number}{json.dumps(event)}")
    assert [await ben.ack(number) for number in range(len(events))] == [None] * len(events)
    assert (ben.view["purse"], ben.view["stack"], check_chips(cluster)) == (87, 9, 3)
    await until(lambda: has_chips(two, 87))
    too_dear = {"game": "pot", "options": {"buy_in": 88}}
    assert await (await two.player("ben", token)).refused("search_game", too_dear) == "too_poor"

    await one.kill()

    async def has_left():
        answer = await ben.send("leave")
        assert answer is None or answer["code"] in ("unavailable", "interrupted"), answer
        return answer is None

    await until(has_left)
    assert (await has_chips(two, 96), check_chips(cluster)) == (True, 3)
