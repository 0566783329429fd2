"""Nobody acts for another, reads a room from outside, or passes for the operator."""

import json

import pytest

from tests.hardening.tables import ROUTES
from tests.hardening.target import OPERATOR, PROXY


async def accounts_in(visitor, code):
    [room] = (await visitor.call("GET", f"/api/operator/status?find={code}", OPERATOR))[1]["rooms"]
    return [player["account"] for player in room["players"]]


async def test_a_move_is_its_senders_whatever_it_claims(visitor):
    ana, ben, namesake, fan = [await visitor.member(name) for name in ("ana", "ben", "ana", "fan")]
    code = await visitor.started("tictactoe", ana, ben)
    await fan.send("watch", code)
    claims = {"seat": 0, "name": "ana", "owner": "ana", "token": ana.token, "code": code}
    codes = [(await each.send("mark", {"cell": 4} | claims))["code"] for each in (ben, namesake, fan)]
    assert codes == ["not_your_turn", "not_in_room", "spectator"]
    assert (await namesake.send("join", claims))["code"] in ("already_started", "room_full")
    await ben.send("chat", {"msg": "I give up"} | claims)
    assert await ana.send("mark", 4) is None
    assert ana.last("chat") == {"msg": "I give up", "owner": "ben"}


async def test_a_second_handshake_does_not_change_who_a_socket_is(visitor):
    ana, ben = await visitor.member("ana"), await visitor.member("ben")
    await visitor.started("tictactoe", ana, ben)
    await ben.ws.send_str("40" + json.dumps({"token": ana.token}))
    assert (await ben.send("get_room"))["you"] == "ben"
    assert await ana.send("mark", 4) is None


async def test_a_team_steers_no_other_teams_carpet(visitor):
    async def move(token, *commands):
        how = {"headers": {"X-Auth-Token": token}, "json": {"transports": commands}}
        return (await visitor.call("POST", "/play/magcarp/player/move", **how))[1]

    owner, thief = await visitor.guest("owner"), await visitor.guest("thief")
    command = {"id": (await move(owner))["transports"][0]["id"], "acceleration": {"x": 1, "y": 0}}
    assert [len((await move(token, command))["errors"]) for token in (thief, owner)] == [1, 0]


async def test_an_outsider_and_one_who_left_hear_nothing_of_a_room(visitor):
    ana, ben, gone, neighbour, outsider = [await visitor.member(name) for name in ("ana", "ben", "cy", "di", "ed")]
    own, code = await visitor.lobby("gatovid", neighbour), await visitor.started("gatovid", ana, ben, gone)
    await gone.send("leave")
    for each in gone, neighbour, outsider:
        each.events.clear()
    assert await ana.send("chat", "secret") is await ana.send("pause_game", True) is None
    for each in gone, outsider:
        for event in "get_room", "get_actions", "get_udp_ticket":
            assert (await each.send(event, {"code": code}))["code"] == "not_in_room"
    assert (await neighbour.send("get_room", {"code": code}))["code"] == own
    assert gone.events == neighbour.events == outsider.events == []
    assert (await visitor.call("POST", f"/api/visualizer/move?room={code}"))[0] == 404


async def test_no_public_route_names_a_private_room(target, visitor):
    token, read = await visitor.guest(), 0
    await visitor.started("tictactoe", await visitor.member("Hidden Ana"), await visitor.member())
    for method, path in ROUTES:
        if method == "GET" and not path.startswith("/data/"):  # those sign out, too
            headers = {"Authorization": f"Bearer {token}"}
            status, body = await visitor.fetch(method, path.replace("{game}", "tally"), headers=headers)
            assert f'"{target.code}"'.encode() not in body and b"Hidden Ana" not in body, path
            read += status == 200
    assert read > 15


@pytest.mark.parametrize("route", [route for route in ROUTES if route[1].startswith("/api/operator")], ids=" ".join)
async def test_only_the_operators_token_opens_an_operators_route(target, visit, route):
    method, path, visitor = route[0], route[1].format(id=0), visit()
    body = {"code": target.code, "account": (await accounts_in(visitor, target.code))[0]}
    tokens = await visitor.guest("operator"), OPERATOR[:-1], OPERATOR + "x", OPERATOR.upper(), "é", ""
    attempts = [{"Authorization": f"Bearer {token}"} for token in tokens]
    attempts += [{}, {"X-Auth-Token": OPERATOR}, {"X-Forwarded-For": "127.0.0.1", "X-Gameserver-Relay": " 127.0.0.1"}]
    before = target.stored()
    for caller in visitor, visit(PROXY), visit("127.0.0.1"):
        for headers in attempts:
            assert (await caller.call(method, path, headers=headers, json=body))[0] == 401
    assert target.stored() == before
    # The route is there, as it has refused the others. What it is about, such as a tournament or a contest, may not be.
    assert (await visitor.call(method, path, OPERATOR, json={}))[0] in (200, 400, 404)


async def test_the_operators_token_is_no_players(visitor):
    assert (await visitor.call("GET", "/api/me", OPERATOR))[0] == 401
