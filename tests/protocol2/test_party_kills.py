"""A party with stakes, on a server that is killed as it searches and as it moves to its match."""

import asyncio

from gameserver.client import Connection
from tests.cluster.nodes import until
from tests.support.callers import Caller
from tests.support.live import PATIENCE, ROOT, eventually, free_port, spawned

TUG = ROOT / "tests/support/tug.py"


async def is_searching(site, count):
    return (await site.metrics())["gameserver_searching"] == count


async def test_no_kill_strands_a_party_or_loses_a_stake(tmp_path):
    flags = "--game", TUG, "--port", str(free_port())
    fuse, found = tmp_path / "fuse", asyncio.Queue()

    async def rivals_search(site):
        """They are on protocol 1, whose players take their seats themselves."""
        rivals = [await site.player(name) for name in ("Cy", "Di")]
        await until(lambda: is_searching(site, 2))
        for rival in rivals:
            await rival.sio.emit("search_game", {"game": "tug"})
        return rivals

    async with spawned(tmp_path, *flags) as site:
        ana, ben_token = await Connection.guest(site.url, "Ana"), await site.guest("Ben")
        async with ana:
            ana.on("room", found.put_nowait)
            lobby, ben = await ana.create("tug", loadout={"fuse": str(fuse)}), Caller(site, ben_token)
            await ben.tell("join", lobby.code)
            await lobby.send("search_together")

            # The match has been opened, and the lobby has not yet stored that. So it searches again.
            (tmp_path / "fuse of return_stake").touch()
            await rivals_search(site)
            await site.process.wait()

            # The lobby has given its stakes back, and Ana is about to pay for her seat.
            async with spawned(tmp_path, *flags) as site:
                fuse.touch()
                rivals = await rivals_search(site)
                await site.process.wait()

            async with spawned(tmp_path, *flags) as site, asyncio.timeout(PATIENCE):
                match, ben = await found.get(), ben.on(site)
                for rival in rivals:
                    await (await site.player(rival.name, rival.token)).ok("join", match.code)
                await match.until(lambda document: document["phase"] == "playing")
                teams = {seat["name"]: seat["team"] for seat in match.document["seats"]}
                assert teams["Ana"] == teams["Ben"] != teams["Cy"] == teams["Di"]
                assert lobby.document["gone"] == "matched"
                assert [room["room"] for room in await ben.rooms()] == [match.code]

                await match.act({"event": "pull"})
                await eventually(lambda: match.document["result"])
                tokens = ana.token, ben.token, *(rival.token for rival in rivals)
                assert [(await site.call("GET", "/tug/purse", token))[1] for token in tokens] == [200, 200, 0, 0]
