import asyncio
import json
from unittest.mock import patch

import pytest

from games.magcarp.http.snapshots import Snapshots
from tests.games.magcarp.calls import MOVE, clocked, push
from tests.support.live import eventually


@pytest.fixture
async def token(hub):
    return await hub.team("Ana")


@pytest.fixture
async def fleet(hub, token):
    return (await hub.desert(token))["transports"]


async def thrusts(hub, token, room=None):
    await hub.wait(0.2)
    return [carpet["selfAcceleration"]["x"] for carpet in (await hub.desert(token, room=room))["transports"]]


@pytest.mark.parametrize("token", [None, " ", "nonsense"])
async def test_a_missing_or_unknown_token_gets_401(hub, token):
    assert await hub.move(token) == (401, {"error": "unauthorized", "errCode": 14})
    assert hub.arena.state.teams == []


async def test_the_sixth_request_in_a_sliding_second_is_refused_before_a_snapshot_is_built(hub, token):
    for _ in range(5):
        await hub.desert(token)
        await hub.wait(0.1)
    with patch.object(Snapshots, "body", side_effect=AssertionError):
        for _ in range(5):
            status, answer = await hub.move(token)
            assert (status, answer["errCode"]) == (429, 24) and "5 requests per second" in answer["error"]
            await hub.wait(0.1)
    await hub.get("/rounds/magcarp", token)
    assert [(await hub.move(token))[0] for _ in range(2)] == [200, 429]
    assert (await hub.move(await hub.team("Ben")))[0] == 200


async def test_one_batch_counts_in_a_tick_and_one_with_nothing_valid_does_not(hub, token, fleet):
    await hub.desert(token, {"id": "another's", "acceleration": {"x": 1, "y": 1}})
    await hub.desert(token, push(fleet[0], 3))
    assert await hub.move(token, push(fleet[1], 4)) == (
        429,
        {"error": "rate limit exceeded: 1 command per tick", "errCode": 24},
    )
    assert await thrusts(hub, token) == [3, 0]


async def test_a_paced_team_waits_in_place_of_a_429_but_only_with_one_request(hub):
    token = await hub.team("Ana", pace=True)
    fleet = (await hub.desert(token))["transports"]
    await hub.desert(token, push(fleet[0], 3))
    early = [asyncio.create_task(hub.move(token, push(fleet[1], 4))) for _ in range(2)]
    [refused], [held] = await asyncio.wait(early, return_when=asyncio.FIRST_COMPLETED)
    assert refused.result()[0] == 429
    assert await thrusts(hub, token) == [3, 0]
    assert (await held)[0] == 200
    sixth = asyncio.create_task(hub.desert(token))
    assert not (await asyncio.wait([sixth], timeout=0.1))[0]
    await hub.wait(1)
    assert [carpet["selfAcceleration"]["x"] for carpet in (await sixth)["transports"]] == [3, 4]


@pytest.mark.parametrize(
    "fault",
    [
        '{"id": "stranger"}',
        '{"id": "ID", "acceleration": {"x": NaN, "y": 0}}',
        '{"id": "ID", "acceleration": {"x": 1e999, "y": 0}}',
        '{"id": "ID", "acceleration": {"x": 1%s, "y": 0}}' % ("0" * 400),
        '{"id": "ID", "acceleration": {"x": "1", "y": 0}}',
        '{"id": "ID", "acceleration": {"x": 1}}',
        '{"id": "\\ud800"}',
        '{"id": "ID", "activeShield": true}',
        "null",
    ],
)
async def test_one_carpets_problem_goes_to_errors_and_the_other_command_applies(hub, token, fleet, fault):
    body = f'{{"transports": [{fault.replace("ID", fleet[0]["id"])}, {json.dumps(push(fleet[1], 1.7e308))}]}}'
    status, answer = await hub.call("POST", MOVE, token, data=body)
    assert (status, [line.split()[0] for line in answer["errors"]]) == (200, ["transport"])
    assert await thrusts(hub, token) == [0, 40]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b"[]", 400),
        (b'{"transports": 3}', 400),
        (b"\xff\xfe\xfd", 400),
        (b"[" * 100_000, 400),
        (json.dumps({"transports": [{"id": "a"}] * 101}).encode(), 400),
        (b" " * 300_000, 413),
    ],
    ids=range(7),
)
async def test_a_body_that_is_no_batch_is_refused_and_creates_no_fleet(hub, token, body, status):
    answer = await hub.call("POST", MOVE, token, data=body)
    assert (answer[0], answer[1]["errCode"], hub.arena.state.teams) == (status, 22, [])


def request(token, body=b"", path=MOVE, headers=""):
    length = "" if "chunked" in headers or body is None else f"Content-Length: {len(body)}\r\n"
    return f"POST {path} HTTP/1.1\r\nHost: x\r\nX-Auth-Token: {token} \r\n{headers}{length}\r\n".encode() + (
        body or b""
    )


@pytest.mark.parametrize("body", [None, b"", b"null", b"{}", b'{"transports": null}', b'{"transport": [{"id": "a"}]}'])
async def test_the_ways_in_which_bots_only_look(hub, token, body):
    status, answer = await hub.wire(request(token, body))
    assert (status, len(answer["transports"]), answer["errors"]) == ("HTTP/1.1 200 OK", 2, [])


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"headers": "Content-Type: text/plain\r\n"},
        {"headers": "Content-Type: application/json\r\nContent-Type: application/json; charset=utf-8\r\n"},
        {"headers": "Transfer-Encoding: chunked\r\n"},
        {"headers": "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAEAAEAAAAIAAAAB\r\n"},
        {"path": "/" + MOVE},
        {"path": MOVE + "/"},
    ],
    ids=str,
)
async def test_the_ways_in_which_bots_command(hub, token, fleet, form):
    commands = [push(fleet[0], 2) | {"attack": None, "activeShield": True}, push(fleet[1], 4000)]
    body = json.dumps({"transports": commands}).encode()
    if "chunked" in str(form):
        body = b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in (body[:9], body[9:], b""))
    assert (await hub.wire(request(token, body, **form)))[0] == "HTTP/1.1 200 OK"
    assert await thrusts(hub, token) == [2, 40]


@pytest.mark.parametrize("path", ["//rounds/magcarp", "/rounds/magcarp/"])
async def test_rounds_answers_to_sloppy_paths(hub, path):
    status, answer = await hub.wire(f"GET {path} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
    assert (status, answer["rounds"][0]["status"]) == ("HTTP/1.1 200 OK", "active")


@pytest.mark.parametrize(
    ("accepted", "encoding"),
    [("gzip", "gzip"), ("br, GZIP;q=0.5", "gzip"), ("*", "gzip"), ("gzip;q=0.0, *", None), ("identity", None)],
)
async def test_gzip_is_sent_only_when_accepted(hub, token, accepted, encoding):
    headers = {"X-Auth-Token": token, "Accept-Encoding": accepted}
    async with hub.site.http.post(hub.site.url + MOVE, headers=headers) as reply:
        assert (reply.headers.get("Content-Encoding"), (await reply.json())["name"]) == (encoding, "Ana")


@pytest.mark.parametrize("hub", ["windy", "contest"], indirect=True)
async def test_the_two_formats_show_one_world_in_their_own_numbers(hub):
    tokens = [await hub.team(form, format=form) for form in ("spec", "contest")]
    for token in tokens:
        await hub.desert(token, push((await hub.desert(token))["transports"][0], 1 / 3))
    carpets = hub.arena.state.carpets
    carpets.position[:] = [(60.4 + 30 * number, 200.6) for number in range(len(carpets.position))]
    hub.arena.state.anomalies.position[:] = -70.3
    await hub.wait(0.2)
    spec, contest = [await hub.desert(token) for token in tokens]
    assert spec["transports"][0]["x"] == carpets.position[0, 0]
    assert [enemy["id"] for enemy in spec["enemies"]] == [carpet["id"] for carpet in contest["transports"]]
    for key in "transports", "enemies", "anomalies":
        for thing in contest[key]:
            assert (type(thing["x"]), type(thing["y"]), "id" in thing) == (int, int, key != "enemies")
            assert thing["velocity"]["x"] == round(thing["velocity"]["x"], 2)
    assert contest["enemies"][0]["x"] == round(spec["transports"][0]["x"])
    assert contest["transports"][0]["selfAcceleration"]["x"] == pytest.approx(1 / 3, abs=1e-12)


@pytest.mark.parametrize("hub", ["windy"], indirect=True)
async def test_a_fleet_that_is_gone_for_good_stays_listed_and_cannot_command(hub, token, fleet):
    hub.arena.state.carpets.position[:] = -50
    await hub.wait(0.2)
    assert {(c["status"], c["health"]) for c in (await hub.desert(token))["transports"]} == {("dead", 0)}
    assert await hub.move(token, push(fleet[0])) == (400, {"error": "player_destroyed", "errCode": 22})


async def test_a_watcher_needs_no_token_gets_no_fleet_and_cannot_command(hub, fleet):
    await hub.wait(0.2)
    status, seen = await hub.call("POST", "/api/visualizer/move")
    assert (status, seen["transports"], len(seen["enemies"]), len(seen["bounties"])) == (200, [], 2, 20)
    status, answer = await hub.call("POST", "/api/visualizer/move", json={"transports": [push(fleet[0])]})
    assert (status, answer["errCode"], len(hub.arena.state.teams)) == (403, 26, 1)
    statuses = [(await hub.call("POST", "/api/visualizer/move"))[0] for _ in range(29)]
    assert statuses == [200] * 28 + [429]


async def test_a_socket_player_an_http_bot_and_the_built_in_bot_share_a_private_room(hub, token):
    leader = await hub.site.player("Lea")
    assert await leader.refused("create_game", {"game": "magcarp", "options": {"world": "moon"}}) == "bad_options"
    await leader.ok("create_game", {"game": "magcarp", "options": {"seconds": 3}})
    code = (await leader.take("create_game"))["code"]
    waiting = {"error": "session is not active", "errCode": 22, "status": "not started"}
    assert await hub.move(token, room=code) == (400, waiting)
    await leader.ok("add_bot")
    await leader.ok("start_game")
    await hub.desert(token, push((await hub.desert(token, room=code.lower()))["transports"][0], 3), room=code)
    assert await thrusts(hub, token, code) == [3, 0]
    await leader.take("snapshot")
    [mine, _] = [key for key, entity in leader.entities.items() if entity["kind"] == "carpet" and entity["owner"] == 0]
    assert await leader.refused("input", {"seq": 1, "transports": [push({"id": "other"})]}) == "not_your_carpet"
    await leader.ok("input", {"seq": 1, "transports": [push({"id": mine}, 5)]})
    await hub.wait(0.2)
    await eventually(lambda: leader.last("snapshot")["seq"] == 1)
    carpets = [entity for entity in leader.entities.values() if entity["kind"] == "carpet"]
    assert [carpet["ax"] for carpet in carpets[:4]] == [5, 0, 3, 0] and carpets[4]["ax"]
    assert len((await hub.desert(token, room=code))["enemies"]) == 4
    await hub.wait(3)
    assert (await leader.take("game_ended"))["leaderboard"].keys() == {"Lea", "Ana", "Bot 1"}
    assert (await hub.move(token, room=code))[1]["error"] == "session is not active"
    assert (hub.arena.state.teams, (await hub.get("/api/leaderboard"))["teams"]) == ([], [])


async def test_a_code_of_no_magcarp_room_gets_404(hub, token):
    other = await hub.site.match("nim", await hub.site.player("a"), await hub.site.player("b"))
    for code in other, "0000":
        assert await hub.move(token, room=code) == (404, {"error": "realm not found", "errCode": 11})


async def test_after_a_restart_a_bot_is_told_why_its_private_room_stands_still(small_worlds, tmp_path):
    async with clocked(tmp_path) as hub:
        token, code = await hub.team("Ana"), await hub.site.match("magcarp", await hub.site.player("Lea"))
        [carpet, _] = (await hub.desert(token, room=code))["transports"]
    async with clocked(tmp_path) as hub:
        for thrust in 1, 2:
            assert "stands still" in (await hub.desert(token, push(carpet, thrust), room=code))["errors"][0]
        await hub.wait(59)
        await hub.desert(token, room=code)
        await hub.wait(1)
        assert await thrusts(hub, token, code) == [2, 0]


async def test_a_socket_and_a_bot_see_the_same_coins_as_they_come_and_go(hub, token, fleet):
    watcher = await hub.site.player("watcher")
    await watcher.ok("watch", hub.core.hub.standing_codes()["magcarp"])
    for slot in range(4):
        await watcher.ok("confirm", watcher.last("snapshot")["tick"])
        hub.arena.state.carpets.position[0] = hub.arena.state.coins.position[slot]
        await hub.wait(0.2)
        await eventually(lambda: watcher.last("snapshot")["tick"] == hub.arena.counters.tick)
        coins = {(coin["x"], coin["y"], coin["points"]) for coin in (await hub.desert(token))["bounties"]}
        assert {(e["x"], e["y"], e["value"]) for e in watcher.entities.values() if e["kind"] == "coin"} == coins
        assert list(watcher.last("snapshot")["entities"].values()).count(None) == 1
