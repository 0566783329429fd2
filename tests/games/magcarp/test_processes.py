import asyncio
import sys

from tests.games.magcarp.calls import Hub
from tests.support.live import PATIENCE, ROOT, spawned


async def test_sigkill_loses_no_team_and_at_most_two_seconds(small_worlds, tmp_path):
    async with spawned(tmp_path) as site:
        hub = Hub(site)
        tokens = [await hub.team(f"team {number}", format="contest") for number in range(10)]
        fleets = [(await hub.desert(token))["transports"] for token in tokens]
        while (before := (await hub.get("/api/worlds"))["active"])["tick"] < 17:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        tokens.append(await hub.team("last", format="contest"))
        site.process.kill()
    async with spawned(tmp_path) as site:
        hub = Hub(site)
        after = (await hub.get("/api/worlds"))["active"]
        assert (after["run_id"], after["room"], after["teams"]) == (1, before["room"], 10)
        assert after["tick"] >= before["tick"] - 10
        deserts = [await hub.desert(token) for token in tokens]
        assert [desert["transports"] for desert in deserts[:10]] == fleets


async def test_the_starter_bot_collects_coins(site):
    command = sys.executable, "-m", "games.magcarp.starter", site.url
    bot = await asyncio.create_subprocess_exec(*command, cwd=ROOT, stdout=asyncio.subprocess.PIPE)
    try:
        async with asyncio.timeout(PATIENCE):
            while (line := await bot.stdout.readline()).endswith(b": 0 gold\n"):
                pass
    finally:
        bot.kill()
        await bot.wait()
    assert int(line.split()[-2]) >= 25
