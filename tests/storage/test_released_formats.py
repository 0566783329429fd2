"""`released/` has a dump of each format, taken while its server ran, and what its clients had been told."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.games.magcarp.calls import WORLDS
from tests.support.live import eventually, serving

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize("name", ["1"])
async def test_accounts_results_and_running_matches_open_whole(tmp_path, monkeypatch, name):
    (tmp_path / "worlds.toml").write_text(WORLDS)
    monkeypatch.setenv("GAMESERVER_MAGCARP_WORLDS", str(tmp_path / "worlds.toml"))
    told = json.loads((RELEASED / f"{name}.json").read_text())
    with closing(sqlite3.connect(tmp_path / "test.db")) as database:
        database.executescript((RELEASED / f"{name}.sql").read_text())
    async with serving(tmp_path) as site:
        assert (await site.post("/api/login", **told["login"]))[0] == 200
        assert (await site.call("GET", "/data/user_stats?name=ana"))[1] == told["stats"]
        ben = await site.player("ben", told["guest_token"])
        await ben.ok("join", told["code"])
        assert (await eventually(lambda: ben.view)).items() >= told["guest_view"].items()
        await ben.ok("pause_game", False)
        team = {"X-Auth-Token": told["team_token"]}
        assert (await site.call("GET", "/api/leaderboard"))[1] == told["leaderboard"]
        desert = (await site.call("POST", f"/play/magcarp/player/move?room={told['desert_code']}", headers=team))[1]
        assert desert == told["desert"]
        assert (await site.call("GET", "/api/worlds"))[1]["active"]["run_id"] == 2
        soldier = await site.player("y", told["kards_token"])
        await soldier.ok("join", told["kards_code"])
        assert (await eventually(lambda: soldier.view)).items() >= told["kards_view"].items()
