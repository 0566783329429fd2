"""`serve --only`, and games that fail to load."""

import asyncio
import os

import pytest

from tests.support.live import NIM, PROGRAM, spawned

OPERATOR = "operator-token-of-this-test"
NEEDS_A_LIBRARY = "import a_missing_library\n"
TAKES_A_ROUTE = f"""
from aiohttp import web
{NIM.read_text().replace('"nim"', '"greedy"')}
async def answer(request):
    return web.json_response({{"from": "the game"}})
Nim.routes = lambda self, host: [web.post("PATH", answer)]
"""


def installed(folder, name, source):
    """The variables under which Python finds it as an installed game."""
    (folder / f"{name}.py").write_text(source)
    (about := folder / f"{name}-1.dist-info").mkdir()
    (about / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (about / "entry_points.txt").write_text(f"[gameserver.games]\n{name} = {name}:Nim\n")
    return {"PYTHONPATH": str(folder)}


async def test_the_others_are_absent_and_their_rooms_wait_for_them(tmp_path):
    async with spawned(tmp_path) as site:
        ana, ben = await site.socket("Ana"), await site.socket("Ben")
        code = await ana.match("gatovid", ben)
        hand = ana.rooms[code]["view"]["hand"]

    env = installed(tmp_path, "loud", "open('imported', 'w').close()")
    async with spawned(tmp_path, "--only", " Nim, tictactoe", "--game", NIM, "--bot-seconds", "0", env=env) as site:
        assert [game["name"] for game in (await site.call("GET", "/api/games"))[1]["games"]] == ["nim", "tictactoe"]
        for path in ("/data/login", "/api/worlds", "/api/kards/cards", "/games/gatovid/view.js"):
            assert (await site.call("GET", path))[0] == 404
        assert (await site.post(f"/api/rooms/{code}/join", ana.token))[1]["code"] == "room_set_aside"
        assert (await site.post("/api/rooms", ana.token, game="gatovid"))[1]["code"] == "unknown_game"

        cy = await site.socket("Cy")
        room = (await cy.ok("create_game", {}))["room"]
        await cy.tell("add_bot", room, level="easy")
        await cy.tell("start_game", room)
        await cy.act(room)
        await cy.act(room)
        assert cy.rooms[room]["game"] == "nim" and not (tmp_path / "imported").exists()

    async with spawned(tmp_path) as site:
        assert (await site.post(f"/api/rooms/{code}/join", ana.token))[1]["view"]["hand"] == hand


@pytest.mark.parametrize(
    ("source", "only", "cause"),
    [
        (NEEDS_A_LIBRARY, "tictactoe,greedy", "a_missing_library"),
        (TAKES_A_ROUTE.replace("PATH", "/api/login"), "greedy", "POST /api/login is already served"),
        (NEEDS_A_LIBRARY, "gredy", "There are: gatovid, greedy"),
        (NEEDS_A_LIBRARY, ",", "it names no game"),
    ],
    ids=["import", "route", "misspelt", "empty"],
)
async def test_a_named_game_that_fails_stops_the_start(tmp_path, source, only, cause):
    env = os.environ | installed(tmp_path, "greedy", source)
    command = PROGRAM, "serve", "--port", "0", "--only", only
    process = await asyncio.create_subprocess_exec(*command, cwd=tmp_path, env=env, stderr=asyncio.subprocess.PIPE)
    error = (await process.communicate())[1].decode()
    assert process.returncode != 0 and cause in error and "Traceback" not in error
    assert not (tmp_path / "gameserver.db").exists()


async def test_another_game_that_fails_is_shown_and_counted_and_a_game_keeps_a_route_that_is_new(tmp_path):
    installed(tmp_path, "needy", NEEDS_A_LIBRARY)
    env = installed(tmp_path, "greedy", TAKES_A_ROUTE.replace("PATH", "/api/login/jwt"))
    async with spawned(tmp_path, "--operator-token", OPERATOR, env=env) as site:
        _, games = await site.call("GET", "/api/operator/games", OPERATOR)
        [broken] = games["broken"]
        assert "greedy" in games["loaded"] and "needy" in broken["source"] and "a_missing_library" in broken["cause"]
        assert (await site.metrics())["gameserver_broken_games"] == 1
        assert await site.post("/api/login/jwt") == (200, {"from": "the game"})


async def test_the_flag_adds_up_in_any_case_and_doubtful_settings_get_a_warning(tmp_path):
    env = installed(tmp_path, "Nim", NIM.read_text()) | {"GAMESERVER_NO_SIGNUP": "1", "GAMESERVER_MAGCARP_ROOMS": "9"}
    flags = "--only", "nim", "--only", "TicTacToe", "--no-guests", "--no-sign-up"
    async with spawned(tmp_path, *flags, env=env) as site:
        assert "Games: nim, tictactoe" in site.output and "only accounts that exist" in site.output
        assert site.output.count("is no setting") == site.output.count("Did you mean GAMESERVER_NO_SIGN_UP?") == 1
    async with spawned(tmp_path, env={"GAMESERVER_ONLY": "kards , tictactoe"}) as site:
        assert "Games: kards, tictactoe\n" in site.output
