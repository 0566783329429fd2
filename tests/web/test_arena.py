"""magcarp's arena in the browser, on a server with no contest."""

import json
import re
import shlex

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.games.magcarp.calls import MOVE
from tests.support.live import eventually, output_of, serving
from tests.web.arena_steps import Arena, copied, register, visit
from tests.web.steps import OPERATOR, button, check_accessibility, room_of, start

pytestmark = pytest.mark.asyncio(loop_scope="module")

MARKUP = "<img src=x onerror=alert(1)>"
# Nothing here can kill a carpet or give it gold unless the test arranges it.
WORLDS = """
[[world]]
id = "calm"
name = "Calm"
description = "Nothing stirs."
config = { anomaly_quota = 0, bounty_quota = 0, carpet_count = 2, max_velocity = 1, enable_respawn = false }

[[world]]
id = "crowded"
name = "Crowded"
description = "Three carpets each."
config = { anomaly_quota = 0, bounty_quota = 0, carpet_count = 3, max_velocity = 1 }
"""


@pytest_asyncio.fixture(loop_scope="module")
async def arena(tmp_path, monkeypatch, browsers):
    (tmp_path / "worlds.toml").write_text(WORLDS)
    monkeypatch.setenv("GAMESERVER_MAGCARP_WORLDS", str(tmp_path / "worlds.toml"))
    async with serving(tmp_path, operator_token=OPERATOR, only=["magcarp"]) as site, browsers:
        yield Arena(site)


async def click_on_map(page, x, y):
    """The whole map of 9000 by 9000 must be shown."""
    box = await page.locator("canvas").bounding_box()
    scale = 0.96 * min(box["width"], box["height"]) / 9000
    position = {"x": box["width"] / 2 + (x - 4500) * scale, "y": box["height"] / 2 - (y - 4500) * scale}
    await page.locator("canvas").click(position=position)


async def test_a_spectator_follows_teams_and_sees_the_podium_and_the_past_runs(arena, browsers):
    names = [MARKUP, *(f"Team {number}" for number in range(1, 12))]
    tokens = [await arena.add_team(name) for name in names]
    for seat, team in enumerate(arena.state.teams):
        team.gold = 1200 - 100 * seat
        arena.state.carpets.position[arena.state.fleet(seat)] = [(700 * seat + 500, y) for y in (2000, 7000)]
    # Level in gold and in losses, two teams share a rank.
    arena.state.teams[2].gold = 1100
    page = await visit(browsers, arena.url)
    rows = page.locator("#standings li")
    await expect(rows).to_have_count(12)
    await expect(rows.locator(".magcarp-rank")).to_have_text([str(rank) for rank in (1, 2, 2, *range(4, 13))])
    assert len({await swatch.get_attribute("fill") for swatch in await rows.locator("rect").all()}) == 12
    await page.get_by_label("Or its token").fill(f" {tokens[11]} ")
    await button(page, "Use").click()
    await expect(page.locator(".magcarp-own")).to_contain_text("Rank 12 of 12 · 100 gold")

    await click_on_map(page, 700 * 4 + 500, 7000)
    await expect(page.locator("#following")).to_contain_text("Following Team 4")
    await expect(button(page, "Carpet 2")).to_have_attribute("aria-pressed", "true")
    await rows.first.click()
    await expect(page.locator("#following")).to_contain_text(f"Following {MARKUP}")
    await eventually_at_centre(page, [108, 239, 173])
    arena.state.carpets.health[0] = 0
    await expect(button(page, "Carpet 1, dead")).to_be_visible()
    await check_accessibility(page)
    await browsers.look(page, "following")

    # The list stays where it was scrolled to, though the teams in sight change their ranks.
    await page.set_viewport_size({"width": 1280, "height": 300})
    await page.locator("#standings ol").evaluate(
        "(list) => { list.scrollIntoView(); document.activeElement.blur(); list.scrollTop = 100 }"
    )
    arena.state.teams[11].gold = 5000
    await expect(rows.first).to_contain_text("Team 11")
    assert await page.locator("#standings ol").evaluate("(list) => list.scrollTop") == 100
    arena.state.teams[11].gold = 100
    await page.set_viewport_size({"width": 1280, "height": 860})

    await arena.end_run()
    await expect(page.locator("#podium bdi")).to_have_text([MARKUP, "Team 1", "Team 2"])
    await expect(page.locator("#podium li b")).to_have_text(["1", "2", "2"])
    await expect(page.locator("#podium")).to_contain_text("You: rank 12 of 12, 100 gold")
    await check_accessibility(page)
    await browsers.look(page, "podium")
    await page.goto(await page.get_by_text("Full results").get_attribute("href"))
    await expect(page.locator("#run tbody tr")).to_have_count(12)
    await expect(page.locator("#run [aria-current]")).to_contain_text("Team 11")
    await page.set_viewport_size({"width": 1280, "height": 400})
    await page.locator("#run .scroll").evaluate("(list) => list.scrollIntoView()")
    await expect(page.locator("#run [aria-current]")).to_be_in_viewport()
    await check_accessibility(page)
    await browsers.look(page, "run")
    await page.get_by_role("link", name="Past runs").click()
    await expect(page.locator("#runs tbody tr")).to_contain_text(["under way", f"{MARKUP} 1,200 gold"])
    await expect(page.locator("#all-time tbody tr")).to_have_count(12)
    await check_accessibility(page)
    await browsers.look(page, "runs")
    await page.get_by_label("World").select_option("Calm")
    await expect(page.locator("#runs tbody tr")).to_have_count(1)
    for token in tokens[1:3]:
        await arena.fly(token)
    await arena.end_run()
    await page.get_by_label("World").select_option("Crowded")
    await expect(page.locator("#runs tbody tr")).to_contain_text(["Team 1 and 1 more 0 gold"])


async def eventually_at_centre(page, colour):
    pixel = "canvas.getContext('2d').getImageData(canvas.width / 2 + 2, canvas.height / 2 + 2, 1, 1).data"
    await page.locator("canvas").evaluate(f"""async (canvas) => {{
      while ({pixel}.slice(0, 3).join() !== {colour}.join()) await new Promise(requestAnimationFrame);
    }}""")


async def test_a_team_registers_copies_a_command_that_steers_votes_and_keeps_its_token(arena, browsers):
    browsers.expected = ["status of 403"]
    page = await visit(browsers, arena.url)
    await page.get_by_label("Format").select_option("contest")
    await page.get_by_label("Pacing").uncheck()
    token = await register(page, "Kites")
    assert await copied(page, "token") == token
    me = (await arena.site.call("GET", "/api/teams/me", token))[1]
    assert (me["format"], me["pace"]) == ("contest", False)
    answer = json.loads(await output_of(*shlex.split(await copied(page, "command")), "-s"))
    assert (answer["name"], answer["errors"]) == ("Kites", [])
    await eventually(lambda: arena.thrusts() == [[10, 0], [0, 0]])

    await expect(page.locator("#votes li").last).to_contain_text("Three carpets each.")
    await button(page, "Crowded · 0").click()
    await expect(page.locator("#votes li").last).to_contain_text("your vote")
    await check_accessibility(page)
    await browsers.look(page, "team")
    await page.reload()
    await expect(button(page, "Crowded · 1")).to_have_attribute("aria-pressed", "true")
    await expect(button(page, "Calm · 0")).to_have_attribute("aria-pressed", "false")

    await arena.operate("ban", account=me["team_id"], reason="Too fast")
    await expect(page.locator("#team-problem")).to_contain_text("Too fast")
    tab = await browsers.new_tab(page, arena.url)
    await page.close()
    await expect(tab.locator("#team-problem")).to_contain_text("Too fast")
    await expect(tab.locator("#token")).to_have_text(token)
    await arena.operate("unban", account=me["team_id"])
    await expect(button(tab, "Steer a carpet")).to_be_visible()
    await expect(tab.locator("#team-problem")).to_have_count(0)
    await button(tab, "Forget it").click()
    await tab.reload()
    await expect(button(tab, "Register")).to_be_visible()


async def test_thrust_ends_however_the_page_is_left(arena, browsers):
    browsers.expected = ["net::ERR_", "WebSocket connection to"]
    page = await visit(browsers, arena.url)
    await register(page, "Kites")

    async def thrust_until(leave):
        await button(page, "Steer a carpet").click()
        await expect(page.locator("#following")).to_contain_text("Steering Kites")
        await page.locator("canvas").click(position={"x": 5, "y": 5})
        await eventually(lambda: any(arena.thrusts()[0]))
        await leave()
        await eventually(lambda: not any(arena.thrusts()[0]))

    await thrust_until(page.get_by_role("link", name="Leaderboards").click)
    await page.go_back()
    await thrust_until(
        lambda: page.evaluate("void Object.defineProperty(document, 'hidden', { value: true, configurable: true })")
    )
    await page.evaluate("delete document.hidden")
    await button(page, "Whole map").click()
    await thrust_until(lambda: page.context.set_offline(True))
    await page.context.set_offline(False)
    await thrust_until(page.close)
    assert arena.state.carpets.health.all()


async def test_a_seated_player_who_registers_steers_the_teams_fleet_until_it_is_removed(arena, browsers):
    browsers.expected = ["status of 403"]
    page = await visit(browsers, arena.url.replace("/w/", "/r/"), "Bob")
    await button(page, "Join").click()
    await expect(page.locator(".magcarp-own")).to_contain_text("Bob")
    token = await register(page, "Kites")
    await button(page, "Steer a carpet").click()
    await expect(page.locator("#following")).to_contain_text("Steering Kites")
    await page.keyboard.down("ArrowUp")
    await eventually(lambda: arena.thrusts() == [[0, 0], [0, 0], [0, 40], [0, 0]])
    await page.keyboard.up("ArrowUp")
    await button(page, "Steer Bob's fleet").click()
    await button(page, "Carpet 2").click()
    await page.keyboard.down("ArrowLeft")
    await eventually(lambda: arena.thrusts() == [[0, 0], [-40, 0], [0, 0], [0, 0]])
    await page.keyboard.up("ArrowLeft")

    await button(page, "Steer a carpet").click()
    await expect(page.locator("#following")).to_contain_text("Steering Kites")
    await arena.operate("remove", account=arena.room.seats[1].account)
    await expect(page.locator("#team-problem")).to_contain_text("removed you")
    await expect(page.locator("#following")).to_have_count(0)
    await expect(page.locator("#standings li", has_text="Kites")).to_contain_text("out")
    assert (await arena.site.call("POST", MOVE, token))[0] == 403
    await arena.end_run()
    await expect(page.locator("#team-problem")).to_have_count(0)
    await button(page, "Steer a carpet").click()
    await expect(button(page, re.compile("^Carpet"))).to_have_count(3)


async def test_a_private_room_is_steered_from_its_seat_and_ends_with_a_podium(arena, browsers):
    page = await visit(browsers, arena.site.url, "Ana")
    room = room_of(arena.site, await start(page, "magcarp"))
    await button(page, "Steer a carpet").click()
    await page.keyboard.down("ArrowRight")
    state = room.match.engine.state
    await eventually(lambda: state.carpets.thrust[0].tolist() == [40, 0])
    state.teams[0].gold, state.ticks = 500, state.tick + 1
    await expect(page.locator("#podium")).to_contain_text("You: rank 1 of 2, 500 gold")
    await expect(page.locator("#following, #team")).to_have_count(0)
    await browsers.look(page, "private-podium")
