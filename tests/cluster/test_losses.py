"""Nodes and services that go away."""

import asyncio

import pytest

from tests.cluster.nodes import until, writes
from tests.support.live import PATIENCE, PROGRAM, eventually


async def public_match(first, second):
    for player in (first, second):
        await player.ok("search_game", {"game": "ledger"})
    for player in (first, second):
        await player.ok("join", code := (await player.take("found_game"))["code"])
    await eventually(lambda: first.view and second.view)
    return code


async def test_when_a_node_dies_survivors_play_on_and_its_own_players_find_their_seats(cluster):
    (dying,) = await cluster.add(1)  # so it holds the queues
    (other,) = await cluster.add(1)
    ana, ben, eve, joe = [await node.player(name) for node, name in zip((dying, other) * 2, "abej", strict=True)]
    lost_room, kept_room = await public_match(ana, ben), await public_match(joe, eve)
    searcher, watcher = await other.player("searcher"), await other.player("watcher")
    await searcher.ok("search_game", {"game": "ledger"})
    await watcher.ok("watch", lost_room)
    await writes(ana, 1)
    await writes(eve, 1)
    assert (await other.metrics())['gameserver_rooms{game="ledger"}'] == 1

    await dying.kill()
    await writes(ben, 2)
    await writes(joe, 2)
    for player, code in ((ana, lost_room), (eve, kept_room)):
        back = await other.player(player.name, player.token)
        await back.ok("join", code)
        await writes(back, 3)
        assert not any(seat.get("is_ai") for seat in back.view["players"])
    await eventually(lambda: all(player.view["marks"] == [1, 2, 3] for player in (ben, joe, watcher)))
    await (await other.player("late")).ok("search_game", {"game": "ledger"})
    await searcher.take("found_game")


async def test_a_node_that_wakes_after_losing_a_room_neither_writes_nor_acknowledges(cluster):
    sleeper, other = await cluster.add(2)
    ana, ben = await sleeper.player("ana"), await other.player("ben")
    code = await sleeper.match("ledger", ana, ben)
    await writes(ana, 1)
    sleeper.freeze()
    await ana.sio.emit("write", 666, callback=lambda *answer: ana.record("answer", answer))
    await writes(ben, 2)
    sleeper.thaw()
    await ana.take("disconnect")
    assert () not in ana.seen("answer") and ana.view["marks"] == [1]

    await cluster.whole()  # it has started again by itself
    back = await sleeper.player("ana", ana.token)
    await back.ok("join", code)
    await writes(back, 3)
    assert back.view["marks"] == [1, 2, 3]


async def test_a_rolling_restart_ends_no_match(cluster):
    nodes = await cluster.add(2)
    players = [await node.player(name) for node, name in zip(nodes, ("ana", "ben"), strict=True)]
    code = await public_match(*players)
    for index, node in enumerate(nodes):
        await node.stop()
        await players[index].take("restarting")
        await writes(players[1 - index], 2 * index)
        await node.start()
        await cluster.whole()
        players[index] = await node.player(players[index].name, players[index].token)
        await players[index].ok("join", code)
        await writes(players[index], 2 * index + 1)
    assert players[1].view["marks"] == [0, 1, 2, 3]
    assert not any("evicted" in node.log.read_text() for node in nodes)


@pytest.mark.parametrize(("name", "word"), [("postgres", "database"), ("nats", "broker")])
async def test_without_a_service_moves_are_refused_nobody_times_out_and_play_resumes(cluster, name, word):
    one, two = await cluster.add(2)
    ana, ben = await one.player("ana"), await two.player("ben")
    await one.match("hasty", ana, ben)
    await writes(ben, 1)
    service = getattr(cluster, name)
    await asyncio.to_thread(service.stop)
    for node, player in ((one, ana), (two, ben)):
        await node.becomes(f"waiting for the {word}")
        assert await player.refused("write", 666) == "unavailable"
        assert (await node.call("GET", "/healthz"))[0] == 200
    await asyncio.sleep(5)  # longer than a turn, and than a lease
    await asyncio.to_thread(service.start)
    await writes(ben, 2)
    await writes(ana, 3)
    assert ana.view["marks"] == [1, 2, 3]
    assert not ana.seen("disconnect") and not ben.seen("disconnect")
    stray = await asyncio.create_subprocess_exec(
        PROGRAM, "serve", "--port", "0", "--database", cluster.database, stderr=-1
    )
    cluster.stack.callback(lambda: stray.returncode is None and stray.kill())
    assert b"Another server is using" in (await asyncio.wait_for(stray.communicate(), PATIENCE))[1]


async def test_a_node_that_alone_loses_the_database_lets_its_players_go_in_time(cluster):
    (healthy,) = await cluster.add(1)
    cluster.query("CREATE ROLE unlucky LOGIN SUPERUSER")
    (unlucky,) = await cluster.add(1, "--database", cluster.database.replace("test@", "unlucky@"))
    ana, ben = await unlucky.player("ana"), await healthy.player("ben")
    code = await public_match(ana, ben)
    cluster.query("ALTER ROLE unlucky NOLOGIN")
    cluster.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'unlucky'")
    await ana.take("disconnect")
    back = await healthy.player("ana", ana.token)
    await until(lambda: accepted(back, "join", code))
    await writes(back, 1)


async def accepted(player, *event):
    return await player.send(*event) is None


async def test_a_turn_waits_for_a_silent_node_and_a_search_outlasts_its_node_and_the_broker(cluster):
    (dying,) = await cluster.add(1)  # so it holds the queues
    one, two = await cluster.add(2)
    ana, ben, searcher = await one.player("ana"), await dying.player("ben"), await two.player("searcher")
    await searcher.ok("search_game", {"game": "ledger"})
    await one.match("hasty", ana, ben)
    await asyncio.sleep(3)  # of a turn of 4 s
    await asyncio.to_thread(cluster.nats.stop)
    await dying.kill()
    await asyncio.sleep(6)  # it is evicted meanwhile
    await asyncio.to_thread(cluster.nats.start)
    await writes(ana, 1)
    assert ana.view["marks"] == [1]
    await cluster.whole()
    await (await one.player("late")).ok("search_game", {"game": "ledger"})
    await searcher.take("found_game")
