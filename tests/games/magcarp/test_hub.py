import pytest
import yaml
from jsonschema import ValidationError

from tests.cluster.nodes import OPERATOR
from tests.games.magcarp.calls import OPENAPI, OPERATIONS, WORLDS, Strict, clocked, push, resolved


async def play_run(hub, **gold):
    """End the run with that gold for the teams of those tokens, all of whom have voted for `windy`."""
    for token, amount in gold.items():
        await hub.desert(token)
        hub.arena.state.teams[-1].gold = amount
        await hub.call("POST", "/api/votes", token, json={"world_id": "windy"})
    hub.arena.state.coins.value[:] = 0
    await hub.finish_run()
    await hub.wait(1.1)


async def test_a_removed_team_sits_out_the_run_and_a_banned_one_leaves_every_list(small_worlds, tmp_path):
    async def names(path):
        return [team["name"] for team in (await hub.get(path))["teams"]]

    async with clocked(tmp_path, operator_token=OPERATOR) as hub:
        ana, ben = await hub.team("Ana"), await hub.team("Ben")
        await hub.desert(ana)
        await hub.site.post("/api/operator/remove", OPERATOR, account=1)
        status, answer = await hub.move(ana)
        assert (status, answer["error"]) == (403, "The operator has removed you from that room")
        assert (await hub.get("/api/teams/me", ana))["barred"] == answer["error"]
        assert (await hub.call("POST", "/api/votes", ana, json={"world_id": "windy"}))[0] == 403
        await play_run(hub)
        await play_run(hub, **{ana: 9, ben: 5})
        for token in ana, ben:
            await hub.desert(token)
        boards = ["scope=all", "scope=last_10", "period=day", "scope=run", "scope=run&run_id=2"]
        for change, listed in ("ban", ["Ben"]), ("unban", ["Ana", "Ben"]):
            await hub.site.post(f"/api/operator/{change}", OPERATOR, account=1)
            await hub.wait(1.1)
            for path in "/api/teams", *(f"/api/leaderboard?{board}" for board in boards):
                assert sorted(await names(path)) == listed, path


async def test_a_name_is_unique_in_any_case_and_its_token_changes_the_team(hub):
    token = await hub.team(" Ana ")
    status, answer = await hub.call("POST", "/api/teams", json={"name": "ANA"})
    assert (status, answer["code"]) == (400, "name_taken")
    _, answer = await hub.call("POST", "/api/teams", json={"name": "<b>Anna", "token": token, "pace": True})
    assert (await hub.get("/api/teams/me", token)).items() >= {**answer, "format": "spec", "pace": True}.items()
    assert await hub.get("/api/teams") == {"teams": [{"name": "<b>Anna"}]}
    assert (await hub.call("POST", "/api/teams", json={"name": "Eve", "token": "wrong"}))[0] == 401


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "name"),
        ({"name": "a", "formt": "contest"}, "formt"),
        ({"name": ""}, "1 to 48"),
        ({"name": "x" * 49}, "1 to 48"),
        ({"name": "a", "format": "x"}, "format"),
    ],
)
async def test_a_bad_registration_names_its_cause(hub, body, cause):
    status, answer = await hub.call("POST", "/api/teams", json=body)
    assert (status, cause in answer["error"], await hub.get("/api/teams")) == (400, True, {"teams": []})


async def test_votes_choose_the_next_world_and_a_bot_flies_on_with_the_ids_that_it_has(hub):
    ana, ben = await hub.team("Ana"), await hub.team("Ben")
    fleet = (await hub.desert(ana))["transports"]
    await hub.call("POST", "/api/votes", ana, json={"world_id": "windy"})
    await hub.call("POST", "/api/votes", ana, json={"world_id": "contest"})
    answer = await hub.call("POST", "/api/votes", json={"world_id": "contest", "token": ben})
    assert answer == (200, {"world_id": "contest", "votes": 2, "total_votes": 2})
    assert (await hub.call("POST", "/api/votes", json={"world_id": "calm"}))[0] == 401
    assert (await hub.call("POST", "/api/votes", ana, json={"world_id": "moon"}))[1]["code"] == "unknown_world"
    await hub.finish_run()
    desert = await hub.desert(ana, push(fleet[0]))
    assert (desert["maxAccel"], desert["errors"]) == (10, [])
    worlds = await hub.get("/api/worlds")
    assert ([world["active"] for world in worlds["worlds"]], worlds["active"]["run_id"]) == ([False, False, True], 2)
    assert (await hub.get("/api/votes"))["total_votes"] == 0
    now, before = (await hub.get("/rounds/magcarp"))["rounds"]
    assert (now["status"], now["duration"], before["status"], before["endAt"]) == (
        "active",
        3300,
        "ended",
        now["startAt"],
    )


@pytest.mark.parametrize("hub", ["contest"], indirect=True)
async def test_a_pinned_arena_takes_no_votes_and_keeps_its_world(hub):
    assert (await hub.call("POST", "/api/votes", await hub.team("Ana"), json={"world_id": "calm"}))[0] == 400
    await hub.finish_run()
    assert [run["arena_name"] for run in (await hub.get("/api/runs"))["runs"]] == ["contest-2", "contest-1"]


@pytest.mark.parametrize("pin", ["contest", None])
async def test_pinning_or_editing_a_world_ends_the_restored_run(small_worlds, tmp_path, monkeypatch, pin):
    async with clocked(tmp_path) as hub:
        await hub.desert(await hub.team("Ana"))
    if pin:
        monkeypatch.setenv("GAMESERVER_MAGCARP_WORLD", pin)
    else:
        (tmp_path / "worlds.toml").write_text(WORLDS.replace("carpet_count = 2", "carpet_count = 3"))
    async with clocked(tmp_path) as hub:
        await hub.wait(0.2)
        assert [run["arena_name"] for run in (await hub.get("/api/runs"))["runs"]] == [f"{pin or 'calm'}-2", "calm-1"]


async def test_results_add_up_to_leaderboards_that_outlast_a_restart(small_worlds, tmp_path):
    async with clocked(tmp_path) as hub:
        ana, ben = await hub.team("Ana"), await hub.team("Ben")
        for gold in {ana: 500, ben: 100}, {ana: 10, ben: 300}, {ben: 200}:
            await play_run(hub, **gold)
    async with clocked(tmp_path) as hub:

        async def board(query, show=lambda team: team["total"]["gold"]):
            return [(team["name"], show(team)) for team in (await hub.get(f"/api/leaderboard?{query}"))["teams"]]

        assert await board("") == await board("scope=last_10") == [("Ben", 600), ("Ana", 510)]
        assert await board("scope=world&world=1") == [("Ana", 500), ("Ben", 100)]
        assert await board("scope=world&world=windy&period=hour") == [("Ben", 500), ("Ana", 10)]
        best = await board("", lambda team: (team["attempts"], team["top"]["gold"], team["best_run"]))
        assert best == [("Ben", (3, 300, 2)), ("Ana", (2, 500, 1))]
        assert await board("scope=run&run_id=2", lambda team: team["gold"]) == [("Ben", 300), ("Ana", 10)]
        await hub.desert(ana)
        assert await board("scope=run", lambda team: team["rank"]) == [("Ana", 1)]
        await hub.wait(0)
        hub.clock.now += 7200
        assert (await board("period=hour"), len(await board("period=day"))) == ([], 2)

        async def page(query):
            answer = await hub.get(f"/api/runs?{query}")
            return answer["total"], [run["id"] for run in answer["runs"]]

        pages = [await page(query) for query in ("limit=2", "limit=2&offset=1", "offset=3", "world=calm", "offset=9")]
        assert pages == [(4, [4, 3]), (4, [3, 2]), (4, [1]), (1, [1]), (4, [])]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/api/runs?limit=201", 400),
        ("/api/runs?offset=x", 400),
        ("/api/runs?world=9", 400),
        ("/api/teams/me", 401),
        ("/api/leaderboard?scope=world", 400),
        ("/api/leaderboard?scope=run&run_id=7", 404),
    ],
)
async def test_a_bad_query_is_refused(hub, path, status):
    assert (await hub.call("GET", path))[0] == status


async def test_the_openapi_file_is_served_and_has_exactly_the_routes(hub):
    async with hub.site.http.get(hub.site.url + "/api/magcarp/openapi.yaml") as reply:
        assert yaml.safe_load(await reply.text()) == OPENAPI
    routes = hub.core.plugins["magcarp"].game.routes(None)
    assert {(route.method, "/" + route.path.strip("/")) for route in routes} == {
        *OPERATIONS,
        ("GET", "/api/magcarp/openapi.yaml"),
    }
    token = await hub.team("Ana")
    # The tests of contests call the others.
    operations = [(method, path) for method, path in OPERATIONS if "contest" not in path and "operator" not in path]
    for method, path in operations:
        await hub.call(method, path, token, json={"world_id": 1} if "votes" in path else {"name": "Ben"})
    assert hub.called == {(*operation, 200) for operation in operations}


@pytest.mark.parametrize("change", [{"radius": 5.0}, {"colour": "gold"}])
def test_the_check_against_the_file_notices_a_float_or_a_stray_key(change):
    coin, schema = {"x": 1, "y": 1, "points": 1, "radius": 5}, Strict(resolved({"$ref": "#/components/schemas/Coin"}))
    schema.validate(coin)
    with pytest.raises(ValidationError):
        schema.validate(coin | change)


async def test_a_banned_teams_vote_does_not_count(small_worlds, tmp_path):
    async with clocked(tmp_path, operator_token=OPERATOR) as hub:
        ana, ben, cy = [await hub.team(name) for name in ("Ana", "Ben", "Cy")]
        for token, world in (ana, "contest"), (ben, "contest"), (cy, "windy"):
            await hub.call("POST", "/api/votes", token, json={"world_id": world})
        for account in 1, 2:
            await hub.site.post("/api/operator/ban", OPERATOR, account=account)
        votes = await hub.get("/api/votes", cy)
        assert (votes["total_votes"], votes["your_vote"]) == (1, "windy")
        assert (await hub.get("/api/votes", ana))["your_vote"] is None
        await hub.finish_run()
        assert (await hub.get("/api/worlds"))["active"]["world_id"] == "windy"
