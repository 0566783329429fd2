import json

import pytest

from tests.support.live import ROOT, need, need_program, output_of


@pytest.mark.parametrize(
    ("library", "transports"),
    [
        ("socket.io-client", "polling,websocket"),
        ("socket.io-client", "websocket"),
        ("socket.io-client", "polling"),
        ("socket.io-client-2021", "polling,websocket"),  # the version in Gatovid's web client
    ],
)
async def test_the_official_client_plays_gatovid_to_the_end(site, library, transports):
    need_program("node")
    need((ROOT / "tests/js/node_modules").is_dir(), "run npm install in tests/js")
    script = ROOT / "tests/js/play_gatovid.js"
    players = json.loads(await output_of("node", script, site.url, library, transports))
    assert [player["transports"] for player in players] == [transports.split(",")] * 2
    assert sorted(player["coins"] for player in players) == [0, 10]
    assert [[player["name"] for player in players if player["coins"]]] * 2 == [player["winners"] for player in players]
