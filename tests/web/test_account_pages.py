"""Keeping an account, in Chromium."""

import re

import pytest
from playwright.async_api import expect

from tests.support.databases import rows
from tests.support.live import eventually, serving
from tests.web.steps import OPERATOR, button, check_accessibility, start

pytestmark = pytest.mark.asyncio(loop_scope="module")

LONG_NAME = "Wolfeschlegelsteinhausenbergerdorff"
ZOE = "👩\u200d💻 Zoe"


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


async def submit(page, label, fields):
    for name, value in fields.items():
        await page.get_by_label(re.compile(f"^{name}")).fill(value)
    await button(page, label).click()


async def inspect(browsers, page, name):
    await browsers.look(page, name)
    await check_accessibility(page)


async def test_a_guest_returns_signs_up_changes_the_account_and_deletes_it(site, browsers, tmp_path):
    browsers.expected = ["400"]
    closed_tab = await browsers.visit(site.url, LONG_NAME)
    code = await start(closed_tab, "Gatovid", "Create a room")
    for number in range(12):
        await site.guest(f"Rival {number}")
    rate = "INSERT INTO ratings SELECT id, 'tictactoe', 0, 0, id, 120, 100, 10, 10 FROM accounts"
    rows(f"sqlite:///{tmp_path}/test.db", rate)

    # The guest is in another tab, so a new one starts as a rival.
    page = await browsers.new_tab(closed_tab, f"{site.url}/r/{code}")
    await expect(link(page, "Sign in")).to_be_visible()
    await closed_tab.close()
    await inspect(browsers, page, "returning-guest")
    await button(page, f"Go on as {LONG_NAME}, in room {code}").click()
    await expect(button(page, "Start")).to_be_visible()

    await link(page, "Leaderboards").click()
    board = page.get_by_role("region", name="Tic-tac-toe")
    own_row = board.locator("[aria-current] td")
    await expect(own_row).to_have_text(["13", LONG_NAME, "1.0", "100 of 120", "10", "10"])
    await inspect(browsers, page, "leaderboard-pages")
    await page.set_viewport_size({"width": 375, "height": 740})
    assert await board.evaluate("(panel) => panel.scrollWidth <= panel.clientWidth")
    await button(board, "Next").click()
    await expect(board.locator("tbody td:first-child")).to_have_text(["11", "12", "13"])

    guest_tab = await browsers.new_tab(page, site.url)
    await guest_tab.get_by_label("Your name").fill("Ben")
    await start(guest_tab, "Gatovid", "Create a room")

    await link(page, "Account").click()
    await link(page, "Sign up").click()
    await submit(page, "Create the account", {"Name": "\u3164", "Email": "zoe@example.com", "Password": "secret-1"})
    await expect(page.get_by_role("alert")).to_contain_text("A name has")
    await inspect(browsers, page, "sign-up")
    await submit(page, "Create the account", {"Name": "Ana"})
    await expect(page.get_by_role("link", name=re.compile(code))).to_be_visible()

    # The other tab stays its own guest, and deleting that guest does not touch the account.
    await guest_tab.reload()
    await button(guest_tab, "Leave").click()
    await link(guest_tab, "Account").click()
    await expect(guest_tab.get_by_role("heading", level=1)).to_have_text("Ben")
    await button(guest_tab, "Delete the account").click()
    await expect(guest_tab.get_by_role("alert")).to_have_text("Your account is deleted")
    await guest_tab.close()
    page = await browsers.new_tab(page, f"{site.url}/account")
    await expect(page.get_by_role("row", name="Tic-tac-toe 13 1.0 100 of 120")).to_be_visible()
    await submit(page, "Change the name", {"New name": ZOE})
    await expect(page.get_by_role("heading", level=1)).to_have_text(ZOE)
    await submit(page, "Change the password", {"Present password": "secret-1", "New password": "secret-2"})
    await expect(page.get_by_role("alert")).to_contain_text("Your password is changed")
    await inspect(browsers, page, "account")

    elsewhere = await browsers.visit(f"{site.url}/r/{code}")
    await link(elsewhere, "Sign in").click()
    await submit(elsewhere, "Sign in", {"Email": "zoe@example.com", "Password": "secret-1"})
    await expect(elsewhere.get_by_role("alert")).to_have_text("Wrong email address or password")
    await inspect(browsers, elsewhere, "sign-in")
    await submit(elsewhere, "Sign in", {"Password": "secret-2"})
    await expect(elsewhere.locator("#code")).to_have_text(code)

    deletion = page.get_by_role("form", name="Delete")
    await submit(deletion, "Delete the account", {"Password": "secret-2"})
    await expect(page.get_by_role("alert")).to_contain_text(f"First leave room {code}")
    await button(elsewhere, "Leave").click()
    await expect(elsewhere.get_by_text("Pick a game")).to_be_visible()
    browsers.expected.append("401")

    # Signing out reaches the account's other tab, which keeps nothing of the account on show.
    await start(elsewhere, "Tic-tac-toe")
    await expect(elsewhere).to_have_title(re.compile("^Your turn"))
    await link(elsewhere, "Games").click()
    await start(elsewhere, "Gatovid", "Find a match")
    leaving = await browsers.new_tab(elsewhere, f"{site.url}/account")
    await expect(leaving.locator("#search")).to_be_visible()
    await button(leaving, "Sign out").click()
    await expect(elsewhere.get_by_role("alert")).to_have_text("You have been signed out")
    for tab in (elsewhere, leaving):
        await expect(link(tab, "Sign in")).to_be_visible()
        await expect(tab).to_have_title("Games")
        await expect(tab.locator(".banners p:visible")).to_have_count(0)
        await tab.close()

    await link(page, "Games").click()
    await button(page, re.compile("^Leave room")).click()
    await expect(page.get_by_role("region", name="Your rooms")).to_be_hidden()
    await link(page, "Account").click()
    await submit(deletion, "Delete the account", {"Password": "secret-2"})
    await expect(link(page, "Sign in")).to_be_visible()
    await expect(page.locator("#connection")).to_be_hidden()
    assert (await site.post("/api/login", email="zoe@example.com", password="secret-2"))[0] == 400


async def test_a_guest_stays_the_same_player_in_a_reopened_browser_and_under_a_new_name(site, browsers):
    ben = await site.socket("Ben")
    code = await ben.lobby("tictactoe")
    first = await browsers.visit(site.url, "Oli")
    await start(first, "Gatovid", "Create a room")
    await button(first, "Leave").click()
    await expect(first.get_by_text("Pick a game")).to_be_visible()
    guests = await first.evaluate("JSON.parse(localStorage.guests)")

    # A new tab has the browser's local storage and none of the old tab's own, as after a restart of the browser.
    page = await browsers.new_tab(first, "about:blank")
    await first.close()
    await page.goto(f"{site.url}/r/{code}")
    await page.get_by_label("Your name").fill("Olivia")
    await button(page, "Join").click()
    await eventually(lambda: [seat["name"] for seat in ben.rooms[code]["seats"]] == ["Ben", "Olivia"])
    assert await page.evaluate("JSON.parse(localStorage.guests)") == [guests[0] | {"name": "Olivia"}]

    await link(page, "Leaderboards").click()
    await ben.tell("kick", code, name="Olivia")
    await expect(page.get_by_role("alert")).to_have_text(f"Room {code}: The leader has removed you from this room")


async def test_a_new_password_signs_out_no_tab_of_the_same_browser(site, browsers):
    await site.account("Ana")
    tabs = [await browsers.visit(f"{site.url}/sign-in")]
    tabs.append(await browsers.new_tab(tabs[0], f"{site.url}/sign-in"))
    await expect(button(tabs[1], "Sign in")).to_be_visible()
    for tab in tabs:
        await submit(tab, "Sign in", {"Email": "Ana@example.com", "Password": "secret-1"})
        await link(tab, "Your account").click()
    await submit(tabs[1], "Change the password", {"Present password": "secret-1", "New password": "secret-2"})
    await expect(tabs[1].get_by_role("alert")).to_contain_text("Your password is changed")
    await tabs[0].reload()
    await expect(tabs[0].get_by_role("heading", level=1)).to_have_text("Ana")


async def test_the_operators_page_keeps_its_place_and_frees_one_account_at_a_double_click(browsers, tmp_path):
    async with serving(tmp_path, operator_token=OPERATOR) as site, browsers:
        for account in range(1, 31):
            await site.guest(f"Player {account}")
            await site.post("/api/operator/ban", OPERATOR, account=account)
        await site.post("/api/rooms", await site.guest(LONG_NAME), game="tictactoe")
        page = await browsers.visit(f"{site.url}/operator")
        await submit(page, "Open", {"Token": f"{OPERATOR}\u201d"})
        await expect(page.get_by_role("alert")).to_contain_text("The token contains \u201d (U+201D)")
        await submit(page, "Open", {"Token": OPERATOR})
        await expect(button(page, f"Ban {LONG_NAME}")).to_be_visible()
        await inspect(browsers, page, "operator-bans")

        # A refresh comes between the press and the release.
        await button(page, "Unban Player 8").hover()
        scrolled = await page.evaluate("scrollY")
        await page.mouse.down()
        await page.wait_for_event("requestfinished")
        assert await page.evaluate("scrollY") == scrolled > 0
        await page.mouse.up()
        await expect(button(page, "Unban Player 8")).to_have_count(0)
        # The second click of a double click falls on whatever has moved under the pointer.
        await page.mouse.down(click_count=2)
        await page.mouse.up(click_count=2)
        await page.wait_for_event("requestfinished")
        assert len((await site.call("GET", "/api/operator/status", OPERATOR))[1]["banned"]) == 29

        # A new ban would push another account under the resting mouse.
        await button(page, "Unban Player 20").hover()
        await site.post("/api/operator/ban", OPERATOR, account=8)
        for _ in range(2):
            await page.wait_for_event("requestfinished")
        await page.mouse.down()
        await page.mouse.up()
        await expect(button(page, "Unban Player 20")).to_have_count(0)
        await expect(button(page, "Unban Player 8")).to_have_count(1)
