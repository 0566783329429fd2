"""The Python client of protocol 2, on a link that holds."""

import asyncio

import pytest

from games.skirmish import Input, Options
from gameserver.client import Connection, Rejected
from tests.client.connections import DONE, GAME_FILES, agrees, connect, connect_by_cable, refusal_of, sees, soon, start
from tests.support.live import eventually, free_port, python_blocks, serving
from tests.support.tally import Add, Finish, Shout


@pytest.fixture
async def site(tmp_path):
    async with serving(tmp_path, game_files=GAME_FILES, udp_port=0) as site:
        yield site


@pytest.mark.parametrize(("number", "printed", "times"), [(0, "'seat': 1, 'place'", 3), (1, "'owner': 0", 1)])
async def test_the_manuals_examples_play_to_the_end(site, capsys, number, printed, times):
    program = {"__name__": "example"}
    exec(python_blocks("docs/python-client.md")[number], program)
    await soon(program["main"](site.url))
    assert capsys.readouterr().out.count(printed) == times


async def test_a_lobby_a_match_and_a_rematch(site):
    await site.account("ben")
    ana, eve = await connect(site, "Ana"), await connect(site, "Eve")
    ben = await site.stack.enter_async_context(await Connection.login(site.url, "ben@example.com", "secret-1"))
    first = await ana.create("tally")
    kicked, reasons = await eve.join(first.code), []
    kicked.on("gone", reasons.append)
    await first.send("kick", name="Eve")
    assert await soon(kicked.wait_for_turn()) is None
    assert (reasons, dict(eve.rooms), await refusal_of(kicked.chat("hey"))) == (["kicked"], {}, "not_in_room")

    second, watched = await ben.join(first.code.lower()), await eve.watch(first.code)
    assert await refusal_of(second.send("start_game")) == "not_leader"
    assert await refusal_of(first.act(Add(1))) == "not_started"
    await first.send("start_game")
    before = await soon(first.wait_for_turn())
    await first.act(Add(2))
    await first.act({"event": "add", "amount": 1})
    await second.act(Shout())
    await second.act(Shout())
    await second.chat("hello")
    assert await refusal_of(second.act(Add(1))) == "not_your_turn"
    assert await refusal_of(first.act(Add(7))) == "illegal_action"
    assert await refusal_of(first.act(Add(1), seen=before)) == "stale_prompt"
    for room in first, second, watched:
        await agrees(room)
        assert room.document["view"] == {"total": 3, "shouts": 2}
    assert before["view"] == {"total": 0, "shouts": 0, "untouched": True}

    heard = []
    watched.on("game_event", heard.append)
    stop_listening = watched.on("chat", heard.append)
    stop_listening()
    await first.chat("unheard")
    await first.act(Finish())
    await sees(watched, phase="finished")
    assert heard == [{"name": "opened", "data": 2}, {"seat": 1, "name": "ben", "text": "hello"}]
    assert (await first.wait_for_turn(), await refusal_of(first.act(Add(1)))) == (None, "match_over")

    await first.send("rematch")
    await second.send("rematch")
    await sees(first, phase="playing")
    assert await refusal_of(first.act(Shout(), seen=before)) == "stale_prompt"
    await first.act(Add(1))
    await watched.leave()
    assert (first.document["view"]["total"], watched.document["gone"], dict(eve.rooms)) == (1, "left", {})


async def test_a_turn_waits_for_the_end_of_a_pause_and_a_double_click_plays_one_move(site):
    first, second = await start("tally", await connect(site, "Ana"), await connect(site, "Ben"))
    change = asyncio.create_task(first.wait_for_change())
    await second.send("pause_game", paused=True)
    assert (await soon(change))["paused_by"] == 1
    turn = asyncio.create_task(first.wait_for_turn())
    await agrees(first)
    assert not turn.done()
    await second.send("pause_game", paused=False)
    await soon(turn)
    await asyncio.gather(first.act(Add(1)), first.act(Add(1)))
    assert first.document["view"]["total"] == 1


async def queue(connection, cable):
    cable.answered = b""
    search = asyncio.create_task(connection.search("nim"))
    await eventually(lambda: DONE in cable.answered)
    return search


async def test_a_search_is_stopped_or_cancelled_or_seats_every_connection_of_the_account(site):
    ana, ben = await connect(site, "Ana"), await connect(site, "Ben")
    eve, cable = await connect_by_cable(site, "Eve")
    assert await refusal_of(eve.search("no such game")) == "unknown_game"
    search = await queue(eve, cable)
    assert await refusal_of(eve.search("nim")) == "already_searching"
    await eve.stop_searching()
    assert await refusal_of(search) == "search_stopped"
    search = await queue(eve, cable)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(search, 0)

    phone, unasked = await site.stack.enter_async_context(Connection(site.url, ana.token)), []
    for connection in ana, phone:
        connection.on("room", unasked.append)
    first, second = await soon(asyncio.gather(ana.search("nim"), ben.search("nim")))
    await sees(first, phase="playing")
    assert first.code == second.code and {seat["name"] for seat in first.document["seats"]} == {"Ana", "Ben"}
    assert await eventually(lambda: unasked) == [phone.rooms[first.code]]


@pytest.mark.parametrize("udp", [False, True])
async def test_a_realtime_room_takes_the_games_input_and_reports_a_refused_one(site, caplog, udp):
    ana, refused = await connect(site, "Ana", udp=udp), []
    turns, room = await ana.create("nim"), await ana.create("skirmish", Options(kills=50))
    room.on("input_refused", refused.append)
    await room.send("add_bot")
    await room.send("start_game")
    await soon(room.until(lambda _: room.net.entities() and room.over_udp == udp))
    seq = room.net.send_input(Input(dx=1))
    await soon(room.until(lambda _: room.net.replica.seq == seq))
    turns.net.send_input(Input(dx=9))
    assert not turns.net.stats.last_send_ok
    room.net.send_input(Input(dx=5))
    room.net.send_input(dx=5)
    await soon(room.until(lambda _: len(refused) == 2))
    assert refused == list(room.net.refusals) and "$.dx" in refused[0].fields["cause"]
    assert [record.levelname for record in caplog.records if "$.dx" in record.message] == ["WARNING"]
    assert room.document["options"]["kills"] == 50


async def test_mistakes_are_named_and_do_no_harm(site, caplog):
    with pytest.raises(Rejected, match="token is missing"):
        await Connection(site.url, "nonsense").__aenter__()
    with pytest.raises(ConnectionError, match="Cannot connect"):
        await Connection(f"http://127.0.0.1:{free_port()}", "token").__aenter__()
    with pytest.raises(RuntimeError, match="async with"):
        await Connection(site.url, "token").create("nim")
    room, _ = await start("tally", await connect(site, "Ana"), await connect(site, "Ben"))
    with pytest.raises(ValueError, match="There are: change"):
        room.on("update", print)
    with pytest.raises(TypeError, match="not awaited"):
        room.on("chat", asyncio.sleep)
    with pytest.raises(TypeError, match="a dict with `event`"):
        await room.act("add")
    with pytest.raises(KeyError):
        await room.until(lambda document: document["nonsense"])
    assert await refusal_of(room.act({"event": "add", "amount": "x" * 100_000})) == "too_large"
    assert await refusal_of(room.act({"amount": 1})) == "bad_argument"
    room.on("change", lambda change: 1 / 0)
    await room.act(Add(1))
    assert room.document["view"]["total"] == 1 and "A listener of change failed" in caplog.text


async def test_closing_ends_every_wait_and_every_task_and_keeps_the_seat(site):
    async with await Connection.guest(site.url, "Ana") as ana:
        room = await ana.create("nim")
        waits = [asyncio.create_task(wait) for wait in (room.wait_for_turn(), ana.search("nim"))]
        await room.chat("back soon")
    assert [await refusal_of(wait) for wait in (*waits, ana.create("nim"), room.leave())] == ["offline"] * 4
    clients_tasks = "AsyncClient.", "Connection._stay_connected"
    await eventually(
        lambda: not any(task.get_coro().__qualname__.startswith(clients_tasks) for task in asyncio.all_tasks())
    )
    async with Connection(site.url, ana.token) as again:
        assert (await again.join(room.code)).document["chat"][0]["text"] == "back soon"
