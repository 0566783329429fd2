"""RFC 6455, byte by byte, on real connections."""

import asyncio
import gc
import json
import socket
from contextlib import asynccontextmanager
from itertools import cycle
from random import Random

import pytest
import pytest_asyncio
from aiohttp import web

from gameserver.transports.packets import MAX_PACKET_BYTES
from gameserver.transports.sockets import SocketPeer
from gameserver.transports.websocket import WebSocket
from tests.hardening.visitors import Visitor, until_closed, upgrade
from tests.support.live import eventually, serving

pytestmark = pytest.mark.asyncio(loop_scope="module")

TEXT, BINARY, CLOSE, PING, PONG, FINAL = 0x1, 0x2, 0x8, 0x9, 0xA, 0x80


def frame(first, payload=b"", mask=b"\x81\x00\xff\x2a"):
    size = len(payload)
    length = (
        bytes([0x80 | size])
        if size < 126
        else b"\xfe" + size.to_bytes(2)
        if size < 2**16
        else b"\xff" + size.to_bytes(8)
    )
    return bytes([first]) + length + mask + bytes(byte ^ key for byte, key in zip(payload, cycle(mask)))


def text(payload):
    return frame(FINAL | TEXT, payload)


def goodbye(code):
    return b"\x88\x02" + code.to_bytes(2)


class Recorder:
    """Like a sign-in, a text that starts with 40 holds the next frames back for a while."""

    def __init__(self, websocket):
        self.websocket, self.seen, self.is_paused, self.closings = websocket, [], False, 0

    def admit(self, frames):
        return True

    def receive_event(self, packet):
        assert not self.is_paused and packet != b"42fail"
        self.seen.append(packet)

    def receive_text(self, packet):
        self.receive_event(packet)
        if packet.startswith(b"40"):
            self.is_paused = True
            self.websocket.pause()
            asyncio.get_running_loop().call_later(0.001, self.resume)

    def resume(self):
        self.is_paused = False
        self.websocket.resume()

    def websocket_closed(self):
        self.closings += 1


@asynccontextmanager
async def connected(early=b""):
    """A WebSocket at one end of a pair of sockets. `early` stands for what came with the upgrade."""
    ours, theirs = socket.socketpair()
    transport, _ = await asyncio.get_running_loop().connect_accepted_socket(asyncio.Protocol, ours)
    reader, writer = await asyncio.open_connection(sock=theirs)
    lost = asyncio.Event()
    recorder = Recorder(WebSocket(transport, early, lost.set))
    recorder.websocket.serve(recorder, recorder.receive_event)
    recorder.websocket.resume()
    try:
        yield recorder, reader, writer
    finally:
        writer.close()
    await lost.wait()
    assert recorder.closings == 1


def random_stream(random):
    """Frames of every kind and size, with the texts that they carry and the pongs that they ask for."""
    stream, texts, pongs = b"", [], b""
    for _ in range(25):
        size = random.choice([0, 1, 2, 3, 30, 122, 123, 124, 125, 300] * 8 + [2**16 - 3, 2**16 - 2])
        opcode, start = random.choice(
            [(TEXT, b"42"), (TEXT, b"42"), (TEXT, b"40"), (TEXT, "ñ".encode()), (BINARY, b"42")]
        )
        message = start + random.randbytes(size).hex()[:size].encode()
        texts += [message] if opcode == TEXT else []
        cuts = sorted(random.choices(range(len(message) + 1), k=random.choice([0, 0, 1, 3])))
        for begin, end in zip([0, *cuts], [*cuts, None], strict=True):
            stream += frame(opcode | (FINAL if end is None else 0), message[begin:end], random.randbytes(4))
            opcode = 0
            if random.random() < 0.2:
                control, payload = random.choice([PING, PONG]), random.randbytes(random.choice([0, 5, 125]))
                stream += frame(FINAL | control, payload, random.randbytes(4))
                pongs += bytes([FINAL | PONG, len(payload)]) + payload if control == PING else b""
    return stream, texts, pongs


@pytest.mark.parametrize("seed", range(30))
async def test_any_stream_of_frames_is_read_the_same_wherever_it_is_cut(seed):
    random = Random(seed)
    stream, texts, pongs = random_stream(random)
    stream += frame(FINAL | CLOSE, (4000).to_bytes(2) + "adiós".encode()) + text(b"42 too late")
    cuts = sorted(random.sample(range(len(stream)), min(len(stream), random.choice([1, 20, 300, 1500]))))
    early, *pieces = (stream[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
    async with connected(early) as (recorder, reader, writer):
        for piece in pieces:
            writer.write(piece)
            # In these two turns of the loop, the other end reads the piece.
            await asyncio.sleep(0)
            await asyncio.sleep(0)
        assert await until_closed(reader) == pongs + goodbye(4000)
        assert recorder.seen == texts


ENDINGS = {
    "a close with no code": (frame(FINAL | CLOSE), 1000),
    "half a close code": (frame(FINAL | CLOSE, b"\x03"), 1002),
    "a close code that is never sent": (frame(FINAL | CLOSE, (1005).to_bytes(2)), 1002),
    "a close reason that is not UTF-8": (frame(FINAL | CLOSE, (1000).to_bytes(2) + b"\xff"), 1007),
    "a text that is not UTF-8": (text(b"6\xed\xa0\x80"), 1007),
    "no mask": (b"\x81\x00", 1002),
    "a reserved bit": (frame(FINAL | 0x10 | TEXT, b"42"), 1002),
    "an unknown control frame": (frame(FINAL | 0xB), 1002),
    "a ping in fragments": (frame(PING), 1002),
    "a long ping": (frame(FINAL | PING, bytes(126)), 1002),
    "a message inside a message": (frame(TEXT, b"42") + text(b"42"), 1002),
    "a size past the limit, and no more": (b"\x81\xff" + (MAX_PACKET_BYTES + 1).to_bytes(8), 1009),
    "a message past the limit": (text(bytes(MAX_PACKET_BYTES + 1)), 1009),
    "fragments past the limit": (frame(BINARY, bytes(MAX_PACKET_BYTES)) + frame(FINAL, b"x"), 1009),
}


@pytest.mark.parametrize("case", ENDINGS)
async def test_the_close_frame_says_why(case):
    sent, code = ENDINGS[case]
    async with connected() as (recorder, reader, writer):
        writer.write(text(b"42 before") + sent)
        assert await until_closed(reader) == goodbye(code)
        assert recorder.seen == [b"42 before"]


async def test_a_message_may_have_exactly_the_limit():
    largest = b"42".ljust(MAX_PACKET_BYTES)
    async with connected(text(largest)) as (recorder, _, _):
        assert recorder.seen == [largest]


async def test_a_handler_that_raises_is_logged_and_loses_its_socket(caplog):
    async with connected(text(b"42fail") + text(b"42 after")) as (recorder, reader, _):
        assert (await until_closed(reader), recorder.seen) == (goodbye(1011), [])
    assert caplog.messages == ["An event failed"]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def visitor(tmp_path_factory):
    async with serving(tmp_path_factory.mktemp("websocket")) as site:
        visitor = Visitor(site.url, site.stack, "127.0.0.1")
        visitor.server = site.server
        yield visitor


async def greeting(visitor, **auth):
    return upgrade() + text(b"40" + json.dumps({"token": await visitor.guest(), **auth}).encode())


async def test_the_accept_key_is_that_of_the_rfcs_example(visitor):
    reader, _ = await visitor.tcp(upgrade().replace(b"A" * 22, b"dGhlIHNhbXBsZSBub25jZQ"))
    assert b"\r\nSec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n" in await reader.readuntil(b"\r\n\r\n")


async def test_events_that_come_with_the_upgrade_wait_for_the_sign_in(visitor):
    """They are more than is read ahead of an unanswered request."""
    events = b"".join(text(b'42%d["stop_searching"]' % number + b" " * 2000) for number in range(50))
    reader, _ = await visitor.tcp(await greeting(visitor) + events + frame(FINAL | PING, b"!"))
    received = await reader.readuntil(b"4349[") + await reader.readuntil(b"}")
    places = [received.index(part) for part in (b'40{"sid"', *(b"43%d[" % number for number in range(50)))]
    assert (places, received.count(b"not_searching")) == (sorted(places), 50)


@pytest.mark.parametrize("protocol", [1, 2])
async def test_an_open_websocket_keeps_nothing_of_http_and_a_closed_one_needs_no_collection(visitor, protocol):
    def count(kind):
        return sum(type(each) is kind for each in gc.get_objects())

    sent = await greeting(visitor, protocol=protocol) + text(b'421["create_game",{"game":"nim"}]')
    gc.collect()
    gc.disable()
    try:
        tasks, before = asyncio.all_tasks(), [count(kind) for kind in (web.RequestHandler, WebSocket, SocketPeer)]
        reader, writer = await visitor.tcp(sent)
        await reader.readuntil(b"431[")
        assert not [task for task in asyncio.all_tasks() - tasks if "aiohttp" in repr(task)]
        assert [count(web.RequestHandler), count(WebSocket)] == [before[0], before[1] + 1]
        writer.close()
        await eventually(lambda: [count(WebSocket), count(SocketPeer)] == before[1:])
    finally:
        gc.enable()
