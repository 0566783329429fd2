"""`/api/me/turns` and `/api/me/rooms` on a real server."""

import asyncio

import msgspec
from sqlalchemy import func, select

from gameserver.rooms.timing import Timing
from gameserver.storage import schema
from gameserver.transports.play_bodies import Turns
from tests.support.callers import Caller, callers, match, play_out, waiting
from tests.support.live import NIM, eventually, serving, spawned

BY_POST = """
from tests.support.nim import Nim

class ByPost(Nim):
    name = "by_post"
    turn_seconds = 3 * 24 * 3600
"""


async def test_a_poll_gives_every_room_that_waits_and_is_answered_when_a_turn_comes(site):
    ana, ben = await callers(site, site)
    first, second, paused = [await match(ana, ben) for _ in range(3)]
    await ben.tell("pause_game", paused["room"], paused=True)
    turns = await ana.turns(50)
    msgspec.convert({"turns": turns}, Turns)
    assert {each["prompt"] for each in turns} == {first["prompt"], second["prompt"]}
    assert await ben.turns(0.01) == []

    poll = await waiting(ben)
    await ana.act(second)
    [turn] = await poll
    assert turn | {"now": 0} == await ben.ok("GET", f"rooms/{second['room']}") | {"now": 0}
    assert {room["room"]: room["your_turn"] for room in await ana.rooms()} == {
        first["room"]: True,
        second["room"]: False,
        paused["room"]: False,
    }
    for wait in "51", "-1", "nan", "soon":
        assert await ana.refused("GET", f"me/turns?wait={wait}") == (400, "bad_request")


async def test_a_poll_follows_a_seat_of_protocol_1(site):
    ana, ben = [await site.player(name) for name in ("ana", "ben")]
    code = await site.match("nim", ana, ben)
    poll = await waiting(Caller(site, ben.token))
    await ana.ok("take", 1)
    assert [turn["room"] for turn in await poll] == [code]


async def test_a_turn_is_not_shown_before_it_is_stored(site, monkeypatch):
    ana, ben = await callers(site, site)
    document, core, may_write = await match(ana, ben), site.server.core, asyncio.Event()
    write, [hosted] = core.writer.write, core.hub.rooms_of(1)

    async def slow_write(batch):
        await may_write.wait()
        return await write(batch)

    monkeypatch.setattr(core.writer, "write", slow_write)
    move = asyncio.create_task(ana.act(document))
    await eventually(lambda: hosted.room.match.engine.acting == [1])
    poll = asyncio.create_task(ben.turns())
    assert not (await asyncio.wait([move, poll], timeout=0.2))[0]
    may_write.set()
    assert (await poll)[0]["view"] == (await move)["view"]


async def test_a_last_document_is_handed_out_once(site):
    ana, ben = await callers(site, site)
    code = (await ana.ok("POST", "rooms", game="nim"))["room"]
    await ben.tell("join", code)
    polls = [await waiting(ben, 1), await waiting(ben, 1)]
    await ana.tell("kick", code, name="p1")
    assert [(turn["room"], turn["gone"]) for poll in polls for turn in await poll] == [(code, "kicked")]
    assert (await ben.turns(), await ben.rooms()) == ([], [])


async def test_a_poll_keeps_its_caller_present_and_journals_nothing(tmp_path):
    async with serving(tmp_path, timing=Timing(visit=0.5)) as site:
        [ana] = await callers(site)
        await ana.ok("POST", "rooms", game="nim")
        [hosted] = site.server.core.hub.rooms_of(1)
        record, commands = hosted.room.record, hosted.room.record.seq
        assert await ana.turns(1) == []
        assert (record.seats[0].absence, record.seq) == (None, commands)
        # The poll ends long before its 50 s, and the visit must not outlast it by more than usual.
        (await waiting(ana)).cancel()
        await eventually(lambda: record.seats[0].absence)
        assert (await ana.turns(), record.seq) == ([], commands + 1)


async def test_polls_are_limited_and_end_with_their_connection_their_token_and_the_server(tmp_path):
    async with serving(tmp_path) as site:
        ana, ben = await callers(site, site)
        core, polls = site.server.core, [await waiting(ana) for _ in range(16)]
        assert await ana.refused("GET", "me/turns") == (429, "too_many_polls")
        await site.player("ana", ana.token)
        polls.pop().cancel()
        await eventually(lambda: len(core.roster.of(1)) == 16)
        assert await ana.turns() == []

        await ana.ok("POST", "logout")
        for poll in polls:
            assert "unauthorized" in str(*await asyncio.gather(poll, return_exceptions=True))
        assert (list(core.roster), core.adapter.protocol2.polls.waiting) == ([], {})
        last = await waiting(ben)
        core.availability.stop()
        assert await last == []


async def test_a_sleeping_room_wakes_only_for_the_poll_that_it_waits_for(tmp_path, database_url):
    (tmp_path / "by_post.py").write_text(BY_POST)
    settings = {"database": database_url, "game_files": [tmp_path / "by_post.py"]}
    async with serving(tmp_path, timing=Timing(visit=0.05, sleep=0.1), **settings) as site:
        hub, (ana, ben) = site.server.core.hub, await callers(site, site)
        lobby = (await ana.ok("POST", "rooms", game="by_post"))["room"]
        await ben.tell("join", lobby)
        code = (await ana.tell("start_game", lobby))["room"]
        for mover, other in (ana, ben), (ben, ana):
            await eventually(lambda: not hub.holds(code))
            listed = {"room": code, "game": "by_post", "phase": "playing"}
            assert await mover.rooms() == [listed | {"your_turn": True}]
            assert await other.rooms() == [listed | {"your_turn": False}]
            poll = await waiting(other)
            assert not hub.holds(code)
            [turn] = await mover.turns()
            moved = await mover.act(turn)
            assert (await poll)[0]["view"] == moved["view"]

        await ben.tell("pause_game", code, paused=True)
        await eventually(lambda: not hub.holds(code))
        assert (await ana.turns(), await ana.rooms()) == ([], [listed | {"your_turn": False}])
        assert not hub.holds(code)


async def test_a_kill_loses_no_move_and_no_last_document(tmp_path):
    async with spawned(tmp_path, "--game", NIM) as site:
        ana, ben = await callers(site, site)
        ended = await play_out((await match(ana, ben))["room"], ana, ben)
        assert len(await ana.turns()) == 1
        document = await match(ana, ben)
        moved = await ana.act(document)
    async with serving(tmp_path, database=f"sqlite:///{tmp_path}/gameserver.db") as site:
        ana, ben = ana.on(site), ben.on(site)
        assert await ana.turns() == []
        assert (await ana.act(document))["view"] == moved["view"]
        last, turn = await ben.turns()
        assert (last["result"], turn["view"]) == (ended["result"], moved["view"])
        assert (await ben.act(turn))["to_act"] == [0]
        left = select(func.count()).select_from(schema.farewells)
        assert await site.server.core.database.read(lambda connection: connection.scalar(left)) == 0
