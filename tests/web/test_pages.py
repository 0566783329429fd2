import json
import re

import pytest
from playwright.async_api import expect

from games.gatovid.cards import EMPTY, Card
from games.kards.battle import Held
from tests.support.live import ROOT, eventually, free_port, serving, spawned
from tests.web.conftest import WIDTHS
from tests.web.steps import OPERATOR, button, check_accessibility, mark, meet, organ, start, type_code

pytestmark = pytest.mark.asyncio(loop_scope="module")

MARKUP = "<img src=x onerror=alert(1)>"


async def test_friends_play_tic_tac_toe_and_a_rematch_across_reloads_and_a_restart(browsers, tmp_path):
    browsers.expected = ["WebSocket connection to"]  # Chromium itself logs each try while the server is away
    flags = "--port", str(free_port())
    async with spawned(tmp_path, *flags) as site:
        ana, ben = await browsers.visit(site.url, "Ana"), await browsers.visit(site.url, MARKUP)
        code = await start(ana, "Tic-tac-toe", "Create a room")
        await ana.reload()
        await ana.context.grant_permissions(["clipboard-read", "clipboard-write"])
        await button(ana, "Copy the link").click()
        await expect(ana.get_by_text("The link is copied")).to_be_visible()
        await type_code(ben, await ana.evaluate("navigator.clipboard.readText()"))
        await ben.get_by_label("Message").fill(MARKUP)
        await ben.keyboard.press("Enter")
        await expect(ana.get_by_role("log")).to_contain_text(f"{MARKUP}: {MARKUP}")
        await button(ben, "Ready").click()
        await expect(ana.get_by_label("Players")).to_contain_text(f"Anayouleader{MARKUP}ready")
        await button(ana, "Start").dblclick()
        await expect(ana).to_have_title(f"Your turn · Tic-tac-toe · {code}")
        await expect(ana.locator("#notice")).to_be_hidden()
        await mark(ana, 0)
        await expect(ana).to_have_title(f"Tic-tac-toe · {code}")
        await ben.reload()
        await mark(ben, 4)
        await expect(ana.get_by_text("Your turn")).to_be_visible()
        await check_accessibility(ana)
        site.process.kill()
        await expect(ana.get_by_text("The connection is lost")).to_be_visible()
        await expect(ana.locator("#turn")).to_have_text("Waiting for the server")
    async with spawned(tmp_path, *flags), browsers:
        for page in ana, ben:
            await expect(page.locator("#connection")).to_be_hidden()
        await mark(ana, 1)
        await ben.get_by_label("Row 3, column 3").and_(ben.locator(":enabled")).press("Enter")
        await mark(ana, 2)
        await expect(ben.locator("#result h2")).to_have_text("Ana won")
        await button(ben, "Play again").click()
        await expect(ben.locator("#result")).to_contain_text("Waiting for Ana")
        await expect(ana.locator("#result")).to_contain_text(f"{MARKUP} wants a rematch")
        await browsers.look(ana, "result")
        await check_accessibility(ana)
        await ana.set_viewport_size(WIDTHS["phone"])
        for part in ana.locator("#result"), ana.locator(".tictactoe"):
            await expect(part).to_be_in_viewport(ratio=0.99)

        await button(ana, "Play again").click()
        await expect(ana.locator(".tictactoe button:enabled")).to_have_count(9)
        await expect(ben.get_by_role("log")).to_contain_text(f"{MARKUP}: {MARKUP}")
        await expect(ben.locator("#code")).to_have_text(code)
        for page, cell in (ana, 0), (ben, 3), (ana, 1), (ben, 4), (ana, 2):
            await mark(page, cell)
        await button(ana, "Leave").click()
        await expect(ben.locator("#result")).to_contain_text("Too few players are left")
        await ben.reload()
        await expect(ben.locator("#table")).to_contain_text("Ana plays X")
        await ben.locator("#result").get_by_text("Replay").click()
        await ben.get_by_label("Step").fill("3")
        await expect(ben.locator(".tictactoe path, .tictactoe circle")).to_have_count(3)
        await browsers.look(ben, "replay")
        await ana.get_by_role("link", name="Replays").click()
        await expect(ana.get_by_role("cell", name="Ana (1)")).to_have_count(2)
        await browsers.look(ana, "replays")


async def test_a_search_outlasts_a_reload_and_its_match_reaches_the_leaderboard(site, browsers):
    token = await site.account("Ana")
    ana, ben = await browsers.visit(site.url), await browsers.visit(site.url, "Ben")
    account = json.dumps({"token": token, "name": "Ana", "account": True})
    await ana.evaluate("(account) => localStorage.setItem('account', account)", account)
    await ana.reload()
    await start(ana, "KARDS", "Find a match")
    second_tab = await ana.context.new_page()
    await second_tab.goto(site.url)
    await button(second_tab, "Cancel").click()
    for tab in ana, second_tab:
        await expect(tab.locator("#search")).to_be_hidden()
    await start(ana, "KARDS", "Find a match")
    await expect(ana.locator("#search")).to_be_visible()
    await ana.reload()
    for tab in ana, second_tab:
        await expect(tab.get_by_text("Looking for a match of KARDS")).to_be_visible()
    await browsers.look(ana, "home")
    await check_accessibility(ana)
    await start(ben, "KARDS", "Find a match")
    await expect(button(ben, "Keep this hand")).to_be_visible()
    await expect(second_tab.locator("#code")).to_have_text(await ben.locator("#code").inner_text())
    await expect(second_tab.locator("#search")).to_be_hidden()
    await second_tab.close()
    await ben.reload()
    await button(ben, "Surrender").click()
    await expect(ana.locator("#result h2")).to_have_text("You win")
    await expect(ana.locator("#result li")).to_have_text([re.compile(r"1Ana.*rating \+\d"), re.compile("2Ben.*rating")])
    await browsers.look(ana, "rated-result")
    await ana.get_by_role("link", name="Leaderboards").click()
    await expect(ana.get_by_role("row", name=re.compile("1 Ana .* 1 of 1 0 0"))).to_be_visible()
    await browsers.look(ana, "leaderboards")

    browsers.expected = ["404"]
    for path, text in ("/r/0000", "No room has that code"), ("/no/such/page", "There is no page at this address"):
        await ben.goto(site.url + path)
        await expect(ben.get_by_role("heading", name=text)).to_be_visible()
    await check_accessibility(ben)


async def test_gatovid_by_clicking_with_every_treatment(site, browsers):
    *pages, room = await meet(browsers, site, "Gatovid")
    state = room.match.engine.state
    plays = {
        "transplant": [".pile.legal", ".pile.legal"],
        "organ_thief": [".pile.legal"],
        "medical_error": ["text=Swap bodies"],
        "infection": ["button:text-is('Play')"],
        None: ["button:text-is('Discard')", "text=End turn"],
        "latex_glove": ["button:text-is('Play')"],
    }
    for treatment, clicks in plays.items():
        page, seat, turns = pages[state.turn], state.turn, state.turns
        state.hands[seat] = [
            Card("treatment", None, treatment or "infection"),
            Card("virus", "all"),
            Card("medicine", "blue"),
        ]
        state.bodies[seat] = [organ("red", "virus"), organ("yellow", "medicine", "medicine"), EMPTY, EMPTY]
        state.bodies[1 - seat] = [organ("red"), organ("green", "medicine"), organ("blue"), EMPTY]
        await page.reload()
        await page.locator(".card").first.click()
        if treatment == "organ_thief":
            await expect(page.locator(".pile.legal")).to_have_count(2)
            await browsers.look(page, "gatovid")
        for selector in clicks:
            await page.locator(selector).first.click()
        await eventually(lambda turns=turns: state.turns > turns)
    await button(page, "Pause").click()
    await expect(pages[1 - seat].get_by_text("Paused by")).to_be_visible()
    await expect(button(pages[1 - seat], re.compile("Pause|Resume"))).to_have_count(0)
    await button(page, "Resume").click()
    state.hands[state.turn][0] = Card("organ", "all")
    state.bodies[state.turn] = [organ("red"), organ("green"), organ("blue"), EMPTY]
    await page.reload()
    await page.locator(".card").first.click()
    await page.locator(".pile.legal").click()
    await expect(page.locator(".place-1")).to_contain_text("10 coins")


async def test_kards_by_clicking(site, browsers):
    *pages, room = await meet(browsers, site, "KARDS")
    assert room.match.engine.state.sides[1].nation == "usa"  # the deck that the joiner chose
    await pages[0].locator(".held").first.click()
    await button(pages[0], "Replace 1").click()
    await button(pages[1], "Keep this hand").click()
    state = room.match.engine.state
    await eventually(lambda: not state.in_mulligan)
    page, side, cards = pages[state.active], state.sides[state.active], room.plugin.game.library.cards
    names = (
        "scout-car-troop",
        "bridge-builders",
        "balloon-screen",
        "strafing-run",
        "bunker-garrison",
        "iron-colossus",
        "ranging-shot",
    )
    side.hand, side.kredits = [Held(cards[name]) for name in names], 12
    await page.reload()

    async def click(*selectors):
        seq = room.record.seq
        for selector in selectors:
            await page.locator(selector).first.click()
        await eventually(lambda: room.record.seq > seq)
        await expect(page.locator(".chosen")).to_have_count(0)

    await click(".held:has-text('Scout Car')", ".gap")
    await click(".held:has-text('Bridge')", ".gap", ".piece.legal")
    await click(".ours.able", ".gap")
    await click(".ours.able", ".piece.legal")
    await click(".held:has-text('Balloon')", "button:text-is('Arm')")
    await click(".held:has-text('Strafing')", ".piece.legal")
    assert state.field.hq(1 - state.active).defense == 15
    await expect(page.locator(".kards .log")).to_contain_text("Scout Car Troop attacks HQ")
    await expect(page.locator(".kards .log")).to_contain_text("Scout Car Troop gets new numbers or keywords")
    await expect(button(page, "HQ 15")).to_have_accessible_description(re.compile("its owner loses the match"))
    await page.locator(".held:has-text('Bunker')").click()
    await expect(page.locator(".detail")).to_contain_text("Guard: Its neighbours")
    await browsers.look(page, "kards")
    await check_accessibility(page)
    await click("text=End turn")
    await expect(pages[state.active].get_by_text("Your turn", exact=True)).to_be_visible()


async def test_skirmish_by_keyboard_and_mouse_over_a_slow_link(site, browsers):
    ana, _, room = await meet(browsers, site, "Skirmish")
    me, rival = (soldier.fighter for soldier in room.match.engine.state.soldiers.values())
    (me.x, me.y), (rival.x, rival.y) = (100, 300), (400, 300)
    await ana.get_by_label("Delay").fill("100")
    await ana.locator("canvas").focus()
    await ana.keyboard.down("d")
    await eventually(lambda: me.x > 150)
    await ana.keyboard.up("d")
    await ana.locator("canvas").click()
    await eventually(lambda: rival.hp < 100)
    await expect(ana.locator("#figures")).to_contain_text(
        re.compile(r"Round trip ([5-9]\d|\d{3}) ms · \d+ corrections")
    )
    await browsers.look(ana, "skirmish")
    for label in "Pause", "Resume":
        await button(ana, label).click()
        await expect(ana.locator("canvas")).to_be_focused()
    for switch in "Prediction", "Interpolation":
        await ana.get_by_label(switch).uncheck()
    await expect(ana.locator("canvas")).to_be_focused()
    await ana.get_by_label("Prediction").press("Space")
    await ana.keyboard.down("ArrowUp")
    await expect(ana.locator("#figures")).to_contain_text(re.compile(r"at \d+, 16$"))


async def test_games_with_no_view_are_played_on_the_generic_page(browsers, tmp_path):
    async with (
        serving(tmp_path, game_files=[ROOT / f"tests/support/{name}.py" for name in ("nim", "race")]) as site,
        browsers,
    ):
        page = await browsers.visit(site.url)
        await start(page, "Nim")
        await expect(page.locator(".tree")).to_contain_text(re.compile(r"Stones\d+"))
        await browsers.look(page, "generic")
        take = button(page, "Take 1")
        while await page.locator("#result").or_(take).first.inner_text() == "Take 1":
            before = await page.locator(".tree").inner_text()
            await take.click()
            await expect(page.locator(".tree")).not_to_have_text(before, use_inner_text=True)
        await button(page, "Play again").click()
        await expect(take).to_be_visible()
        await button(page, "Leave").click()
        await start(page, "Race")
        await page.get_by_label("Forward").check()
        await button(page.locator("#table"), "Send").click()
        await expect(page.locator(".tree").first).to_contain_text("Owner0X1")


async def test_the_operator_sees_rooms_and_removes_bans_and_closes(browsers, tmp_path):
    browsers.expected = ["401", "403"]
    async with serving(tmp_path, operator_token=OPERATOR) as site, browsers:
        ana, ben = await browsers.visit(site.url, "Ana"), await browsers.visit(site.url, "Ben")
        code = await start(ana, "Gatovid", "Create a room")
        page = await browsers.visit(f"{site.url}/operator")
        for token, notices in ("a guess", 1), (OPERATOR, 0):
            await page.get_by_label("Token").fill(token)
            await button(page, "Open").click()
            await expect(page.get_by_role("alert")).to_have_text(
                ["That is not the operator's token"] * notices, timeout=5000
            )
        for action, told in ("Remove", "has removed you"), ("Ban", "has banned this account"):
            # Who has been removed cannot join that room again.
            await ana.goto(site.url)
            code = code if action == "Remove" else await start(ana, "Gatovid", "Create a room")
            await ben.goto(f"{site.url}/r/{code}")
            await ben.get_by_label("Your name").fill("Ben")
            await button(ben, "Join").click()
            await button(page, f"{action} Ben").click()
            await expect(ben.locator("#farewell").get_by_text(told)).to_be_visible()
            await expect(button(page, f"{action} Ben")).to_have_count(0)
        await ben.reload()
        await expect(ben.get_by_role("heading", name="has banned this account")).to_be_visible()
        await expect(page.get_by_text(re.compile(r"[\d.]+ / [\d.]+ ms"))).to_have_count(2)
        await browsers.look(page, "operator")
        await button(page, "Unban Ben").click()
        await expect(button(page, "Unban Ben")).to_have_count(0)
        await button(page, f"Close room {code}").click()
        await expect(ana.get_by_text("This room has closed")).to_be_visible()
        await expect(button(page, f"Close room {code}")).to_have_count(0)
        await expect(page.locator("button:focus")).to_have_count(0)
        await ben.reload()
        await expect(ben.get_by_text("No room has that code")).to_be_visible()


@pytest.mark.parametrize(("token", "status"), [(None, 404), (OPERATOR, 401)])
async def test_the_operators_routes_are_off_until_a_token_is_set_and_then_need_it(tmp_path, token, status):
    async with serving(tmp_path, operator_token=token) as site:
        for bearer in None, await site.guest():
            assert (await site.call("GET", "/api/operator/status", bearer))[0] == status
            assert (await site.post("/api/operator/ban", bearer, account=1))[0] == status


async def test_pages_have_a_strict_policy_and_no_other_file_is_served(site):
    async with site.http.get(site.url + "/r/ABCD") as reply:
        # The one hash is that of the import map.
        strict = r"default-src 'none'; script-src 'self' 'sha256-[^' ]+'; style-src 'self';"
        assert re.match(strict, reply.headers["Content-Security-Policy"])
    async with site.http.get(site.url + "/leaderboards/") as reply:
        assert (reply.status, reply.content_type) == (200, "text/html")
    for path in "/games/kards/view.py", "/games/kards/..%2Ftictactoe%2Fview.js", "/static/..%2Ftesting.py":
        assert (await site.call("GET", path))[0] == 404
