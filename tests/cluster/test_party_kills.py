"""A party with stakes, whose players are on two nodes that are killed in turn."""

from tests.cluster.nodes import until
from tests.support.live import ROOT, eventually

TUG = {"game": "tug"}


async def test_a_party_outlives_the_node_of_its_queue_and_then_that_of_its_lobby(cluster):
    nodes = await cluster.add(2, games=(ROOT / "tests/support/tug.py",))
    fuse = cluster.folder / "fuse"

    async def searching(node):
        return (await node.metrics())["gameserver_searching"]

    async def is_queued(node):
        return await searching(node) == 2

    async def joins(player, argument):
        async def is_accepted():
            answer = await player.send("join", argument)
            assert not answer or answer["code"] in ("unavailable", "interrupted"), answer
            return not answer

        await until(is_accepted)

    async def return_to_lobby(player, node):
        back = await node.socket(player.name, player.token, returns=True)
        await joins(back, {"room": lobby, "returning": True})
        return back

    scout = await nodes[0].socket("Scout")
    await scout.ok("search_game", TUG)
    first, second = nodes if await searching(nodes[0]) else reversed(nodes)
    await scout.ok("stop_searching")

    ana, ben = await second.socket("Ana", returns=True), await first.socket("Ben", returns=True)
    loadout = {"fuse": str(fuse)}
    lobby = await ana.lobby("tug", loadout=loadout)
    await ben.tell("join", lobby, loadout=loadout)
    await ana.tell("search_together", lobby)
    await until(lambda: is_queued(first))
    await first.kill()
    ben = await return_to_lobby(ben, second)
    await until(lambda: is_queued(second))

    # The match is opened on the lobby's node, which dies as the first of the party pays for a seat there.
    await first.start()
    await cluster.whole()
    fuse.touch()
    rivals = [await first.player(name) for name in ("Cy", "Di")]
    for rival in rivals:
        await rival.sio.emit("search_game", TUG)
    await second.process.wait()
    ana, ben = await return_to_lobby(ana, first), await return_to_lobby(ben, first)
    [code] = await eventually(lambda: ana.rooms.keys() - {lobby})
    for rival in rivals:
        await joins(await first.player(rival.name, rival.token), code)
    match = await ben.sees(code, phase="playing")
    teams = {seat["name"]: seat["team"] for seat in match["seats"]}
    assert teams["Ana"] == teams["Ben"] != teams["Cy"] == teams["Di"]

    await ben.act(code)
    await ana.sees(code, phase="finished")
    purses = [(await first.call("GET", "/tug/purse", player.token))[1] for player in (ana, ben, *rivals)]
    assert purses == [200, 200, 0, 0]
    assert cluster.query("SELECT * FROM stakes") == []
