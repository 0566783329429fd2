"""The traps of Socket.IO servers, against real sockets."""

import asyncio
import json
import socket

import aiohttp
import pytest
import socketio

from tests.support.live import eventually, serving

POLL = "/socket.io/?EIO=4&transport=polling"


async def polling(site, token=None):
    """The address of a long-polling session, signed in by header if there is a token."""
    async with site.http.get(site.url + POLL, headers={"Authorization": f"Bearer {token}"}) as reply:
        url = f"{site.url}{POLL}&sid={json.loads((await reply.text())[1:])['sid']}"
    if token:
        await push(site, url, "40")
        assert (await poll(site, url))[0].startswith("40{")
    return url


async def push(site, url, *packets):
    async with site.http.post(url, data="\x1e".join(packets)) as reply:
        return reply.status


async def poll(site, url):
    async with site.http.get(url) as reply:
        return (await reply.text()).split("\x1e") if reply.status == 200 else reply.status


def websocket_of(url):
    return url.replace("transport=polling", "transport=websocket")


@pytest.mark.parametrize("transports", [["websocket"], ["polling"], ["polling", "websocket"]])
async def test_python_clients_play_on_every_transport(site, transports):
    players = [await site.player(name, transports=transports) for name in ("ana", "ben")]
    await site.match("tictactoe", *players)
    for turn, cell in enumerate([0, 3, 1, 4, 2]):
        await players[turn % 2].ok("mark", cell)
    assert (await players[1].take("game_ended"))["winners"] == ["ana"]
    assert players[0].sio.transport() == transports[-1]


@pytest.mark.parametrize("auth", [None, {"token": "wrong"}, {"token": 5}, {"token": "é"}, ["token"]])
async def test_no_valid_token_no_connection(site, auth):
    client = socketio.AsyncClient(reconnection=False, handle_sigint=False)
    errors = []
    client.on("connect_error", errors.append)
    with pytest.raises(socketio.exceptions.ConnectionError):
        await client.connect(site.url, auth=auth, transports=["websocket"], wait_timeout=20)
    assert errors[0]["data"]["code"] == "unauthorized"


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ('["no_such_event"]', "unknown_event"),
        ('["connect",{"a":1}]', "unknown_event"),
        ('["disconnect"]', "unknown_event"),
        ('["join",{"code":[]}]', "bad_argument"),
        ('["play_card",{"slot":0}]', "not_in_room"),
        ('["join","AB', "bad_request"),
        ('["chat",NaN]', "bad_request"),
        ('["chat",1e999]', "bad_request"),
        (r'["chat","\ud800"]', "bad_request"),
        ("[]", "bad_request"),
        ("[7]", "bad_request"),
        ('{"a":1}', "bad_request"),
        pytest.param("[" * 8000 + "]" * 8000, "bad_request", id="deep"),
        pytest.param(json.dumps(["chat", "x" * 17_000]), "too_large", id="large"),
    ],
)
async def test_every_bad_event_is_acknowledged_and_the_socket_lives(site, body, code):
    raw = await site.raw(await site.guest())
    assert (await raw.send_text(body))["code"] == code
    assert await raw.send("create_game", None) is None


async def test_a_binary_event_is_acknowledged(site):
    for transport in ("websocket", "polling"):
        player = await site.player("ana", transports=[transport])
        assert await player.refused("chat", b"bytes") == "bad_request"
        await player.ok("create_game")


async def test_an_event_before_signing_in_is_refused(site):
    assert (await (await site.raw()).send("create_game"))["code"] == "unauthorized"


@pytest.mark.parametrize("frame", ["x", "", "40{", "1", "41", pytest.param("42" + "x" * 300_000, id="huge")])
async def test_nonsense_ends_that_socket_at_once_and_frees_its_seat(site, frame):
    leader, raw = await site.player("ana"), await site.raw(await site.guest())
    await leader.ok("create_game")
    await raw.send("join", (await leader.take("create_game"))["code"])
    await raw.ws.send_str(frame)
    await raw.until_closed()
    await eventually(lambda: leader.seen("users_waiting") == [1, 2, 1])


async def test_events_are_applied_in_the_order_sent(site):
    raw = await site.raw(await site.guest())
    await raw.ws.send_str('42["create_game"]')
    for number in range(15):
        await raw.ws.send_str(f'42["chat","{number}"]')
    await raw.send("get_room")
    assert [line["msg"] for line in raw.seen("chat")[1:]] == [str(number) for number in range(15)]


async def test_compression_is_declined(site):
    assert (await site.raw(compress=15)).ws.compress == 0


@pytest.mark.parametrize("size", [0, 125, 126, 65535, 65536])
async def test_frames_of_every_length_class_are_read_by_a_real_client(site, size):
    raw = await site.raw()
    [lean] = site.server.sockets.wire._engine.sockets.values()
    lean.write([b"x" * size, "ñ".encode()])
    assert [await raw.read(), await raw.read()] == ["x" * size, "ñ"]


async def test_a_socket_that_never_signs_in_is_closed(tmp_path):
    async with serving(tmp_path, sign_in_seconds=0.5) as site:
        member, lurker = await site.raw(await site.guest()), await site.raw()
        await lurker.until_closed()
        assert await member.send("create_game") is None


async def test_a_dead_peer_is_dropped_and_one_that_answers_pings_is_not(tmp_path):
    async with serving(tmp_path, ping_seconds=1) as site:
        alive = await site.player("ana")
        dead = await site.raw(await site.guest())
        await polling(site, await site.guest())
        assert (dead.opening["pingInterval"], dead.opening["pingTimeout"]) == (1000, 1000)
        await eventually(lambda: len(site.server.sockets.wire) == 1)
        await alive.ok("create_game")


@pytest.mark.parametrize("transport", ["websocket", "polling"])
async def test_a_client_that_stops_reading_is_dropped_and_the_room_goes_on(tmp_path, transport):
    async with serving(tmp_path, rate_limits=False, ping_seconds=3600) as site:
        talker = await site.raw(await site.guest())
        await talker.send("create_game")
        join = json.dumps(["join", talker.last("create_game")["code"]])
        if transport == "polling":
            await push(site, await polling(site, await site.guest()), "42" + join)
        else:
            deaf = await site.raw(await site.guest())
            await deaf.send_text(join)
            deaf.ws.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        for _ in range(200):
            for _ in range(200):
                await talker.ws.send_str(json.dumps(["chat", "🃏" * 240], ensure_ascii=False).join(("42", "")))
            if len((await talker.send("get_room"))["players"]) == 1:
                break
        assert talker.seen("users_waiting") == [1, 2, 1]


async def test_packets_queued_during_an_upgrade_arrive_once_and_in_order(site):
    url = await polling(site, await site.guest())
    waiting = asyncio.create_task(poll(site, url))
    async with site.http.ws_connect(websocket_of(url)) as ws:
        await ws.send_str("2probe")
        assert await ws.receive_str() == "3probe"
        assert await waiting == ["6"]
        await push(site, url, '421["create_game"]')
        await ws.send_str("5")
        await ws.send_str('422["leave"]')
        heads = [(await ws.receive_str())[:9] for _ in range(5)]
        assert heads == ['42["users', '42["chat"', '42["creat', "431[]", "432[]"]
        assert await poll(site, url) == 400


async def test_a_failed_upgrade_leaves_the_session_on_polling(site):
    url = await polling(site, await site.guest())
    async with site.http.ws_connect(websocket_of(url)) as ws:
        await ws.send_str("2probe")
        await ws.receive_str()
    await push(site, url, '421["stop_searching"]')
    while (packets := await poll(site, url)) == ["6"]:
        pass
    assert "not_searching" in packets[0]


async def test_a_poll_carries_at_most_16_packets_and_two_polls_end_the_session(site):
    url = await polling(site, await site.guest())
    await push(site, url, *(f'42{number}["leave"]' for number in range(20)))
    assert [len(await poll(site, url)) for _ in range(2)] == [16, 4]
    assert 400 in await asyncio.gather(poll(site, url), poll(site, url))
    assert await push(site, url, "3") == 400


async def test_sockets_past_the_limit_are_refused_until_one_closes(tmp_path):
    async with serving(tmp_path, max_sockets=1) as site:
        first = await site.raw()
        with pytest.raises(aiohttp.WSServerHandshakeError) as refusal:
            await site.raw()
        assert refusal.value.status == 429
        await first.ws.close()
        await eventually(lambda: not len(site.server.sockets.wire))
        await site.raw()


async def test_closed_sockets_leave_nothing_behind(site):
    token = await site.guest()
    for step in range(30):
        raw = await site.raw(token if step % 3 else None)
        await raw.ws.send_str("40" + json.dumps({"token": token}) if step % 3 == 0 else '42["create_game"]')
        await raw.ws.close()
    sockets, core = site.server.sockets, site.server.core
    library = sockets.wire._server
    await eventually(lambda: not (len(sockets.wire) or library.environ or library.manager.rooms))
    assert (dict(sockets._open), list(core.roster)) == ({}, [])
    assert sum(core.hub.statistics().rooms.values()) == len(core.hub.standing_codes())


async def test_stopping_tells_the_players_and_keeps_their_public_seats(tmp_path):
    async with serving(tmp_path) as site:
        players = [await site.player(name) for name in ("ana", "ben")]
        for player in players:
            await player.ok("search_game", {"game": "nim"})
        code = (await players[0].take("found_game"))["code"]
        for player in players:
            await player.ok("join", code)
        await players[0].ok("take", 1)
        site.server.core.availability.stop()
        await players[1].take("restarting")
        assert await players[1].refused("take", 1) == "unavailable"
    async with serving(tmp_path) as site:
        ben = await site.player("ben", players[1].token)
        await ben.ok("join", code)
        await ben.ok("take", 1)
        await eventually(lambda: ben.view.get("stones") == players[1].view["stones"] - 1)


async def test_events_keep_their_order_around_other_frames_and_in_fragments(site):
    raw = await site.raw(await site.guest())
    frames = [(0x81, b'42["create_game"]'), (0x81, b'42["chat","0"]'), (0x89, b""), (0x81, b'42["chat","1"]')]
    frames += [(0x01, b'42["ch'), (0x80, b'at","2"]'), (0x81, b"6"), (0x81, b'42["chat","3"]')]
    unmasked = b"".join(bytes([kind, 0x80 | len(data), 0, 0, 0, 0]) + data for kind, data in frames)
    raw.ws._writer.transport.write(unmasked)
    await raw.send("get_room")
    assert [line["msg"] for line in raw.seen("chat")[1:]] == ["0", "1", "2", "3"]
