"""Getting a seat, not losing it by accident, and being told when it is lost."""

import re

import pytest
from playwright.async_api import expect

from tests.support.live import ROOT, eventually, serving
from tests.web.steps import button, check_accessibility, mark, meet, room_of, start, type_code

pytestmark = pytest.mark.asyncio(loop_scope="module")

LONG_NAME = "Wolfeschlegelsteinhausenbergerdorff"


async def go_home(page):
    await page.get_by_role("link", name="Games", exact=True).click()


def holders(room):
    return [seat.holder for seat in room.record.seats]


async def test_a_player_keeps_many_rooms_and_the_first_page_lists_them(site, browsers):
    browsers.expected, browsers.agree = ["400"], False
    await site.account("Cleo")
    host = await site.player("Ben")
    await host.ok("create_game", {"game": "tictactoe"})
    other = (await host.take("create_game"))["code"]
    page, guests = await browsers.visit(site.url, "Ana"), []
    page.on("request", lambda request: request.url.endswith("/api/guests") and guests.append(request))
    await button(page.get_by_role("region", name="Tic-tac-toe"), "Play a bot").evaluate(
        "(play) => [play, play, play.nextSibling].forEach((each) => each.click())"
    )
    code = await page.locator("#code").inner_text()
    # The slow second half of a double click lands on the table that has taken the button's place.
    await page.locator(".tictactoe button:enabled").first.hover()
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)
    await page.locator(".tictactoe button:enabled").nth(4).press("Enter")
    await expect(page.locator(".tictactoe button:enabled")).to_have_count(7)
    await expect(page.get_by_label("Row 2, column 2: X")).to_be_visible()
    await expect(page.locator("#table")).to_be_focused()
    assert len(guests) == 1

    await go_home(page)
    await type_code(page, "0000")
    await expect(page.get_by_text("No room has that code")).to_be_visible()
    await type_code(page, other.lower())
    await expect(page.locator("#code")).to_have_text(other)
    await expect(page.locator("#notice")).to_be_hidden()
    await page.go_back()
    await page.reload()
    rooms = page.get_by_role("region", name="Your rooms").get_by_role("link")
    await expect(rooms).to_have_text([f"Tic-tac-toe{code}Your turn", f"Tic-tac-toe{other}In the lobby"])
    await expect(page).to_have_title("Your turn · Games")
    await browsers.look(page, "home-rooms")
    await check_accessibility(page)
    await button(page, f"Leave room {other}").click()
    await expect(rooms).to_have_count(1)
    await page.go_forward()
    await expect(button(page, "Join")).to_be_visible()
    assert (holders(room_of(site, other)), browsers.questions) == (["player"], [])

    await go_home(page)
    await page.get_by_label("Your name").fill("Cleo")
    for browsers.agree, refusal in (False, "Nothing was changed"), (True, "That name is taken"):
        await button(page.get_by_role("region", name="Gatovid"), "Play a bot").click()
        await expect(page.get_by_text(refusal)).to_be_visible()
    assert browsers.questions == [f"Another name makes you another guest. Give up your seat in room {code}?"] * 2
    assert holders(room_of(site, code)) == ["player", "bot"]


async def test_a_lobby_is_arranged_and_those_who_are_out_are_told_why(site, browsers):
    ana = await browsers.visit(site.url, "Ana")
    code = await start(ana, "KARDS", "Create a room")
    ben = await browsers.visit(f"{site.url}/r/{code}", LONG_NAME)
    await ben.get_by_label("Bring").select_option("The US deck")
    await browsers.look(ben, "invitation")
    await check_accessibility(ben)
    await button(ana, "Add a bot").click()
    await button(ben, "Join").click()
    await expect(ben.get_by_text("That room is full. You are watching.")).to_be_visible()
    await expect(button(ben, "Join")).to_have_count(0)
    await ana.get_by_label("Players").get_by_role("button").click()
    await ana.get_by_label("The bot's level").focus()
    await button(ben, "Join").click()
    await ben.get_by_label("Bring").select_option("The Japanese deck")
    await button(ben, "Ready").click()
    await expect(ana.get_by_text("Everybody is ready")).to_be_visible()
    await expect(ana.get_by_label("The bot's level")).to_be_focused()
    await ben.reload()
    await expect(ben.get_by_label("Bring")).to_have_value("The Japanese deck")
    await browsers.look(ana, "lobby")
    await check_accessibility(ana)
    await button(ana, "Start").press("Enter")
    await expect(ana.locator("#table")).to_be_focused()
    rival = room_of(site, code).match.engine.state.sides[1]
    assert (rival.name, rival.nation) == (LONG_NAME, "japan")

    await go_home(ana)
    code = await start(ana, "Skirmish", "Create a room")
    await ben.goto(f"{site.url}/r/{code}")
    await expect(ben.locator("#options")).to_contain_text("Kills: ")
    await button(ben, "Join").click()
    await expect(ben.get_by_label("Kills")).to_be_disabled()
    await ana.get_by_label("Kills").fill("0")
    await button(ana, "Start").click()
    await expect(ana.locator("#notice")).to_contain_text("Kills: Value must be greater than or equal to 1")
    await ana.get_by_label("Kills").fill("3")
    await ana.keyboard.press("Tab")
    await expect(ben.get_by_label("Kills")).to_have_value("3")
    await expect(ana.locator("#notice")).to_be_hidden()
    await browsers.look(ben, "lobby-options")
    await button(ana, f"Remove {LONG_NAME}").click()
    await expect(ben.get_by_text("The leader has removed you")).to_be_visible()
    await browsers.look(ben, "farewell")
    await check_accessibility(ben)
    await button(ben, "Watch the rest").click()
    await expect(ben.get_by_text("watching")).to_be_visible()
    await expect(ben.get_by_label("Players")).to_have_text("Players: 1Analeader")
    await expect(button(ben, "Join")).to_have_count(0)


async def test_players_see_who_is_late_or_away_and_a_view_from_release_1_draws_the_match(browsers, tmp_path):
    async with serving(tmp_path, game_files=[ROOT / "tests/web/relay_race.py"]) as site, browsers:
        ana, ben = await browsers.visit(site.url, "Ana"), await browsers.visit(site.url, "Ben")
        cleo = await site.player("Cleo")
        code = await start(ana, "Relay", "Create a room")
        await type_code(ben, code)
        await expect(ana.get_by_label("Players")).to_contain_text("Ben")
        await cleo.ok("join", code)
        await button(ana, "Start").click()
        await expect(ana.locator("#seen")).to_have_text(
            "Ana sees 0 laps. Ana, Ben, Cleo run. It is the turn of Ana. Running. Events: started."
        )
        stranger = await browsers.visit(f"{site.url}/r/{code}")
        await expect(stranger.get_by_text("Its match has started, so you can only watch")).to_be_visible()
        await stranger.close()
        await button(ana, "Pause").click()
        await expect(ben.locator("#seen")).to_contain_text("Ana has paused")
        await button(ana, "Resume").click()

        # A stumble makes the next runner late at once.
        await button(ana, "stumble").click()
        await expect(
            ben.get_by_text("the server moved for you. You lose the seat if that happens again")
        ).to_be_visible()
        await expect(ana.get_by_label("Players")).to_contain_text("Benout of time: the server moved")
        await browsers.look(ben, "late")
        await cleo.ok("run")
        await button(ana, "stumble").click()
        await expect(ben.get_by_text("because you did not play for too long")).to_be_visible()
        await expect(ben.locator("#turn")).to_have_count(0)
        await expect(ana.get_by_label("Players")).to_contain_text("Benwas idle: a bot plays")
        await ben.reload()
        await expect(ben.get_by_text("because you did not play for too long")).to_be_visible()
        await button(ben, "Watch").click()
        await eventually(lambda: cleo.view["laps"] == 5)
        await cleo.ok("run")
        await expect(ben.locator("#seen")).to_contain_text(
            "null sees 6 laps. Ana, Ben (bot), Cleo run. Places: 1, 2, 3."
        )


async def second_tab(browsers, page, address):
    tab = await browsers.new_tab(page, page.url.partition("/r/")[0])
    await button(tab, re.compile("Go on as")).click()
    await tab.goto(address)
    return tab


async def test_a_result_comes_into_sight_and_its_seat_goes_with_the_last_tab(site, browsers):
    ana, ben, room = await meet(browsers, site, "Tic-tac-toe")
    other = await second_tab(browsers, ana, ana.url)
    await ana.set_viewport_size({"width": 375, "height": 400})
    for page, cell in (ana, 0), (ben, 3), (ana, 1), (ben, 4):
        await mark(page, cell)
    await ana.get_by_label("Message").scroll_into_view_if_needed()
    await ana.locator(".tictactoe button:enabled").first.dispatch_event("click")
    await expect(button(ana, "Play again")).to_be_in_viewport()

    await button(ana, "Play again").click()
    await expect(other.get_by_text("You have asked for a rematch")).to_be_visible()
    await go_home(other)
    await other.wait_for_timeout(1500)
    assert holders(room) == ["player", "player"]
    await go_home(ana)
    await expect(ben.get_by_text("Too few players are left")).to_be_visible()
    await expect(ben.get_by_text("wants a rematch")).to_have_count(0)


async def test_any_page_tells_of_a_turn_in_a_room_that_another_tab_entered(site, browsers):
    page = await browsers.visit(site.url, "Ana")
    await start(page, "Tic-tac-toe")
    await expect(page).to_have_title(re.compile("^Your turn"))
    await page.evaluate("sessionStorage.removeItem('rooms')")
    await page.clock.install()
    await page.goto(f"{site.url}/leaderboards")
    await expect(page).to_have_title("Leaderboards")
    await page.clock.fast_forward(11_000)
    await expect(page).to_have_title("Your turn · Leaderboards")


async def test_a_rival_who_leaves_is_named(site, browsers):
    page, ben = await browsers.visit(site.url, "Ana"), await site.player("Ben")
    await ben.ok("join", await start(page, "Tic-tac-toe", "Create a room"))
    await button(page, "Start").click()
    await mark(page, 0)
    await ben.ok("leave")
    await expect(page.locator("#farewell")).to_contain_text("too few players remainBen left.")
