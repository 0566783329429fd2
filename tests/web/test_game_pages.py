"""A game's own pages, and the page of a standing room that closes."""

import pytest
from playwright.async_api import expect

from tests.support.live import NIM, ROOT, serving
from tests.web.arena_steps import visit
from tests.web.steps import OPERATOR, check_accessibility, start

pytestmark = pytest.mark.asyncio(loop_scope="module")

# One page's name begins the other's. That one waits for `answer()`, and then starts a timer. Their list can hang.
AWKWARD_PAGES = """
import { every } from "/static/dom.js";
window.repeats = 0;
async function show({ signal }) {
  await new Promise((done) => (window.answer = done));
  every(0.001, signal, () => repeats++);
}
const pages = { run: { title: "One" }, runs: { title: "All", show } };
export default () => (window.isHanging ? new Promise(() => {}) : pages);
"""


async def test_the_manuals_example_gives_a_game_a_page_and_awkward_pages_harm_no_other(browsers, tmp_path):
    package = tmp_path / "paged_nim"
    package.mkdir()
    (package / "__init__.py").write_text(NIM.read_text())
    section = (ROOT / "docs/web.md").read_text().partition("## Pages for your game")[2]
    (package / "view-pages.js").write_text(section.partition("```js\n")[2].partition("```")[0])
    async with serving(tmp_path, game_files=[package], only=["nim"]) as site, browsers:
        page = await browsers.visit(f"{site.url}/g/nim/rules")
        await expect(page.get_by_text("Take one to three stones.")).to_be_visible()
        await expect(page.get_by_role("link", name="Rules")).to_have_attribute("aria-current", "page")
        await check_accessibility(page)
        for path in "nim/toString", "chess/rules":
            await page.goto(f"{site.url}/g/{path}")
            await expect(page.locator("h1")).to_have_text("There is no page at this address")

        await page.route(
            "**/view-pages.js", lambda route: route.fulfill(content_type="text/javascript", body=AWKWARD_PAGES)
        )
        await page.goto(f"{site.url}/g/nim/runs/7")
        await expect(page.locator(".tabs [aria-current]")).to_have_text(["All"])
        await page.evaluate("window.isHanging = true")
        await page.get_by_role("link", name="Games").click()
        await expect(page.get_by_text("Pick a game")).to_be_visible()
        assert await page.evaluate("answer(), new Promise((done) => setTimeout(() => done(repeats), 20))") == 0


async def test_a_watcher_returns_to_a_standing_room_that_the_operator_has_closed(browsers, tmp_path):
    async with serving(tmp_path, operator_token=OPERATOR, only=["magcarp"]) as site, browsers:
        page = await visit(browsers, site.url)
        code = await start(page, "magcarp", "Open the arena")
        assert (await site.post("/api/operator/close", OPERATOR, code=code))[0] == 200
        await expect(page.locator("#notice")).to_contain_text("its run has no result")
        await expect(page.locator("canvas")).to_be_visible()
        await expect(page.locator("#farewell")).to_have_count(0)
        await expect(page.locator("#code")).to_have_text(code)
