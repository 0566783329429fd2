"""Where HTTP requests end, and what is mended in their heads."""

from random import Random

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from gameserver.transports.framing import Framing, Malformed
from tests.hardening.visitors import Visitor, request, until_closed

REPEATED_TYPE = request(b"GET /healthz", *[b"Content-Type: application/json"] * 2)
CHUNKED = request(b"POST /api/guests", b"transfer-ENCODING: chunked")
# Each body looks like the end of a request, or like a head that would be mended.
REQUESTS = [
    request(b"GET /healthz"),
    request(b"POST /healthz", body=REPEATED_TYPE),
    CHUNKED + b"5;a=b\r\n0\r\n\r\n\r\nA\r\n\r\n\r\n\xff\xff\r\n\r\n\r\n0\r\n\r\n",
    CHUNKED + b"2\r\n{}\r\n000\r\nA: b\r\n\r\n",
]


def requests_in(pieces):
    framing, found = Framing(), []
    for piece in pieces:
        framing.unread += piece
        if framing.in_body:
            found[-1] += framing.take_body()
        while not framing.in_body and (head := framing.take_head()) is not None:
            found.append(head + framing.take_body())
    return found


@pytest.mark.parametrize("seed", range(20))
def test_requests_are_found_wherever_the_stream_is_cut(seed):
    random = Random(seed)
    requests = random.choices(REQUESTS, k=12)
    stream = b"".join(each + b"\r\n" * random.randrange(3) for each in requests)
    cuts = sorted(random.sample(range(len(stream)), random.choice([0, 10, 200, len(stream)])))
    assert requests_in(stream[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)) == requests


@pytest.mark.parametrize(
    ("sent", "mended"),
    [
        (request("GET /api/runs?world=é&a=%20".encode()), request(b"GET /api/runs?world=%C3%A9&a=%20")),
        (request(b"GET /", b"A: \xff"), request(b"GET /", "A: \ufffd".encode())),
        (request(b"post /a"), request(b"POST /a")),
        (
            request(b"GET /", b"content-type: a", b"B: c", b"Content-Type: d"),
            request(b"GET /", b"content-type: a", b"B: c"),
        ),
    ],
)
def test_a_head_is_mended(sent, mended):
    assert requests_in([sent]) == [mended]


@pytest.mark.parametrize("sent", [b"GET / HTTP/1.1\n", CHUNKED + b"-1\r\n", CHUNKED + b"1" * 9000], ids=range(3))
def test_what_can_never_become_a_request_is_refused_before_it_ends(sent):
    with pytest.raises(Malformed):
        requests_in([sent])


async def test_requests_behind_every_kind_of_body_and_a_declined_upgrade_are_mended_too(site):
    declined = request(b"GET /healthz", b"Connection: Upgrade", b"Upgrade: websocket")
    sent = b"".join(each + REPEATED_TYPE for each in [*REQUESTS, declined])
    reader, _ = await Visitor(site.url, site.stack, "127.0.0.1").tcp(sent + request(b"GET /none", b"Connection: close"))
    statuses = [int(answer[:3]) for answer in (await until_closed(reader)).split(b"HTTP/1.1 ")[1:]]
    assert statuses == [200, 200, 405, 200, 400, 200, 400, 200, 200, 200, 404]


@pytest.mark.parametrize(
    "sent",
    [
        request(b"CONNECT /healthz", body=request(b"GET /healthz")),
        request(b"GET /healthz", b"Content-Type: a", b"Content-Type: b\nContent-Length: 5"),
        request(b"GET /healthz", b"Content-Type: a", b"Content-Type: b\rContent-Length: 5"),
    ],
    ids=["connect", "line feed", "carriage return"],
)
async def test_a_request_whose_end_is_in_doubt_is_refused_and_ends_its_connection(site, sent):
    last = request(b"GET /healthz", b"Connection: close")
    reader, _ = await Visitor(site.url, site.stack, "127.0.0.1").tcp(sent + last)
    assert [answer[:3] for answer in (await until_closed(reader)).split(b"HTTP/1.1 ")[1:]] == [b"400"]


async def test_another_aiohttp_server_in_the_process_keeps_its_own_parser(site, caplog):
    """It takes `caplog` because the other server logs its refusal as an error."""
    async with TestServer(web.Application()) as other:
        visitors = [Visitor(url, site.stack, "127.0.0.1") for url in (site.url, f"http://127.0.0.1:{other.port}")]
        assert [await visitor.status_for(REPEATED_TYPE) for visitor in visitors] == [200, 400]


async def test_a_connection_that_was_paused_for_reading_ahead_goes_on_with_a_body(site):
    visitor = Visitor(site.url, site.stack, "127.0.0.1")
    path, large = await visitor.polling(), request(b"POST /api/guests", body=b'{"name": "ana"}'.ljust(200_000))
    reader, writer = await visitor.tcp(request(b"GET " + path.encode()) + large[:100_000])
    # This gives the server the time to read ahead, and then answers the poll.
    await visitor.fetch("POST", path, data="6")
    await visitor.fetch("POST", path, data="1")
    await reader.readuntil(b"\r\n\r\n6")
    writer.write(large[100_000:])
    assert b" 200 " in await reader.readline()
