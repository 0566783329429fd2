"""Parties and changes to accounts, on two real nodes."""

import asyncio

from tests.support.callers import Caller
from tests.support.live import ROOT, eventually


async def test_parties_on_two_nodes_meet_and_a_name_goes_to_one_of_two_who_ask_at_once(cluster):
    one, two = await cluster.add(2, games=(ROOT / "tests/support/relay_race.py",))
    ana, ben = await one.socket("Ana"), await two.socket("Ben")
    cy, di = await two.socket("Cy"), await one.socket("Di")

    async def upgrade(node, player, name):
        form = {"name": name, "email": f"{player.name}@example.com", "password": "secret-1"}
        return (await node.post("/api/me/upgrade", player.token, **form))[1].get("code", "")

    assert (await Caller(two, ana.token).ok("GET", "me"))["email"] is None
    assert await upgrade(one, ana, "Ana") == ""
    assert (await Caller(two, ana.token).ok("GET", "me"))["email"] == "Ana@example.com"
    rivals = [await one.socket("Eve"), await two.socket("Fay")]
    answers = await asyncio.gather(upgrade(one, rivals[0], "Zoe"), upgrade(two, rivals[1], "Z0e"))
    assert sorted(answers) == ["", "name_taken"]

    # Each node has a lobby with a player from the other, and one of them has the queue.
    for leader, friend in (ana, ben), (cy, di):
        await leader.tell("search_together", await leader.lobby("relayrace", friend))
    for player in ana, ben, cy, di:
        [code] = await eventually(lambda rooms=player.rooms: [code for code in rooms if rooms[code]["public"]])
        match = await player.sees(code, phase="playing")
    teams = {seat["name"]: seat["team"] for seat in match["seats"]}
    assert teams["Ana"] == teams["Ben"] != teams["Cy"] == teams["Di"]
