"""Real sockets, and a real server in this process."""

import sqlite3
from contextlib import closing

import pytest

from gameserver.netcode.replica import Replica, read_header
from tests.cluster.nodes import OPERATOR, account_at
from tests.support.datagrams import Peer
from tests.support.live import ROOT, eventually, serving


@pytest.fixture
async def site(tmp_path):
    games = [ROOT / "tests/support" / name for name in ("nim.py", "race.py")]
    async with serving(tmp_path, game_files=games, operator_token=OPERATOR, udp_port=0) as site:
        yield site


@pytest.mark.parametrize("transport", ["websocket", "polling"])
async def test_a_banned_player_is_told_so_in_each_room_before_the_socket_closes(site, transport):
    ana, ben = await site.socket("Ana", transport=transport), await site.socket("Ben")
    played, watched = await ana.match("nim", ben), await ben.lobby("nim")
    await ana.tell("watch", watched)
    assert (await site.post("/api/operator/ban", OPERATOR, account=await account_at(site, played, 0)))[0] == 200
    await ana.take("disconnect")
    assert [change["room"] for change in ana.seen("room") if change.get("gone") == "banned"] == [played, watched]
    await ben.sees(played, gone="too_few")


def refuse_updates(folder, table, condition):
    with closing(sqlite3.connect(folder / "test.db")) as other:
        other.execute(
            f"CREATE TRIGGER no BEFORE UPDATE ON {table} WHEN {condition} BEGIN SELECT RAISE(ABORT, 'no'); END"
        )


async def test_a_ban_that_is_not_stored_is_not_told(site, tmp_path, caplog):
    ana = await site.socket("Ana")
    code = await ana.lobby("nim")
    refuse_updates(tmp_path, "accounts", "NEW.banned_at IS NOT NULL")
    assert (await site.post("/api/operator/ban", OPERATOR, account=await account_at(site, code, 0)))[0] >= 500
    assert (await ana.agrees(code))["gone"] is None


async def test_a_room_that_the_database_refuses_is_gone_and_the_sockets_other_room_goes_on(site, tmp_path, caplog):
    ana, ben = await site.socket("Ana"), await site.socket("Ben")
    refused, other = await ana.lobby("nim", ben), await ana.match("nim", ben)
    refuse_updates(tmp_path, "rooms", f"NEW.code = '{refused}' AND NEW.snapshot != OLD.snapshot")
    assert await ana.refusal("start_game", refused) == "room_set_aside"
    for player in ana, ben:
        assert (await player.sees(refused, gone="set_aside"))["phase"] == "lobby"
    await ana.act(other)
    await ben.act(other)


async def test_a_realtime_room_runs_beside_a_turn_room_on_one_socket(site):
    ana, ben = await site.socket("Ana"), await site.player("Ben")
    turns = await ana.match("nim", await site.socket("Cy"))
    code = await ana.match("race", ben)
    await ana.sio.emit("input", {"seq": 1, "forward": True})
    await ana.sio.emit("input", {"seq": 2, "forward": "yes"})
    await ana.act(turns)
    await eventually(lambda: all(each.seen("snapshot") and each.entities["0"]["x"] == 1 for each in (ana, ben)))
    assert (ana.replica.seq, (await ana.take("input_refused"))["code"]) == (1, "bad_argument")
    await ana.sio.emit("confirm", tick := ana.replica.tick)
    await eventually(lambda: read_header(ana.last("snapshot")).base == tick)
    await ana.sio.emit("ping", 7)
    assert await ana.take("pong") == 7
    await ana.agrees(code)


async def bound_peer(site, player):
    answer = await player.ok("get_udp_ticket")
    peer = Peer(answer["port"])
    site.stack.callback(peer.socket.close)
    peer.send(answer["ticket"], "bind", None)
    return peer, (await peer.read())[2]


async def position_after(peer, seq):
    replica = Replica()
    while replica.seq != seq:
        replica.apply((await peer.read())[2])
    return replica.confirmed["0"]["x"]


async def test_datagrams_carry_one_realtime_room_and_nothing_of_the_next(site):
    ana = await site.socket("Ana")
    assert await ana.refused("get_udp_ticket") == "not_in_room"
    first = await ana.match("race")
    peer, key = await bound_peer(site, ana)
    for seq, forward in (1, True), (1, True), (2, "yes"), (3, True):
        peer.send(key, "input", {"seq": seq, "forward": forward})
    assert await position_after(peer, 3) == 2
    assert (await ana.take("input_refused"))["code"] == "bad_argument"

    await ana.tell("leave", first)
    ana.clear()
    await ana.match("race")
    peer.send(key, "input", {"seq": 4, "forward": True})
    await eventually(lambda: len(ana.seen("snapshot")) > 2)
    peer, key = await bound_peer(site, ana)
    peer.send(key, "input", {"seq": 1, "forward": False})
    assert await position_after(peer, 1) == -1
