"""A room's routes on a real server."""

import asyncio

import msgspec

from gameserver.adapters.protocol2.messages import Document
from gameserver.transports.play_bodies import EVENT_BODIES
from tests.support.callers import Caller, callers, match
from tests.support.live import NIM, eventually, serving

OWN_ROUTES = """
from aiohttp import web
from games.tictactoe import TicTacToe
from gameserver import Rejected

class Older(TicTacToe):
    name = "older"

    def routes(self, host):
        async def own(request):
            return web.json_response({"own": request.path})

        async def refuse(request):
            raise Rejected("guest")

        return [web.get("/api/rooms/{number}", own), web.post("/api/rooms/{number}/rate", refuse)]
"""


async def test_a_match_is_played_and_watched_and_each_answer_is_a_whole_document(site):
    ana, ben, eve = await callers(site, site, site)
    document = await match(ana, ben)
    code = document["room"]
    moved = await ana.act(document)
    assert moved["view"]["stones"] == document["view"]["stones"] - 3
    assert (await ana.act(document))["view"] == moved["view"]
    seen = [await eve.ok("GET", f"rooms/{code.lower()}"), *[await eve.tell(e, code) for e in ("watch", "unwatch")]]
    assert [(each["you"], each["view"], each["gone"]) for each in seen] == [(None, moved["view"], None)] * 3
    while (document := await ana.ok("GET", f"rooms/{code}"))["phase"] == "playing":
        mover = [ana, ben][document["to_act"][0]]
        msgspec.convert(await mover.act(await mover.tell("get_actions", code)), Document)
    assert sorted(line["place"] for line in document["result"]) == [1, 2]
    assert (await ben.tell("leave", code))["gone"] == "left"
    assert list(site.server.core.roster) == []


async def test_after_each_event_of_a_match_and_its_rematch_the_routes_give_what_the_socket_has_merged(site):
    ana, ben = sockets = [await site.socket(name) for name in ("ana", "ben")]
    code = await ana.lobby("nim", ben)

    async def tell(socket, event, **fields):
        answer = await Caller(site, socket.token).tell(event, code, **fields)
        for each in sockets:
            whole = await each.agrees(code) | {"now": 0}
            assert await Caller(site, each.token).ok("GET", f"rooms/{code}") | {"now": 0} == whole
        assert answer | {"now": 0, "chat": []} == socket.rooms[code] | {"now": 0, "chat": []}

    await tell(ben, "ready", ready=True)
    await tell(ben, "chat", text="hi")
    await tell(ana, "start_game")
    for paused in True, False:
        await tell(ben, "pause_game", paused=paused)
    while ana.rooms[code]["phase"] == "playing":
        mover = sockets[ana.rooms[code]["to_act"][0]]
        await tell(mover, "act", prompt=mover.rooms[code]["prompt"], action=mover.rooms[code]["actions"][-1])
    for socket in sockets:
        await tell(socket, "rematch")
    assert ana.rooms[code]["phase"] == "playing"


async def test_a_body_may_be_empty_or_called_a_form_and_a_bad_one_is_refused_with_its_cause(site):
    [ana] = await callers(site)
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    _, document = await ana.call("POST", "rooms", data='{"game": "nim"}', headers=form)
    room = f"rooms/{document['room']}"
    assert len((await ana.ok("POST", f"{room}/add_bot"))["seats"]) == 2
    assert (await ana.ok("POST", f"{room}/ready", ready=True, room=document["room"]))["seats"][0]["ready"]
    for body, cause in [
        ('{"ready": 1}', "$.ready"),
        ('{"ready": true, "x": 1}', "`x`"),
        ('{"ready": true, "room": "AAAA"}', "`room`"),
        ("[]", "object"),
        ("{", "truncated"),
    ]:
        status, refusal = await ana.call("POST", f"{room}/ready", data=body)
        assert status == 400 and cause in refusal["fields"]["cause"], refusal
    assert await ana.refused("POST", f"{room}/create_game") == (400, "unknown_event")
    assert await ana.refused("POST", "rooms", game="magcarp") == (400, "turns_only")
    assert EVENT_BODIES["act"].__struct_fields__ == ("action", "prompt", "match", "id")


async def test_the_middleware_refuses_as_protocol_2_does_on_these_routes_alone(site):
    nobody = Caller(site, "wrong")
    assert await nobody.refused("GET", "rooms/AAAA") == (401, "unauthorized")
    assert await nobody.refused("PUT", "rooms") == (405, "bad_method")
    assert await nobody.refused("GET", "rooms/AAAA/act/now") == (404, "not_found")
    assert await nobody.refused("POST", "rooms", game="x" * 300_000) == (413, "too_large")
    assert (await nobody.call("GET", "me"))[1].keys() == {"error", "code"}


async def test_wrong_codes_use_up_the_allowance_of_sockets_and_keep_nobody_from_their_own_room(site):
    ana, ben = await callers(site, site)
    own, other = [(await each.ok("POST", "rooms"))["room"] for each in (ana, ben)]
    site.server.core.limits.wrong_codes.by_account._clock = lambda: 0
    refusals = [await ana.refused(*each) for each in [("GET", "rooms/0000"), ("POST", "rooms/0000/leave")] * 31]
    assert refusals == [(400, "unknown_room")] * 60 + [(429, "rate_limited")] * 2
    assert await ana.refused("GET", f"rooms/{other}") == (429, "rate_limited")
    assert await (await site.player("ana", ana.token)).refused("join", other) == "rate_limited"
    assert (await ana.ok("GET", f"rooms/{own}"))["you"] == 0


async def test_a_caller_who_hangs_up_leaves_no_session(site):
    [ana], core = await callers(site), site.server.core
    _, writer = await asyncio.open_connection(*site.url.removeprefix("http://").split(":"))
    writer.write(f"POST /api/rooms HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ana.token}\r\n\r\n".encode())
    writer.close()
    await eventually(lambda: core.hub.rooms_of(1) and not list(core.roster))


async def test_a_games_own_route_wins_with_a_warning(tmp_path, caplog):
    (tmp_path / "older.py").write_text(OWN_ROUTES)
    async with serving(tmp_path, game_files=[NIM, tmp_path / "older.py"]) as site:
        [ana] = await callers(site)
        code = (await ana.ok("POST", "rooms", game="older"))["room"]
        assert await ana.ok("GET", f"rooms/{code}") == {"own": f"/api/rooms/{code}"}
        assert (await ana.call("POST", f"rooms/{code}/rate"))[1].keys() == {"error", "code"}
        assert (await ana.tell("get_room", code))["game"] == "older"
    assert [message for message in caplog.messages if "in place of" in message] == [
        "The route GET /api/rooms/{number} of older is served in place of the core's GET /api/rooms/{code}",
        "The route POST /api/rooms/{number}/rate of older is served in place of the core's "
        "POST /api/rooms/{code}/{event}",
    ]
