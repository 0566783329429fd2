"""The habits of the Socket.IO clients for Dart, .NET, Swift and Java, and of packaged pages, imitated on the wire."""

import json

import pytest
import pytest_asyncio
from aiohttp.test_utils import make_mocked_request

from gameserver.adapters.protocol2.requests import EVENTS
from gameserver.transports.cors import LOCALHOST, Cors
from gameserver.transports.handshake import protocol_of, read_auth
from tests.support.live import eventually, serving
from tests.support.packets import Polling, WebSocket, arguments_of_ack, ask, handshake, sign_in

on_the_shared_server = pytest.mark.asyncio(loop_scope="module")
REFUSAL_KEYS = {1: ["error", "code"], 2: ["error", "code", "fields"]}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(tmp_path_factory):
    settings = {"ping_seconds": 3600, "rate_limits": False, "udp_port": 0, "cors_origins": ["*"]}
    async with serving(tmp_path_factory.mktemp("clients"), **settings) as site:
        yield site


async def newcomer(site, **auth):
    return await sign_in(await WebSocket.open(site), await site.guest(), **auth)


# Dart hands an acknowledgement's first value to its callback, so there must be one.


@on_the_shared_server
@pytest.mark.parametrize("game", [None, "tictactoe", "skirmish"])
async def test_protocol_2_acknowledges_every_event_with_one_object(site, game):
    session = await newcomer(site, protocol=2)
    room = await ask(session, "create_game", {"game": game}) if game else {"room": "ZZZZ"}
    if game:
        assert [await ask(session, event, room) for event in ("add_bot", "start_game")] == [{}, {}]
    events = [("ping", 1), ("confirm", 0), ("input", {"seq": 1}), ("get_udp_ticket", None), ("unknown", None)]
    events += [(event, argument) for event in EVENTS if event != "leave" for argument in (room, None, 7)]
    answers = {}
    for event, argument in [*events, ("leave", room)]:
        answer = answers[event] = await ask(session, event, argument)
        assert isinstance(answer, dict), event
        assert "error" not in answer or list(answer) == REFUSAL_KEYS[2], event
    assert answers["ping"] == {}
    assert ("ticket" in answers["get_udp_ticket"]) == (game == "skirmish")


@on_the_shared_server
@pytest.mark.parametrize("protocol", [1, 2])
async def test_refusals_before_signing_in_are_those_of_the_protocol_asked_for(site, protocol):
    session = await WebSocket.open(site)
    kind, error = await handshake(session, {"token": "wrong", "protocol": protocol})
    assert (kind, error["data"]["code"], list(error["data"])) == ("44", "unauthorized", REFUSAL_KEYS[protocol])
    assert error["message"] == error["data"]["error"]
    assert await ask(session, "create_game") == error["data"]


@on_the_shared_server
@pytest.mark.parametrize("protocol", [1, 2])
async def test_a_second_handshake_is_refused_with_an_object_and_changes_no_protocol(site, protocol):
    session = await newcomer(site, protocol=protocol)
    kind, error = await handshake(session, {"token": await site.guest(), "protocol": 3 - protocol})
    assert (kind, error["data"]["code"], list(error["data"])) == ("44", "bad_request", REFUSAL_KEYS[protocol])
    assert list(await ask(session, "unknown")) == REFUSAL_KEYS[protocol]


@on_the_shared_server
@pytest.mark.parametrize(
    ("packet", "code"),
    [
        ('421["join",{"room"', "bad_request"),
        ("421{}", "bad_request"),
        ('451-1["chat",{"_placeholder":true,"num":0}]', "bad_request"),
        pytest.param("421" + json.dumps(["chat", "x" * 17_000]), "too_large", id="large"),
    ],
)
async def test_protocol_2_answers_an_unreadable_event_that_asks_for_it(site, packet, code):
    session = await newcomer(site, protocol=2)
    await session.send(packet)
    [refusal] = await arguments_of_ack(session, 1)
    assert (refusal["code"], list(refusal)) == (code, REFUSAL_KEYS[2])
    assert await ask(session, "ping", 0) == {}


async def test_protocol_2_answers_each_event_past_the_rate_limit(tmp_path):
    async with serving(tmp_path, ping_seconds=3600) as site:
        session = await sign_in(await Polling.open(site), await site.guest(), protocol=2)
        # In one request they leave the allowance no time to grow back.
        await session.send(*(f'42{number}["stop_searching"]' for number in range(3000)))
        answers = [answer for number in range(3000) for answer in await arguments_of_ack(session, number)]
    assert [list(answer) for answer in answers] == [REFUSAL_KEYS[2]] * 3000
    assert {answer["code"] for answer in answers} == {"not_searching", "rate_limited"}


@on_the_shared_server
async def test_protocol_1_keeps_its_empty_acknowledgement(site):
    session = await newcomer(site)
    await session.send('421["create_game"]')
    assert await arguments_of_ack(session, 1) == []


# What ends a socket, and what does not


@on_the_shared_server
@pytest.mark.parametrize(
    ("protocol", "packet"),
    [
        (1, "42{}"),
        (1, '42x["ping",0]'),
        (2, '42["ping",NaN]'),
        (2, r'42["chat",{"text":"\ud83c"}]'),
        (2, '451-["chat",{"_placeholder":true,"num":0}]'),
        (2, '42["unknown"]'),
    ],
)
async def test_a_socket_outlives_these_bad_events_that_ask_for_no_answer(site, protocol, packet):
    session = await newcomer(site, protocol=protocol)
    await session.send(packet)
    assert (await ask(session, "stop_searching"))["code"] == "not_searching"


@on_the_shared_server
async def test_leaving_the_namespace_signs_out_and_the_next_handshake_starts_afresh(site):
    ana, ben = await site.guest("ana"), await site.guest("ben")
    session = await sign_in(await WebSocket.open(site), ana, protocol=2)
    room = await ask(session, "create_game", {"game": "tictactoe"})
    await session.send("41")
    assert (await ask(session, "get_room", room))["code"] == "unauthorized"
    await sign_in(session, ben, protocol=2)
    assert (await ask(session, "get_room", room))["code"] == "not_in_room"
    assert await ask(session, "join", room) == {}
    seats = (await ask(session, "get_room", room))["seats"]
    assert [(seat["name"], seat["away"]) for seat in seats] == [("ana", True), ("ben", False)]


async def test_a_socket_that_has_signed_out_must_sign_in_again_in_time(tmp_path):
    async with serving(tmp_path, ping_seconds=3600, sign_in_seconds=1) as site:
        token = await site.guest()
        session = await sign_in(await WebSocket.open(site), token, protocol=2)
        await session.send("41")
        assert await session.read() is None
        library = site.server.sockets.wire._server
        await eventually(lambda: not (library.environ or library.manager.rooms))
        assert list(site.server.core.roster) == []


# .NET upgrades with no probe, and only then sends its token.


@on_the_shared_server
@pytest.mark.parametrize("protocol", [1, 2])
async def test_an_upgrade_needs_no_probe(site, protocol):
    token = await site.guest()
    session = await (await Polling.open(site)).open_websocket()
    await session.send("5")
    await sign_in(session, token, protocol=protocol)
    assert (await ask(session, "stop_searching"))["code"] == "not_searching"


# Java's `auth` is a map of strings.


@pytest.mark.parametrize(
    ("auth", "expected"),
    [
        ({}, (1, False, True)),
        ({"returns": "true"}, (1, True, True)),
        ({"returns": "false", "protocol": "1"}, (1, False, True)),
        ({"returns": 1, "protocol": [2]}, (1, False, True)),
        ({"protocol": 2, "returns": True, "actions": False}, (2, True, False)),
        ({"protocol": "2", "returns": "true", "actions": "false"}, (2, True, False)),
        ({"protocol": "2", "returns": "False", "actions": "True"}, (2, False, True)),
        ({"protocol": 2.0, "returns": None, "actions": None}, (2, False, True)),
    ],
)
def test_each_value_of_auth_may_be_a_string(auth, expected):
    assert (protocol_of(auth), read_auth(auth).returns, read_auth(auth).actions) == expected


@on_the_shared_server
@pytest.mark.parametrize("wanted", [True, False])
async def test_strings_in_auth_take_effect(site, wanted):
    session = await newcomer(site, protocol="2", returns=json.dumps(wanted), actions=json.dumps(wanted))
    room = await ask(session, "create_game", {"game": "tictactoe"})
    assert ("actions" in await ask(session, "get_room", room)) == wanted
    [signed_in] = [each for each in site.server.core.roster if each.peer.id == session.opening["sid"]]
    assert signed_in.returns == wanted


@on_the_shared_server
@pytest.mark.parametrize("field", ["returns", "actions"])
@pytest.mark.parametrize("value", ["yes", 1, []])
async def test_protocol_2_names_a_wrong_value_of_auth(site, field, value):
    token, session = await site.guest(), await WebSocket.open(site)
    kind, error = await handshake(session, {"token": token, "protocol": 2, field: value})
    assert (kind, error["data"]["code"]) == ("44", "bad_argument")
    assert f"auth.{field}" in error["message"]
    await sign_in(session, token, protocol=2)


# Swift names its socket's URL as the origin. A packaged page names no host.


def allows(listed, origin, host="play.example"):
    cors = Cors()
    cors.allow(listed)
    return cors.allows(origin, make_mocked_request("GET", "/", {"Host": host}))


@pytest.mark.parametrize(
    ("origin", "host", "is_own"),
    [
        ("wss://play.example", "play.example:443", True),
        ("wss://play.example:443", "play.example", True),
        ("ws://play.example", "play.example:80", True),
        ("https://play.example", "play.example:443", True),
        ("wss://Play.Example/", "PLAY.example", True),
        ("ws://[::1]:8080", "[::1]:8080", True),
        ("capacitor://play.example", "play.example", True),
        ("ws://play.example", "play.example:443", False),
        ("wss://play.example", "play.example:8443", False),
        ("wss://play.example:8443", "play.example", False),
        ("wss://play.example.org", "play.example:443", False),
        ("null", "null", False),
    ],
)
def test_the_servers_own_origin_is_known_by_its_host_and_effective_port(origin, host, is_own):
    assert allows([], origin, host) == is_own


@pytest.mark.parametrize(
    ("listed", "allowed"),
    [
        (LOCALHOST, ["ws://localhost:3000"]),
        (["https://app.example"], ["wss://app.example:443", "https://app.example"]),
        (["wss://app.example"], ["wss://app.example:443", "https://app.example"]),
        (["null"], ["null", "file://"]),
        (["file://"], ["null", "file://"]),
    ],
)
def test_a_listed_origin_is_allowed_however_it_is_written(listed, allowed):
    origins = ["ws://localhost:3000", "wss://app.example:443", "https://app.example", "ws://app.example"]
    origins += ["null", "file://", "*", ""]
    assert [origin for origin in origins if allows(listed, origin)] == allowed


@on_the_shared_server
@pytest.mark.parametrize("origin", ["null", "file://", "app://./", "ms-appx-web://Studio.Game"])
async def test_a_star_allows_a_packaged_page(site, origin):
    async with site.http.post(f"{site.url}/api/guests", json={"name": "ana"}, headers={"Origin": origin}) as reply:
        assert reply.headers["Access-Control-Allow-Origin"] == origin
        token = (await reply.json())["token"]
    await sign_in(await WebSocket.open(site, origin=origin), token)


async def test_swift_signs_in_with_the_default_origins(tmp_path):
    async with serving(tmp_path) as site:
        token = await site.guest()
        session = await WebSocket.open(site, origin="wss://play.example", headers={"Host": "play.example:443"})
        await session.send("40/," + json.dumps({"token": token}))
        assert (await session.read()).startswith('40{"sid":')
