"""The author's page, across the restarts of a real `serve --reload`."""

import pytest
from click.testing import CliRunner
from playwright.async_api import expect

from gameserver.tools.cli import main
from tests.support.live import free_port, spawned
from tests.web.steps import button, check_accessibility

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_an_author_plays_every_seat_breaks_the_rules_and_mends_them(tmp_path, browsers):
    browsers.expected = "WebSocket", "Failed to load resource"
    CliRunner().invoke(main, ["new", str(tmp_path / "dice")])
    rules = tmp_path / "dice/dice/__init__.py"
    source = rules.read_text().replace("randint(1, 6)", "randint(4, 4)")
    rules.write_text(source)
    async with spawned(tmp_path, "--game", "dice", "--reload", "--port", str(free_port())) as site:
        assert f"Play every seat at {site.url}/author" in site.output
        page = await browsers.visit(f"{site.url}/author")
        names = "Seat 0", "Seat 1", "Spectator", "State"
        first, second, spectator, state = (page.get_by_role("region", name=name) for name in names)
        await button(first, "Roll").click()
        await button(first, "Bank").click()
        await button(second, "Roll").click()
        await expect(spectator).to_contain_text("4, 0")
        await expect(state).to_contain_text("pot: 4")
        await check_accessibility(page)
        await browsers.look(page, "author")

        rules.write_text(f"{source}\nmisspelt")
        await expect(page.locator(".trouble").first).to_contain_text("misspelt")
        rules.write_text(source.replace("GOAL = 30", "GOAL = 8"))
        await button(second, "Roll").click()
        await button(second, "Bank").click()
        await expect(second).to_contain_text("place 1")
        await expect(state).to_contain_text("scores: [4,8]")

        await page.get_by_label("Players").fill("3")
        await button(page, "New match").click()
        await expect(page.locator(".pane")).to_have_count(4)
        await expect(state).to_contain_text("scores: [0,0,0]")
