"""Friends in a lobby choose teams, and search together."""

import re

import pytest
from playwright.async_api import expect

from gameserver.rooms.timing import Timing
from tests.support.live import eventually, serving
from tests.web.steps import button, check_accessibility, room_of, start, type_code

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_two_friends_search_together_and_win_as_one_team(tmp_path, browsers):
    async with serving(tmp_path, timing=Timing(search=0)) as site, browsers:
        ana, ben = await browsers.visit(site.url, "Ana"), await browsers.visit(site.url, "Ben")
        code = await start(ana, "Skirmish", "Create a room")
        await type_code(ben, code)
        await ana.get_by_role("checkbox", name="Teams").check()
        for page in ana, ben:
            await button(page, "Team 1").click()
        await expect(ben.locator("#lobby-warning")).to_contain_text("a start now would move Ben to another team")
        browsers.agree = False
        await button(ana, "Start").click()
        await eventually(lambda: browsers.questions)
        assert "would move Ben" in browsers.questions[0] and room_of(site, code).record.phase == "lobby"
        await check_accessibility(ana)
        await browsers.look(ana, "party-lobby")

        await button(ana, "Find a match together").click()
        await button(ben, "Stop searching").click()
        await button(ana, "Find a match together").click()
        await expect(ben.locator("#lobby-status")).to_contain_text("as one team")
        await button(ana, "Add a bot").click()
        await expect(ben.locator("#lobby-warning")).to_have_text(re.compile("because the players have changed.$"))
        await button(ana, "Find a match together").click()
        await expect(ana.locator("#notice")).to_contain_text("Bot 1 cannot search with you")
        await button(ana, "Remove Bot 1").click()
        await button(ana, "Find a match together").click()
        await expect(ben.locator("#lobby-status")).to_contain_text("as one team")

        # Ben looks at another page meanwhile.
        await ben.get_by_role("link", name="Games", exact=True).click()
        await expect(ben.locator("#lobby")).to_have_count(0)
        await (await site.socket("Cleo")).ok("search_game", {"game": "skirmish", "options": {"teams": True}})
        for page in ana, ben:
            ours = page.locator(".skirmish-team", has_text="(yours)")
            await expect(ours).to_contain_text(re.compile("Ana.*Ben|Ben.*Ana"))
        await expect(ana.locator(".skirmish-team", has_text="Cleo")).to_contain_text("Bot 1")
        await check_accessibility(ana)
        await browsers.look(ana, "party-match")

        room = room_of(site, await ana.locator("#code").inner_text())
        for soldier, seat in zip(room.match.engine.state.soldiers.values(), room.seats, strict=True):
            soldier.fighter.kills = 5 if seat.name in ("Ana", "Ben") else 0
        for page in ana, ben:
            await expect(page.locator("#result")).to_contain_text(re.compile(r"You win.*rating \+"))
        await browsers.look(ben, "party-result")
