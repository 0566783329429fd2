import asyncio
import re
import signal

import pytest

from gameserver.tools import load_players
from gameserver.tools.load import crowd_at
from tests.support.live import NIM, PROGRAM, ROOT, eventually, free_port, serving, spawned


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
    hub = site.server.core.hub
    assert sum(hub.statistics().rooms.values()) == len(hub.standing_codes())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chess"], "has no game chess. It has: gatovid"),
        (["nim", "--players", "1"], "takes 2 to 2 players, not 1"),
        (["nim", "--options", '{"size": 3}'], "nim has no option 'size'"),
        (["nim", "--players", "600"], "Start the server with --no-rate-limits"),
        (["nim", "--url", f"http://127.0.0.1:{free_port()}"], "Cannot play on"),
        (["nim", "--url", "127.0.0.1:1"], "must start with http://"),
        (["nim", "--think", "nan"], "--think must be a number"),
        (["magcarp", "--players", "9", "--seats", "1"], "more --seats"),
    ],
    ids=["game", "players", "options", "limits", "url", "scheme", "think", "rooms"],
)
async def test_what_stops_it_is_named(site, arguments, cause):
    status, output = await load(site.url, *arguments)
    assert (status, cause in output, output.count("Error"), "Traceback" in output) == (1, True, 1, False), output


async def test_rooms_grow_where_a_game_has_few(site):
    status, output = await load(site.url, "magcarp", "--players", "40", "--seconds", "1")
    assert (status, "40 in 8 rooms" in output) == (0, True), output


@pytest.mark.parametrize(
    ("options", "moves_in_a_match"), [({"rings": 4}, 4), ({"rest": 3600}, 1)], ids=["cancelled", "stalled"]
)
async def test_it_follows_secret_turns_and_goes_on_with_new_guests(tmp_path, monkeypatch, options, moves_in_a_match):
    if "rest" in options:
        monkeypatch.setattr(load_players, "STALL_SECONDS", 0.1)
    async with (
        serving(tmp_path, game_files=[ROOT / "tests/support/vigil.py"]) as site,
        crowd_at(site.url, "vigil", 2, None, 0, options) as crowd,
    ):
        tally = crowd.plan.tally
        await crowd.gather()
        crowd.start()
        # A guest can pay for two matches.
        await eventually(lambda: tally.moves > 3 * moves_in_a_match)
        assert (tally.matches >= 3, tally.refusals.keys()) == (True, {"no_candle"})


def heed_ctrl_c():
    """A shell starts its background jobs with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


async def test_a_stall_shows_in_the_waits_and_an_interrupted_run_is_summed_up(tmp_path):
    async with spawned(tmp_path) as site:
        command = PROGRAM, "load", "gatovid", "--url", site.url, "--players", "16", "--seconds", "600", "--think", "0.5"
        process = await asyncio.create_subprocess_exec(*command, stdout=-1, stderr=-1, preexec_fn=heed_ctrl_c)
        try:
            await process.stderr.readuntil(b" s: ")
            site.process.send_signal(signal.SIGSTOP)
            await asyncio.sleep(1.5)
            site.process.send_signal(signal.SIGCONT)
            await asyncio.sleep(1)
        finally:
            process.send_signal(signal.SIGINT)
        summary = (await process.communicate())[0].decode()
    assert float(re.search(r"p99 (\S+) ms", summary)[1]) > 900, summary
