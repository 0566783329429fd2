"""A contest's schedule, its standings and its secrets."""

import asyncio
import json
import math
from unittest.mock import patch

import pytest

from tests.cluster.nodes import OPERATOR
from tests.games.magcarp.calls import clocked, push
from tests.games.magcarp.contests import CONTEST, ROUNDS, contest, earn, organise, statuses, steer, table

LONG_ROUNDS = ROUNDS.replace("seconds = 4", "seconds = 100")


async def test_rounds_follow_the_schedule_and_those_that_count_add_up(tmp_path):
    async with contest(tmp_path) as hub:
        ana, ben, _ = [await hub.team(name) for name in ("=Ana, Inc", "Бен", "007")]
        listed = (await hub.get("/rounds/magcarp"))["rounds"]
        assert [(each["name"], each["startAt"][-3:], each["duration"], each["status"]) for each in listed] == [
            ("final", "10Z", 600, "not started"),
            ("Round 1", "05Z", 4, "not started"),
            ("training", "02Z", 2, "not started"),
        ]
        assert await hub.move(ana) == (400, {"error": "session is not active", "errCode": 22})
        await hub.wait(2)
        assert (await statuses(hub))["training"] == "active"
        await earn(hub, ana, 1000)
        await hub.wait(2)
        assert set((await statuses(hub)).values()) == {"ended", "not started"}
        await hub.wait(1)
        await earn(hub, ana, 30)
        await earn(hub, ben, 20)
        assert await table(hub) == [(1, "007", 0), (1, "=Ana, Inc", 0), (1, "Бен", 0)]
        await hub.wait(20)
        assert await statuses(hub) == {"final": "not started", "Round 1": "ended", "training": "ended"}
        assert await table(hub) == [(1, "=Ana, Inc", 30), (2, "Бен", 20), (3, "007", 0)]

        _, shown = await steer(hub, "start", "Final")
        assert (shown["rounds"][2]["status"], hub.arena.state.watch_delay) == ("active", math.inf)
        await earn(hub, ben, 15)
        _, shown = await steer(hub, "stop", "final")
        assert shown["phase"] == "finished"

        await hub.call("POST", "/api/teams", json={"token": ben, "name": "Renamed"})
        async with hub.site.http.get(f"{hub.site.url}{CONTEST}/standings.csv") as reply:
            assert (await reply.read()).decode().split("\r\n") == [
                "\ufeffrank,team_id,name,gold,carpets_lost,gold one,gold final",
                "1,2,Бен,35,0,20,15",
                '2,1,"\'=Ana, Inc",30,0,30,',
                "3,3,'007,0,0,,",
                "",
            ]
        assert (await hub.get(f"{CONTEST}/standings.json"))["teams"][0]["rounds"] == {"one": 20, "final": 15}
        final = await hub.get(f"/api/leaderboard?scope=run&run_id={shown['rounds'][2]['run_id']}")
        assert (final["run"]["round"], [team["name"] for team in final["teams"]]) == ("final", ["Бен"])
        pages = [await hub.get(f"/api/runs?limit=2&offset={offset}") for offset in range(4)]
        assert [[run["round"] for run in page["runs"]] for page in pages] == [
            ["final", "Round 1"],
            ["Round 1", "training"],
            ["training"],
            [],
        ]
        assert {page["total"] for page in pages} == {3}


async def test_teams_that_are_level_share_a_rank_in_a_round_as_in_the_standings(tmp_path):
    async with contest(tmp_path) as hub:
        await hub.wait(5)
        for name, gold in ("Cy", 1), ("Ana", 5), ("Ben", 5):
            await earn(hub, await hub.team(name), gold)
        await hub.wait(4)
        result = (await hub.get("/api/leaderboard?scope=run&run_id=4"))["teams"]
        expected = [(1, "Ana", 5), (1, "Ben", 5), (3, "Cy", 1)]
        assert [(team["rank"], team["name"], team["gold"]) for team in result] == await table(hub) == expected


async def test_the_organiser_is_told_why_a_round_cannot_start_or_stop_and_may_replay_one(tmp_path):
    async def refusal(action, key):
        return (await steer(hub, action, key))[1]["error"]

    async with contest(tmp_path, rounds=LONG_ROUNDS) as hub:
        ana = await hub.team("Ana")
        assert (await hub.call("POST", "/api/operator/magcarp/start", ana, json={"round": "one"}))[0] == 401
        assert "Did you mean `final`?" in await refusal("start", "finale")
        assert "not under way" in await refusal("stop", "one")
        for gold, again in (50, False), (7, True):
            assert (await steer(hub, "start", "Round 1", again=again))[0] == 200
            assert "one is under way" in await refusal("start", "final")
            await earn(hub, ana, gold)
            # The time of the training passes meanwhile, and does not interrupt the round.
            await hub.wait(5)
            await steer(hub, "stop", "one")
            assert await table(hub) == [(1, "Ana", gold)]
            assert '"again": true' in await refusal("start", "one")
        training = (await hub.get(CONTEST))["rounds"][0]
        assert (training["status"], training["run_id"], training["world_id"]) == ("ended", None, None)
        _, log = await hub.site.call("GET", "/api/operator/log", OPERATOR)
        assert [(entry["action"], entry["outcome"]) for entry in log["actions"][:2]] == [
            ("POST /api/operator/magcarp/start", "round_over"),
            ("POST /api/operator/magcarp/stop", "done"),
        ]


@pytest.mark.parametrize(("back_at", "status"), [(100, "active"), (500, "ended")])
async def test_a_restart_keeps_the_schedule_and_the_gold(tmp_path, back_at, status):
    async with contest(tmp_path, rounds=LONG_ROUNDS) as hub:
        ana = await hub.team("Ana")
        await hub.wait(6)
        await earn(hub, ana, 40)
        before = (await hub.get(CONTEST))["rounds"][1]
    async with contest(tmp_path, rounds=LONG_ROUNDS, at=back_at) as hub:
        await hub.wait(4.6)
        assert (await hub.get(CONTEST))["rounds"][1] == before | {"status": status}
        await hub.wait(0.6)
        assert ((await statuses(hub))["Round 1"], await table(hub)) == ("ended", [(1, "Ana", 40)])


async def test_a_round_whose_arena_is_closed_goes_on_afresh_under_the_same_code(tmp_path):
    async with contest(tmp_path) as hub:
        ana = await hub.team("Ana")
        await hub.wait(6)
        await earn(hub, ana, 40)
        before = await hub.get(CONTEST)
        assert (await hub.site.post("/api/operator/close", OPERATOR, code=before["room"]))[0] == 200
        await earn(hub, ana, 3)
        after = await hub.get(CONTEST)
        assert (after["room"], after["rounds"][1]["ends_at"]) == (before["room"], before["rounds"][1]["ends_at"])
        await hub.wait(3.2)
        assert await table(hub) == [(1, "Ana", 3)]


async def test_a_contest_takes_the_arena_over_at_once_and_gives_it_back(small_worlds, tmp_path):
    async def world():
        await hub.wait(0.2)
        return (await hub.get("/api/worlds"))["active"]["world_id"]

    async with clocked(tmp_path) as hub:
        await hub.desert(await hub.team("Ana"))
    async with contest(tmp_path) as hub:
        assert await world() == "_break"
        assert (await hub.get("/api/leaderboard"))["teams"] == (await hub.get("/api/teams"))["teams"] == []
    async with clocked(tmp_path) as hub:
        assert await world() == "calm"
        assert (await hub.call("GET", CONTEST))[0] == 404


async def test_a_world_is_secret_until_its_round_begins(tmp_path):
    async def told():
        paths = "/api/worlds", "/api/votes", "/api/runs", "/rounds/magcarp", "/health", CONTEST, f"{CONTEST}/standings"
        answers = [await hub.get(path) for path in paths]
        for path in "/api/runs?world=4", "/api/leaderboard?scope=world&world=x":
            answers.append(await hub.call("GET", path))
        answers.append(await leader.send("create_game", {"game": "magcarp", "options": {"world": "x"}}))
        return json.dumps(answers).lower()

    async with contest(tmp_path, 'practice_worlds = ["Windy"]') as hub:
        leader = await hub.site.player("leader")
        assert ["hidden" in await told(), "calm" in await told(), "windy" in await told()] == [False, False, True]
        assert await leader.refused("create_game", {"game": "magcarp", "options": {"world": "hidden"}}) == "bad_options"
        await leader.ok("create_game", {"game": "magcarp"})
        await leader.ok("start_game")
        assert hub.core.hub.find(leader.last("create_game")["code"]).room.match.engine.state.world.id == "windy"
        await leader.ok("leave")
        await steer(hub, "start", "final")
        assert "hidden valley" in await told()
        await leader.ok("create_game", {"game": "magcarp", "options": {"world": "hidden"}})


async def test_under_the_included_file_a_bot_from_2024_never_sees_an_error_or_a_new_key(tmp_path, monkeypatch):
    monkeypatch.setenv("GAMESERVER_MAGCARP_CONTEST", "contest-2024")
    async with clocked(tmp_path, operator_token=OPERATOR) as hub:
        token, modern = await hub.team("Old"), await hub.team("New", format="spec", pace=False)
        assert (await hub.get("/api/teams/me", token))["pace"]
        first = await hub.desert(token)
        assert (len(first), type(first["transports"][0]["x"]), first["maxAccel"]) == (19, int, 10)
        assert (await hub.desert(modern))["friction"] == 1
        for active in "Training", "warm-up":
            assert [name for name, status in (await statuses(hub)).items() if status == "active"] == [active]
            assert (await hub.desert(token, push(first["transports"][0])))["errors"] == []
            await steer(hub, "stop", "training")
        assert (await organise(hub, "stop", round="warm-up"))[0] == 404


async def test_a_paced_move_between_two_runs_waits_for_the_next(tmp_path):
    async with contest(tmp_path, 'warm_up = "windy"\npace = true') as hub:
        paced, hasty = await hub.team("Paced"), await hub.team("Hasty", pace=False)
        # A server that is busy ends a run in one turn of its loop, and begins the next in a later one.
        with patch("gameserver.hub.standing.StandingRooms.advance"):
            await hub.wait(2)
            moving = asyncio.create_task(hub.move(paced))
            assert await hub.move(hasty) == (400, {"error": "session is not active", "errCode": 22})
            assert not (await asyncio.wait([moving], timeout=0.05))[0]
        await hub.wait(0.2)
        assert ((await moving)[0], hub.arena.state.round, len(hub.arena.state.teams)) == (200, "training", 1)


async def test_editing_the_file_changes_only_the_rounds_to_come(tmp_path):
    async with contest(tmp_path) as hub:
        await hub.wait(4.4)
        before = (await hub.get(CONTEST))["rounds"][0]
    edited = ROUNDS.replace('"calm"', '"hidden"').replace(":02Z", ":30Z").replace("seconds = 4", "seconds = 50")
    async with contest(tmp_path, rounds=edited, at=6) as hub:
        await hub.wait(0.2)
        training, one, _ = (await hub.get(CONTEST))["rounds"]
        assert (training, one["world_id"], one["ends_at"]) == (before, "hidden", "2027-01-15T08:00:55Z")


async def test_a_round_under_way_keeps_its_length_and_its_world_through_an_edit_and_a_close(tmp_path):
    async with contest(tmp_path, rounds=LONG_ROUNDS) as hub:
        await hub.wait(6)
        before = await hub.get(CONTEST)
    async with contest(tmp_path, rounds=ROUNDS.replace('"calm"', '"hidden"'), at=20) as hub:
        await hub.site.post("/api/operator/close", OPERATOR, code=before["room"])
        assert (await hub.get(CONTEST))["rounds"][1] == before["rounds"][1] | {"run_id": 5}


async def test_a_teams_socket_waits_between_rounds_and_flies_in_the_next(tmp_path):
    async with contest(tmp_path) as hub:
        ana = await hub.site.player("Ana", await hub.team("Ana"))
        await ana.ok("join", (await hub.get(CONTEST))["room"])
        await hub.wait(5.2)
        assert (hub.arena.state.round, [team.name for team in hub.arena.state.teams]) == ("one", ["Ana"])
        assert [team["attempts"] for team in (await hub.get("/api/leaderboard"))["teams"]] == [1]
