"""The Python client of protocol 2, with its link cut and its server killed."""

import asyncio

import pytest

from games.skirmish import Input
from gameserver.client import Rejected, socket
from gameserver.transports import sockets
from tests.client.connections import (
    DONE,
    GAME_FILES,
    TALLY,
    agrees,
    connect,
    connect_by_cable,
    refusal_of,
    sees,
    soon,
    start,
)
from tests.support.live import eventually, free_port, serving, spawned
from tests.support.tally import Add, Finish, Shout


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    for name in "RETRY_SECONDS", "FIRST_RECONNECT_SECONDS", "LONGEST_RECONNECT_SECONDS":
        monkeypatch.setattr(socket, name, 0.02)


@pytest.fixture
async def site(tmp_path):
    async with serving(tmp_path, game_files=GAME_FILES, rate_limits=False) as site:
        yield site


async def test_a_move_whose_request_or_answer_is_lost_is_played_once(site):
    (ana, cable), ben = await connect_by_cable(site, "Ana"), await connect(site, "Ben")
    room, _ = await start("tally", ana, ben)
    for action in Add(1), Shout():
        for direction, part in ("requests", b""), ("answers", DONE):
            cable.lose(direction)
            await soon(asyncio.gather(room.act(action), cable.cut_once_lost(part)))
    assert room.document["view"] == {"total": 2, "shouts": 2}


async def test_a_cut_at_any_byte_of_the_return_is_survived(site):
    (ana, cable), ben = await connect_by_cable(site, "Ana"), await connect(site, "Ben")
    room, _ = await start("tally", ana, ben)
    # These reach through the upgrade, the opening packet, the sign-in and the document.
    cuts = [*range(1, 400, 13), 600]
    for passing in cuts:
        cable.cut()
        cable.cut_after = passing
        await soon(room.act(Add(1)))
    assert room.document["view"]["total"] == len(cuts)


async def test_every_room_is_entered_again_or_is_gone_with_its_reason(site):
    (ana, cable), ben, events = await connect_by_cable(site, "Ana"), await connect(site, "Ben"), []
    for event in "connect", "disconnect":
        ana.on(event, lambda _, event=event: events.append(event))
    played, bens = await start("tally", ana, ben)
    lobbies = [await ben.create("nim") for _ in range(4)]
    watched, kicked, left = await ana.watch(lobbies[0].code), *[await ana.join(each.code) for each in lobbies[1:3]]
    closed = await ana.watch(lobbies[3].code)
    cable.cut(stay_down=True)
    await eventually(lambda: not ana.connected)
    assert await refusal_of(ana.create("nim")) == "offline"
    waiting = [asyncio.create_task(call) for call in (played.chat("I am back"), left.leave())]
    await bens.chat("Are you there?")
    await lobbies[0].send("add_bot")
    await lobbies[1].send("kick", name="Ana")
    await lobbies[3].leave()
    cable.is_up = True
    await soon(asyncio.gather(*waiting, sees(kicked, gone="kicked"), sees(closed, gone="closed")))
    for room in played, watched, lobbies[2]:
        await agrees(room)
    assert [line["text"] for line in played.document["chat"]] == ["Are you there?", "I am back"]
    assert (left.document["gone"], len(lobbies[2].document["seats"]), watched.document["you"]) == ("left", 1, None)
    assert (set(ana.rooms), events) == ({played.code, watched.code}, ["disconnect", "connect"])


async def test_a_seat_that_was_given_up_during_a_drop_is_not_taken_again(site):
    (ana, cable), ben = await connect_by_cable(site, "Ana"), await connect(site, "Ben")
    bens = await ben.create("nim")
    room = await ana.join(bens.code)
    cable.cut(stay_down=True)
    await site.post(f"/api/rooms/{room.code}/leave", ana.token)
    cable.is_up = True
    await sees(room, gone="left")
    assert len((await bens.send("get_room"))["seats"]) == 1


async def test_a_line_is_not_sent_twice_and_a_leave_whose_answer_is_lost_ends_the_stay(site):
    (ana, cable), ben = await connect_by_cable(site, "Ana"), await connect(site, "Ben")
    bens = await ben.create("nim")
    room = await ana.join(bens.code)
    cable.lose("answers")
    code, _ = await asyncio.gather(refusal_of(room.chat("once")), cable.cut_once_lost(DONE))
    await agrees(room)
    assert (code, len(room.document["chat"])) == ("offline", 1)
    cable.lose("answers")
    await soon(asyncio.gather(room.leave(), cable.cut_once_lost(DONE)))
    seats = (await bens.send("get_room"))["seats"]
    assert (room.document["gone"], len(seats)) == ("left", 1)


async def test_a_move_that_may_have_been_played_says_so_when_its_room_is_lost(site):
    (ana, cable), ben = await connect_by_cable(site, "Ana"), await connect(site, "Ben")
    room, _ = await start("tally", ana, ben)
    lost = []
    ana.on("lost", lost.append)
    cable.lose("answers")
    moves = [asyncio.create_task(room.act(action)) for action in (Add(1), Finish())]
    await cable.cut_once_lost(DONE, stay_down=True)
    await site.post("/api/logout", ana.token)
    cable.is_up = True
    assert [await refusal_of(move) for move in moves] == ["interrupted", "unauthorized"]
    assert ([refusal.code for refusal in lost], dict(ana.rooms)) == (["unauthorized"], {})


async def test_only_so_many_requests_wait_for_the_return(site):
    (ana, cable), ben = await connect_by_cable(site, "Ana"), await connect(site, "Ben")
    room, _ = await start("tally", ana, ben)
    cable.cut(stay_down=True)
    *waiting, excess = [asyncio.create_task(room.act(Shout())) for _ in range(65)]
    assert await refusal_of(excess) == "rate_limited"
    waiting.pop(3).cancel()
    cable.is_up = True
    await soon(asyncio.gather(*waiting))
    assert room.document["view"]["shouts"] == 63


async def test_a_search_goes_on_after_a_drop_and_temporary_refusals_are_tried_again(site, monkeypatch):
    (ana, cable), ben = await connect_by_cable(site, "Ana"), await connect(site, "Ben")
    to_refuse, read_event = {"search_game", "join", "act", "leave"}, sockets.read_event

    def refuse_each_once(packet, body):
        event, arguments = read_event(packet, body)
        if event in to_refuse:
            to_refuse.remove(event)
            raise Rejected("unavailable")
        return event, arguments

    monkeypatch.setattr(sockets, "read_event", refuse_each_once)
    search = asyncio.create_task(ana.search("tally"))
    await eventually(lambda: "search_game" not in to_refuse)
    cable.lose("requests")
    await cable.cut_once_lost()
    room, _ = await soon(asyncio.gather(search, ben.search("tally")))
    await sees(room, phase="playing")
    cable.cut()
    await soon(room.act(Shout()))
    assert room.document["view"]["shouts"] == 1
    await soon(room.leave())
    assert (to_refuse, room.document["gone"]) == (set(), "left")


async def test_a_search_ends_in_the_match_that_was_found_while_the_link_was_failing(site):
    phone, ben = await connect(site, "Ana"), await connect(site, "Ben")
    older, _ = await soon(asyncio.gather(phone.search("tally"), ben.search("tally")))
    ana, cable = await connect_by_cable(site, "Ana", token=phone.token)
    search = asyncio.create_task(ana.search("tally"))
    await eventually(lambda: DONE in cable.answered)
    cable.lose("answers")
    private = await phone.create("tally")
    found = await soon(ben.search("tally"))
    await cable.cut_once_lost(found.code.encode())
    room = await soon(search)
    assert room.code == found.code and older.code not in ana.rooms and room.code != private.code
    await soon(found.until(lambda document: not any(seat["away"] for seat in document["seats"])))


async def test_moves_and_a_realtime_room_outlast_a_killed_server(tmp_path):
    flags = "--port", str(free_port()), "--udp-port", "0", "--game", TALLY
    async with spawned(tmp_path, *flags) as site:
        (ana, cable), ben = await connect_by_cable(site, "Ana"), await connect(site, "Ben", udp=True)
        (played, _), (unsent, _) = await start("tally", ana, ben), await start("tally", ana, ben)
        fight = await ben.create("skirmish")
        await fight.send("add_bot")
        await fight.send("start_game")
        await eventually(lambda: fight.over_udp)

        cable.lose("answers")
        moves = [asyncio.create_task(played.act(Add(1)))]
        await eventually(lambda: DONE in cable.lost)
        cable.lose("requests")
        moves.append(asyncio.create_task(unsent.act(Add(2))))
        await eventually(lambda: cable.lost)
        site.process.kill()
        await site.process.wait()
        cable.cut()
        await eventually(lambda: not fight.over_udp)

        async with spawned(tmp_path, *flags):
            await soon(asyncio.gather(*moves))
            assert [room.document["view"]["total"] for room in (played, unsent)] == [1, 2]
            await eventually(lambda: fight.over_udp)
            seq = fight.net.send_input(Input(dx=1))
            await soon(fight.until(lambda _: fight.net.replica.seq == seq))
