import asyncio
import re

import pytest

from tests.support.live import NIM, PROGRAM, free_port


async def load(url, *arguments):
    process = await asyncio.create_subprocess_exec(PROGRAM, "load", "--url", url, *arguments, stdout=-1, stderr=-2)
    output = (await process.communicate())[0].decode()
    return process.returncode, output


@pytest.mark.parametrize(
    ("game", "seating", "counted"),
    [
        (NIM, "8 in 4 rooms of nim", r"Matches ended +[1-9]"),
        ("Gatovid", "8 in 2 rooms of gatovid", r"Moves +[1-9].*Refusals +none.*µs a move"),
        ("kards", "8 in 4 rooms of kards", r"Moves +[1-9].*Refusals +none"),
        ("skirmish", "8 in 2 rooms of skirmish", r"Inputs timed +[1-9]"),
        ("magcarp", "8 in 2 rooms of magcarp", r"Inputs timed +[1-9]"),
    ],
    ids=["nim", "gatovid", "kards", "skirmish", "magcarp"],
)
async def test_it_plays_any_game_and_leaves_no_room_behind(site, game, seating, counted):
    status, output = await load(site.url, game, "--players", "9", "--seconds", "2", "--think", "0.01")
    assert (status, seating in output, bool(re.search(counted, output, re.DOTALL))) == (0, True, True), output
    hub = site.server.runner.hub
    assert list(hub.rooms.tables.values()) == list(hub.standing.tables.values())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chess"], "has no game chess. It has: gatovid"),
        (["nim", "--players", "1"], "takes 2 to 2 players, not 1"),
        (["nim", "--options", '{"size": 3}'], "nim has no option 'size'"),
        (["nim", "--players", "600"], "Start the server with --no-rate-limits"),
        (["nim", "--url", f"http://127.0.0.1:{free_port()}"], "Cannot play on"),
    ],
    ids=["game", "players", "options", "limits", "url"],
)
async def test_what_stops_it_is_named(site, arguments, cause):
    status, output = await load(site.url, *arguments)
    assert (status, cause in output, output.count("Error"), "Traceback" in output) == (1, True, 1, False), output
