"""Updating a page in place, clicks that must count once, and tables that must fit."""

import pytest
from playwright.async_api import expect

from tests.web.steps import button

pytestmark = pytest.mark.asyncio(loop_scope="module")

LIST = """async () => {
  const { button, h, keep, patch } = await import("/static/dom.js");
  const root = document.querySelector("main").appendChild(h("div"));
  const held = h("input", { "aria-label": "Held" });
  Object.assign(window, { names: Array.from({ length: 30 }, (_, number) => `name ${number}`), freed: [], calls: 0 });
  let round = 0;
  const free = (name) => () => {
    freed.push(name);
    names = names.filter((other) => other !== name);
    draw();
  };
  const row = (name) => h("li", { "data-key": name }, button("Free", free(name), { "data-key": name }));
  const slow = () => new Promise(() => calls++);
  window.draw = () => patch(root, ++round % 2 === 0 && h("p", {}, "Sometimes"),
    h("label", {}, `Round ${round}`, h("input", { id: "typed" })), h("div", {}, keep(held)), button("Slow", slow),
    h("ul", { class: "log" }, names.map(row)));
  draw();
}"""


async def test_a_patch_keeps_what_a_person_is_doing_and_no_click_counts_twice(site, browsers):
    page = await browsers.visit(site.url)
    await expect(page.get_by_text("Pick a game")).to_be_visible()
    await page.evaluate(LIST)
    for field in page.locator("#typed"), page.get_by_label("Held"):
        await field.fill("half a wo")
        await page.evaluate("draw()")
        await expect(field).to_be_focused()
        await expect(field).to_have_value("half a wo")

    await button(page, "Free").nth(20).hover()
    scrolled = await page.locator(".log").evaluate("(list) => list.scrollTop")
    await page.mouse.down()
    await page.evaluate("draw(), draw()")
    assert await page.locator(".log").evaluate("(list) => list.scrollTop") == scrolled > 0
    await page.mouse.up()
    await button(page, "Free").first.dblclick()
    assert await page.evaluate("freed") == ["name 20", "name 0"]

    await button(page, "Slow").click()
    await page.evaluate("draw()")
    await button(page, "Slow").click()
    assert await page.evaluate("calls") == 1

    overflow = await page.evaluate("""async () => {
      const { grid } = await import("/static/dom.js");
      const row = ["10", "W".repeat(35), "25.0", "1 of 1"];
      const table = document.querySelector("main").appendChild(grid(["#", "Player", "Rating", "Won"], [row]));
      table.style.width = "260px";
      return table.scrollWidth - table.clientWidth;
    }""")
    assert overflow == 0
