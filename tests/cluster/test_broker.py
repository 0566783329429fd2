"""The link between two nodes, over NATS servers that are not set up like the default one."""

import asyncio
import subprocess
from contextlib import AsyncExitStack, ExitStack
from random import Random

import pytest

from gameserver.cluster.broker import Broker
from gameserver.cluster.channel import Channel, Data
from gameserver.cluster.fragments import Joiner, Splitter
from gameserver.runtime.settings import StartError
from tests.support.live import eventually, need_program
from tests.support.services import Nats, running

PAYLOAD = Random(0).randbytes(700_000)


class ConfiguredNats(Nats):
    def __init__(self, path):
        super().__init__()
        self.path, self.url = path, f"nats://127.0.0.1:{self.port}"

    def launch(self):
        options = ["-a", "127.0.0.1", "-p", str(self.port), "-c", self.path]
        return subprocess.Popen([self.program, *options], stderr=subprocess.DEVNULL)

    def restart(self, configuration):
        self.stop()
        self.path.write_text(configuration)
        self.start()


class End:
    """One node's end of the link: a channel over a broker."""

    def __init__(self, url, node):
        self.broker, self.channel = Broker([url], node, self.receive), Channel(node)
        self.other, self.received = 1 - node, []

    def send(self, frames):
        for frame in frames:
            self.broker.send(self.other, frame)

    def receive(self, frame):
        payload, answers = self.channel.receive(frame)
        self.send(answers)
        if payload:
            self.received.append(payload)

    async def pulse(self):
        while True:
            self.send([self.channel.pulse()])
            await asyncio.sleep(0.1)


@pytest.fixture
def start_nats(tmp_path):
    def start(configuration):
        (tmp_path / "nats.conf").write_text(configuration)
        return stack.enter_context(running(ConfiguredNats(tmp_path / "nats.conf")))

    with ExitStack() as stack:
        yield start


@pytest.fixture
async def link(start_nats):
    async def connect(url):
        ends = End(url, 0), End(url, 1)
        for end in ends:
            await end.broker.connect()
            stack.callback(asyncio.create_task(end.broker.run()).cancel)
            stack.push_async_callback(end.broker.close)
            stack.callback(asyncio.create_task(end.pulse()).cancel)
        return ends

    async with AsyncExitStack() as stack:
        yield connect


async def assert_carries(sender, receiver):
    sender.send(sender.channel.send(PAYLOAD) + sender.channel.send(b"next"))
    await eventually(lambda: len(receiver.received) == 2)
    assert receiver.received == [PAYLOAD, b"next"]


@pytest.mark.parametrize("max_payload", [65536, 1024])
async def test_a_large_message_passes_a_server_with_a_small_max_payload(start_nats, link, max_payload):
    await assert_carries(*await link(start_nats(f"max_payload: {max_payload}").url))


async def test_frames_that_were_made_before_the_limit_fell_still_arrive(start_nats, link):
    nats = start_nats("max_payload: 1MB")
    ends = await link(nats.url)
    nats.restart("max_payload: 4096")
    await assert_carries(*ends)


async def test_a_limit_that_the_greeting_does_not_announce_is_logged(start_nats, link, caplog):
    nats = start_nats("accounts { games { users: [{user: ana, password: secret}], limits {max_payload: 4096} } }")
    sender, receiver = await link(nats.url.replace("//", "//ana:secret@"))
    sender.send(sender.channel.send(bytes(5000)))
    await eventually(lambda: "maximum payload violation" in caplog.text.lower())
    assert receiver.received == []


async def test_a_limit_that_is_too_small_is_logged_and_refuses_a_new_node(start_nats, link, caplog):
    nats = start_nats("max_payload: 1MB")
    ends = await link(nats.url)
    nats.restart("max_payload: 40")
    await eventually(lambda: "its max_payload is 40 bytes, and must be at least 1024" in caplog.text)
    with pytest.raises(StartError, match="max_payload is 40 bytes"):
        await link(nats.url)
    nats.restart("max_payload: 1MB")
    await assert_carries(*ends)


@pytest.mark.parametrize("lost", [{0}, {1}, {2}, {2, 3, 4}])
def test_a_frame_that_misses_a_fragment_is_dropped_and_spoils_no_other(lost):
    largest = 2**64 - 1
    frames = [Data(largest, 0, number, bytes([number]) * 2500, True) for number in range(3)]
    splitter, joiner = Splitter(), Joiner()
    messages = [message for frame in frames for message in splitter.split(frame, 1024)]
    assert len(messages) == 9 and max(map(len, messages)) <= 1024
    joined = [joiner.join(message) for index, message in enumerate(messages) if index not in lost]
    assert list(filter(None, joined)) == frames[max(lost) // 3 + 1 :]


@pytest.fixture
def certificate(tmp_path):
    """The path of a self-signed certificate for 127.0.0.1, and the configuration that makes NATS use it."""
    need_program("openssl")
    path, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-out", path, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return path, f'tls {{ cert_file: "{path}", key_file: "{key}" }}'


async def test_a_tls_url_connects_to_a_trusted_server(start_nats, link, certificate, monkeypatch):
    path, configuration = certificate
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    await assert_carries(*await link(f"tls://127.0.0.1:{start_nats(configuration).port}"))


@pytest.mark.parametrize("offers_tls", [False, True], ids=["plain text", "an unknown certificate"])
async def test_a_tls_url_refuses_any_other_server(start_nats, link, certificate, monkeypatch, offers_tls):
    monkeypatch.setattr("gameserver.cluster.broker.CONNECT_SECONDS", 1)
    nats = start_nats(certificate[1] if offers_tls else "max_payload: 1MB")
    with pytest.raises(StartError, match="CERTIFICATE_VERIFY_FAILED" if offers_tls else "secure connection"):
        await link(f"tls://127.0.0.1:{nats.port}")
