import pytest

from tests.support.datagrams import Peer
from tests.support.live import eventually, serving


@pytest.fixture
async def match(tmp_path):
    async with serving(tmp_path, udp_port=0) as site:
        ana, ben = await site.player("Ana"), await site.player("Ben")
        assert await ana.refused("get_udp_ticket") == "not_in_room"
        await site.match("skirmish", ana, ben)
        answer = await ana.ok("get_udp_ticket")
        peers = [Peer(answer["port"]) for _ in range(2)]
        for peer in peers:
            site.stack.callback(peer.socket.close)
        yield ana, answer["ticket"], *peers


async def ticks_pass(player, count=3):
    goal = len(player.seen("snapshot")) + count
    await eventually(lambda: len(player.seen("snapshot")) >= goal)


async def test_a_ticket_binds_one_address_and_a_stranger_gets_no_reply(match):
    ana, ticket, own, stranger = match
    own.send(ticket, "bind", None)
    _, event, key = await own.read()
    for junk in b"", b"\xff", b"[" * 1000, b"x" * 5000, b'["", "ping", 1]':
        stranger.socket.send(junk)
    stranger.send(ticket, "bind", None)
    stranger.send(key, "input", {"seq": 99, "dx": 1})
    own.send(key, "leave", None)
    await ticks_pass(ana)
    assert (event, ana.last("snapshot")["seq"]) == ("bound", 0)
    assert stranger.heard_nothing() and own.heard_nothing()  # no stream until the key has come back
    own.send(key, "input", {"seq": "broken"})
    own.send(key, "input", {"seq": 7, "dx": 1})
    while (await own.read())[2]["seq"] != 7:
        pass


async def test_after_a_silence_snapshots_go_by_the_socket(match, monkeypatch):
    monkeypatch.setattr("gameserver.transports.udp.SILENCE_SECONDS", 0.2)
    ana, ticket, own, _ = match
    await ticks_pass(ana)
    own.send(ticket, "bind", None)
    key = (await own.read())[2]
    own.send(key, "ping", 5)
    while await own.read() != [key, "pong", 5]:
        pass
    sent = ana.last("snapshot")["tick"]
    await eventually(lambda: ana.last("snapshot")["tick"] > sent + 10)
    assert (await own.read())[1] == "snapshot"


async def test_an_expired_ticket_binds_nothing(match, monkeypatch):
    monkeypatch.setattr("gameserver.transports.udp.TICKET_SECONDS", 0)
    ana, replaced, own, _ = match
    for ticket in (await ana.ok("get_udp_ticket"))["ticket"], replaced:
        own.send(ticket, "bind", None)
    await ticks_pass(ana)
    assert own.heard_nothing()


async def test_udp_is_off_by_default(site):
    assert await (await site.player("Ana")).refused("get_udp_ticket") == "no_udp"
