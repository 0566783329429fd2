"""A write that the database refuses for one room sets that room aside, and the rest of its batch goes on."""

import asyncio

import pytest

from tests.support.databases import refuse_inserts, rows
from tests.support.live import eventually, serving


async def one_move_from_the_end(site):
    players = [await site.player(name) for name in ("ana", "ben")]
    code = await site.match("tictactoe", *players)
    for turn, cell in enumerate([0, 3, 1, 4]):
        await players[turn % 2].ok("mark", cell)
    return code, players


@pytest.mark.parametrize("table", ["matches", "journal"])
async def test_the_room_is_set_aside_with_its_acknowledged_moves_and_others_play_on(
    tmp_path, database_url, table, caplog
):
    async with serving(tmp_path, database=database_url) as site:
        (code, (ana, ben)), (_, (cat, dan)) = [await one_move_from_the_end(site) for _ in range(2)]
        allow_again = refuse_inserts(database_url, table, site.server.core.hub.find(code).id)
        # Both last moves wait for the same commit.
        writer, disk = site.server.core.writer, asyncio.Event()
        write = writer.write
        writer.write = lambda batch: asyncio.ensure_future(after(disk, write, batch))
        held_up = asyncio.create_task((await site.player("eve")).ok("create_game"))
        await eventually(lambda: site.server.core.hub.statistics().rooms["gatovid"])
        answers = asyncio.gather(ana.send("mark", 2), cat.send("mark", 2))
        await eventually(lambda: site.server.core.hub.statistics().moves == 10)
        disk.set()
        await held_up
        refused, accepted = await answers

        assert (refused["code"], accepted, (await dan.take("game_ended"))["winners"]) == (
            "room_set_aside",
            None,
            ["ana"],
        )
        await ben.take("game_cancelled")
        assert (ben.seen("game_ended"), ben.view["board"][2], len(ben.seen("game_cancelled"))) == ([], None, 1)
        assert await ben.refused("join", code) == "room_set_aside"
        assert await site.call("GET", "/readyz") == (200, {"status": "ok"})
        assert f"Room {code} is set aside: the database refused it: not this one" in caplog.text

    # While the refusals last, a restart loses nothing either.
    async with serving(tmp_path, database=database_url) as site:
        assert await site.call("GET", "/readyz") == (200, {"status": "ok"})
    rows(database_url, allow_again)
    async with serving(tmp_path, database=database_url) as site:
        ana = await site.player("ana", ana.token)
        await ana.ok("join", code)
        await ana.ok("mark", 2)
        assert (await ana.take("game_ended"))["winners"] == ["ana"]
        assert len((await site.call("GET", "/api/replays", ana.token))[1]["replays"]) == 1


async def after(event, work, *arguments):
    await event.wait()
    return await work(*arguments)


async def test_a_room_whose_result_is_stored_is_not_played_again(tmp_path, database_url):
    """Format 1 left such rooms, where rules that do not replay had ended a match."""
    async with serving(tmp_path, database=database_url) as site:
        code, (ana, _) = await one_move_from_the_end(site)
        room = site.server.core.hub.find(code).id
    rows(database_url, f"INSERT INTO matches VALUES ({room}, 'tictactoe', '{{}}', false, NULL, 1, 1, NULL)")
    async with serving(tmp_path, database=database_url) as site:
        assert await (await site.player("ana", ana.token)).refused("join", code) == "unknown_room"
