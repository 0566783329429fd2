"""A recording is found, played, sought, downloaded and opened again from the file."""

import gzip
import re

import pytest
from playwright.async_api import expect

from tests.games.magcarp.calls import clocked, push
from tests.games.magcarp.conftest import small_worlds  # noqa: F401
from tests.web.steps import button, check_accessibility

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.usefixtures("small_worlds")]

NAME = "<b>Kites</b>"
# Moves a recording's playback to a moment, and gives the tick and the `x` that a view would then get.
SEEK = """async ([id, moments]) => {
  const { Playback } = await import("/static/pages/recordings/playback.js");
  const { storedRecording } = await import("/static/pages/recordings/sources.js");
  const [net, seen] = [new Playback(await storedRecording("magcarp-1")), []];
  for (const moment of moments) {
    await net.moveTo(moment);
    seen.push([net.replica.tick, net.entities()[id].x]);
  }
  return seen;
}"""


async def record_run(hub):
    """It lasts 40 s, and its team has as much gold as seconds have passed. Gives a carpet's id, and its `x` by tick."""
    token, state, places = await hub.team(NAME), hub.arena.state, {}
    carpet, _ = (await hub.desert(token))["transports"]
    state.carpets.position[0], state.coins.position[:], state.ticks = 4000, 0, 200
    await hub.desert(token, push(carpet))
    for tick in range(1, 201):
        state.teams[0].gold = 1000 + tick // 5
        await hub.wait(0.2)
        places[tick] = state.carpets.position[0, 0].round(2)
    return carpet["id"], places


async def test_a_run_is_watched_downloaded_and_opened_as_a_file(browsers, tmp_path):
    async with clocked(tmp_path) as hub, browsers:
        carpet, x = await record_run(hub)
        page = await browsers.visit(f"{hub.site.url}/replays")
        position, standings, slider = page.locator("#position"), page.locator("#standings"), page.get_by_label("Time")
        await page.get_by_role("link", name="Recordings of realtime games").click()
        await expect(page.get_by_role("row", name="Run 1")).to_contain_text(NAME)
        await check_accessibility(page)
        await browsers.look(page, "recordings")
        await page.get_by_role("link", name="Run 1").click()
        await expect(position).to_have_text("0:00 of 0:40")
        for tick, gold in ("175", "1,?035"), ("50", "1,?010"):
            await slider.fill(tick)
            await expect(standings).to_contain_text(re.compile(gold))
        await check_accessibility(page)
        await browsers.look(page, "recording")
        await page.get_by_label("Speed").select_option("32")
        await button(page, "Play").click()
        await expect(position).to_have_text("0:40 of 0:40")
        await expect(button(page, "Play")).to_be_visible()

        # The second part begins at tick 151 or a little later.
        moments = [200, 20.5, *(tick + 0.5 for tick in range(149, 160)), 1]
        expected = [(x[int(moment)] + x[int(moment + 0.5)]) / 2 for moment in moments]
        ticks, places = zip(*await page.evaluate(SEEK, [carpet, moments]), strict=True)
        assert (list(ticks), list(places)) == (list(map(int, moments)), pytest.approx(expected))

        async with page.expect_download() as started:
            await page.get_by_role("link", name="Download").click()
        download = await started.value
        assert download.suggested_filename == "magcarp-1.jsonl.gz"
        file = (await download.path()).read_bytes()
        await page.goto(f"{hub.site.url}/recordings")

        async def open_file(name, data):
            await page.get_by_label("Open a file").set_input_files({"name": name, "mimeType": "", "buffer": data})

        await open_file("notes.txt", b"hello")
        await expect(page.get_by_role("alert")).to_have_text("notes.txt is not a recording")
        await open_file("half.gz", file[: len(file) // 2])
        await expect(page.get_by_role("alert")).to_contain_text("half.gz is")
        unpacked = b"\xef\xbb\xbf" + gzip.decompress(file).replace(b"\n", b"\r\n\r\n")
        for name, data in ("run.jsonl.gz", file), ("run.jsonl", unpacked):
            await open_file(name, data)
            await expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
            await expect(page.get_by_role("alert")).to_be_hidden()
            await slider.fill("175")
            await expect(standings).to_contain_text(re.compile("1,?035"))
