"""A magcarp contest in the browser, from the organiser's import of its teams to the podium."""

import csv
import io
import re

import pytest
from playwright.async_api import expect

from games.magcarp.contest.spreadsheets import as_cell
from tests.games.magcarp.calls import MOVE
from tests.support.live import eventually, serving
from tests.web.arena_steps import Arena, copied, register, visit
from tests.web.steps import OPERATOR, button, check_accessibility

pytestmark = pytest.mark.asyncio(loop_scope="module")

CONTEST = """
id = "cup"
name = "The Dune Cup"
description = "Two rounds in the fog."
registration = "REGISTRATION"
format = "contest"
pace = false
watch_delay = "end"

[[round]]
id = "heat"
name = "Heat"
world = "fog"
start = 2099-01-01T12:00:00Z
seconds = 600

[[round]]
id = "final"
name = "Final"
world = "fog"
start = 2099-01-01T14:00:00Z
seconds = 600

[[world]]
id = "fog"
name = "Fog"
description = "Nothing to see."

[world.config]
rules = "contest"
anomaly_quota = 0
bounty_quota = 0
carpet_count = 2
carpet_death_loss_percent = 0
max_velocity = 1
"""


@pytest.fixture
def contest(tmp_path, monkeypatch):
    def serve(registration, settings=""):
        (tmp_path / "contest.toml").write_text(settings + CONTEST.replace("REGISTRATION", registration))
        monkeypatch.setenv("GAMESERVER_MAGCARP_CONTEST", str(tmp_path / "contest.toml"))
        return serving(tmp_path, operator_token=OPERATOR, only=["magcarp"])

    return serve


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


async def downloaded_rows(page, name):
    async with page.expect_download() as download:
        await link(page, name).click()
    return list(csv.DictReader(io.StringIO((await (await download.value).path()).read_text("utf-8-sig"))))


async def import_teams(page):
    """Gives the tokens by name. They outlast a reload."""
    await page.get_by_label("The operator's token").fill(OPERATOR)
    await button(page, "Open").click()
    sheet = {"name": "teams.csv", "mimeType": "text/csv", "buffer": "Name\r\nKites\r\n=Ёжики\r\n".encode("utf-16")}
    await page.get_by_label("A CSV file").set_input_files(sheet)
    await button(page, "Import").click()
    await expect(page.locator("#issued tbody tr")).to_have_count(2)
    await page.get_by_label("Or type").press_sequentially("Team\nKites\nCheats, Inc.")
    await button(page, "Import").click()
    await expect(page.locator("#notice")).to_have_text("New teams: 1. Already in the contest: 1.")
    await page.reload()
    tokens = {row["name"]: row["token"] for row in await downloaded_rows(page, "Download")}
    assert tokens.keys() == {"Kites", "'=Ёжики", "Cheats, Inc."}
    assert await copied(page, "token of Kites") == tokens["Kites"]
    return tokens


async def test_an_organiser_runs_a_closed_contest_in_which_a_team_steers_under_a_hidden_map(contest, browsers):
    browsers.expected = ["status of 401"]
    async with contest("closed") as site, browsers:
        arena = Arena(site)
        organiser = await visit(browsers, f"{site.url}/g/magcarp/organiser")
        tokens = await import_teams(organiser)
        await check_accessibility(organiser)
        await browsers.look(organiser, "organiser")

        page = await visit(browsers, f"{site.url}/g/magcarp/contest")
        await expect(page.locator("#countdown")).to_contain_text(re.compile(r"Heat starts in\s*\d+ d \d+:\d\d:\d\d"))
        await expect(page.locator("#rounds")).not_to_contain_text("Fog")
        await expect(page.locator("#team")).to_contain_text("Registration is closed")
        await page.get_by_label("Your token").fill(tokens["Kites"])
        await button(page, "Use").click()
        await expect(page.locator("#curl")).to_be_visible()
        await check_accessibility(page)
        await browsers.look(page, "contest-coming")
        # With no poll of the contest, its countdown must follow the arena's runs.
        await page.evaluate("void (setInterval = ((set) => (work, ms) => ms !== 3000 && set(work, ms))(setInterval))")
        await link(page, "Watch the arena").click()
        await expect(page.locator("#contest-standings")).to_contain_text("No round that counts")
        await browsers.look(page, "between-rounds")

        assert (await site.call("POST", MOVE, tokens["Kites"]))[0] == 400
        await button(organiser, "Start Heat").click()
        await expect(page.locator("#delay")).to_have_text("The map is hidden until the round is over")
        await expect(page.locator("#table")).to_contain_text("Nothing to see.")
        await button(page, "Steer a carpet").click()
        await expect(button(page, "Carpet 2")).to_be_visible()
        await expect(page.locator("#delay")).to_have_count(0)
        assert await page.locator("#podium").is_hidden()
        await page.keyboard.down("ArrowDown")
        await eventually(lambda: arena.thrusts() == [[0, -10], [0, 0]])
        await page.keyboard.up("ArrowDown")
        for name in "'=Ёжики", "Cheats, Inc.":
            await arena.fly(tokens[name])
        for team, gold in zip(arena.state.teams, (200, 100, 9000), strict=True):
            team.gold = gold
        await expect(page.locator(".magcarp-own")).to_contain_text("Rank 2 of 3")
        await button(organiser, "Disqualify Cheats, Inc.").click()
        await expect(page.locator(".magcarp-own")).to_contain_text("Rank 1 of 2")
        await expect(page.locator("#standings li").last).to_contain_text("out")
        await browsers.look(page, "round")

        await button(organiser, "New token for Kites").click()
        await expect(page.locator("#team-problem")).to_contain_text("does not work")
        await expect(page.locator("#delay")).to_be_visible()
        assert (await site.call("POST", MOVE, await copied(organiser, "token of Kites")))[0] == 200
        await button(organiser, "Stop Heat").click()
        await expect(page.locator("#podium h2")).to_have_text("Heat is over")
        await expect(page.locator("#countdown")).to_contain_text("Final starts in")
        await expect(page.locator("#podium bdi")).to_have_text(["Kites", "=Ёжики"])
        for step in "Reinstate Cheats, Inc.", "Start Final", "Stop Final":
            await button(organiser, step).click()
        await expect(button(organiser, "Repeat Final")).to_be_visible()

        await link(page, "Contest").click()
        await expect(page.locator("#countdown")).to_contain_text("The contest is over")
        await expect(page.locator("#countdown bdi")).to_have_text(["Cheats, Inc.", "Kites", "=Ёжики"])
        assert [row["gold"] for row in await downloaded_rows(page, "CSV")] == ["9000", "200", "100"]
        await check_accessibility(page)
        await browsers.look(page, "contest-over")
        await link(page, "Results of Heat").click()
        await link(page, "Watch again").click()
        await expect(page.locator("#standings")).to_be_visible()
        await expect(page.locator("#team")).to_have_count(0)


async def test_an_open_contest_offers_its_defaults_takes_an_older_team_and_has_no_podium_for_a_warm_up(
    contest, browsers, tmp_path
):
    async with serving(tmp_path, only=["magcarp"]) as site:
        older = (await site.post("/api/teams", name="Veterans"))[1]["token"]
    async with contest("open", 'warm_up = "fog"') as site, browsers:
        arena = Arena(site)
        page = await visit(browsers, f"{site.url}/g/magcarp/contest")
        await expect(page.get_by_label("Format")).to_have_value("contest")
        await expect(page.get_by_label("Pacing")).not_to_be_checked()
        await page.get_by_label("Pacing").check()
        me = (await site.call("GET", "/api/teams/me", await register(page, "Kites")))[1]
        assert (me["format"], me["pace"]) == ("contest", True)
        await expect(page.locator("#teams")).to_contain_text("Kites")
        await arena.operate("magcarp/disqualify", team="Kites")
        await expect(page.locator("#team-problem")).to_contain_text("disqualified")
        assert await button(page, "Enter the contest").count() == 0
        await button(page, "Forget it").click()
        await page.get_by_label("Or its token").fill(older)
        await button(page, "Use").click()
        await button(page, "Enter the contest").click()
        await expect(page.locator("#team-problem")).to_have_count(0)
        await expect(page.locator("#teams")).to_contain_text("Veterans")

        await link(page, "Watch the arena").click()
        await arena.fly(older)
        await expect(page.locator(".magcarp-own")).to_contain_text("Veterans")
        results = []
        page.on("request", lambda request: results.extend(re.findall(r"run_id=(\d+)", request.url)))
        async with page.expect_response("**/api/runs?*"):
            await arena.operate("magcarp/start", round="heat")
        await arena.fly(older)
        heat = (await site.call("GET", "/api/worlds"))[1]["active"]["run_id"]
        await arena.operate("magcarp/stop", round="heat")
        await expect(page.locator("#podium h2")).to_have_text("Heat is over")
        assert results == [str(heat)]


async def test_hundreds_of_teams_stay_text_and_in_reach_and_the_organiser_is_told_of_a_lost_server(contest, browsers):
    browsers.expected = ["net::ERR_"]
    names = [
        "TRUE",
        "Jan 5",
        "😀 Ёжики",
        "a; =1+1",
        "\uff1d2",
        "٣ نسور",
        'Say "hi"',
        *(f"Team {n}" for n in range(100)),
    ]
    async with contest("closed") as site, browsers:
        page = await visit(browsers, f"{site.url}/g/magcarp/organiser")
        await page.get_by_label("The operator's token").fill(OPERATOR)
        await button(page, "Open").click()
        await page.get_by_label("Or type").fill("\n".join(["name", *names]))
        await button(page, "Import").click()
        assert [row["name"] for row in await downloaded_rows(page, "Download")] == [as_cell(name) for name in names]
        await expect(page.locator("#teams tbody tr")).to_have_count(len(names))
        assert await page.evaluate("document.body.scrollHeight < 3 * innerHeight")
        await page.context.set_offline(True)
        await expect(page.locator("#countdown")).to_contain_text("The server cannot be reached")
        await page.context.set_offline(False)
        await expect(page.locator("#countdown")).to_contain_text("Heat starts in")
