"""A tournament in the browser, from the operator's form to the winner."""

import re
from unittest.mock import patch

import pytest
from playwright.async_api import expect

from gameserver import Server
from tests.back_end.steps import operated
from tests.cluster.nodes import OPERATOR
from tests.server.test_embedding import mounted
from tests.support.callers import Caller, callers
from tests.tournaments.steps import Cup, playing
from tests.web.steps import button, mark
from tests.web.test_back_end_pages import inspect, section

pytestmark = pytest.mark.asyncio(loop_scope="module")

NAME = "<b>Spring</b> cup"


def hosting():
    """Under a path, as in an application that has mounted it."""
    return mounted(Server(["tictactoe"], "sqlite://", operator_token=OPERATOR))


def link(page, name):
    return page.get_by_role("link", name=name)


async def test_a_player_enters_is_taken_to_each_match_and_wins_a_knockout(browsers):
    browsers.expected = ["400"]
    async with hosting() as site, browsers:
        operator = await section(browsers, site, "Tournaments")
        await operator.get_by_role("textbox", name="Name").fill(NAME)
        await operator.get_by_label("Seconds to come").fill("540")
        await operator.get_by_label("Game").select_option("tictactoe")
        await operator.get_by_label("Format").select_option("Knockout")
        await button(operator, "Make the tournament").dblclick()
        await button(operator, f"Start {NAME}").click()
        await expect(operator.get_by_role("alert")).to_contain_text("at least 2 entrants")

        ana = await browsers.visit(site.url)
        await link(ana, NAME).click()
        await expect(ana.locator("#entry")).to_be_visible()
        await ana.get_by_label("Your name").fill("Ana")
        for step in "Enter", "Withdraw", "Enter":
            await button(ana, step).click()
        await expect(ana.locator("#standings [aria-current]")).to_contain_text("Ana")
        await inspect(browsers, ana, "tournament-open")
        cup, others = Cup(site, 1), await callers(site, site, site, site)
        for other in others:
            await other.ok("POST", f"{cup.path}/join")
        await button(operator, f"Entrants of {NAME}").click()
        await button(operator, f"Remove p3 from {NAME}").click()
        await expect(operator.get_by_text("4 entrants")).to_be_visible()
        await button(operator, f"Start {NAME}").click()
        await expect(operator.get_by_text("Round 1 of 2")).to_be_visible()
        await inspect(browsers, operator, "operator-tournaments")

        # She meets p2 with the first seat. That bot marks the last free cell, and so is one move too slow.
        await expect(ana).to_have_url(re.compile("/r/"))
        async with playing(others[2]):
            for cell in 0, 1, 2:
                await mark(ana, cell)
            await link(ana, "Back to the tournament").click()
        await expect(link(ana, "Watch p0 against p1")).to_be_visible()
        await inspect(browsers, ana, "tournament-bracket")
        await link(ana, "Replay Ana against p2").click()
        await expect(ana.locator(".tictactoe")).to_be_visible()

        await others[1].ok("POST", f"{cup.path}/withdraw")
        await link(ana, "Play your match").click()
        await expect(ana.get_by_text("Waiting for players")).to_be_visible()
        browsers.agree = False
        await button(ana, "Leave").click()
        assert browsers.questions[-1] == "Give up your seat?"
        await others[0].ok("POST", f"{cup.path}/withdraw")
        await expect(ana.locator("#farewell")).to_contain_text("You win")
        assert await link(ana, "Back to the tournament").is_visible()
        await link(ana, "Back to the tournament").click()
        await expect(ana.locator("#winner")).to_have_text("Ana has won")
        await link(ana, "Tournaments").click()
        await expect(ana.get_by_role("listitem")).to_have_text(f"{NAME}FinishedTic-tac-toe · Knockout · 4 entrants")
        await inspect(browsers, ana, "tournaments")


async def test_a_visitor_pages_through_the_rounds_of_a_swiss_tournament(browsers):
    async with hosting() as site, browsers:
        players = await callers(*[site] * 5)
        cup = await Cup.started(site, *players, game="tictactoe", format="swiss", wait_seconds=540)
        page = await browsers.visit(f"{site.url}/{cup.path}")
        await expect(link(page, "Watch")).to_have_count(2)
        async with playing(*players):
            await expect(page.locator("#winner")).to_be_visible()
        await expect(page.get_by_role("columnheader", name="Byes")).to_be_visible()
        await button(page, "Previous").click()
        await expect(page.locator("#round h2")).to_have_text("Round 2")
        await expect(page.locator("#round").get_by_role("link", name="Replay")).to_have_count(2)
        await inspect(browsers, page, "tournament-swiss")


async def test_a_player_is_taken_to_a_match_that_opened_unheard_and_on_to_the_next_realtime_one(browsers, tmp_path):
    async with operated(tmp_path, only=["skirmish"]) as site, browsers:
        ben = await site.socket("Ben")
        cup = await Cup.made(site, Caller(site, ben.token), game="skirmish", format="swiss", rounds=2)
        ana = await browsers.visit(f"{site.url}/{cup.path}", "Ana")
        await button(ana, "Enter").click()
        await expect(button(ana, "Withdraw")).to_be_visible()
        # No socket hears of the first room, as if each had been cut off just then.
        with patch.object(site.server.core.seatings, "announce"):
            await cup.tell("start")
        await ben.ok("join", {"room": (await cup.open_match(1))["room"]})
        for number in 1, 2:
            code = (await cup.open_match(number))["room"]
            await expect(ana.locator("#code")).to_have_text(code)
            await ben.sees(code, phase="playing")
            await ben.ok("leave", {"room": code})
        await link(ana, "Back to the tournament").click()
        await expect(ana.locator("#winner")).to_have_text("Ana has won")
