"""The pages with secret turns, a game's own clock, events, teams, an open table, and what a policy rules out."""

import pytest
from playwright.async_api import expect

from tests.support.live import ROOT, eventually, serving
from tests.web.steps import button

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_generic_page_plays_at_a_secretive_open_table(browsers, tmp_path):
    async with serving(tmp_path, game_files=[ROOT / "tests/support/vigil.py"]) as site, browsers:
        page, ben = await browsers.visit(site.url, "Ana"), await site.player("Ben")
        tile, notice, clock = (
            page.get_by_role("region", name="Vigil"),
            page.locator("#notice"),
            page.get_by_role("timer"),
        )
        await tile.get_by_text("Options").click()
        await tile.get_by_label("Rings").fill("3")
        await button(tile, "Create a room").click()
        await button(page, "Team 2").click()
        await expect(button(page, "Add a bot")).to_have_count(0)
        await ben.ok("join", await page.locator("#code").inner_text())
        await browsers.look(page, "lobby-teams")
        await button(page, "Start").click()
        await expect(page.get_by_text("Your turn")).to_be_visible()
        await expect(clock).to_be_hidden()
        await expect(page.get_by_label("Players")).to_contain_text("Anayouleaderseat 0team 2Benseat 1team 1")
        await expect(button(page, "Pause")).to_have_count(0)
        await page.get_by_label("Message").fill("hello")
        await page.keyboard.press("Enter")
        await expect(notice).to_have_text("Nobody can hear you now")

        await button(page, "Ring").click()
        await expect(notice).to_be_hidden()
        await expect(page.get_by_label("Events").get_by_role("listitem")).to_have_text(["Lit", 'Rang: {"rings":1}'])
        await expect(page.locator(".turn")).to_be_empty()
        await eventually(lambda: ben.view["current_turn"] == "Ben")
        await ben.ok("ring")
        await expect(clock).to_have_text("2 d 12 h")
        await browsers.look(page, "open-table")
        await button(page, "Ring").click()
        await expect(page.get_by_text("The game has ended the match with no result")).to_be_visible()
        await expect(page.get_by_role("log")).to_contain_text("Dawn has come")

        # A code is checked by watching its room, which one of these tables does not allow.
        for spectators in False, True:
            hosts = [await site.player(name) for name in ("Cleo", "Dan")]
            await hosts[0].ok("create_game", {"game": "vigil", "options": {"spectators": spectators}})
            code = (await hosts[0].take("create_game"))["code"]
            await hosts[1].ok("join", code)
            await hosts[0].ok("start_game")
            page = await browsers.visit(f"{site.url}/r/{code}", f"Eve {spectators}")
            await expect(page.get_by_text("can only watch")).to_have_count(0)
            await button(page, "Join").click()
            await expect(page.get_by_label("Players")).to_contain_text(f"Eve {spectators}youseat 2team 1")
            await button(page, "Leave").click()
            await expect(page.get_by_text("Pick a game")).to_be_visible()

        shown = await page.evaluate(
            "import('/static/stopwatch.js').then(({ duration }) => [0, 89.2, 100, 3599.5, 259200].map(duration))"
        )
        assert shown == ["0 s", "90 s", "1 min 40 s", "1 h 0 min", "3 d 0 h"]
