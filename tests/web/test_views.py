"""The views of the examples and of the included games, each played to the end of a job."""

import re
import tomllib
from fnmatch import fnmatch
from functools import partial

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.support.live import ROOT, eventually, serving
from tests.web.steps import button, check_accessibility, mark, room_of, start

pytestmark = pytest.mark.asyncio(loop_scope="module")

EXAMPLES = [ROOT / "examples" / name for name in ("blobs", "chess", "holdem", "werewolf")]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(tmp_path_factory):
    async with serving(tmp_path_factory.mktemp("views"), game_files=EXAMPLES) as site:
        yield site


async def sit_down(browsers, site, game, rivals=("Ben",), **options):
    """Ana plays in the browser, in the last seat. Her rivals are sockets."""
    sockets = [await site.socket(name) for name in rivals]
    code = await sockets[0].lobby(game, *sockets[1:], options=options)
    page = await browsers.visit(f"{site.url}/r/{code}", "Ana")
    await button(page, "Join").click()
    await expect(page.locator("#code")).to_be_visible()
    await sockets[0].tell("start_game", code)
    return page, sockets, code


async def inspect(browsers, page, name):
    await check_accessibility(page)
    await browsers.look(page, name)


async def test_each_example_packs_its_view():
    for project in EXAMPLES:
        patterns = tomllib.loads((project / "pyproject.toml").read_text())["tool"]["setuptools"]["package-data"]["*"]
        files = [path.name for path in project.glob("gameserver_*/view*") if path.suffix != ".py"]
        assert "view.js" in files
        assert all(any(fnmatch(name, pattern) for pattern in patterns) for name in files)


async def test_chess_by_click_drag_and_keys_to_a_mate_by_promotion(site, browsers, monkeypatch):
    game = site.server.core.plugins["chess"].game
    setup = game.setup

    def with_ana_as_white(ctx):
        state = setup(ctx)
        state.white = 1
        state.board.set_fen("7k/P5pp/8/8/1p6/8/4P3/4K1N1 w - - 0 1")
        return state

    monkeypatch.setattr(game, "setup", with_ana_as_white)
    page, [ben], code = await sit_down(browsers, site, "chess")

    def square(name):
        return page.locator(f"[data-square={name}]")

    async def answer(uci):
        await ben.act(code, {"event": "move", "uci": uci})
        await expect(square("a7")).to_have_class(re.compile("movable"))

    await square("e2").click()
    await expect(page.locator(".target")).to_have_count(2)
    await square("e4").click()
    await answer("b4b3")
    await square("g1").drag_to(square("f3"))
    await answer("b3b2")
    await expect(square("f3")).to_have_accessible_name("f3, white knight")
    await expect(page.locator(".clock.running")).not_to_have_text(await page.locator(".clock.running").inner_text())
    await ben.tell("act", code, match=ben.rooms[code]["match"], id=1, action={"event": "offer_draw"})
    await button(page, "Decline").click()
    await expect(button(page, "Offer a draw")).to_be_enabled()
    await expect(button(page, "Resign")).to_have_count(1)

    await square("b7").focus()
    for key in "ArrowLeft", "Enter", "ArrowUp", "Enter", "Tab":
        await page.keyboard.press(key)
    await expect(button(page, "Promote to a queen")).to_be_focused()
    await inspect(browsers, page, "chess")
    await page.keyboard.press("Enter")
    await expect(page.locator(".chess")).to_contain_text("Ana wins by checkmate")
    await expect(square("h8")).to_have_accessible_name("h8, black king, in check")

    await page.goto(f"{site.url}/replays/{ben.rooms[code]['match']}")
    await page.get_by_label("Step").press("End")
    await expect(page.locator(".chess")).to_contain_text("Ana wins by checkmate")


async def test_the_seer_finds_the_wolf_and_the_village_banishes_it(site, browsers, monkeypatch):
    roles = ["wolf", "villager", "villager", "villager", "seer"]
    monkeypatch.setattr(site.server.core.plugins["werewolf"].game, "deal", lambda seats, random: roles)
    rivals = "Ben", "Cleo", "Dara with a very long name", "Eli"
    page, [wolf, _, *villagers], code = await sit_down(browsers, site, "werewolf", rivals)

    def end_phase():
        room = room_of(site, code)
        room.match.engine.clock.skip(room.match.engine.state.began_at - room.match.engine.state.ends_at)

    await wolf.act(code, {"event": "attack", "target": 1})
    await expect(page.locator(".werewolf")).to_contain_text("You are the seer")
    await button(page, "Ben").click()
    await button(page, "Inspect Ben").click()
    await expect(button(page, "Ben wolf")).to_be_visible()
    end_phase()
    await wolf.tell("chat", code, text="Good morning")
    await expect(page.locator(".sky")).to_contain_text("The wolves have killed Cleo")
    for villager in villagers:
        await villager.act(code, {"event": "vote", "target": 0})
    await button(page, "Ben wolf 2 votes").press("Enter")
    await inspect(browsers, page, "werewolf")
    await button(page, "Vote for Ben").press("Enter")
    await expect(page.locator(".votes")).to_have_text("3 votes")
    end_phase()
    await wolf.tell("chat", code, text="Good night")
    await expect(page.locator(".sky")).to_contain_text("The village has won")


async def test_a_hand_of_holdem_from_a_typed_raise_to_the_showdown(site, browsers):
    page, [ben], code = await sit_down(browsers, site, "holdem")
    await ben.act(code, {"event": "call"})
    await expect(page.locator(".holdem .back")).to_have_count(2)
    await expect(page.locator(".holdem")).to_contain_text("You have 800 gold")
    await button(page, "Pot").click()
    await expect(button(page, "Raise to 30")).to_be_visible()
    await page.get_by_label("Chips to raise to").fill("")
    await page.keyboard.type("45\n")
    await eventually(lambda: ben.rooms[code]["view"].get("to_call") == 35)
    await ben.act(code, {"event": "call"})
    await button(page, "All in").click()
    await inspect(browsers, page, "holdem")
    await button(page, "All in for 155").click()
    await eventually(lambda: ben.rooms[code]["view"].get("to_call") == 155)
    await ben.act(code, {"event": "call"})
    await expect(page.locator(".holdem .middle")).to_contain_text(re.compile("(wins|share) 400"))
    await expect(page.locator(".holdem .card:not(.back, .place)")).to_have_count(9)


async def test_play_a_bot_deals_a_hand_of_holdem_at_a_free_table(site, browsers):
    page = await browsers.visit(site.url, "Ana")
    await start(page, "Texas hold'em")
    await expect(page.locator(".holdem .plate b")).to_have_text(["Ana", "Bot 1"])


async def touch(device, kind, *fingers):
    points = [{"id": number, "x": x, "y": y} for number, x, y in fingers]
    await device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


async def drag_and_tap(page):
    """One finger is dragged to the canvas's left edge and stays there, while another taps on the right."""
    box = await page.locator("canvas").bounding_box()
    left, right, y = box["x"] + 2, box["x"] + box["width"] - 20, box["y"] + box["height"] / 2
    device = await page.context.new_cdp_session(page)
    await touch(device, "touchStart", (1, left + 80, y))
    await touch(device, "touchMove", (1, left, y))
    await touch(device, "touchStart", (1, left, y), (2, right, y))
    await touch(device, "touchMove", (1, left, y), (2, right - 30, y))
    await touch(device, "touchEnd", (2, right - 30, y))
    return device


async def test_a_blob_is_steered_by_keys_and_by_a_finger_and_eats_a_rival(site, browsers):
    page, _, code = await sit_down(browsers, site, "blobs")
    await expect(page.locator(".blobs .own")).to_contain_text("Ana")
    state = room_of(site, code).match.engine.state
    ben, ana = state.blobs.values()
    ana.x, ana.y, ana.mass, ben.x, ben.y = 2000, 2000, 200, 2000, 1900
    await page.keyboard.down("ArrowUp")
    await expect(page.locator(".news")).to_contain_text("You ate Ben")
    await page.keyboard.up("ArrowUp")
    device = await drag_and_tap(page)
    lifted_at = ana.x
    await eventually(lambda: ana.x < lifted_at - 50)
    await touch(device, "touchEnd")
    await inspect(browsers, page, "blobs")
    state.scoreboard.seconds_left = 1
    await expect(page.locator("#result")).to_contain_text("You win")


async def test_skirmish_shows_its_goal_and_keeps_its_keys_and_the_first_finger(site, browsers):
    page, _, code = await sit_down(browsers, site, "skirmish", kills=3, seconds=100)
    await expect(page.locator("#table")).to_contain_text(re.compile(r"First to 3 kills · 1:3\d left"))
    ana = room_of(site, code).match.engine.state.soldiers[1].fighter
    await button(page, "Pause").click()
    await button(page, "Resume").click()
    await expect(button(page, "Pause")).to_be_visible()
    await page.keyboard.press("Space")
    await eventually(lambda: ana.shot)
    for finish in button(page, "Send").click, partial(page.keyboard.press, "Escape"):
        await page.get_by_label("Message").fill("Hello")
        await finish()
        await expect(page.locator("canvas")).to_be_focused()
    await drag_and_tap(page)
    ana.x = 400
    await eventually(lambda: ana.x < 300)
    await check_accessibility(page)


async def test_the_loser_of_tic_tac_toe_keeps_their_side_after_the_winner_has_left(site, browsers):
    page, [ben], code = await sit_down(browsers, site, "tictactoe")
    for cell in 0, 1:
        await eventually(lambda cell=cell: ben.rooms[code]["view"]["board"].count("O") == cell)
        await ben.act(code, {"event": "mark", "cell": cell})
        await mark(page, cell + 3)
    await eventually(lambda: ben.rooms[code]["view"]["board"][4])
    await ben.act(code, {"event": "mark", "cell": 2})
    await ben.tell("leave", code)
    await page.reload()
    await expect(page.locator("#table")).to_contain_text("Ben plays X. Ana plays O.")
