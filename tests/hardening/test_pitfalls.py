"""The rows of docs/pitfalls.md that no other test holds, and that page's list of tests."""

import asyncio
import json
import re
from urllib.parse import unquote, urlsplit

import msgspec
import nats
import pytest
import socketio

from tests.cluster.nodes import clustered
from tests.support.live import ROOT, eventually, serving, spawned
from tests.support.nim import Nim
from tests.support.world import World, on_turn


def test_each_test_that_the_page_names_exists():
    page = (ROOT / "docs/pitfalls.md").read_text()
    rows = [line for line in page.splitlines() if line.startswith("| ") and not line.endswith("| Test |")]
    assert len(rows) > 30
    for row in rows:
        named = re.findall(r"\[`(\w+)`\]\(\.\./(tests/[\w/]+\.py)\)", row)
        assert named, row
        for name, path in named:
            assert re.search(rf"def (test_)?{name}\(", (ROOT / path).read_text()), name


class Vault(Nim):
    """Its state holds a number that no view shows."""

    name = "vault"

    def setup(self, ctx):
        state = super().setup(ctx)
        state.stones += 987_654_300
        return state

    def view(self, state, seat):
        return {"odd": state.stones % 2}


def test_no_message_holds_hidden_state_or_the_seed():
    world = World(Vault)
    code, players = world.match(game="vault")
    fan, answers = world.player("fan"), []
    fan.ok("watch", code)
    for mover in players * 2:
        answers += [mover.send(*event) for event in (["take", 9], ["get_actions"], ["take", 1], ["get_room"])]
    sent = [answers, *(each.events for each in (*players, fan))]
    world.restart(Vault)
    players[0].connect().ok("join", code)
    sent, room = json.dumps([*sent, players[0].events]), world.room(code)
    assert "odd" in sent and "9876543" in str(world.state(code))
    for secret in "9876543", "seed", room.record.seed.hex(), json.loads(msgspec.json.encode(room.record.seed)):
        assert secret not in sent


async def test_players_who_join_together_fill_each_seat_once(visitor):
    leader, *rivals = [await visitor.member(f"p{number}") for number in range(9)]
    code = await visitor.lobby("gatovid", leader)
    answers = await asyncio.gather(*(rival.send("join", code) for rival in rivals))
    seated = [f"p{number}" for number, answer in enumerate(answers, 1) if answer is None]
    assert [answer["code"] for answer in answers if answer] == ["room_full"] * 3
    assert sorted(player["name"] for player in (await leader.send("get_room"))["players"]) == ["p0", *seated]


async def test_joins_during_a_slow_commit_are_all_stored_and_keep_their_order(tmp_path, monkeypatch):
    async with serving(tmp_path) as site:
        ana, ben, eve = [await site.player(name) for name in ("ana", "ben", "eve")]
        await ana.ok("create_game")
        code, core, disk = (await ana.take("create_game"))["code"], site.server.core, asyncio.Event()
        write, seats = core.writer.write, core.hub.find(code).room.seats

        async def slowly(batch):
            await disk.wait()
            return await write(batch)

        monkeypatch.setattr(core.writer, "write", slowly)
        first = asyncio.create_task(ben.ok("join", code))
        await eventually(lambda: len(seats) == 2)
        await ben.sio.emit("chat", "after my join")
        second = asyncio.create_task(eve.ok("join", code))
        await eventually(lambda: len(seats) == 3)
        assert not first.done()
        disk.set()
        await asyncio.gather(first, second)
        await eventually(lambda: {"msg": "after my join", "owner": "ben"} in ana.seen("chat"))
    async with serving(tmp_path) as site:
        ana = await site.player("ana", ana.token)
        await ana.ok("join", code)
        assert [player["name"] for player in (await ana.ok("get_room"))["players"]] == ["ana", "ben", "eve"]


def test_a_room_that_nobody_enters_is_reclaimed(world):
    code, _ = world.found(2)
    assert code in world.codes()
    world.wait(world.timing.join)
    assert (code in world.codes(), world.rows("rooms")) == (False, [])


def test_a_room_cannot_be_joined_while_its_closing_waits_for_the_disk(world):
    code, (leader,) = world.lobby(1)
    late = world.player("late")
    world.adapter.request(leader.session, "leave", [], world.now)
    assert len(world.rows("rooms")) == 1
    assert late.refused("join", code) == "unknown_room"
    world.restart()
    assert (code in world.codes(), world.rows("rooms")) == (False, [])


def test_no_timer_outlives_its_room(world):
    _, players = world.match(3)
    on_turn(players)[0].ok("pause_game", True)
    assert world.hub.next_deadline() is not None
    for player in players:
        player.ok("leave")
        player.clear()
    # Waiting first would let a leaked timer fire, and so hide it.
    assert world.hub.next_deadline() is None
    world.wait(2 * world.timing.abandon)
    assert [player.events for player in players] == [[], [], []]


async def test_a_client_cannot_fire_connect_or_disconnect(visitor):
    ana, ben = await visitor.member("ana"), await visitor.member("ben")
    await visitor.lobby("tictactoe", ana, ben)
    for event in "connect", "disconnect":
        assert (await ben.send(event, {"token": ana.token}))["code"] == "unknown_event"
    room = await ben.send("get_room")
    assert (room["you"], len(room["players"])) == ("ben", 2)


async def test_a_dismissed_client_that_never_reads_holds_nothing_up(tmp_path):
    async with serving(tmp_path, ping_seconds=3600) as site:
        deaf, wire = await site.raw(token := await site.guest()), site.server.sockets.wire
        deaf.ws._conn.transport.pause_reading()
        [socket] = wire._engine.sockets.values()
        transport = socket.carrier._transport
        while not transport.get_write_buffer_size():
            socket.write([b"6" * 100_000])
        assert (await site.post("/api/logout", token))[0] == 200
        assert len(wire) == 0
        await eventually(lambda: transport.get_write_buffer_size() == 0)
        deaf.ws._conn.transport.abort()


async def test_a_fraction_of_a_second_is_no_ping_interval(tmp_path):
    with pytest.raises(AssertionError, match="Invalid value for '--ping-seconds'"):
        async with spawned(tmp_path, "--ping-seconds", "0.5"):
            pass


async def test_sockets_are_limited_by_their_own_address(visit):
    guesser, other = await visit().member(), await visit().member()
    codes = [(await guesser.send("join", "????"))["code"] for _ in range(150)]
    assert "rate_limited" in codes
    assert {(await other.send("join", "????"))["code"] for _ in range(30)} == {"unknown_room"}


async def test_a_server_leaves_the_librarys_json_as_it_was(site):
    await (await site.player("ana")).ok("create_game")
    assert socketio.packet.Packet.json.__name__ == "engineio.json"


async def test_a_broadcast_is_encoded_once_and_starts_no_task_for_each_client(site):
    ana, ben = [await site.raw(await site.guest()) for _ in range(2)]
    await ana.send("create_game")
    for fan in [await site.raw(await site.guest()) for _ in range(30)] + [ben]:
        await fan.send("watch", ana.last("create_game")["code"])
    loop, runner, tasks, lines = asyncio.get_running_loop(), site.server.core.runner, [], []
    runner._before_commit = lambda outbox: lines.extend(
        data for box in outbox.values() for name, data in box if name == "chat"
    )
    loop.set_task_factory(lambda loop, work, **how: tasks.append(work) or asyncio.Task(work, loop=loop, **how))
    await ana.send("chat", "to all")
    loop.set_task_factory(None)
    assert (len(lines), len(set(map(id, lines)))) == (32, 1)
    assert len(tasks) < 10


async def test_a_fault_in_the_core_is_acknowledged(site, monkeypatch, caplog):
    ana = await site.player("ana")
    with monkeypatch.context() as patch:
        patch.setattr(type(site.server.core.adapter), "request", lambda *_: {}["the cause"])
        answer = await ana.send("create_game")
    assert (answer["code"], "the cause" in answer["error"], "the cause" in caplog.text) == ("server_error", False, True)
    await ana.ok("create_game")


async def test_the_broker_carries_a_rooms_messages_only_to_nodes_with_a_player_in_it(tmp_path, postgres):
    async with clustered(tmp_path, postgres) as cluster:
        one, two = await cluster.add(2)
        url = urlsplit(cluster.nats.url)
        login = {"user": url.username, "password": unquote(url.password), "allow_reconnect": False}
        tap, carried = await nats.connect(f"nats://127.0.0.1:{url.port}", **login), []
        cluster.stack.push_async_callback(tap.close)

        async def note(message):
            carried.append(message)

        await tap.subscribe(">", cb=note)
        await tap.flush()
        ana, ben, fan = await one.player("ana"), await one.player("ben"), await two.player("fan")
        code = await one.match("ledger", ana, ben)
        await ana.ok("chat", "at home")
        await fan.ok("watch", code)
        await ana.ok("chat", "abroad")
        assert len(await eventually(lambda: {each.subject for each in carried if b"abroad" in each.data})) == 1
        assert not any(b"at home" in each.data for each in carried)
