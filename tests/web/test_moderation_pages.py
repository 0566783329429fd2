"""Moderation, in Chromium: on the operator's page and on the players'."""

import re

import pytest
from playwright.async_api import expect

from tests.cluster.nodes import OPERATOR
from tests.moderation.steps import id_of, order
from tests.support.live import serving
from tests.web.steps import button, check_accessibility, meet, start

pytestmark = pytest.mark.asyncio(loop_scope="module")

MARKUP = "<img src=x> " + "W" * 60


async def inspect(browsers, page, name):
    await browsers.look(page, name)
    await check_accessibility(page)


async def chat(page, text):
    await page.get_by_label("Message").fill(text)
    await button(page, "Send").click()


async def operators_page(browsers, site):
    page = await browsers.visit(f"{site.url}/operator")
    await page.get_by_label("Token").fill(OPERATOR)
    await button(page, "Open").click()
    return page


async def open_section(page, title):
    await button(page.get_by_role("navigation", name="Sections"), title).click()


async def impose(page, what, name, reason):
    await button(page, f"{what} {name}").click()
    await page.get_by_label("Reason").fill(reason)
    await button(page, what).dblclick()
    await expect(button(page, f"Un{what.lower()} {name}")).to_be_visible()


async def test_a_player_is_hidden_reported_muted_and_banned(browsers, tmp_path):
    browsers.expected = ["403"]
    async with serving(tmp_path, operator_token=OPERATOR) as site, browsers:
        ana, ben, _ = await meet(browsers, site, "Tic-tac-toe")
        await chat(ben, MARKUP)
        await expect(ana.get_by_role("log")).to_contain_text(MARKUP)
        await ana.get_by_text("Hide or report a player").click()
        await button(ana, "Hide their lines").click()
        await chat(ben, "Again")
        await expect(ben.get_by_role("log")).to_contain_text("Again")
        await chat(ana, "Quiet now")
        await ana.reload()
        await expect(ana.get_by_role("log")).to_contain_text("Quiet now")
        await expect(ana.get_by_role("log")).not_to_contain_text("Ben:")
        await ana.get_by_text("Hide or report a player").click()
        await ana.get_by_label("What happened").fill(MARKUP)
        await button(ana, "Report").dblclick()
        await expect(ana.get_by_text("You have reported Ben.")).to_be_visible()
        await inspect(browsers, ana, "report")
        await button(ana, "Show their lines").click()
        await expect(ana.get_by_role("log")).to_contain_text("Ben: Again")

        page = await operators_page(browsers, site)
        await open_section(page, "Reports")
        await expect(page.get_by_label("The chat of report 1")).to_contain_text(f"Ben: {MARKUP}")
        await inspect(browsers, page, "operator-reports")
        await button(page, re.compile("^Ben #")).click()
        await impose(page, "Mute", "Ben", MARKUP)
        await expect(ben.locator("#notices")).to_contain_text(f"Reason: {MARKUP}")
        await chat(ben, "More")
        await expect(ben.get_by_role("alert")).to_contain_text("The operator has muted you until")
        await inspect(browsers, ben, "muted")
        await button(page, "Ban Ben").click()
        await inspect(browsers, page, "operator-players")
        await button(page, "Unmute Ben").click()
        await expect(ben.locator("#notices p")).to_have_count(0)

        await impose(page, "Ban", "Ben", "Rude")
        await expect(ben.locator("#farewell")).to_contain_text("has banned this account")
        await expect(ben.locator("#connection")).to_contain_text("Reason: Rude")
        await inspect(browsers, ben, "banned")
        await ben.get_by_role("link", name="Back to the games").click()
        await ben.reload()
        await expect(ben.locator("#connection")).to_contain_text("Reason: Rude")

        await button(page, "Reports about Ben").click()
        await button(page, "Close report 1").click()
        await expect(page.get_by_role("listitem")).to_contain_text("Closed")
        await open_section(page, "Log")
        await expect(page.locator(".entry b")).to_have_text(["reports/close", "ban", "unmute", "mute"])
        await inspect(browsers, page, "operator-log")


async def test_a_hidden_player_stays_hidden_under_a_new_name(browsers, site):
    ana, ben = await browsers.visit(site.url, "Ana"), await site.socket("Ben")
    code = await start(ana, "Tic-tac-toe", "Create a room")
    await ben.tell("join", code)
    await ana.get_by_text("Hide or report a player").click()
    await button(ana, "Hide their lines").click()
    await site.post("/api/me/name", ben.token, name="Bert")
    await ben.close()
    await expect(ana.locator("#players")).to_contain_text("away")
    ben = await site.socket("Bert", ben.token)
    await ben.tell("join", code)
    await expect(ana.locator("#players")).to_contain_text("Bert")
    await ben.tell("chat", code, text="Boo")
    await chat(ana, "Quiet now")
    await expect(ana.get_by_role("log")).to_contain_text("Quiet now")
    await expect(ana.get_by_role("log")).not_to_contain_text("Boo")


async def test_an_announcement_shows_to_players_and_visitors_until_it_is_dismissed_or_withdrawn(browsers, tmp_path):
    async with serving(tmp_path, operator_token=OPERATOR) as site, browsers:
        ana = await browsers.visit(site.url, "Ana")
        await start(ana, "Tic-tac-toe", "Create a room")
        page = await operators_page(browsers, site)
        await open_section(page, "Announcement")
        await page.get_by_label("Text").fill(MARKUP)
        await button(page, "Announce").click()
        await expect(ana.locator("#notices")).to_contain_text(MARKUP)
        await expect(button(page, "Withdraw the announcement")).to_be_visible()
        await inspect(browsers, page, "operator-announcement")
        visitor = await browsers.visit(site.url)
        await button(visitor, "Dismiss").click()
        await expect(visitor.locator("#notices p")).to_have_count(0)
        await ana.reload()
        await expect(ana.locator("#notices")).to_contain_text(MARKUP)
        await button(page, "Withdraw the announcement").click()
        await expect(ana.locator("#notices p")).to_have_count(0)


async def test_a_page_that_was_offline_during_its_ban_says_so_when_it_reconnects(browsers, tmp_path):
    browsers.expected = ["403"]
    async with serving(tmp_path, operator_token=OPERATOR) as site, browsers:
        ana = await browsers.visit(site.url, "Ana")
        await start(ana, "Tic-tac-toe")
        account = await id_of(site, "Ana")
        # The ban is sent to a socket whose client never hears it.
        for session in site.server.core.roster.of(account):
            session.hear_notice = None
        await order(site, "ban", account=account, reason="Rude")
        await expect(ana.locator("#farewell")).to_contain_text("has banned this account")
        await expect(ana.locator("#connection")).to_contain_text("Reason: Rude")


async def test_a_visitor_who_is_no_player_sees_an_announcement_come_and_go(browsers, tmp_path):
    async with serving(tmp_path, operator_token=OPERATOR) as site, browsers:
        page = await browsers.visit("about:blank")
        await page.clock.install()
        async with page.expect_response("**/api/notices"):
            await page.goto(site.url)
        for route, fields, count in ("announcement", {"text": "At noon"}, 1), ("announcement/withdraw", {}, 0):
            assert (await site.post(f"/api/operator/{route}", OPERATOR, **fields))[0] == 200
            await page.clock.fast_forward(31_000)
            await expect(page.get_by_text("At noon")).to_have_count(count)
