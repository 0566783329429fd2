"""Sockets of protocol 2, whose rooms are on other nodes. A private room is on the node of its creator's socket."""

import asyncio

import pytest
import pytest_asyncio

from tests.cluster.nodes import OPERATOR, account_at, clustered
from tests.support.live import NIM, ROOT, eventually
from tests.support.notebook import LAST, move_in

pytestmark = pytest.mark.asyncio(loop_scope="module")

GAMES = [ROOT / "tests/support" / name for name in ("notebook.py", "race.py")]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def nodes(tmp_path_factory, postgres):
    async with clustered(tmp_path_factory.mktemp("cluster"), postgres) as cluster:
        yield await cluster.add(2, "--no-rate-limits", games=GAMES)


async def write(player, code, mark):
    await player.ok("act", move_in(player.rooms[code], "prompt", mark))


async def has_marks(player, code, *marks):
    await eventually(lambda: player.rooms[code]["view"].get("marks") == list(marks))
    await player.agrees(code)


async def test_one_socket_is_in_rooms_on_two_nodes_with_players_of_both_protocols(nodes):
    one, two = nodes
    ana, ben, old = await one.socket("Ana"), await two.socket("Ben"), await two.player("Old")
    near, far = await ana.match("notebook", old), await ben.match("notebook", ana)
    await old.ok("write", {"mark": 1})
    await asyncio.gather(write(ana, near, 2), write(ana, far, 3))
    await has_marks(ana, near, 1, 2)
    await has_marks(ben, far, 3)
    await eventually(lambda: old.view["marks"] == [1, 2])
    await ana.tell("chat", far, text="hi")
    assert await ben.take("chat") == {"room": far, "seat": 1, "name": "Ana", "text": "hi"}
    await ana.close()
    await eventually(lambda: ben.rooms[far]["seats"][1]["away"])


async def test_a_search_seats_an_accounts_sockets_on_every_node_and_they_all_get_the_rematch(nodes):
    one, two = nodes
    ana, ben = await one.socket("Ana"), await two.socket("Ben")
    everyone = ana, ben, await two.socket("Ana", ana.token), await one.socket("Ben", ben.token)
    for player in ana, ben:
        await player.ok("search_game", {"game": "notebook"})
    [code] = await eventually(lambda: ana.rooms)
    for socket in everyone:
        await socket.sees(code, phase="playing")
    first = ana.rooms[code]["match"]
    await write(everyone[2], code, LAST)
    for socket in everyone:
        result = (await socket.sees(code, phase="finished"))["result"]
        assert [type(line["rating_change"]) for line in result] == [float, float]
    for player in ana, ben:
        await player.tell("rematch", code)
    for socket in everyone:
        again = await socket.sees(code, phase="playing", view={"marks": [], "paid": [1, 1]})
        assert again["match"] != first and again["gone"] is None
    await write(ben, code, 1)
    await has_marks(everyone[2], code, 1)


@pytest.mark.parametrize("called", [0, 1])
async def test_a_ban_on_any_node_reaches_the_sockets_on_every_node(nodes, called):
    one, two = nodes
    ana, ben, cy = await one.socket("Ana"), await one.socket("Ben"), await two.socket("Cy")
    codes = [await ben.match("notebook", ana), await cy.lobby("notebook", ana)]
    other_tab = await two.socket("Ana", ana.token)
    for code in codes:
        await other_tab.tell("join", code)
    account = await account_at(one, codes[0], 1)
    assert (await nodes[called].post("/api/operator/ban", OPERATOR, account=account))[0] == 200
    for socket in ana, other_tab:
        await socket.take("disconnect")
        gone = [(change["room"], change["gone"]) for change in socket.seen("room") if change.get("gone")]
        assert sorted(gone) == [(code, "banned") for code in sorted(codes)]
    await eventually(lambda: len(cy.rooms[codes[1]]["seats"]) == 1)


async def test_a_socket_whose_token_is_revoked_on_another_node_is_not_told_of_a_ban(nodes):
    one, two = nodes
    ana = await one.socket("Ana")
    code = await ana.lobby("notebook")
    assert (await two.post("/api/logout", ana.token))[0] == 200
    await ana.take("disconnect")
    assert ana.rooms[code]["gone"] is None


async def runs(player, seq, x):
    await player.sio.emit("input", {"seq": seq, "forward": True})
    await eventually(lambda: player.seen("snapshot") and player.entities["1"]["x"] == x)


async def test_a_realtime_room_on_another_node_streams_by_the_socket(nodes):
    one, two = nodes
    ana, ben = await one.socket("Ana"), await two.socket("Ben")
    code = await ana.match("race", ben)
    await runs(ben, 1, 1)
    await ben.sio.emit("input", {"seq": 2})
    assert (await ben.take("input_refused"))["code"] == "bad_argument"
    assert await ben.refused("get_udp_ticket") == "no_udp"
    assert await ben.refused("create_game", {"game": "race"}) == "already_in_room"
    left, created = await asyncio.gather(ben.send("leave", {"room": code}), ben.send("create_game", {"game": "race"}))
    assert (left, created.keys()) == ({}, {"room"})
    await ana.tell("leave", code)
    await ben.tell("leave", created["room"])


@pytest.mark.parametrize("how", ["kill", "stop"])
async def test_when_the_node_of_its_rooms_goes_a_socket_gets_each_again_or_is_told_that_it_is_out(nodes, how):
    one, two = nodes
    cluster = one.cluster
    [going] = await cluster.add(1, "--no-rate-limits", games=[*GAMES, NIM])
    host, ana, ben = await going.socket("Host"), await one.socket("Ana"), await two.socket("Ben")
    played, finished = await host.match("notebook", ana), await host.match("notebook", ana)
    lobby, race = await host.lobby("notebook", ana), await host.match("race", ana)
    unknown_elsewhere = await host.match("nim", ana)
    kept = await ana.match("notebook", host)
    await ben.tell("watch", played)
    await write(ana, played, 1)
    await write(ana, finished, LAST)
    moves = [move_in(ana.rooms[played], "prompt", 2), move_in(ana.rooms[played], "id", 3)]
    ana.clear()

    if how == "kill":
        going.freeze()
    answers = [asyncio.create_task(ana.send("act", move)) for move in moves]
    await getattr(going, how)()
    codes = {answer.get("code") for answer in await asyncio.gather(*answers)}
    assert codes <= {"interrupted", "unavailable"} | ({None} if how == "stop" else set())

    def renewed():
        return {change["room"] for change in ana.seen("room") if change.get("whole")}

    await eventually(lambda: renewed() == {played, finished, lobby, race})
    for move in moves:
        assert await ana.send("act", move) == {}
    await eventually(lambda: sorted(ben.rooms[played]["view"]["marks"]) == [1, 2, 3])
    assert (await ana.agrees(played))["view"] == (await ben.agrees(played))["view"]
    assert await eventually(lambda: ana.rooms[unknown_elsewhere]["gone"]) == "set_aside"
    await eventually(lambda: ana.rooms[lobby]["seats"][0]["away"])

    assert bool(host.seen("restarting")) == (how == "stop")
    await eventually(lambda: ana.rooms[kept]["seats"][1]["away"])

    host = await two.socket("Host", host.token)
    for code in finished, race, kept:
        await host.tell("join", code)
    await write(host, kept, 1)
    await has_marks(ana, kept, 1)
    await runs(ana, 1, 1)
    for player in host, ana:
        await player.tell("rematch", finished)
        await player.tell("leave", race)
    await ana.sees(finished, phase="playing")
    await cluster.whole()
