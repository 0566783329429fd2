"""What the tests of magcarp's pages share."""

from playwright.async_api import expect

from tests.games.magcarp.calls import MOVE
from tests.support.live import eventually
from tests.web.steps import OPERATOR, button

# With no GPU, drawing the map 60 times a second would cost more than all else in these tests.
FEW_FRAMES = "void (window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 200))"


async def visit(browsers, url, name=None):
    page = await browsers.visit("about:blank")
    await page.context.add_init_script(FEW_FRAMES)
    await page.goto(url)
    if name:
        await page.get_by_label("Your name").fill(name)
    return page


class Arena:
    """The arena of a server in this process."""

    def __init__(self, site):
        self.site = site
        self.code = site.server.core.hub.standing_room("magcarp").code
        self.url = f"{site.url}/w/{self.code}"

    @property
    def room(self):
        return self.site.server.core.hub.standing_room("magcarp").room

    @property
    def state(self):
        return self.room.match.engine.state

    def thrusts(self):
        return self.state.carpets.thrust.tolist()

    async def add_team(self, name):
        token = (await self.site.post("/api/teams", name=name))[1]["token"]
        await self.fly(token)
        return token

    async def fly(self, token):
        assert (await self.site.call("POST", MOVE, token))[0] == 200

    async def operate(self, route, **body):
        status, answer = await self.site.post(f"/api/operator/{route}", OPERATOR, **body)
        assert status == 200, answer

    async def end_run(self):
        state = self.state
        state.ticks = state.tick + 1
        await eventually(lambda: self.state is not state)


async def register(page, name):
    """Gives the team's token."""
    await page.locator("#team").get_by_label("Name").fill(name)
    await button(page, "Register").dblclick()
    await expect(page.locator("#curl")).to_be_visible()
    return await page.locator("#token").inner_text()


async def copied(page, what):
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await button(page, f"Copy the {what}").click()
    await expect(page.locator("#notice")).to_have_text(f"The {what.split()[0]} is copied")
    return await page.evaluate("navigator.clipboard.readText()")
