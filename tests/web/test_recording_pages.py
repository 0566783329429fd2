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
# Plays the first of two parts while the second cannot be loaded, and then needs that one twice. Gives what happened.
OUTAGE = """async () => {
  const { Playback } = await import("/static/pages/recordings/playback.js");
  const seen = [];
  async function read(part) {
    seen.push(`read ${part}`);
    if (part && !seen.includes("down")) throw new Error("down");
    return [0, 9].map((tick) => ({ tick: 10 * part + tick, whole: true, entities: {} }));
  }
  const net = new Playback({ parts: [0, 10], read });
  for (const moment of [0, 1, 2, 3, 10, 10]) await net.moveTo(moment).catch(({ message }) => seen.push(message));
  return [...seen, net.replica.tick];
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
        podium = page.locator("#podium")
        await expect(podium).to_contain_text(re.compile("Run 1 is over.*Kites.*1,040 gold"))
        await browsers.look(page, "recording-end")
        await slider.fill("199")
        await expect(podium).to_be_hidden()
        assert await page.evaluate(OUTAGE) == ["read 0", "read 1", "read 1", "down", "read 1", 10]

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

        header, frame, _ = gzip.decompress(file).split(b"\n", 2)
        for name, data, complaint in [
            ("notes.txt", b"hello", "notes.txt is not a recording"),
            ("half.gz", file[: len(file) // 2], "half.gz is"),
            ("text", header + b'\n{"tick": 1, "whole": true, "entities": "abc"}', "text is damaged"),
            ("long.gz", gzip.compress(header + b"\n" + b" " * 16_000_000 + frame, 1), "long.gz is damaged"),
            ("other", header.replace(b"magcarp", b"skirmish") + b"\n" + frame, "does not show recordings"),
        ]:
            await open_file(name, data)
            await expect(page.get_by_role("alert")).to_contain_text(complaint)
            await expect(page.get_by_role("link", name="Run 1")).to_be_visible()
        unpacked = b"\xef\xbb\xbf" + gzip.decompress(file).replace(b"\n", b"\r\n\r\n")
        for name, data in ("run.jsonl.gz", file), ("run.jsonl", unpacked):
            await open_file(name, data)
            await expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
            await expect(page.get_by_role("alert")).to_be_hidden()
            await slider.fill("175")
            await expect(standings).to_contain_text(re.compile("1,?035"))
        await slider.fill("200")
        await expect(podium).to_contain_text(re.compile("The run is over.*Kites.*1,040 gold"))
