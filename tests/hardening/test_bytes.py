"""Bytes that are not what the protocol says: in requests, bodies, frames and datagrams."""

import asyncio
import json
import signal
import socket
import zlib
from random import Random

import pytest

from tests.hardening.junk import JUNK, as_json, mangled
from tests.hardening.visitors import POLL, frame, request, until_closed, upgrade
from tests.support.live import PATIENCE

TARGET = "unlimited"
GUEST = b"POST /api/guests"
CHUNKED = request(GUEST, b"Transfer-Encoding: chunked")
WINDOWS = {"gzip": 31, "deflate": 15, "bare deflate": -15}

MALFORMED = {
    "a TLS greeting": (b"\x16\x03\x01\x02\x00\x01\r\n\r\n", 400),
    "a long line": (request(b"GET /" + b"a" * 9000), 400),
    "many headers": (request(b"GET /healthz", *[b"A: b"] * 200), 400),
    "a large head": (request(b"GET /healthz", *[b"A: " + b"b" * 8000] * 5), 400),
    "a large head without an end": (request(b"GET /healthz", *[b"A: " + b"b" * 8000] * 5)[:-2], 400),
    "a NUL in a header": (request(b"GET /healthz", b"A: \0"), 400),
    "a negative length": (request(GUEST, b"Content-Length: -1"), 400),
    "a length of 5,000 digits": (request(GUEST, b"Content-Length: " + b"9" * 5000), 400),
    "two framings": (request(GUEST, b"Transfer-Encoding: chunked", body=b"0\r\n\r\n"), 400),
    "a bad chunk": (CHUNKED + b"zz\r\n", 400),
    "chunks past the limit": (CHUNKED + (b"8000\r\n" + b" " * 0x8000 + b"\r\n") * 9, 413),
    "a broken host": (request(b"GET http://[/healthz"), 400),
    "a broken port": (request(b"GET http://localhost:99999999/healthz"), 400),
    "no UTF-8 in a host": (request(b"GET http://\xff/healthz"), 400),
    "broken Punycode": (request(b"GET http://xn--a/healthz"), 400),
    "no UTF-8 in a WebSocket key": (upgrade().replace(b"AA==", b"\xffA=="), 400),
    "no UTF-8 in Expect": (request(GUEST, b"Expect: \xff"), 417),
    "no UTF-8 in a path": (request(b"GET /api/replays/\xff"), 404),
    "no UTF-8 in a query": (request(b"GET /api/leaderboard?scope=\xff"), 400),
    "no UTF-8 in a game's name": (request(b"GET /data/user_stats?name=\xed\xa0\x80"), 400),
    "no UTF-8 in a session id": (request(b"GET " + POLL.encode() + b"&sid=\xff"), 400),
    "no UTF-8 in an upgrade": (upgrade().replace(b"Version: 13", b"Version: \xff"), 400),
    "no UTF-8 in an origin": (request(b"GET /healthz", b"Origin: http://\xff"), 403),
}


@pytest.mark.parametrize("case", MALFORMED)
async def test_a_malformed_request_is_refused(visitor, case):
    sent, status = MALFORMED[case]
    assert await visitor.status_for(sent) == status


async def test_mangled_requests_get_no_500(visitor):
    random, statuses = Random(1), []
    sound = [
        request(b"POST /api/login", b"Expect: 100-continue", body=b'{"email": "a@b.c", "password": "x"}'),
        request(b"OPTIONS /api/me", b"Origin: http://localhost:1", b"Access-Control-Request-Headers: a, b"),
        request(b"GET /static/app.js", b"Range: bytes=0-9", b"If-Modified-Since: Sat, 01 Jan 2000 00:00:00 GMT"),
        request(b"GET http://localhost:80/api/runs?limit=1&world=%31", b"X-Forwarded-For: 192.0.2.1"),
        request(b"POST /data/login", b"Content-Type: application/x-www-form-urlencoded; charset=utf-8", body=b"a=%41"),
        request(b"POST /api/votes", b"Transfer-Encoding: chunked") + b"2;a=b\r\n{}\r\n0\r\nA: b\r\n\r\n",
        request(b"GET " + POLL.encode() + b"&j=0&sid=none"),
        upgrade(),
    ]

    async def attempt(sent):
        # The line ends finish a head or a body that was cut short, so that nearly every request is answered.
        reader, writer = await visitor.tcp(sent + b"\r\n" * 30)
        try:
            line = await asyncio.wait_for(reader.readline(), 0.5)
        except TimeoutError:
            line = b""
        writer.transport.abort()
        assert b" 50" not in line, sent
        statuses.append(line[9:12])

    # A busy machine answers fewer of them in time, so it may take more than four rounds to see each kind of answer.
    expected = {b"101", b"400", b"404"}
    for rounds in range(1, 41):
        await asyncio.gather(*(attempt(mangled(random, each)) for each in sound * 30))
        if rounds >= 4 and expected <= set(statuses):
            break
    assert expected <= set(statuses)


async def test_a_client_that_hangs_up_before_its_100_continue_leaves_no_error_in_the_log(target, visitor):
    """The server is stopped meanwhile, so that it finds the request and the hang-up together."""
    sent = request(GUEST, b"Expect: 100-continue", b"Content-Length: 9")
    target.process.send_signal(signal.SIGSTOP)
    try:
        for _ in range(5):
            _, writer = await visitor.tcp(sent)
            writer.close()
            await writer.wait_closed()
    finally:
        target.process.send_signal(signal.SIGCONT)
    assert (await visitor.call("GET", "/healthz"))[0] == 200


async def test_a_request_that_is_cut_off_anywhere_stores_nothing(target, visitor):
    whole, before = request(GUEST, body=b'{"name": "cut"}  '), target.stored()
    for size in range(len(whole)):
        assert b" 200 " not in await visitor.exchange(whole[:size])
    assert target.stored() == before
    assert await visitor.status_for(whole) == 200


def compressed(data, form):
    return zlib.compress(data, wbits=WINDOWS[form])


def bomb(form, gigabytes):
    """After a full flush a block stands alone, so it can be repeated without being compressed again."""
    packer, zeros = zlib.compressobj(wbits=WINDOWS[form]), bytes(2**20)
    first, next_one = (packer.compress(zeros) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + next_one * int(1024 * gigabytes)


def encoded(form, body):
    return request(GUEST, b"Content-Encoding: " + form.split()[-1].encode(), body=body)


@pytest.mark.parametrize("form", WINDOWS)
async def test_a_compressed_body_is_read_only_if_it_is_whole(visitor, form):
    body = compressed(b'{"name": "ana"}', form)
    statuses = [await visitor.status_for(encoded(form, each)) for each in (body, body[:-1], body + b"x", b"\xff" * 9)]
    assert statuses == [200, 400, 400, 400]


@pytest.mark.parametrize("form", WINDOWS)
async def test_a_body_that_inflates_hugely_is_refused(target, visitor, form):
    """The first is within the limit as it travels, and the second would not fit under the cap."""
    before = target.memory("VmHWM")
    for gigabytes in 0.2, 2:
        assert await visitor.status_for(encoded(form, bomb(form, gigabytes))) == 413
    assert target.memory("VmHWM") - before < 50 * 2**20


async def test_the_rest_of_a_refused_body_is_not_inflated(visitor):
    """Inflating it would meet the broken end, and the next request would be lost with the connection."""
    broken = encoded("gzip", bomb("gzip", 0.1) + b"\xff" * 9)
    reader, _ = await visitor.tcp(broken + request(b"GET /healthz", b"Connection: close"))
    answers = await until_closed(reader)
    assert b" 413 " in answers and b" 200 " in answers


@pytest.mark.parametrize("encoding", ["br", "zstd"])
async def test_other_compressions_are_refused_unread(visitor, encoding):
    how = {"headers": {"Content-Encoding": encoding}, "data": b'{"name": "ana"}'}
    status, answer = await visitor.call("POST", "/api/guests", **how)
    assert (status, answer["code"]) == (400, "bad_request")


async def test_mangled_events_are_all_acknowledged_and_move_nothing(visitor):
    random, ana, ben = Random(2), await visitor.member("ana"), await visitor.member("ben")
    await visitor.started("tictactoe", ana, ben)
    ana.events.clear()
    for number in range(600):  # it is not Ben's turn, so none may succeed
        sound = random.choice([b'"mark",{"cell":4}]', b'"join","\\ud83c\\udccf"]', b'"watch",[[[1e5,null]]]]'])
        await ben.ws.send_frame(b"42%d[%b" % (number, mangled(random, sound)), 1)
        assert (await ben.ack(number))["code"] not in ("server_error", "game_error")
    await ana.send("get_room")
    assert ana.events == []
    assert await ana.send("mark", 4) is None


async def test_mangled_handshakes_and_packets_end_only_their_own_session(visitor):
    random, token = Random(3), await visitor.guest()
    sound = [b'40{"token":"%b"}' % token.encode(), b'40/other,{"a":1}', b'451-7["chat",{"num":0}]', b"431[]", b"bAAAA"]
    packets = [mangled(random, each) for each in sound * 25] + [b"40" + as_json({"token": j}).encode() for j in JUNK]
    packets += [b"40" + as_json(bad).encode() for bad in JUNK] + [b"40" + b"[" * 100_000, b"42" + b"9" * 5000]
    for packet in packets:
        path = await visitor.polling()
        assert (await visitor.fetch("POST", path, data=packet + b"\x1e1"))[0] == 200
        assert (await visitor.fetch("GET", path))[0] == 400, packet


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        pytest.param(b"\x81\xff" + (2**62).to_bytes(8) + bytes(4), 1009, id="a vast length"),
        pytest.param(frame(b"43", 0x01) + frame(b"x" * 125, 0x00) * 2098 + frame(b"", 0x80), 1009, id="many fragments"),
        pytest.param(frame(b"42", 0xC1), 1002, id="compressed"),
        pytest.param(frame(b"", 0x83), 1002, id="an unknown kind"),
        pytest.param(frame(b"x", 0x80), 1002, id="an end without a start"),
        pytest.param(frame(b"\x00\x01\xff", 0x88), 1002, id="a broken goodbye"),
    ],
)
async def test_a_broken_frame_closes_its_socket(visitor, sent, code):
    reader, writer = await visitor.tcp(upgrade())
    writer.write(frame(b'40{"token":"%b"}' % (await visitor.guest()).encode()))
    await reader.readuntil(b'40{"sid"')
    writer.write(sent + frame(b'421["leave"]'))
    received = await until_closed(reader)
    assert b"431[" not in received and b"\x88\x02" + code.to_bytes(2) in received, received


async def test_random_datagrams_get_no_answer_and_spoil_no_binding(target, visitor):
    random, loop = Random(4), asyncio.get_running_loop()
    ana, ben = await visitor.member("ana"), await visitor.member("ben")
    await visitor.started("skirmish", ana, ben)
    own, stranger = (visitor.stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(2))
    for each in own, stranger:
        each.setblocking(False)
        each.connect(("127.0.0.1", target.udp_port))

    async def ask(message, wanted):
        """Until it is answered, as a datagram may be lost."""
        async with asyncio.timeout(PATIENCE):
            while True:
                own.send(json.dumps(message).encode())
                _, event, data = json.loads(await loop.sock_recv(own, 2000))
                if event == wanted and message[2] in (None, data):
                    return data

    ticket = (await ana.send("get_udp_ticket"))["ticket"]
    key = await ask([ticket, "bind", None], "bound")
    for number in range(40):
        for _ in range(20):
            event = random.choice(["input", "confirm", "ping", "bind", "leave"])
            junk = random.choice([*JUNK, *({"seq": bad} for bad in JUNK)])
            keyed = as_json([random.choice([key, ticket]), event, junk]).encode()
            stranger.send(random.choice([random.randbytes(random.randrange(1500)), keyed, mangled(random, keyed)]))
            own.send(random.choice([keyed, mangled(random, keyed)]))
        await ask([key, "ping", 1000 + number], "pong")
    with pytest.raises(BlockingIOError):
        stranger.recv(2000)
    assert len((await ana.send("get_room"))["players"]) == 2
