"""What visitors do in many tests."""

from playwright.async_api import expect

from games.gatovid.cards import Card, Pile
from tests.support.live import ROOT

OPERATOR = "operator-token-for-tests"
AXE = ROOT / "tests/js/node_modules/axe-core/axe.min.js"


async def check_accessibility(page):
    """axe-core must find nothing against WCAG 2.1 AA or its own best practices, in the page as it is now."""
    if not await page.evaluate("'axe' in window"):
        # The page's Content-Security-Policy would refuse a script tag.
        await page.evaluate(AXE.read_text())
    violations = await page.evaluate("axe.run({ resultTypes: ['violations'] }).then((found) => found.violations)")
    problems = [
        f"{each['id']}: {node['html'][:200]}: {node['failureSummary']}" for each in violations for node in each["nodes"]
    ]
    assert not problems, "\n".join(problems)


def button(page, name):
    return page.get_by_role("button", name=name, exact=isinstance(name, str))


async def start(page, game, how="Play a bot"):
    await button(page.get_by_role("region", name=game), how).click()
    return None if how == "Find a match" else await page.locator("#code").inner_text()


async def type_code(page, code):
    await page.get_by_label("Room code").fill(code)
    await page.keyboard.press("Enter")


def room_of(site, code):
    return site.server.core.hub.find(code).room


async def meet(browsers, site, game):
    ana, ben = await browsers.visit(site.url, "Ana"), await browsers.visit(site.url, "Ben")
    code = await start(ana, game, "Create a room")
    await type_code(ben, code.lower())
    if game == "KARDS":
        await ben.locator(".invitation").get_by_label("Bring").select_option("The US deck")
        await button(ben, "Join").click()
    await button(ana, "Start").click()
    await expect(ben.locator("#table")).to_be_visible()
    return ana, ben, room_of(site, code)


async def mark(page, cell):
    await page.locator(".tictactoe button").nth(cell).click()


def organ(color, *modifiers):
    return Pile(Card("organ", color), tuple(Card(kind, color) for kind in modifiers))
