"""The operator's sections for opening rooms, profiles, webhooks and rooms that are set aside."""

import re

import pytest
from playwright.async_api import expect

from gameserver.runtime import webhook_sender
from tests.back_end.receiver import receiving
from tests.back_end.steps import Operator, operated
from tests.back_end.test_profiles import add_coins, read
from tests.back_end.test_set_aside import refused_at_its_end
from tests.cluster.nodes import OPERATOR
from tests.support.callers import callers, match
from tests.support.databases import refuse_inserts, rows
from tests.support.issuer import NAMES, key_server
from tests.web.steps import button, check_accessibility, mark, start

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def section(browsers, site, title):
    page = await browsers.visit(f"{site.url}/operator")
    await page.get_by_label("Token").fill(OPERATOR)
    await button(page, "Open").click()
    await button(page, title).click()
    return page


async def inspect(browsers, page, name):
    await check_accessibility(page)
    await browsers.look(page, name)


async def test_a_room_is_opened_once_and_its_players_are_offered_no_invitation_or_rematch(browsers, tmp_path):
    browsers.expected = ["404"]
    async with operated(tmp_path, only=["tictactoe"]) as site, browsers:
        ana = await browsers.visit(site.url, "Ana")
        await start(ana, "Tic-tac-toe", "Create a room")
        [ben] = await callers(site)
        page = await section(browsers, site, "Open a room")
        await page.get_by_label("Game").select_option("tictactoe")
        for typed, error in ("1\nBen", "not an account number"), ("1\n7", "There is no account 7"):
            await page.get_by_label("Players, one").fill(typed)
            await button(page, "Open the room").click()
            await expect(page.get_by_role("alert")).to_contain_text(error)
        await page.get_by_label("Players, one").fill("1\n2\n")
        await button(page, "Open the room").dblclick()
        code = await page.locator("a.code").inner_text()
        await expect(page.get_by_role("alert")).to_be_hidden()
        await inspect(browsers, page, "operator-open-room")
        assert [room["room"] for room in await ben.rooms()] == [code]

        await ana.goto(f"{site.url}/r/{code}")
        await expect(ana.locator("#lobby-status")).to_contain_text("as soon as all its players are here")
        await expect(button(ana, "Copy the link").and_(ana.locator("#lobby button"))).to_have_count(0)
        await inspect(browsers, ana, "arranged-lobby")
        await ben.tell("join", code)
        for cell in 0, 1:
            await mark(ana, cell)
            await ben.act((await ben.turns(10))[0])
        await mark(ana, 2)
        await expect(ana.locator("#result")).to_be_visible()
        await expect(button(ana, "Play again")).to_have_count(0)


async def test_a_profile_is_edited_and_a_stale_edit_is_refused(browsers, tmp_path):
    browsers.expected = ["409"]
    async with operated(tmp_path) as site, browsers:
        operator = Operator(site)
        await site.guest("<b>Ana</b>")
        page = await section(browsers, site, "Profiles")
        await page.get_by_label("Game").select_option("wages")
        await page.get_by_label("Player", exact=True).fill("#1")
        await button(page, "Read").click()
        await expect(page.get_by_role("heading", name="<b>Ana</b>, account 1, in wages")).to_be_visible()
        await add_coins(operator, 2**60 + 1)
        text = page.get_by_label("Profile, as JSON")
        await button(page, "Save").click()
        await expect(page.get_by_role("alert")).to_contain_text("The profile has changed")
        await button(page, "Read").click()
        await expect(text).to_have_value(re.compile('"coins": 1'))
        await text.fill((await text.input_value()).replace('"title": ""', '"title": "Dr"'))
        await button(page, "Save").click()
        await expect(page.get_by_text("Saved.")).to_be_visible()
        await inspect(browsers, page, "operator-profile")
        assert (await read(operator))["profile"] == {"coins": 2**60 + 1, "title": "Dr", "bag": {"hats": 0}}


async def test_a_webhook_that_is_owed_is_shown_and_sent_again(browsers, tmp_path, monkeypatch):
    monkeypatch.setattr(webhook_sender, "FIRST_WAIT_SECONDS", 3600)
    async with receiving() as receiver, operated(tmp_path, **receiver.settings) as site, browsers:
        receiver.status = 500
        players = await callers(site, site)
        first, _ = [await match(*players) for _ in range(2)]
        page = await section(browsers, site, "Webhooks")
        await expect(page.get_by_text("The receiver: it answered 500.")).to_have_count(2)
        await inspect(browsers, page, "operator-webhooks")
        receiver.status = 200
        await button(page, f"Send again msg_{first['match']}_started").click()
        await expect(page.get_by_role("heading", name="Owed: 1")).to_be_visible()
        await button(page, "Send all again now").click()
        await expect(page.get_by_text("Every webhook has been delivered.")).to_be_visible()
        assert len(receiver.taken) == 2


async def test_a_room_that_is_set_aside_is_shown_retried_and_closed(browsers, tmp_path):
    database = f"sqlite:///{tmp_path}/test.db"
    async with operated(tmp_path) as site:
        other = (await match(*await callers(site, site)))["room"]
    async with operated(tmp_path, only=["pot"]) as site, browsers:
        code, _, mend = await refused_at_its_end(site, database)
        rows(database, mend)
        page = await section(browsers, site, "Set aside")
        await expect(page.get_by_text("the database refused it")).to_be_visible()
        await button(page, f"Retry room {other}").click()
        await expect(page.get_by_text(f"Room {other} stays set aside: the game nim is not loaded.")).to_be_visible()
        await inspect(browsers, page, "operator-set-aside")
        await button(page, f"Retry room {code}").click()
        await expect(page.get_by_text(f"Room {code} is no longer set aside.")).to_be_visible()
        await button(page, f"Close room {other}").click()
        await expect(page.get_by_role("heading", name="Set aside: 0")).to_be_visible()


@pytest.mark.parametrize("reloads", [False, True])
async def test_a_player_is_told_that_the_room_is_paused_and_is_taken_back_after_a_retry(browsers, tmp_path, reloads):
    database = f"sqlite:///{tmp_path}/test.db"
    async with operated(tmp_path, only=["tictactoe"]) as site, browsers:
        ana = await browsers.visit(site.url, "Ana")
        await start(ana, "Tic-tac-toe", "Create a room")
        [ben], operator = await callers(site), Operator(site)
        seats = [{"account": 1}, {"account": 2}]
        opened = await operator.ok("POST", "rooms", game="tictactoe", seats=seats, wait_seconds=0)
        code = opened["room"]
        await ben.tell("join", code)
        await ana.goto(f"{site.url}/r/{code}")
        await mark(ana, 0)
        await ben.turns(10)
        mend = refuse_inserts(database, "journal", int(opened["match"], 16))
        assert (await ben.refused("POST", f"rooms/{code}/leave"))[1] == "room_set_aside"
        await expect(ana.locator("#farewell")).to_contain_text("This room is paused")
        if reloads:
            await ana.reload()
            await button(ana, "Try again").click()
            await expect(ana.locator("#farewell")).to_contain_text("This room is paused")
        await inspect(browsers, ana, f"paused-{reloads}")

        rows(database, mend)
        await operator.ok("POST", "set-aside/retry", code=code)
        await expect(ana.locator("#farewell")).to_have_count(0, timeout=30_000)
        await ben.act(await ben.tell("join", code))
        await mark(ana, 1)

        mend = refuse_inserts(database, "journal", int(opened["match"], 16))
        assert (await ben.refused("POST", f"rooms/{code}/leave"))[1] == "room_set_aside"
        await expect(ana.locator("#farewell")).to_contain_text("This room is paused")
        rows(database, mend)
        await operator.ok("POST", "set-aside/close", code=code)
        await expect(ana.locator("#farewell")).to_contain_text("This room has closed")


async def test_an_invited_player_who_is_signed_out_is_led_to_their_seat(browsers, tmp_path):
    async with operated(tmp_path, only=["gatovid"]) as site, browsers:
        for name in "ana", "ben":
            await site.account(name)
        seats = [{"account": 1}, {"account": 2}]
        code = (await Operator(site).ok("POST", "rooms", game="gatovid", seats=seats, wait_seconds=500))["room"]
        page = await browsers.visit(f"{site.url}/r/{code}")
        await expect(page.get_by_text("If one is yours, sign in to take it.")).to_be_visible()
        await inspect(browsers, page, "arranged-signed-out")
        await page.locator("main").get_by_role("link", name="Sign in").click()
        await page.get_by_label("Email").fill("ana@example.com")
        await page.get_by_label("Password").fill("secret-1")
        await button(page, "Sign in").click()
        await expect(page.locator("#players li", has_text="ana")).to_contain_text("you")


async def test_the_database_is_backed_up_and_the_settings_and_games_left_out_are_shown(browsers, tmp_path):
    async with key_server() as keys:
        keys.status = 500
        settings = NAMES | {"jwt_jwks_url": keys.url, "no_guests": True}
        async with operated(tmp_path, only=["nim"], **settings) as site, browsers:
            page = await section(browsers, site, "Database")
            await button(page, "Back up now").dblclick()
            await expect(page.get_by_role("cell", name=re.compile(r"test-\w+\.db"))).to_have_count(1)
            await expect(page.get_by_role("alert")).to_be_hidden()
            await expect(page.locator("pre")).to_contain_text(f"gameserver db copy sqlite:///{tmp_path}/test.db")
            await inspect(browsers, page, "operator-database")

            await button(page, "Settings").click()
            await expect(page.get_by_role("row", name="New guests")).to_contain_text("Refused")
            await expect(page.get_by_role("row", name="Sign-up")).to_contain_text("Allowed")
            await expect(page.get_by_role("row", name="JWT issuer")).to_contain_text(NAMES["jwt_issuer"])
            await expect(page.locator(".warning")).to_have_text(re.compile("gives no keys: it answers with status 500"))
            await inspect(browsers, page, "operator-settings")
            assert "hush" not in str(await Operator(site).ok("GET", "settings"))

            await button(page, "Games").click()
            left_out = page.locator("section", has=page.get_by_role("heading", name="Left out by --only"))
            await expect(left_out).to_contain_text(re.compile("kards, .*magcarp, .*wages"))
            await expect(left_out).not_to_contain_text("nim")
