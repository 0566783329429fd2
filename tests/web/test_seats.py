"""Getting a seat, and not losing it by accident."""

import pytest
from playwright.async_api import expect

from tests.support.live import eventually
from tests.web.steps import button, mark, meet, room_of, start, type_code

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def go_home(page):
    await page.get_by_role("link", name="Games", exact=True).click()


def holders(room):
    return [seat.holder for seat in room.record.seats]


async def test_the_back_button_neither_gives_up_a_seat_nor_takes_one(site, browsers):
    host = await site.player("Ben")
    await host.ok("create_game", {"game": "tictactoe"})
    other = (await host.take("create_game"))["code"]
    page = await browsers.visit(site.url, "Ana")
    await type_code(page, other)
    await expect(page.locator("#code")).to_have_text(other)
    await go_home(page)
    code = await start(page, "Tic-tac-toe")
    await page.go_back()
    await page.go_back()
    await expect(page.get_by_text("You have a seat elsewhere")).to_be_visible()
    assert holders(room_of(site, code)) == ["player", "bot"]
    await browsers.look(page, "door-seated")

    await button(page, "Join").click()
    await button(page, "Leave").click()
    assert browsers.questions == [f"Give up your seat in room {room}?" for room in (other, code)]
    await expect(page.get_by_text("Pick a game")).to_be_visible()
    await page.go_back()
    await expect(page.get_by_text("Pick a game")).to_be_visible()
    assert (page.url, holders(room_of(site, other))) == (f"{site.url}/", ["player"])


async def test_the_first_page_keeps_a_seat_through_codes_a_reload_and_a_sign_in(site, browsers):
    browsers.expected, browsers.agree = ["400"], False
    await site.account("Cleo")
    page = await browsers.visit(site.url, "Ana")
    code = await start(page, "Tic-tac-toe")
    await page.get_by_label("Message").fill("good luck")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("log")).to_contain_text("Ana: good luck")
    await go_home(page)
    await page.reload()
    await expect(page.get_by_role("link", name=f"Return to room {code}")).to_be_visible()
    await type_code(page, "0000")
    await expect(page.get_by_text("No room has that code")).to_be_visible()
    await type_code(page, code.lower())
    await expect(page.get_by_role("log")).to_contain_text("Ana: good luck")
    assert browsers.questions == []

    await go_home(page)
    await page.get_by_text("Sign in, to keep").click()
    await page.get_by_label("Email").fill("Cleo@example.com")
    await page.get_by_label("Password").fill("secret-1")
    await button(page, "Sign in").click()
    await expect(page.get_by_text("Nothing was changed")).to_be_visible()
    assert browsers.questions == [f"Signing in makes you another player. Give up your seat in room {code}?"]
    browsers.agree = True
    await page.get_by_label("Your name").fill("Cleo")
    await button(page.get_by_role("region", name="Gatovid"), "Play a bot").click()
    await expect(page.get_by_text("That name is taken")).to_be_visible()
    assert holders(room_of(site, code)) == ["player", "bot"]
    await button(page, "Sign in").click()
    await expect(button(page, "Sign out")).to_be_visible()
    assert not site.server.core.hub.holds(code)


async def test_an_invited_player_picks_a_name_and_a_deck(site, browsers):
    browsers.expected = ["400"]
    await site.account("Cleo")
    ana, ben = await browsers.visit(site.url, "Ana"), await browsers.visit(site.url)
    code = await start(ana, "KARDS", "Create a room")
    await ana.get_by_label("The bot's level").focus()
    await ben.evaluate("localStorage.setItem('name', 'Cleo')")
    await ben.goto(f"{site.url}/r/{code}")
    await ben.get_by_label("Bring").select_option("The Japanese deck")
    await browsers.look(ben, "door")
    await ben.get_by_label("Your name").fill("Cleo")
    await ben.keyboard.press("Enter")
    await expect(ben.get_by_text("That name is taken")).to_be_visible()
    await ben.get_by_label("Your name").fill("Ben")
    await button(ben, "Join").click()
    await expect(ana.get_by_label("Players")).to_contain_text("Ben")
    await expect(ana.get_by_label("The bot's level")).to_be_focused()
    await button(ana, "Start").press("Enter")
    await expect(ana.locator("#table")).to_be_focused()
    rival = room_of(site, code).match.engine.state.sides[1]
    assert (rival.name, rival.nation) == ("Ben", "japan")


async def test_a_double_click_makes_one_guest_and_one_room(site, browsers):
    page, guests = await browsers.visit(site.url, "Ana"), []
    page.on("request", lambda request: request.url.endswith("/api/guests") and guests.append(request))
    await button(page.get_by_role("region", name="Tic-tac-toe"), "Play a bot").evaluate(
        "(play) => [play, play, play.nextSibling].forEach((each) => each.click())"
    )
    await expect(page.locator(".tictactoe button:enabled")).to_have_count(9)
    rooms = [room_of(site, room.code) for room in site.server.core.hub.summaries("", 9) if not room.public]
    assert (len(guests), [holders(room) for room in rooms]) == (1, [["player", "bot"]])

    # A slow second click lands on the table that has taken the button's place.
    await button(page, "Leave").click()
    await start(page, "Tic-tac-toe")
    await page.locator(".tictactoe button:enabled").first.hover()
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)
    await mark(page, 4)
    await expect(page.get_by_label("Row 2, column 2: X")).to_be_visible()
    await expect(page.locator(".tictactoe path")).to_have_count(1)


async def test_a_second_enter_marks_nothing_and_a_rival_who_leaves_is_named(site, browsers):
    ana, ben, room = await meet(browsers, site, "Tic-tac-toe")
    await ana.locator(".tictactoe button:enabled").nth(4).press("Enter")
    await mark(ben, 8)
    await expect(ana.locator(".tictactoe button:enabled")).to_have_count(7)
    await expect(ana.locator("#table")).to_be_focused()
    await button(ben, "Leave").click()
    await expect(ana.get_by_text("Ben left the room. Your match has ended with no result")).to_be_visible()
    await eventually(lambda: room.record.phase == "closed")
    await browsers.look(ana, "farewell")
