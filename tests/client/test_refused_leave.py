"""A refusal changes nothing on the server, so both clients must keep their room."""

import json

import pytest

from gameserver.client import Client, Rejected
from gameserver.transports import sockets
from tests.support.live import ROOT, need, output_of


@pytest.fixture(autouse=True)
def first_leave_is_refused(monkeypatch):
    refusals = [Rejected("unavailable")]
    read_event = sockets.read_event

    def read_or_refuse(packet, body):
        if body.startswith(b'["leave"') and refusals:
            raise refusals.pop()
        return read_event(packet, body)

    monkeypatch.setattr(sockets, "read_event", read_or_refuse)


async def test_the_python_client_keeps_its_room(site):
    async with await Client.guest(site.url, "Ana") as client:
        code = await client.create("nim")
        with pytest.raises(Rejected) as refusal:
            await client.leave()
        assert (refusal.value.code, client.code) == ("unavailable", code)
        await client.leave()
        assert client.code is None


async def test_the_javascript_client_keeps_its_room(site):
    need((ROOT / "tests/js/node_modules").is_dir(), "run npm install in tests/js")
    output = await output_of("node", ROOT / "tests/js/leave_refused.js", site.url)
    assert json.loads(output) == ["unavailable", True, None]
