"""Nobody without a seat sees the present world of a game that delays its spectators."""

import pytest

from gameserver.game.faults import PluginError
from gameserver.testing import Table
from tests.support.datagrams import Peer
from tests.support.hideout import Hideout
from tests.support.live import ROOT, eventually, serving
from tests.support.protocol2 import match, sockets
from tests.support.world import World


def watched(**options):
    """A match with one player, and a spectator on each protocol."""
    world = World(Hideout)
    code, [player] = match(world, 1, "hideout", options=options)
    old, [new] = world.player("old"), sockets(world, 1)
    old.ok("watch", code)
    new.tell("watch", code)
    return world, code, player, (old, new)


def test_spectators_get_the_world_late_and_the_score_at_once():
    world, _, player, (old, new) = watched()
    world.wait(2)
    for fan in old, new:
        assert fan.entities == {"score": {"points": 8}, "delay": {"kind": "delay", "seconds": 2, "tick": None}}
    world.wait(3)
    delayed = {"flare12": {"text": ""}, "score": {"points": 20}, "delay": {"kind": "delay", "seconds": 2, "tick": 12}}
    assert old.entities == delayed | {"1": {"x": 12.1, "heading": 0}}
    assert new.entities == delayed | {"1": {"x": 12, "heading": 0}}
    assert (new.replica.tick, new.replica.shape_of("1").blends) == (20, {"heading": "angle"})
    assert player.entities.keys() == {"1", "flare20", "secret", "score"}


def test_a_hidden_world_appears_when_the_match_is_over():
    world, _, _, fans = watched(delay=None, ticks=40)
    world.wait(9.75)
    for fan in fans:
        assert fan.entities == {"score": {"points": 39}, "delay": {"kind": "delay", "seconds": None, "tick": None}}
        assert "flare" not in str(fan.events)
    world.wait(0.25)
    assert [fan.entities.keys() for fan in fans] == [{"1", "flare40", "score"}] * 2


def test_a_pause_a_fault_and_a_restart_show_nothing_newer(caplog):
    world, code, player, fans = watched()
    world.wait(5)
    player.tell("pause_game", code, paused=True)
    world.wait(10)
    latecomer = world.player("late")
    latecomer.ok("watch", code)
    assert [fan.entities["delay"]["tick"] for fan in (*fans, latecomer)] == [12] * 3
    player.tell("pause_game", code, paused=False)
    player.ok("input", {"seq": 1, "fail": True})
    world.wait(1)
    assert "told to fail" in caplog.text
    assert [fan.entities["delay"]["tick"] for fan in fans] == [16] * 2
    world.restart(Hideout)
    latecomer.connect().ok("watch", code)
    assert latecomer.entities.keys() == {"score", "delay"}


@pytest.mark.parametrize("protocol", [1, 2])
@pytest.mark.parametrize("way_out", ["leave", "removed"])
def test_a_player_who_is_out_gets_no_more_of_the_present(protocol, way_out):
    world, code, *_ = watched()
    other = world.player("other") if protocol == 1 else sockets(world, 1)[0]
    room = code if protocol == 1 else {"room": code}
    other.ok("join", room)
    world.wait(5)
    if way_out == "leave":
        other.ok("leave", *([room] if protocol == 2 else []))
    else:
        world.hub.unseat(other.account, world.now)
    world.wait(1)
    other.ok("watch", room)
    world.wait(0.25)
    assert other.entities.keys() == {"1", "flare17", "score", "delay"}
    assert not any(f"flare{tick}" in str(other.events) for tick in range(21, 26))


def test_a_delay_that_changes_takes_effect_with_the_next_tick():
    table = Table(Hideout, 1, options={"delay": 0})
    seen = []
    for delay in 0, 1, 3, 0.5, 0:
        table.state.options.delay = delay
        table.advance(2)
        seen.append([name for name in table.net(None).replica.confirmed if name.startswith("flare")])
    assert seen == [["flare8"], ["flare12"], ["flare12"], ["flare30"], ["flare40"]]


def test_ticks_of_a_large_world_are_left_out_of_the_delay():
    table = Table(Hideout, 1, options={"ballast": 450_000})
    ticks = set()
    for _ in range(20):
        table.advance(0.25)
        ticks.add(table.net(None).replica.confirmed["delay"]["tick"])
    assert ticks == {None, 1, 5, 9}


def test_a_delay_that_is_no_time_is_the_games_fault(caplog):
    with pytest.raises(PluginError, match="spectator_delay gave -1"):
        Table(Hideout, 1, options={"delay": -1}).advance(1)


async def test_datagrams_and_the_rooms_document_hide_it_too(tmp_path):
    async with serving(tmp_path, game_files=[ROOT / "tests/support/hideout.py"], udp_port=0) as site:
        player, fan = await site.socket("ana"), await site.player("fan")
        code = await player.match("hideout", options={"delay": None})
        await fan.ok("watch", code)
        ticket = await fan.ok("get_udp_ticket")
        peer = Peer(ticket["port"])
        site.stack.callback(peer.socket.close)
        peer.send(ticket["ticket"], "bind", None)
        _, _, key = await peer.read()
        peer.send(key, "ping", 1)
        while (datagram := await peer.read())[1] != "snapshot":
            pass
        assert datagram[2]["entities"].keys() == {"score", "delay"}
        await eventually(lambda: "flare" in str(player.events))
        assert "flare" not in str(await site.call("GET", f"/api/rooms/{code}", fan.token))
