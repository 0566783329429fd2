"""`settle`, profile callbacks and replays that hang or exit, on a real server."""

import asyncio
import threading
from contextlib import AsyncExitStack

import pytest

from gameserver.game.faults import LimitError
from gameserver.game.host import Standing
from gameserver.game.plugin import Plugin
from gameserver.rooms.results import Result
from gameserver.runtime import replays, settlements
from gameserver.storage import accounts, profiles, results, settling
from gameserver.storage.database import Database
from tests.support.live import PATIENCE, ROOT, eventually, serving, spawned
from tests.support.stuck import Stuck

STUCK = ROOT / "tests/support/stuck.py"


@pytest.fixture
async def site(tmp_path):
    async with serving(tmp_path, game_files=[STUCK]) as site:
        yield site


@pytest.fixture
def switch(tmp_path):
    """A game's trouble lasts while this file exists."""
    path = tmp_path / "trouble"
    path.touch()
    return path


async def play(site, token, game="stuck", **options):
    player = await site.player("ana", token)
    await player.ok("create_game", {"game": game, "options": options})
    await player.ok("start_game")
    await player.ok("move", 1)
    await player.close()


async def profile(site, token, game="stuck"):
    return (await site.call("GET", f"/{game}/profile", token))[1]


async def until_paid(site, token, times):
    async with asyncio.timeout(PATIENCE):
        while (await profile(site, token))["paid"] != times:  # noqa: ASYNC110
            await asyncio.sleep(0.05)


def game_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("game call")]


async def test_a_quick_settle_is_paid_with_the_move_that_ends_the_match(site):
    token = await site.guest()
    for times in 1, 2:
        await play(site, token)
        assert (await profile(site, token))["paid"] == times


async def test_a_settle_that_exits_stays_owed_and_the_next_is_paid(site, caplog):
    token = await site.guest()
    await play(site, token, in_settle="exit")
    await play(site, token)
    assert (await profile(site, token))["paid"] == 1
    assert caplog.text.count("stuck.settle failed") == 1


async def test_a_slow_settle_is_paid_later_and_is_waited_for_again_once_quick(tmp_path, database_url, caplog):
    async with serving(tmp_path, game_files=[STUCK], database=database_url) as site:
        token = await site.guest()
        await play(site, token, in_settle="nap")
        assert (await profile(site, token))["paid"] == 0
        await until_paid(site, token, 1)
        await play(site, token)
        await until_paid(site, token, 2)
        await play(site, token)
        assert (await profile(site, token))["paid"] == 3
    assert caplog.text.count("stuck.settle ran for more than") == 1


async def test_a_settle_that_loops_is_stopped_and_other_games_are_paid(site, caplog, monkeypatch):
    monkeypatch.setattr(settlements, "SETTLE_CPU_SECONDS", 0.2)
    token = await site.guest()
    await play(site, token, in_settle="spin")
    await play(site, token, "sound")
    assert (await profile(site, token, "sound"))["paid"] == 1
    await eventually(lambda: "stuck.settle failed" in caplog.text and not game_threads())
    assert (await profile(site, token))["paid"] == 0


async def test_a_server_starts_with_a_settle_that_hangs_and_pays_once_when_it_is_mended(tmp_path, switch):
    async with spawned(tmp_path, "--game", STUCK) as site:
        token = await site.guest()
        await play(site, token, in_settle="sleep", while_exists=str(switch))
    async with spawned(tmp_path, "--game", STUCK) as site:
        assert (await profile(site, token))["paid"] == 0
        switch.unlink()
    async with spawned(tmp_path, "--game", STUCK) as site:
        assert (await profile(site, token))["paid"] == 1


async def test_an_edit_during_a_slow_settle_is_kept(site, switch):
    token = await site.guest()
    await play(site, token, in_settle="wait", while_exists=str(switch))
    # The second call is the one in the background, which has read the profile by then.
    await eventually(lambda: switch.read_text().count("call") == 2)
    await site.post("/stuck/profile", token, note="kept")
    switch.unlink()
    await until_paid(site, token, 1)
    assert await profile(site, token) == {"paid": 1, "note": "kept"}


async def test_of_two_nodes_that_work_out_one_payment_only_one_stores_it(postgres):
    url, plugin = postgres.fresh(), Plugin(Stuck)
    async with AsyncExitStack() as stack:
        first, second = nodes = [Database(url, shared=True) for _ in range(2)]
        for node in nodes:
            stack.push_async_callback(node.close)
            await node.open()
        ana = await first.run(accounts.add_passwordless, "ana", 0, b"digest", 1, unique=False)
        result = Result(
            options=b"{}", public=False, run=None, seconds=1, standings=[Standing(ana.id, "ana", 1, {}, False)]
        )
        await first.run(results.record, 1, plugin, 0, result)
        [owed] = await first.run(settling.read_owed, "stuck")
        payment = settling.work_out(plugin, owed, None)
        stored = await asyncio.gather(*(node.run(settling.store, [payment]) for node in nodes))
        assert sorted(map(len, stored)) == [0, 1]
        # A node may also read the profile after the other has paid, and still hold the row as owed.
        assert await second.run(settling.store, [settling.work_out(plugin, owed, payment.after)]) == []
        assert plugin.profile(await second.run(profiles.read, ana.id, "stuck")).paid == 1


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"note": "x", "trouble": "spin"}, "write_note ran for more than"),
        ({"note": "x", "trouble": "exit"}, "SystemExit"),
        ({"note": "x", "times": 300_000}, "the limit is 262,144"),
        ({"note": "\ud800"}, "cannot be stored"),
    ],
)
async def test_a_profile_callback_that_fails_is_refused_and_writes_nothing(site, caplog, form, cause):
    token = await site.guest()
    assert (await site.post("/stuck/profile", token, **form))[1]["code"] == "game_error"
    assert (await profile(site, token))["note"] == ""
    assert await site.post("/sound/profile", token, note="fine") == (200, {})
    assert "stuck: " in caplog.text and cause in caplog.text
    await eventually(lambda: not game_threads())


async def test_after_a_profile_callback_hangs_the_next_ones_are_not_waited_for(site, caplog):
    token = await site.guest()
    answers = await asyncio.gather(*(site.post("/stuck/profile", token, trouble="spin") for _ in range(5)))
    assert {answer["code"] for _, answer in answers} == {"game_error"}
    assert caplog.text.count("ran for more than") == 1


def test_a_profile_that_is_already_too_large_may_change_but_not_grow():
    plugin, stored = Plugin(Stuck), b'{"paid":0,"note":"%s"}' % (b"x" * 300_000)
    changed = profiles.apply_change(plugin, stored, lambda profile: setattr(profile, "paid", 1))
    assert plugin.profile(changed).paid == 1
    with pytest.raises(LimitError):
        profiles.apply_change(plugin, stored, lambda profile: setattr(profile, "note", profile.note + "x"))


@pytest.mark.parametrize(
    ("trouble", "logged"), [("spin", "stuck.apply"), ("catch", "stuck.apply"), ("exit", "in apply")]
)
async def test_a_replay_whose_rules_hang_or_exit_is_unavailable(site, switch, caplog, monkeypatch, trouble, logged):
    monkeypatch.setattr(replays, "REPLAY_SECONDS", 0.3)
    token = await site.guest()
    switch.unlink()
    await play(site, token, in_apply=trouble, while_exists=str(switch))
    [summary] = (await site.call("GET", "/api/replays", token))[1]["replays"]
    switch.touch()
    status, refusal = await site.call("GET", f"/api/replays/{summary['id']}", token)
    assert (status, refusal["code"]) == (410, "replay_unavailable")
    assert logged in caplog.text
    await eventually(lambda: not game_threads())
