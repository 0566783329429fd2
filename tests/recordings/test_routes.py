"""magcarp's recordings on a real server, whose clock the tests move."""

import zlib

import pytest
from sqlalchemy import func, select, update

from gameserver.runtime.recording_pruner import RecordingPruner
from gameserver.storage import recordings
from gameserver.storage.recording_tables import recording_lists, recording_pieces
from gameserver.storage.recording_tables import recordings as recording_rows
from tests.games.magcarp.calls import clocked, push
from tests.games.magcarp.conftest import small_worlds  # noqa: F401
from tests.recordings.reading import download, worlds_in

OPERATOR = "operator-token-for-tests"

pytestmark = pytest.mark.usefixtures("small_worlds")


@pytest.fixture
async def hub(small_worlds, tmp_path, database_url):  # noqa: F811
    async with clocked(tmp_path, database=database_url, operator_token=OPERATOR) as hub:
        yield hub


async def listed(hub, token=None, query=""):
    return (await hub.site.call("GET", f"/api/recordings?game=magcarp{query}", token))[1]["recordings"]


async def play_run(hub, token, seconds):
    carpet, _ = (await hub.desert(token))["transports"]
    await hub.desert(token, push(carpet, 2))
    hub.arena.state.ticks = hub.arena.state.tick + 5 * seconds
    for _ in range(seconds):
        await hub.wait(1)
    return carpet


async def play_private_room(hub, player):
    code = await player.match("magcarp", options={"seconds": 2})
    await hub.wait(2)
    return (await player.sees(code, phase="finished"))["match"]


async def test_runs_and_private_matches_are_listed_and_downloaded_once_they_are_over(hub):
    site, token = hub.site, await hub.team("Kites")
    await hub.wait(2)
    await hub.finish_run()
    assert (await site.call("GET", "/api/recordings/magcarp-1"))[0] == 404
    await hub.desert(token)
    await hub.wait(2)
    for path in "magcarp-2", "magcarp-2/download", "magcarp-2/download?part=1":
        status, refusal = await site.call("GET", f"/api/recordings/{path}", OPERATOR)
        assert (status, refusal["error"]) == (404, "A recording can be seen once its match is over")
    assert await listed(hub, OPERATOR) == []
    state = hub.arena.state
    carpet = await play_run(hub, token, 32)

    [run] = await listed(hub)
    assert (run["run"], run["players"], run["seconds"], run["public"]) == (2, ["Kites"], 33.8, True)
    file = await download(site, "magcarp-2")
    # Unlike Python's gzip, a browser reads only one member.
    assert zlib.decompress(file, 31).count(b"\n") == 171
    worlds = worlds_in(file)
    assert list(worlds) == list(range(1, 171))
    assert worlds[170][carpet["id"]]["x"] == state.carpets.position[0, 0].round(2)
    assert sum(entity["kind"] == "coin" for entity in worlds[170].values()) == 20
    first, second = (await site.call("GET", f"/api/recordings/{run['id']}"))[1]["parts"]
    assert worlds_in(await download(site, run["id"], f"?part={second}")) == {
        tick: world for tick, world in worlds.items() if tick >= second
    }
    for path in f"{run['id']}/download?part={first + 1}", "magcarp-3", "f" * 16, "magcarp-" + "9" * 30, "%00":
        assert (await site.call("GET", f"/api/recordings/{path}"))[0] == 404

    player = await site.socket("ana")
    match = await play_private_room(hub, player)
    assert list(worlds_in(await download(site, match))) == list(range(1, 11))
    lists = [[each["id"] for each in await listed(hub, caller)] for caller in (None, token, player.token, OPERATOR)]
    assert lists == [[run["id"]], [run["id"]], [match], [match, run["id"]]]
    [newest] = await listed(hub, OPERATOR, "&limit=1")
    assert await listed(hub, OPERATOR, f"&before={newest['ended_at']}") == [run]

    hub.core.limits.recording_bytes.charge("127.0.0.1", 2**30)
    assert (await site.call("GET", f"/api/recordings/{match}/download"))[0] == 429


async def test_the_oldest_go_first_and_private_ones_cannot_push_out_the_arenas(hub):
    database, token, player = hub.core.database, await hub.team("Kites"), await hub.site.socket("ana")

    async def prune(max_bytes):
        await RecordingPruner(database, hub.core.clock, max_bytes, max_seconds=10**9).prune()
        kept = await listed(hub, OPERATOR)
        stored = await database.read(lambda link: link.scalar(select(func.sum(func.length(recording_pieces.c.frames)))))
        assert sum(each["bytes"] for each in kept) == (stored or 0) <= max_bytes
        return kept

    await play_run(hub, token, 32)
    await play_run(hub, token, 2)
    for _ in range(4):
        await play_private_room(hub, player)
    *private, short, long = everything = await listed(hub, OPERATOR)
    size = sum(each["bytes"] for each in everything)
    assert await prune(size) == everything
    *_, trimmed = await prune(size - 1)
    assert trimmed["seconds"] < 2 < long["seconds"]
    assert max(worlds_in(await download(hub.site, long["id"]))) == 160
    assert (await prune(short["bytes"] + private[0]["bytes"] + 1)) == [private[0], short]

    await database.run(lambda link: link.execute(update(recording_rows).values(written_at=0)))
    await hub.core.recording_pruner.prune()
    assert await database.read(recordings.sizes) == {True: 0, False: 0}
    assert await database.read(lambda link: link.execute(select(recording_lists)).all()) == []


async def test_with_no_megabytes_nothing_is_recorded(tmp_path):
    async with clocked(tmp_path, recording_megabytes=0) as hub:
        await play_run(hub, await hub.team("Kites"), 2)
        assert (await hub.get("/api/worlds"))["active"]["run_id"] == 2
        assert await hub.core.database.read(recordings.sizes) == {True: 0, False: 0}
