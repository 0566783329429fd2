"""`gameserver.Server` inside somebody's application, and inside their tests."""

import asyncio
import json
import os
import signal
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from games.tictactoe import TicTacToe
from gameserver import Server, StartError
from gameserver.client import Client, Connection
from gameserver.server.server import service_of
from tests.cluster.nodes import OPERATOR, clustered, until
from tests.support.live import PROGRAM, Site, free_port, output_of, python_blocks
from tests.support.nim import Nim


@asynccontextmanager
async def mounted(server, **how):
    app = web.Application()
    app.add_subapp("/play", server.app)
    async with server, TestServer(app, **how) as host, AsyncExitStack() as stack:
        yield Site(str(host.make_url("/play")), stack)


async def play_a_bot(url, game, level="random"):
    async with await Connection.guest(url, "Ana") as connection:
        room = await connection.create(game)
        await room.send("add_bot", level=level)
        await room.send("start_game")
        while document := await room.wait_for_turn():
            await room.act(document["actions"][0])
        return room.document["result"]


async def test_a_mounted_server_plays_over_each_transport_and_keeps_its_limits():
    async with mounted(Server([TicTacToe, "magcarp"], "sqlite://", bot_seconds=0)) as site:
        assert len(await play_a_bot(site.url + "/", "tictactoe", "easy")) == 2
        async with await Client.guest(site.url, "Old") as client:
            await client.act("create_game")
        load = await output_of(PROGRAM, "load", "tictactoe", "--url", site.url, "--players", "2", "--seconds", "1")
        assert b"2 in 1 room" in load
        ana = await site.guest()
        poll = f"{site.url}/socket.io/?EIO=4&transport=polling"
        sid = json.loads((await (await site.http.get(poll)).text())[1:])["sid"]
        upgraded = await site.http.ws_connect(f"{site.url}/socket.io/?EIO=4&transport=websocket&sid={sid}")
        for packet in ("2probe", "5", "40" + json.dumps({"token": ana})):
            await upgraded.send_str(packet)
        assert [(await upgraded.receive_str())[:3] for _ in range(2)] == ["3pr", "40{"]

        assert (await site.post("/api/rooms/ZZZZ/join", ana))[1].keys() == {"error", "code", "fields"}
        assert (await site.post("/api/guests", name="x" * 300_000))[0] == 413
        assert (await site.call("GET", "/api/me", headers={"Origin": "https://other.test"}))[0] == 403
        behind = {"X-Forwarded-Prefix": "/outer/", "X-Forwarded-Proto": "https", "Host": "site.test"}
        assert (await site.call("GET", "/api/openapi.json", headers=behind))[1]["servers"] == [{"url": "/outer/play"}]
        assert '"https://site.test/outer/play"' in json.dumps(await site.call("GET", "/api/worlds", headers=behind))
        async with site.http.get(site.url, headers={"Accept": "application/xhtml+xml"}) as page:
            assert (page.status, page.url.path) == (200, "/play/")


async def test_a_poll_ends_with_its_caller_though_the_connection_is_the_applications():
    server = Server([Nim], "sqlite://")
    async with mounted(server, handler_cancellation=False) as site:

        async def polls(count):
            return (await site.metrics())["gameserver_polls"] == count

        poll = asyncio.create_task(site.call("GET", "/api/me/turns?wait=50", await site.guest()))
        await until(lambda: polls(1))
        poll.cancel()
        async with asyncio.timeout(30):
            await until(lambda: polls(0))


async def test_it_answers_only_while_it_runs_and_runs_only_once():
    server, app = Server([Nim], "sqlite://"), web.Application()
    app.add_subapp("/play", server.app)
    async with TestServer(app) as host, AsyncExitStack() as stack:
        http, url = Site("", stack).http, host.make_url("/play/readyz")
        statuses = [(await http.get(url)).status]
        async with server:
            statuses.append((await http.get(url)).status)
        await server.wait()
        assert [*statuses, (await http.get(url)).status] == [503, 200, 503]
    with pytest.raises(RuntimeError, match="only once"):
        await server.__aenter__()


async def test_a_mounted_node_passes_requests_to_others_and_takes_theirs(tmp_path, postgres):
    async with clustered(tmp_path, postgres) as cluster:
        [other] = await cluster.add(1)
        settings = {"nats": [cluster.nats.url], "operator_token": OPERATOR, "no_guests": True}
        server = Server([Nim, "magcarp"], cluster.database, **settings)
        async with mounted(server) as site:

            async def both(node):
                return (await node.call("GET", "/api/operator/status?find=a%20b", OPERATOR))[1]["nodes"] == 2

            await until(lambda: both(site))
            await until(lambda: both(other))
            assert f'"{site.url}"' in json.dumps(await site.call("GET", "/api/worlds"))
            assert {"nim", "ledger"} <= set((await other.call("GET", "/api/operator/games", OPERATOR))[1]["loaded"])
            shown = (await site.call("GET", "/api/operator/settings", OPERATOR))[1]
            assert shown["url"] == site.url and [node["guests"] for node in shown["nodes"]].count(False) == 1
            assert len(shown["nodes"]) == 2


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"games": []}, StartError, "one or more games"),
        ({"games": "tictactoe"}, StartError, "must be a list"),
        ({"games": [int]}, StartError, "The game int is not loaded"),
        ({"games": [Nim, "chequers"]}, StartError, "chequers is not loaded: no game has that name. There are: .*kards"),
        ({"database": "mysql://host/games"}, StartError, "sqlite"),
        ({"games": [[Nim]]}, StartError, "must be a list"),
        ({"database": None}, StartError, "must be a URL"),
        ({"game_files": "nim.py"}, StartError, "list of paths"),
        ({"jwt_secret": b"x" * 32}, StartError, "jwt_secret is wrong: it cannot be of the type bytes$"),
        ({"jwt_audience": ["a", "b"]}, StartError, "jwt_audience is wrong"),
        ({"max_rooms": 0}, StartError, "max_rooms is wrong"),
        ({"operator_token": "hush"}, StartError, "operator_token is wrong: it needs at least 16 ASCII characters$"),
        ({"cors_origins": ["example.com"]}, StartError, "cors_origins is wrong"),
        ({"no_guest": True}, TypeError, "Did you mean no_guests"),
    ],
)
def test_a_wrong_argument_is_named(arguments, error, cause):
    with pytest.raises(error, match=cause):
        Server(**{"games": [Nim], "database": "sqlite://"} | arguments)


def test_the_fixture_gives_separate_servers_and_says_why_one_does_not_start(game_server):
    first, second = game_server(Nim), game_server("tictactoe", no_sign_up=True)
    assert [list(service_of(each).core.plugins) for each in (first, second)] == [["nim"], ["tictactoe"]]
    assert len(asyncio.run(play_a_bot(first.url, "nim"))) == 2
    with pytest.raises(StartError, match="main thread"):
        game_server(Nim, watchdog=True)
    with pytest.raises(StartError, match="Cannot listen"):
        game_server(Nim, port=first.url.rpartition(":")[2])


LEAVES_ALONE = """
import asyncio, gc, logging, resource, signal, sys, threading

def process():
    loggers = {name: log for name, log in logging.root.manager.loggerDict.items() if isinstance(log, logging.Logger)}
    changed = [name for name, log in loggers.items() if log.level or log.filters or log.handlers]
    # Ours are ours to set, and these libraries set their own as they are imported.
    expected = "gameserver", "sqlalchemy", "alembic", "psycopg", "requests", "urllib3", "charset_normalizer"
    changed = [name for name in changed if not name.startswith(expected)]
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    collector = gc.get_threshold(), gc.isenabled(), gc.get_freeze_count(), gc.callbacks[:]
    return changed, logging.root.handlers[:], handlers, collector, resource.getrlimit(resource.RLIMIT_NOFILE)

async def main():
    before = process()
    import gameserver
    assert "sqlalchemy" not in sys.modules
    async with gameserver.Server(["tictactoe"], "sqlite:///games.db", port=0):
        assert process() == before, (process(), before)
    assert asyncio.all_tasks() == {asyncio.current_task()}, asyncio.all_tasks()
    print(sorted({name.split(".")[1] for name in sys.modules if name.startswith("games.")}))

asyncio.run(main())
"""


async def test_it_leaves_the_process_alone_and_imports_no_other_game(tmp_path):
    assert await output_of(sys.executable, "-c", LEAVES_ALONE, cwd=tmp_path) == b"['tictactoe']\n"


async def test_the_manuals_application_and_test_run(tmp_path):
    application, test = python_blocks("docs/embedding.md")
    port, env = free_port(), os.environ | {"PYTHONPATH": str(tmp_path / "dice")}
    (tmp_path / "application.py").write_text(application.replace("8000", str(port)))
    (tmp_path / "test_match.py").write_text(test)
    await output_of(PROGRAM, "new", "dice", cwd=tmp_path)
    await output_of(sys.executable, "-m", "pytest", "-q", "test_match.py", cwd=tmp_path, env=env)

    process = await asyncio.create_subprocess_exec(sys.executable, "application.py", cwd=tmp_path, env=env)
    async with AsyncExitStack() as stack:
        stack.callback(lambda: process.returncode is None and process.kill())
        site = Site(f"http://127.0.0.1:{port}/games", stack)

        async def polls(count):
            return (await site.metrics())["gameserver_polls"] == count

        await until(lambda: polls(0))
        raw = await site.raw(await site.guest())
        poll = asyncio.create_task(site.call("GET", "/api/me/turns?wait=50", await site.guest()))
        await until(lambda: polls(1))
        process.send_signal(signal.SIGTERM)
        # The application would wait for the poll, if the server did not end it.
        async with asyncio.timeout(30):
            await raw.until_closed()
            assert (raw.seen("restarting"), await poll, await process.wait()) == ([None], (200, {"turns": []}), 0)
