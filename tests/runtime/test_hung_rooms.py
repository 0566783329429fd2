"""A real server whose watchdog meets a game that hangs. Each case costs its 2 s once, and harms one room."""

import asyncio
import re

import pytest

from tests.support.live import ROOT, eventually, spawned

TROUBLED = ROOT / "tests/support/troubled.py"


async def start(site, game, hang_in=""):
    """A match against a bot, or alone in a realtime game."""
    player = await site.player("ana")
    await player.ok("create_game", {"game": game, "options": {"hang_in": hang_in}})
    if game != "spinning":
        await player.ok("add_bot")
    await player.ok("start_game")
    return player, player.last("create_game")["code"]


async def log_of(site):
    site.process.terminate()
    return (await site.process.stdout.read()).decode()


@pytest.mark.parametrize(("game", "method"), [("troubled", "validate"), ("troubled", "apply"), ("spinning", "step")])
async def test_the_room_is_set_aside_at_once_and_others_play_on(tmp_path, game, method):
    async with spawned(tmp_path, "--game", TROUBLED) as site:
        bystander, _ = await start(site, "troubled")
        player, code = await start(site, game, method)
        if game == "troubled":
            answers = await asyncio.gather(*(player.refused("step") for _ in range(3)))
            assert answers == ["game_error", "not_in_room", "not_in_room"]
        await player.take("game_cancelled")
        assert await player.refused("join", code) == "room_set_aside"
        await bystander.ok("step")
        log = await log_of(site)
    assert re.search(rf"Room {code} is set aside: .*{game}.*{method}.* ran for more than 2 s", log), log


async def test_a_bot_that_hangs_plays_at_random_for_a_while(tmp_path):
    async with spawned(tmp_path, "--game", TROUBLED, "--bot-seconds", "0") as site:
        player, _ = await start(site, "troubled", "bot")
        for total in 101, 202, 303:
            await player.ok("step")
            await eventually(lambda total=total: player.view["total"] == total)
        assert (await log_of(site)).count("plays at random") == 1


async def test_game_code_outside_rooms_is_interrupted_too_and_its_sender_pays_for_the_time(tmp_path):
    async with spawned(tmp_path, "--game", TROUBLED) as site:
        assert [(await site.call("GET", f"/troubled/{path}"))[0] for path in ("hang", "exit")] == [500, 500]
        culprit, hanging = await site.player("eve"), {"game": "troubled", "options": {"hang_in": "check_options"}}
        assert [await culprit.refused("create_game", hanging) for _ in range(4)] == ["server_error"] * 3 + [
            "rate_limited"
        ]
        await (await start(site, "troubled"))[0].ok("step")


async def test_a_player_pays_for_rooms_that_hang_in_their_timers(tmp_path):
    async with spawned(tmp_path, "--game", TROUBLED) as site:
        culprit, hanging = await site.player("eve"), {"game": "spinning", "options": {"hang_in": "step"}}
        for hangs in 1, 2, 3:
            await culprit.ok("create_game", hanging)
            await culprit.ok("start_game")
            await eventually(lambda hangs=hangs: len(culprit.seen("game_cancelled")) == hangs)
        assert await culprit.refused("create_game", hanging) == "rate_limited"
