"""A database that release 1 left at a SIGKILL opens whole, and its matches play on to their ends."""

import asyncio
import json
from random import Random

import pytest

from tests.compat.dumps import A_CENTURY, load_postgresql, load_sqlite
from tests.compat.play import ending, play_out, shown
from tests.compat.populate import LOGIN, desert
from tests.compat.servers import RECORDED, started

# Cy's match was a draw in the recording on PostgreSQL, and release 1 counted it as a win.
CORRECTED_COUNTS = {"postgresql": {"Cy": {"wins": 0, "draws": 1, "losses": 0}}, "sqlite": {}}


def correct_leaderboard(told, kind):
    [board] = [asked["answer"] for asked in told["answers"] if asked["path"] == "/api/games/tictactoe/leaderboard"]
    for player in board["players"]:
        player.update(CORRECTED_COUNTS[kind].get(player["name"], {}))


def holds(answer, released):
    """Whether an answer has all that release 1's had. Objects may have gained keys."""
    if isinstance(released, dict):
        return isinstance(answer, dict) and all(key in answer and holds(answer[key], released[key]) for key in released)
    if isinstance(released, list):
        return isinstance(answer, list) and len(answer) == len(released) and all(map(holds, answer, released))
    return answer == released


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
async def test_format_1_opens_whole_and_plays_on(request, tmp_path, kind):
    told = json.loads((RECORDED / "databases" / f"{kind}.json").read_text())
    correct_leaderboard(told, kind)
    dump = (RECORDED / "databases" / f"{kind}.sql").read_text()
    if kind == "sqlite":
        url = load_sqlite(tmp_path / "test.db", dump)
    else:
        url = load_postgresql(request.getfixturevalue("postgres"), dump)
    async with started(tmp_path, "--database", url, *A_CENTURY) as site:
        assert "Traceback" not in site.output
        await check_history(site, told)
        await check_accounts(site, told)
        await check_arena(site, told)
        await asyncio.gather(*(play_on(site, told, name) for name in told["rooms"]))
        await check_new_results(site, told)


async def check_history(site, told):
    for asked in told["answers"]:
        status, answer = await site.call("GET", asked["path"], told["tokens"].get(asked["who"]))
        assert status == 200 and holds(answer, asked["answer"]), (asked, answer)


async def check_accounts(site, told):
    assert (await site.post("/api/login", **LOGIN))[0] == 200
    for token, status in told["refused_tokens"].items():
        assert (await site.call("GET", "/api/me", token))[0] == status

    # The rewards that were owed are paid, once.
    coins = [(await site.call("GET", "/compat/coins", told["tokens"][name]))[1] for name in ("Anna", "Ben")]
    assert coins == [5, 1]

    # The deleted account had the highest id. A new one must not get that id, and its matches with it.
    _, newcomer = await site.post("/api/teams", name="newcomers")
    assert newcomer["team_id"] > told["deleted_id"]
    assert (await site.call("GET", "/api/replays", newcomer["token"]))[1]["replays"] == []


async def check_arena(site, told):
    assert (await site.call("GET", "/api/worlds"))[1]["active"]["run_id"] == 2
    code = told["rooms"]["magcarp"]["Cy"]["room"]["code"]
    assert await desert(site, code, told["tokens"]) == told["desert"]


async def play_on(site, told, name):
    players = []
    for who, before in told["rooms"][name].items():
        player = await site.player(who, told["tokens"][who])
        await player.ok("join", before["room"]["code"])
        now = await shown(player)
        assert holds(now, before), (name, before, now)
        players.append(player)

        # The match has only seconds left, and must not end before the second player has looked at it.
        if name == "skirmish" and len(players) == 1:
            await player.ok("pause_game", True)
    if name == "lobby":
        await players[0].ok("start_game")
    for player in players:
        if player.view.get("paused_by") == player.name:
            await player.ok("pause_game", False)
    ended = await (ending(players) if name in ("skirmish", "magcarp") else play_out(players, Random(1)))
    assert set(ended["leaderboard"]) == {seat["name"] for seat in before["room"]["players"]}


async def check_new_results(site, told):
    """The matches that ended today add to the old ratings and profiles, and replay from their first move."""
    _, board = await site.call("GET", "/api/games/tictactoe/leaderboard")
    assert {player["name"]: player["games"] for player in board["players"]} == {"Anna": 2, "Ben": 2, "Cy": 1}
    assert (await site.call("GET", "/data/user_stats?name=Anna"))[1]["games"] == 2
    token = told["tokens"]["Anna"]
    [old] = [asked["answer"] for asked in told["answers"] if (asked["who"], asked["path"]) == ("Anna", "/api/replays")]
    old_ids = {replay["id"] for replay in old["replays"]}
    _, listed = await site.call("GET", "/api/replays", token)
    replays = [replay for replay in listed["replays"] if replay["id"] not in old_ids]
    assert sorted(replay["game"] for replay in replays) == ["gatovid", "kards", "tally", "tictactoe"]
    for replay in replays:
        status, answer = await site.call("GET", f"/api/replays/{replay['id']}/view", token)
        assert status == 200, (replay, answer)
