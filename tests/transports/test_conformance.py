"""What Engine.IO 4 and Socket.IO 5 require of a server, after the cases of those protocols' own suites.

These tests use nothing but the wire, so they can be run against another server too. Where the suites have their server
echo a message, these send `ping`. docs/protocol.md lists the cases that do not apply.
"""

import asyncio
import json

import aiohttp
import pytest
import pytest_asyncio

from tests.support.live import serving
from tests.support.packets import PATH, Polling, WebSocket, arguments_of_ack, ask, handshake, sign_in

pytestmark = pytest.mark.asyncio(loop_scope="module")
on_both_transports = pytest.mark.parametrize("transport", [Polling, WebSocket])

HOUR = 3600
BAD_QUERIES = ["transport={}", "EIO=x&transport={}", "EIO=3&transport={}", "EIO=4", "EIO=4&transport=pigeon"]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(tmp_path_factory):
    """No timer of this server runs out, so a session that ends was ended by what the test sent."""
    settings = {"ping_seconds": HOUR, "sign_in_seconds": HOUR, "rate_limits": False}
    async with serving(tmp_path_factory.mktemp("patient"), **settings) as site:
        yield site


@pytest_asyncio.fixture(loop_scope="module")
async def pinging_site(tmp_path):
    async with serving(tmp_path, ping_seconds=1, sign_in_seconds=HOUR) as site:
        yield site


@pytest_asyncio.fixture(loop_scope="module")
async def impatient_site(tmp_path):
    async with serving(tmp_path, ping_seconds=HOUR, sign_in_seconds=0.2) as site:
        yield site


async def signed_in(site, transport):
    return await sign_in(await transport.open(site), await site.guest(), protocol=2)


async def has_ended(session):
    """On polling, an empty packet and a close packet may come before the end."""
    for _ in range(3):
        if (packet := await session.read()) not in ("1", "6"):
            break
    return packet is None


async def is_refused(connecting):
    """The protocol lets a server refuse the request for a WebSocket, or accept it and close."""
    try:
        return await (await connecting).read() is None
    except aiohttp.WSServerHandshakeError as refusal:
        return refusal.status == 400


async def waiting_poll(session):
    """A poll that the server is holding. The empty packets give it the time to get there."""
    poll = asyncio.create_task(session.request("GET"))
    for _ in range(3):
        await session.send("6")
    assert not poll.done()
    return poll


# Engine.IO: opening a session


@pytest.mark.parametrize(("transport", "upgrades"), [(Polling, ["websocket"]), (WebSocket, [])])
async def test_a_session_opens_with_its_id_and_its_limits(site, transport, upgrades):
    opening = (await transport.open(site)).opening
    assert isinstance(opening.pop("sid"), str)
    limits = {"pingInterval": HOUR * 1000, "pingTimeout": HOUR * 1000, "maxPayload": 256 * 1024}
    assert opening == {"upgrades": upgrades, **limits}


@pytest.mark.parametrize("query", BAD_QUERIES)
async def test_polling_needs_the_version_and_the_transport(site, query):
    async with site.http.get(f"{site.url}{PATH}?{query.format('polling')}") as reply:
        assert reply.status == 400


@pytest.mark.parametrize("query", BAD_QUERIES)
async def test_a_websocket_needs_the_version_and_the_transport(site, query):
    assert await is_refused(WebSocket.connect(site, query.format("websocket")))


@pytest.mark.parametrize(("method", "statuses"), [("POST", [400]), ("PUT", [400, 405])])
async def test_only_a_get_opens_a_session(site, method, statuses):
    async with site.http.request(method, f"{site.url}{PATH}?EIO=4&transport=polling") as reply:
        assert reply.status in statuses


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_an_unknown_session_is_refused(site, method):
    assert (await Polling(site, {"sid": "unknown"}).request(method))[0] == 400


# Engine.IO: packets


@on_both_transports
async def test_several_packets_are_taken_and_answered_in_order(site, transport):
    session = await signed_in(site, transport)
    await session.send(*(f'42{number}["ping",0]' for number in range(3)))
    assert [await arguments_of_ack(session, number) for number in range(3)] == [[{}]] * 3


@on_both_transports
@pytest.mark.parametrize("packet", ["nonsense", "9"])
async def test_what_is_no_packet_ends_the_session(site, transport, packet):
    session = await transport.open(site)
    await session.send(packet)
    assert await has_ended(session)


async def test_a_second_poll_is_refused_and_the_first_is_told_of_the_end(site):
    session = await Polling.open(site)
    answers = await asyncio.gather(session.request("GET"), session.request("GET"))
    first, second = sorted(answers)
    assert (first, second[0]) == ((200, "1"), 400)
    assert await session.read() is None


# Engine.IO: the heartbeat, and closing


async def test_a_session_lasts_only_while_it_answers_pings(pinging_site):
    async def answering(transport):
        session = await transport.open(pinging_site)
        # The third ping comes after the first would have timed out.
        for _ in range(3):
            assert await session.read() == "2"
            await session.send("3")

    async def silent(transport):
        session = await transport.open(pinging_site)
        assert await session.read() == "2"
        assert await has_ended(session)

    await asyncio.gather(*(case(transport) for case in (answering, silent) for transport in (Polling, WebSocket)))


async def test_a_close_packet_releases_the_waiting_poll_and_ends_the_session(site):
    session = await Polling.open(site)
    poll = await waiting_poll(session)
    await session.send("1")
    assert await poll == (200, "6")
    assert await session.read() is None


async def test_a_close_packet_closes_a_websocket(site):
    """The reference server fails this one: it leaves such a socket to the heartbeat."""
    session = await WebSocket.open(site)
    await session.send("1")
    assert await session.read() is None


# Engine.IO: upgrading


@pytest.mark.parametrize("probes", [0, 1, 2])
async def test_an_upgrade_releases_the_waiting_poll_and_carries_the_session_on(site, probes):
    polling = await signed_in(site, Polling)
    poll = await waiting_poll(polling)
    websocket = await polling.open_websocket()
    for _ in range(probes):
        await websocket.send("2probe")
        assert await websocket.read() == "3probe"
        assert await poll == (200, "6")
    await websocket.send("5")
    assert await ask(websocket, "ping", 0) == {}
    assert await poll in [(200, "6"), (200, "1")]


async def upgraded(site):
    polling = await signed_in(site, Polling)
    websocket = await polling.open_websocket()
    await websocket.send("2probe", "5")
    assert await websocket.read() == "3probe"
    assert await ask(websocket, "ping", 0) == {}
    return polling, websocket


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_after_an_upgrade_polling_is_refused_and_harms_nothing(site, method):
    polling, websocket = await upgraded(site)
    assert (await polling.request(method, "1" if method == "POST" else None))[0] == 400
    assert await ask(websocket, "ping", 0) == {}


async def test_after_an_upgrade_a_second_websocket_is_refused_and_harms_nothing(site):
    polling, websocket = await upgraded(site)
    assert await is_refused(polling.open_websocket())
    assert await ask(websocket, "ping", 0) == {}


async def test_a_wrong_packet_ends_an_upgrade_and_polling_goes_on(site):
    polling = await signed_in(site, Polling)
    websocket = await polling.open_websocket()
    await websocket.send("2")
    assert await websocket.read() is None
    assert await ask(polling, "ping", 0) == {}


# Socket.IO: entering and leaving the namespace


@on_both_transports
@pytest.mark.parametrize("packet", ["40", "40/,", "40{}"])
async def test_a_handshake_needs_no_payload_if_the_token_is_in_the_header(site, transport, packet):
    session = await transport.open(site, headers={"Authorization": f"Bearer {await site.guest()}"})
    await session.send(packet)
    answer = await session.read()
    assert (answer[:2], list(json.loads(answer[2:]))) == ("40", ["sid"])


@on_both_transports
async def test_a_handshake_with_a_payload_gets_an_id_of_its_own(site, transport):
    session = await transport.open(site)
    kind, answer = await handshake(session, {"token": await site.guest()})
    assert (kind, list(answer)) == ("40", ["sid"])
    assert answer["sid"] != session.opening["sid"]


async def test_a_refused_handshake_has_a_message_and_may_be_tried_again(site):
    session = await WebSocket.open(site)
    kind, answer = await handshake(session, {"token": "wrong"})
    assert (kind, type(answer["message"])) == ("44", str)
    await sign_in(session, await site.guest())


@on_both_transports
@pytest.mark.parametrize("packet", ["40/chat", "40/chat,", '40/chat,{"token":"any"}'])
async def test_another_namespace_is_refused_and_ours_goes_on(site, transport, packet):
    session = await signed_in(site, transport)
    await session.send(packet)
    assert await session.read() == '44/chat,{"message":"Invalid namespace"}'
    assert await ask(session, "ping", 0) == {}


@pytest.mark.parametrize("packet", ["4nonsense", "47", "41"])
async def test_a_session_that_starts_with_no_handshake_ends(site, packet):
    session = await WebSocket.open(site)
    await session.send(packet)
    assert await has_ended(session)


@on_both_transports
async def test_a_session_that_sends_nothing_ends(impatient_site, transport):
    assert await has_ended(await transport.open(impatient_site))


@on_both_transports
@pytest.mark.parametrize("packet", ["41", "41/,"])
async def test_a_session_outlasts_its_stay_in_the_namespace(site, transport, packet):
    session = await signed_in(site, transport)
    await session.send(packet)
    # The reference server leaves the namespace a moment after it has read the packet.
    await asyncio.sleep(0.05)
    await sign_in(session, await site.guest(), protocol=2)
    assert await ask(session, "ping", 0) == {}


# Socket.IO: events


@on_both_transports
@pytest.mark.parametrize("head", ["42", "42/,"])
async def test_an_event_goes_each_way(site, transport, head):
    session = await signed_in(site, transport)
    await session.send(head + '["ping",1.5]')
    assert await session.read() == '42["pong",1.5]'


@on_both_transports
@pytest.mark.parametrize("number", [0, 789, 2**31])
async def test_an_acknowledgement_has_the_id_that_was_asked_for(site, transport, number):
    session = await signed_in(site, transport)
    await session.send(f'42{number}["ping",0]')
    assert await arguments_of_ack(session, number) == [{}]


@on_both_transports
@pytest.mark.parametrize(
    "packet", ["4nonsense", "47", "42", "42{}", "42[]", '42["ping"', '42x["ping",0]', '42/chat,["ping",0]']
)
async def test_a_malformed_packet_ends_the_session(site, transport, packet):
    session = await signed_in(site, transport)
    await session.send(packet)
    assert await has_ended(session)
