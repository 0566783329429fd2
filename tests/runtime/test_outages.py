"""Time in which the server did not run is given back, whatever the cause, and a wrong clock deletes nothing."""

import asyncio
import signal
import time
from types import SimpleNamespace

import pytest

from gameserver.storage import uptime
from tests.support.databases import opened, rows
from tests.support.live import ROOT, eventually, serving, spawned

DAY = 24 * 3600


@pytest.mark.parametrize(("before", "stopped"), [(0, 4), (2, 1.5)], ids=["an outage", "too short to be one"])
async def test_a_move_that_waits_in_its_socket_while_the_process_is_stopped_is_played(tmp_path, before, stopped):
    async with spawned(tmp_path, "--game", ROOT / "tests/support/troubled.py") as site:
        ana, ben = await site.player("ana"), await site.player("ben")
        await site.match("brisk", ana, ben)
        await asyncio.sleep(before)
        site.process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(0.1)
        move = asyncio.create_task(ana.send("step"))
        await asyncio.sleep(stopped)
        site.process.send_signal(signal.SIGCONT)
        assert (await move, ana.view["total"]) == (None, 1)


async def test_a_stall_gives_the_turn_back_to_one_who_had_not_moved_and_is_stored_once(tmp_path):
    url = f"sqlite:///{tmp_path}/gameserver.db"
    async with spawned(tmp_path, "--game", ROOT / "tests/support/troubled.py") as site:
        ana, ben = await site.player("ana"), await site.player("ben")
        await site.match("brisk", ana, ben)
        site.process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(4)
        site.process.send_signal(signal.SIGCONT)
        await eventually(lambda: "remaining_turn_secs" in ana.view)
        await ana.ok("step")
        assert ana.view["total"] == 1
        [(seconds,)] = await eventually(lambda: rows(url, "SELECT seconds FROM outages WHERE seconds > 3.9"))
        assert seconds < 10


async def test_uptime_counts_only_the_time_between_close_signs_of_life(tmp_path):
    async with opened(f"sqlite:///{tmp_path}/test.db") as database:
        for now in 100, 101, 103, 500, 501, 50, 51:
            await database.run(uptime.beat, now, now)
        assert await database.run(uptime.read, 51.5) == 5.5
        assert await database.run(uptime.begin, 52) == 51
        assert await database.run(uptime.read, 52) == 5
    assert rows(f"sqlite:///{tmp_path}/test.db", "SELECT seconds FROM outages ORDER BY id") == [(397,), (-451,), (1,)]


async def test_a_leap_of_the_clock_is_believed_after_a_day_of_running(tmp_path, monkeypatch):
    monkeypatch.setattr(uptime, "DOUBT_SECONDS", 3)
    async with opened(f"sqlite:///{tmp_path}/test.db") as database:
        trusted = []
        for now in 1000, 30 * DAY, 30 * DAY + 2, 30 * DAY + 4:
            await database.run(uptime.beat, now, now)
            trusted.append(await database.run(uptime.trusted_time, now))
    assert trusted == [1000, 1000, 1002, 30 * DAY + 4]


async def test_one_start_with_the_clock_a_month_ahead_loses_no_guest_room_or_replay(
    tmp_path, database_url, monkeypatch
):
    async with serving(tmp_path, database=database_url) as site:
        ana, ben = await site.player("ana"), await site.player("ben")
        await site.match("tictactoe", ana, ben)
        for turn, cell in enumerate([0, 3, 1, 4, 2]):
            await (ana, ben)[turn % 2].ok("mark", cell)
        await ben.ok("leave")
        await ana.ok("leave")
        code = await site.match("nim", ana, ben)

    with monkeypatch.context() as patch:
        ahead = SimpleNamespace(time=lambda: time.time() + 40 * DAY, monotonic=time.monotonic)
        for module in "clock", "accounts":
            patch.setattr(f"gameserver.runtime.{module}.time", ahead)
        async with serving(tmp_path, database=database_url) as site:
            assert (await site.call("GET", "/api/me", ana.token))[0] == 401
            await site.server.core._housekeeping._purge()

    async with serving(tmp_path, database=database_url) as site:
        ana = await site.player("ana", ana.token)
        await ana.ok("join", code)
        await ana.ok("take", 1)
        assert len((await site.call("GET", "/api/replays", ana.token))[1]["replays"]) == 1
        timers = site.server.core.hub.find(code).room.record.timers
        assert max(timers.values()) < time.time() + DAY
