"""A table on a small screen, in a replay, and while its server is in trouble."""

import re

import pytest
from playwright.async_api import expect

from games.gatovid.cards import EMPTY, Card
from gameserver import Rejected
from gameserver.rooms.commands import Join
from tests.support.live import eventually
from tests.web.conftest import WIDTHS
from tests.web.steps import button, mark, meet, organ, room_of, start, type_code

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
    await page.locator(".card").first.click()
    await page.locator(".pile.legal").click()
    await expect(page.locator(".own")).to_contain_text("Finished in place 1")
    await browsers.look(page, "gatovid-finisher")


async def test_a_gatovid_replay_tells_the_moves_and_a_new_name_warns_of_losing_it(site, browsers, monkeypatch):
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
    await button(page, "Play again").click()
    await eventually(lambda: len(room.seats.players) == 1)
    await expect(page.get_by_text("Pick a game")).to_be_visible()
    await page.go_back()
    assert page.url == f"{site.url}/"
    await expect(page.get_by_text("Pick a game")).to_be_visible()

    browsers.agree = False
    await page.get_by_label("Your name").fill("Anna")
    await button(page.get_by_role("region", name="Gatovid"), "Play a bot").click()
    await expect(page.get_by_text("Nothing was changed")).to_be_visible()
    assert browsers.questions == ["Another name makes you another guest. Give up the replays of Ana's matches?"]

    await page.get_by_role("link", name="Replays").click()
    await page.get_by_role("link", name="Gatovid").click()
    await page.get_by_label("Seen by").select_option("Ana")
    await page.get_by_label("Step").press("End")
    await expect(page.locator(".gatovid li")).to_have_text(
        ["Ana plays the wild organ. Ana has four healthy organs, and finishes.", "Ben gains the red organ."]
    )
    await expect(page.locator(".own")).to_contain_text("Finished in place 1")
    await browsers.look(page, "gatovid-replay")


async def test_passing_refusals_are_shown_and_leave_the_table_in_order(site, browsers, monkeypatch):
    page, adapter, refusals = await browsers.visit(site.url, "Ana"), site.server.core.adapter, {}
    carry_out = adapter.request

    def request(client, event, *rest):
        if code := refusals.pop(event, None):
            raise Rejected(code, f"No {event} just now")
        return carry_out(client, event, *rest)

    monkeypatch.setattr(adapter, "request", request)
    await start(page, "Tic-tac-toe")
    for code in "unavailable", "interrupted":
        refusals["mark"] = code
        await page.locator(".tictactoe button:enabled").first.click()
        await expect(page.get_by_role("alert")).to_have_text("No mark just now")
        refusals["leave"] = code
        await button(page, "Leave").click()
        await expect(page.get_by_role("alert")).to_have_text("No leave just now")
    await page.reload()
    await expect(page.locator(".tictactoe button:enabled")).to_have_count(9)
    for code in "unavailable", "interrupted":
        refusals["get_room"] = code
        await button(page, re.compile("Pause|Resume")).click()
        await expect(button(page, "Resume" if code == "unavailable" else "Pause")).to_be_visible()
        await expect(page.get_by_role("alert")).to_have_text("No get_room just now")
    await mark(page, 4)
    await expect(page.locator(".tictactoe button:enabled")).to_have_count(7)


def begin_again(site, room):
    """Send each player `start_game` and the whole view, on the socket that they have."""
    core = site.server.core
    for session in core.roster:
        session.stream = None
        core.hub.run(core.hub.find(room.record.code), Join(session.account, session.name, None), core.clock.now())
    core.runner.wake()


async def test_a_second_start_on_a_live_socket_redraws_the_table(site, browsers):
    ana, ben, room = await meet(browsers, site, "Tic-tac-toe")
    await mark(ana, 0)
    await button(ana, "Pause").click()
    await expect(ben.get_by_text("Paused by Ana")).to_be_visible()
    room.match.engine.state.board[8], room.record.paused_by = room.match.engine.state.board[0], None
    begin_again(site, room)
    await expect(ben.locator(".tictactoe path")).to_have_count(2)
    await expect(ben.get_by_text("Your turn")).to_be_visible()
    await expect(ben.get_by_role("timer")).not_to_have_text(await ben.get_by_role("timer").inner_text())
    await mark(ben, 4)
    await expect(ana.locator(".tictactoe circle")).to_have_count(1)

    await button(ana, "Leave").click()
    room = room_of(site, await start(ana, "Skirmish"))
    await expect(ana.locator("#figures")).to_contain_text(" at ")
    me = room.match.engine.state.soldiers[0].fighter
    room.match.engine.state.soldiers[1].fighter.hp, me.y = 0, 60
    begin_again(site, room)
    await expect(ana.locator("canvas")).to_be_focused()
    await ana.keyboard.down("ArrowUp")
    await expect(ana.locator("#figures")).to_contain_text(re.compile(r"at \d+, 16$"))
