import asyncio

import pytest

from games.skirmish import Input, Options
from games.tictactoe import Mark
from gameserver.client import Client, Rejected
from tests.support.live import ROOT, eventually, free_port, python_blocks, serving, spawned


async def guest(site, name, **how):
    return await site.stack.enter_async_context(await Client.guest(site.url, name, **how))


async def test_two_clients_meet_chat_and_play(site):
    await site.account("ben")
    ana, lines = await guest(site, "Ana"), []
    async with await Client.login(site.url, "ben@example.com", "secret-1") as ben:
        ana.on("chat", lines.append)
        await ben.join((await ana.create("nim")).lower())
        await ben.chat("hello")
        with pytest.raises(Rejected) as refusal:
            await ben.act("start_game")
        await ana.act("start_game")
        stones = await ben.until(lambda: ben.view.get("stones"))
        await ana.act("take", count=2)
        await ben.until(lambda: ben.view["stones"] == stones - 2)
        assert (refusal.value.code, ben.code, lines[-1]) == ("not_leader", ana.code, {"msg": "hello", "owner": "ben"})
        await ben.leave()
    await eventually(lambda: ana.code is None)


async def test_a_games_events_are_heard_and_a_secret_turn_is_null(tmp_path):
    async with serving(tmp_path, game_files=[ROOT / "tests/support/vigil.py"]) as site:
        ana, ben, heard = await guest(site, "Ana"), await guest(site, "Ben"), []
        ben.on("game_event", heard.append)
        await ben.join(await ana.create("vigil"))
        await ana.act("start_game")
        await ben.until(lambda: heard)
        assert (ben.view["current_turn"], ben.view["remaining_turn_secs"]) == (None, None)
        await ana.act("ring")
        await ben.until(lambda: ben.view["current_turn"] == "Ben")
        assert heard == [{"name": "lit", "data": None}, {"name": "rang", "data": {"rings": 1}}]


async def test_a_search_ends_in_a_seat_or_is_left(site):
    clients = [await guest(site, name) for name in "abc"]
    await clients[0].search("nim")
    await clients[0].leave()
    for client in clients[1:]:
        await client.search("nim")
    await eventually(lambda: all(client.code and client.view for client in clients[1:]))
    assert clients[0].code is None


async def test_a_bad_token_or_address_is_named(site):
    with pytest.raises(Rejected, match="token is missing"):
        await Client(site.url, "nonsense").__aenter__()
    with pytest.raises(ConnectionError, match="Cannot sign in"):
        await Client.guest(f"http://127.0.0.1:{free_port()}", "Ana")


async def walk_until_applied(client):
    while client.net.replica.tick is None:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    seq = client.net.send_input(dx=1)
    await eventually(lambda: client.net.replica.seq == seq)


async def test_over_udp_with_a_server_in_another_process_which_is_killed_and_comes_back(tmp_path):
    flags = "--port", str(free_port()), "--udp-port", "0"
    async with spawned(tmp_path, *flags) as site, await Client.guest(site.url, "Ana", udp=True) as client:
        by_socket, events = [], []
        client._sio.on("snapshot", lambda data: (by_socket.append(data), client._on_event("snapshot", data)))
        client.on("entered", events.append)
        code = await client.create("skirmish")
        await client.act("add_bot")
        await client.act("start_game")
        await eventually(lambda: client.over_udp and client.net.stats.snapshots > len(by_socket) + 10)
        await walk_until_applied(client)
        await eventually(lambda: client.net.rtt)
        site.process.kill()
        await site.process.wait()
        async with spawned(tmp_path, *flags):
            await eventually(lambda: events == [code, code] and client.over_udp)
            await walk_until_applied(client)
            assert [entity["owner"] for entity in client.net.entities().values()] == [1, 0]


async def test_a_client_closes_in_the_moment_in_which_its_reconnection_is_scheduled(site):
    library = (await guest(site, "Ana"))._sio
    await library.eio.disconnect(abort=True)
    library.connection_url, library._reconnect_abort = f"http://127.0.0.1:{free_port()}", asyncio.Event()
    closing = asyncio.create_task(library.shutdown())
    library._reconnect_task = library.start_background_task(library._handle_reconnect)
    await eventually(closing.done)
    assert library._reconnect_task.done()


async def test_a_client_whose_room_is_gone_after_a_restart_is_told(tmp_path):
    flags, lost = ("--port", str(free_port())), []
    async with spawned(tmp_path, *flags) as site, await Client.guest(site.url, "Ana") as client:
        client.on("lost", lost.append)
        await client.create("tictactoe")
        site.process.terminate()
        await site.process.wait()
        async with spawned(tmp_path, *flags, "--grace-seconds", "0.001"):
            assert ((await eventually(lambda: lost))[0].code, client.code) == ("unknown_room", None)


async def test_a_snapshot_too_large_for_a_datagram_arrives_and_without_udp_the_socket_serves(tmp_path):
    for port in 0, None:
        async with serving(tmp_path, udp_port=port) as site:
            client = await guest(site, "Ana", udp=True)
            await client.search("magcarp")
            await client.until(lambda client=client: client.net.stats.snapshots > 4)
            if port == 0:
                # On a busy machine, the first snapshots come before the datagrams are bound.
                await client.until(lambda client=client: client.over_udp)
            assert (len(client.net.replica.confirmed) > 5000, client.over_udp) == (True, port == 0)


async def test_the_tutorials_client_plays_a_match(site, capsys):
    program = {}
    exec(python_blocks("docs/netcode.md")[0].replace('"seconds": 5', '"seconds": 2'), program)
    await program["main"](site.url)
    assert "'Bot 1': {'position'" in capsys.readouterr().out


async def test_when_no_datagram_comes_back_the_socket_takes_over_and_the_next_room_starts_clean(tmp_path):
    async with serving(tmp_path, udp_port=0) as site:
        client, other = await guest(site, "Ana", udp=True), await guest(site, "Ben")
        await client.create("skirmish")
        await client.act("add_bot")
        await client.act("start_game")
        await eventually(lambda: client.over_udp and client.net.rtt and client.net.stats.snapshots > 25)
        client._udp._endpoint.pause_reading()
        stuck = client.net.stats.snapshots
        await eventually(lambda: client.net.stats.snapshots > stuck + 20)
        await walk_until_applied(client)
        await client.leave()
        await client.join(await other.create("nim"))
        assert (client.view, client.net.entities()) == ({}, {})


async def test_a_call_that_is_cut_off_fails_at_once(site):
    client = await guest(site, "Ana")
    site.server.core.dispatcher.request = lambda *_: site.server.sockets.wire.close()
    with pytest.raises(ConnectionError, match="ended before"):
        await client.act("get_room")


async def test_the_games_own_structs_are_taken_and_refused_inputs_are_reported(site, caplog):
    client, refused = await guest(site, "Ana"), []
    await client.create("tictactoe")
    await client.act("add_bot")
    await client.act("start_game")
    await client.until(lambda: client.view.get("current_turn") == "Ana")
    cell = client.view["board"].index(None)
    await client.act(Mark(cell))
    assert client.view["board"][cell] is not None
    await client.leave()

    await client.create("skirmish", Options(kills=50))
    await client.act("add_bot")
    await client.act("start_game")
    client.net.send_input(Input(dx=5))
    await client.until(lambda: client.net.refusals)
    assert "$.dx" in caplog.text
    client.on("input_refused", refused.append)
    for dy in 5, 5, 1:
        seq = client.net.send_input(Input(dy=dy))
    await client.until(lambda: client.net.replica.seq == seq and len(refused) == 2)
    assert all("$.dy" in str(refusal) for refusal in refused)
