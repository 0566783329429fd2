"""The pages of a server that is mounted under a path, in a product that has users of its own."""

import re

import pytest
from playwright.async_api import expect

from gameserver import Server
from tests.server.test_embedding import mounted
from tests.server.test_only import installed
from tests.support.issuer import WITH_SECRET, signed
from tests.support.live import ROOT, spawned
from tests.web.steps import OPERATOR, button, check_accessibility, start

pytestmark = pytest.mark.asyncio(loop_scope="module")


def server(**settings):
    relay_race = ROOT / "tests/web/relay_race.py"
    return Server(database="sqlite://", game_files=[relay_race], bot_seconds=0, **WITH_SECRET, **settings)


async def test_every_page_and_view_stays_under_the_path(browsers):
    async with mounted(server()) as site, browsers:
        page = await browsers.visit(site.url, "Ana")
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        for game in await page.locator(".tile h2").all_inner_texts():
            code = await start(page, game)
            await expect(page.locator("#table > *").first).to_be_visible()
            assert page.url == f"{site.url}/r/{code}"
            await page.get_by_role("link", name="Games").click()
        for title in "Leaderboards", "Replays", "Account":
            await page.get_by_role("link", name=title, exact=True).click()
            await page.reload()
            await expect(page).to_have_title(re.compile(title, re.IGNORECASE))
        # The view for release 1 imports from `/static/`.
        assert f"{site.url}/games/relay/view.js" in asked and f"{site.url}/games/kards/view.js" in asked
        assert [url for url in asked if not url.startswith(f"{site.url}/")] == []


async def test_a_guest_keeps_their_seat_as_the_site_signs_them_in(browsers):
    browsers.expected = ("401",)
    async with mounted(server()) as site, browsers:
        page = await browsers.visit(site.url, "Visitor")
        code = await start(page, "Tic-tac-toe")
        await page.goto("about:blank")
        await page.goto(f"{site.url}/r/{code}#jwt={signed(exp=1)}")
        await expect(page.get_by_role("alert")).to_contain_text("expired")
        assert "jwt" not in page.url

        await page.goto("about:blank")
        await page.goto(f"{site.url}/r/{code}#jwt={signed()}")
        await expect(page.locator("#table")).to_be_visible()
        assert "Visitor" in browsers.questions[-1]
        await page.get_by_role("link", name="Account").click()
        await expect(page.get_by_role("main")).to_contain_text("Ana")
        await expect(page.locator("input[type=password]")).to_have_count(0)
        await check_accessibility(page)
        await browsers.look(page, "account-of-a-site")


async def test_without_guests_a_visitor_is_sent_to_sign_in(browsers):
    async with mounted(server(no_guests=True, no_sign_up=True)) as site, browsers:
        page = await browsers.visit(site.url)
        await button(page.get_by_role("region", name="Tic-tac-toe"), "Play a bot").click()
        await expect(page.get_by_text("Open the games from the site where you have your account")).to_be_visible()
        await check_accessibility(page)
        await browsers.look(page, "closed-doors")


async def test_the_operator_sees_why_a_game_did_not_load(tmp_path, browsers):
    env = installed(tmp_path, "needy", f"import a_missing_{'library' * 10}\n")
    async with spawned(tmp_path, "--operator-token", OPERATOR, env=env) as site, browsers:
        page = await browsers.visit(f"{site.url}/operator")
        await page.get_by_label("Token").fill(OPERATOR)
        await button(page, "Open").click()
        await button(page, "Games").click()
        await expect(page.get_by_role("listitem").filter(has_text="needy")).to_contain_text("a_missing_library")
        await check_accessibility(page)
        await browsers.look(page, "operator-games")
