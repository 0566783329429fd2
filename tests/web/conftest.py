import os
import shutil
from pathlib import Path

import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.support.live import PATIENCE, need_program, serving

WIDTHS = {"wide": {"width": 1280, "height": 860}, "phone": {"width": 375, "height": 740}}
# Chromium would render its address bar's pop-ups for each visitor, which costs more than our pages do.
ADDRESS_BAR_FEATURES = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup"]
# Chromium heeds only the last --disable-features, so ours must repeat the features that Playwright turns off.
PLAYWRIGHT_FEATURES = [
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
    "SuppressFullscreenFromUnfocusedView",
    "ThirdPartyStoragePartitioning",
]

expect.set_options(timeout=1000 * PATIENCE)


class Browsers:
    """Each visitor has a browser profile of its own. With SCREENSHOTS set to a folder, `look` saves pictures there."""

    def __init__(self, browser):
        self._browser, self.errors, self.expected = browser, [], ()
        self.questions, self.agree = [], True

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        """Close the pages before their server stops, or they would try to reconnect."""
        for context in self._browser.contexts:
            await context.close()

    async def visit(self, url, name=None):
        # The tests that use TLS have a certificate of their own.
        context = await self._browser.new_context(viewport=WIDTHS["wide"], ignore_https_errors=True)
        return await self._open(context, url, name)

    async def new_tab(self, beside, url):
        return await self._open(beside.context, url)

    async def _open(self, context, url, name=None):
        page = await context.new_page()
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("dialog", self._answer)
        await page.goto(url)
        if name:
            await page.get_by_label("Your name").fill(name)
        return page

    async def _answer(self, dialog):
        self.questions.append(dialog.message)
        await (dialog.accept() if self.agree else dialog.dismiss())

    async def look(self, page, name):
        """The page must fit both widths."""
        for width, size in reversed(WIDTHS.items()):
            await page.set_viewport_size(size)
            assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), (name, width)
            if folder := os.environ.get("SCREENSHOTS"):
                await page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=True)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def chromium():
    """The tests of a file share one Chromium, and so they must share its event loop too."""
    need_program("chromium")
    async with async_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking"]
        flags.append("--disable-features=" + ",".join(ADDRESS_BAR_FEATURES + PLAYWRIGHT_FEATURES))
        yield await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest_asyncio.fixture(loop_scope="module")
async def site(tmp_path):
    async with serving(tmp_path) as site:
        yield site


@pytest_asyncio.fixture(loop_scope="module")
async def browsers(chromium):
    async with Browsers(chromium) as browsers:
        yield browsers
    assert [error for error in browsers.errors if not any(part in error for part in browsers.expected)] == []
