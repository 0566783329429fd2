import asyncio
import resource
import sqlite3
from contextlib import closing, suppress

import aiohttp
import pytest
from sqlalchemy import NullPool, create_engine

from gameserver.client import Client
from gameserver.rooms.timing import Timing
from gameserver.storage import commit_log
from tests.support.live import NIM, eventually, serving, spawned

TABLES = 24


class Table:
    """Two bare clients playing Gatovid, who remember all that the server has confirmed to them."""

    def __init__(self, tokens):
        self.tokens = tokens
        self.code = None
        self.acked = 0

    async def sit(self, site):
        self.players = [await site.raw(token) for token in self.tokens]
        if self.code is None:
            await self.players[0].send("create_game")
            self.code = self.players[0].last("create_game")["code"]
            await self.players[1].send("join", self.code)
            await self.players[0].send("start_game")
        else:
            for player in self.players:
                assert await player.send("join", self.code) is None
        self.names = [(await player.send("get_room"))["you"] for player in self.players]

    async def move(self, player, *event):
        accepted = await player.send(*event) is None
        self.acked += accepted
        return accepted

    async def play(self):
        with suppress(ConnectionError, aiohttp.ClientError):
            while True:
                for player in self.players:
                    await player.send("get_room")  # reads all that was sent before it
                if self.finished:
                    return
                seat = self.names.index(self.players[0].view["current_turn"])
                await self.take_turn(self.players[seat], self.names[seat])

    async def take_turn(self, player, name):
        colors = [pile["organ"] and pile["organ"]["color"] for pile in player.view["bodies"][name]]
        for slot, card in enumerate(player.view["hand"]):
            if card["card_type"] == "organ" and card["color"] not in colors:
                lay = {"slot": slot, "target": name, "organ_pile": colors.index(None)}
                if await self.move(player, "play_card", lay):
                    return
        while player.view["hand"]:
            assert await self.move(player, "play_discard", 0)
        assert await self.move(player, "play_pass")

    @property
    def finished(self):
        return any(player.view.get("finished") for player in self.players)

    def organs(self):
        """Each laid organ, as far as either player has been told."""
        bodies = [item for player in self.players for item in player.view["bodies"].items()]
        return {(name, pile["organ"]["color"]) for name, body in bodies for pile in body if pile["organ"]}


def stored_moves(folder):
    is_move = "instr(entry, CAST('play_' AS BLOB))"
    query = f"SELECT code, count(*) FROM journal JOIN rooms ON id = room WHERE {is_move} GROUP BY code"
    with create_engine(f"sqlite:///{folder}/gameserver.db", poolclass=NullPool).connect() as connection:
        # This is not committed, so the next server must do it too.
        commit_log.CommitLog().open(connection)
        return dict(connection.exec_driver_sql(query).all())


async def test_after_sigkill_every_acknowledged_move_is_there_and_coins_are_paid_once(tmp_path):
    tables = []
    for done in (1, TABLES // 3, 2 * TABLES // 3, TABLES):  # how many matches are over at each kill
        async with spawned(tmp_path) as site:
            tables = tables or [Table([await site.guest("ana"), await site.guest("ben")]) for _ in range(TABLES)]
            for table in tables:
                told = table.code and (table.finished, table.organs())
                await table.sit(site)
                if told:
                    assert table.finished or (not told[0] and table.organs() >= told[1])
            playing = asyncio.gather(*(table.play() for table in tables))
            await eventually(lambda: playing.done() or sum(table.finished for table in tables) >= done)  # noqa: B023
            site.process.kill()
            await playing
        moves = stored_moves(tmp_path)
        for table in tables:
            assert moves.get(table.code, 0) - table.acked in (0, 1)  # one may be stored with its ack still unsent
            table.acked = moves.get(table.code, 0)
    async with spawned(tmp_path) as site:
        for table in tables:
            coins = [(await site.call("GET", "/data/user_data", token))[1]["coins"] for token in table.tokens]
            assert sorted(coins) == [0, 10]


async def test_while_the_database_refuses_writes_nothing_is_shown_and_play_resumes(site, tmp_path, caplog):
    ana, ben = await site.player("ana"), await site.player("ben")
    await site.match("nim", ana, ben)
    stones = ben.view["stones"]
    with closing(sqlite3.connect(tmp_path / "test.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        move = asyncio.create_task(ana.send("take", 2))
        await eventually(lambda: site.server.core.availability.halted)
        assert await ben.refused("take", 1) == "unavailable"
        assert (move.done(), ben.view["stones"]) == (False, stones)
    assert await move is None
    await ben.ok("take", 1)
    await eventually(lambda: ana.view["stones"] == stones - 3)
    assert "database is locked" in caplog.text


async def test_on_a_full_disk_moves_are_refused_and_play_resumes_with_space(tmp_path):
    """The limit on a file's size fails a write as a full disk does."""
    async with spawned(tmp_path, "--game", NIM) as site:
        ana, ben = await site.player("ana"), await site.player("ben")
        await site.match("nim", ana, ben)
        stones, size = ben.view["stones"], (tmp_path / "gameserver.db-wal").stat().st_size
        resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        move = asyncio.create_task(ana.send("take", 2))
        assert b"Play is halted" in await site.process.stdout.readline()
        assert await site.call("GET", "/readyz") == (503, {"status": "waiting for the database"})
        assert (await ben.refused("take", 1), (await site.post("/api/guests", name="eve"))[0]) == ("unavailable", 503)
        assert (move.done(), ben.view["stones"]) == (False, stones)
        resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert await move is None
        await ben.ok("take", 1)
        await eventually(lambda: ana.view["stones"] == stones - 3)


async def test_the_seat_of_a_client_that_returns_by_itself_is_held_through_an_outage(tmp_path, caplog):
    async with serving(tmp_path, timing=Timing(hold=0.5)) as site, await Client.guest(site.url, "ana") as ana:
        ben, availability = await site.player("ben"), site.server.core.availability
        await ana.search("nim")
        await ben.ok("search_game", {"game": "nim"})
        await ben.ok("join", code := (await ben.take("found_game"))["code"])
        await ana.until(lambda: ana.view)
        availability.halt("broker", "a test")
        await ana.__aexit__()
        with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
            await site.raw()
        await asyncio.sleep(1)
        availability.resume("broker")
        await (await site.player("ana", ana.token)).ok("join", code)
