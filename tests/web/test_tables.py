"""A table on a small screen, and in a replay."""

import pytest
from playwright.async_api import expect

from games.gatovid.cards import EMPTY, Card
from tests.support.live import eventually
from tests.web.conftest import WIDTHS
from tests.web.steps import button, check_accessibility, organ, room_of, start, type_code

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_four_players_of_gatovid_fit_a_phone_and_a_finisher_is_labelled(site, browsers):
    page = await browsers.visit(site.url, "Ana")
    code = await start(page, "Gatovid", "Create a room")
    rivals = [await site.player(name) for name in ("Ben", "Cleo", "Dara with a long name")]
    for rival in rivals:
        await rival.ok("join", code)
    await button(page, "Start").click()
    room = room_of(site, code)
    state = await eventually(lambda: room.match.engine.state)
    state.turn, room.match.turns.turn.acting = 0, [0]
    state.hands[0] = [Card("organ", "all"), Card("treatment", None, "medical_error"), Card("virus", "all")]
    state.bodies = [[organ("red"), organ("green", "medicine", "medicine"), organ("blue"), EMPTY] for _ in range(4)]
    await page.set_viewport_size(WIDTHS["phone"])
    await page.reload()
    await page.locator(".card").nth(2).click()
    for part in page.locator(".bodies"), page.locator(".hand"), button(page, "Discard"):
        await expect(part).to_be_in_viewport(ratio=1)
    await browsers.look(page, "gatovid-four")
    await check_accessibility(page)
    await page.locator(".card").first.click()
    await page.locator(".pile.legal").click()
    await expect(page.locator(".own")).to_contain_text("Finished in place 1")
    await browsers.look(page, "gatovid-finisher")


async def test_a_gatovid_replay_tells_the_moves_and_is_kept_under_a_new_name(site, browsers, monkeypatch):
    rival, page = await site.player("Ben"), await browsers.visit(site.url, "Ana")
    await rival.ok("create_game", {"game": "gatovid"})
    code = (await rival.take("create_game"))["code"]
    await type_code(page, code)
    await expect(page.locator("#code")).to_be_visible()
    room = room_of(site, code)
    deal = room.plugin.game.setup

    def stacked(ctx):
        state = deal(ctx)
        state.turn, state.hands[0][0], state.hands[1][0] = 0, Card("organ", "red"), Card("organ", "all")
        state.bodies[1] = [organ("red"), organ("green"), organ("blue"), EMPTY]
        return state

    monkeypatch.setattr(room.plugin.game, "setup", stacked)
    await rival.ok("start_game")
    await rival.ok("play_card", {"slot": 0, "target": "Ben", "organ_pile": 0})
    await page.locator(".card").first.click()
    await page.locator(".pile.legal").click()
    await expect(page.locator("#result")).to_be_visible()
    await button(page, "Leave").click()
    await eventually(lambda: len(room.seats.players) == 1)
    await expect(page.get_by_text("Pick a game")).to_be_visible()
    await page.go_back()
    assert page.url == f"{site.url}/"
    await expect(page.get_by_text("Pick a game")).to_be_visible()

    await page.get_by_label("Your name").fill("Anna")
    await button(page.get_by_role("region", name="Gatovid"), "Create a room").click()
    await expect(page.get_by_label("Players")).to_contain_text("Anna")
    assert browsers.questions == []

    await page.get_by_role("link", name="Replays").click()
    await page.get_by_role("link", name="Gatovid").click()
    await page.get_by_label("Seen by").select_option("Ana")
    await page.get_by_label("Step").press("End")
    await expect(page.locator(".gatovid li")).to_have_text(
        ["Ana plays the wild organ. Ana has four healthy organs, and finishes.", "Ben gains the red organ."]
    )
    await expect(page.locator(".own")).to_contain_text("Finished in place 1")
    await browsers.look(page, "gatovid-replay")
