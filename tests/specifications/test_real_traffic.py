"""A tour of every route and event on a real server. All that travels fits the files, and all they describe occurs."""

import asyncio
import json

import pytest

from gameserver.netcode.replica import read_header
from gameserver.rooms.timing import Timing
from tests.back_end.receiver import SECRET
from tests.specifications.described import OPERATIONS, events_of, route_of, validate, validate_message
from tests.support.databases import refuse_inserts, rows
from tests.support.issuer import WITH_SECRET, signed
from tests.support.live import ROOT, free_port, serving
from tests.support.protocol2 import merged

OPERATOR = "operator-token-for-tests"
RACE = {"game": "relayrace"}
RUN = {"event": "run", "pace": 1}


def touring(folder):
    games = [ROOT / "tests/support/relay_race.py", ROOT / "tests/support/pot.py", ROOT / "tests/support/hideout.py"]
    timing = Timing(bot=0, search=0)
    secrets = WITH_SECRET | {"operator_token": OPERATOR}
    secrets |= {"webhook_url": f"http://127.0.0.1:{free_port()}", "webhook_secret": SECRET}
    return serving(folder, game_files=games, udp_port=0, rate_limits=False, timing=timing, **secrets)


class Routes:
    """`answered` has the routes that have succeeded."""

    def __init__(self, site):
        self.site, self.answered = site, set()

    async def call(self, request, token=None, /, status=200, body=None, **fields):
        method, url = request.split()
        route = route_of(method, url)
        operation = OPERATIONS[route]
        if status == 200 and "requestBody" in operation:
            validate(fields, operation["requestBody"]["content"]["application/json"]["schema"], of_events=False)
        assert token is not None or status == 401 or {} in operation["security"]
        how = {"headers": {"Authorization": f"Bearer {token}"} if token else {}, "json": fields or None, "data": body}
        async with self.site.http.request(method, self.site.url + url, **how) as reply:
            assert reply.status == status, await reply.text()
            received = await reply.read()
        response = operation["responses"].get(str(status), operation["responses"]["default"])
        [(media_type, content)] = response["content"].items()
        assert media_type in (reply.content_type, "*/*")
        if status == 200:
            self.answered.add(route)
        if media_type != "application/json":
            return received
        validate(answer := json.loads(received), content["schema"], of_events=False)
        return answer


async def tour_accounts(call):
    login = {"email": "ana@example.com", "password": "secret-1"}
    await call("POST /api/accounts", name="ana", **login)
    await call("POST /api/accounts", status=400, name="ana", **login)
    token = (await call("POST /api/login", **login))["token"]
    await call("GET /api/me", token)
    await call("GET /api/me/ratings", token)
    await call("POST /api/me/name", token, name="anna")
    await call("POST /api/me/password", token, password=login["password"], new_password="another")
    await call("POST /api/me/upgrade", token, status=400, name="ana", **login)
    await call("POST /api/logout", token)
    token = (await call("POST /api/guests", name="eve"))["token"]
    await call("POST /api/me/upgrade", token, name="eve", email="eve@example.com", password="secret-1")
    await call("POST /api/me/delete", token, password="secret-1")
    await call("GET /api/me", status=401)
    await call("GET /api/sign-in")
    await call("POST /api/login/jwt", status=401, token=signed(aud="shop"))
    await call("GET /api/me", (await call("POST /api/login/jwt", token=signed()))["token"])


async def tour_private_room(call, ana, ben):
    code = (await call("POST /api/rooms", ana, **RACE))["room"]
    room = f"POST /api/rooms/{code}"
    await call(f"{room}/watch", ben)
    await call(f"{room}/unwatch", ben)
    await call(f"{room}/join", ben, loadout={"motto": "Onward"})
    await call(f"{room}/start_game", ben, status=400)
    bot = (await call(f"{room}/add_bot", ana))["seats"][2]
    await call(f"{room}/kick", ana, name=bot["name"])
    await call(f"{room}/set_options", ana, options={"laps": 1})
    await call(f"{room}/set_loadout", ana, loadout={"gears": [1]})
    await call(f"{room}/set_team", ana, team=1)
    for searching in True, False:
        await call(f"{room}/search_together", ana, searching=searching)
    await call(f"{room}/ready", ben, ready=True)
    await call(f"{room}/chat", ben, text="Good luck")
    prompt = (await call(f"{room}/start_game", ana))["prompt"]
    for paused in True, False:
        await call(f"{room}/pause_game", ben, paused=paused)
    await call(f"{room}/get_room", ben)
    await call(f"{room}/get_actions", ana)
    assert (await call("GET /api/me/rooms", ana))["rooms"]
    assert (await call("GET /api/me/turns?wait=0", ana))["turns"]
    assert (await call("GET /api/operator/status", OPERATOR))["rooms"]
    match = (await call(f"{room}/act", ana, prompt=prompt, action=RUN))["match"]
    assert (await call(f"GET /api/rooms/{code}", ben))["result"]
    await call(f"{room}/rematch", ana)
    await call(f"{room}/leave", ben)
    assert (await call("GET /api/replays?limit=5", ana))["replays"]
    await call(f"GET /api/replays/{match}", ana)
    await call(f"GET /api/replays/{match}/view?step=1", ana)


async def tour_recording(call, site):
    player = await site.socket("scout")
    code = (await player.ok("create_game", {"game": "hideout", "options": {"ticks": 1}}))["room"]
    await player.tell("start_game", code)
    match = (await player.sees(code, phase="finished"))["match"]
    assert (await call("GET /api/recordings?game=hideout", player.token))["recordings"]
    await call(f"GET /api/recordings/{match}")
    await call(f"GET /api/recordings/{match}/download?part=1")


async def tour_public_match(call, site):
    await call("POST /api/search", (searcher := await site.guest()), **RACE)
    await call("GET /api/search", searcher)
    await call("DELETE /api/search", searcher)
    tokens = [await site.account(name) for name in ("cy", "di")]
    for token in tokens:
        await call("POST /api/search", token, game="tictactoe")
    while not (await call("GET /api/games/tictactoe/leaderboard"))["players"]:
        for token in tokens:
            for turn in (await call("GET /api/me/turns?wait=0.01", token))["turns"]:
                if turn["prompt"]:
                    await call(
                        f"POST /api/rooms/{turn['room']}/act", token, prompt=turn["prompt"], action=turn["actions"][0]
                    )


async def tour_operator(call, token):
    await call("POST /api/operator/database/backup", OPERATOR)
    for path in "games", "settings", "database":
        await call(f"GET /api/operator/{path}", OPERATOR)
    code = (await call("POST /api/rooms", token, **RACE))["room"]
    [room] = (await call(f"GET /api/operator/status?find={code}", OPERATOR))["rooms"]
    await call("POST /api/operator/close", OPERATOR, code=(await call("POST /api/rooms", token, **RACE))["room"])
    account = room["players"][0]["account"]
    await tour_moderation(call, token, code, account)
    await call("POST /api/operator/remove", OPERATOR, account=account)
    await call("POST /api/operator/ban", OPERATOR, account=account)
    assert (await call("GET /api/operator/status", OPERATOR))["banned"]
    await call("POST /api/operator/unban", OPERATOR, account=account)


async def tour_moderation(call, token, code, account):
    other = (await call("POST /api/guests", name="rude"))["token"]
    await call(f"POST /api/rooms/{code}/join", other)
    await call(f"POST /api/rooms/{code}/chat", other, text="Boo")
    await call("POST /api/reports", token, room=code, name="rude", reason="Rude")
    [report] = (await call("GET /api/operator/reports", OPERATOR))["reports"]
    await call("POST /api/operator/reports/close", OPERATOR, report=report["id"])
    await call("POST /api/operator/mute", OPERATOR, account=account, reason="Rude", seconds=60)
    await call("POST /api/operator/announcement", OPERATOR, text="Hello")
    assert len((await call("GET /api/notices", token))["notices"]) == 2
    for path in "accounts", "announcement", "log":
        await call(f"GET /api/operator/{path}", OPERATOR)
    await call("POST /api/operator/announcement/withdraw", OPERATOR)
    await call("POST /api/operator/unmute", OPERATOR, account=account)


async def tour_back_end(call, database):
    opened = await call("POST /api/operator/rooms", OPERATOR, game="pot", seats=[{"account": 1}], wait_seconds=0)
    version = (await call("GET /api/operator/profile?game=pot&account=1", OPERATOR))["version"]
    await call("POST /api/operator/profile", OPERATOR, game="pot", account=1, version=version, profile={"chips": 5})
    assert (await call("GET /api/operator/webhooks", OPERATOR))["owed"]
    await call("POST /api/operator/webhooks/resend", OPERATOR, id=None)
    mend = refuse_inserts(database, "journal", int(opened["match"], 16))
    await call("POST /api/operator/close", OPERATOR, status=400, code=opened["room"])
    assert (await call("GET /api/operator/set-aside", OPERATOR))["rooms"]
    await call("POST /api/operator/set-aside/retry", OPERATOR, code=opened["room"])
    await call("POST /api/operator/close", OPERATOR, status=400, code=opened["room"])
    rows(database, mend)
    await call("POST /api/operator/set-aside/close", OPERATOR, code=opened["room"])


async def tour_tournament(call, *tokens):
    made = await call("POST /api/operator/tournaments", OPERATOR, game="tictactoe", name="Cup", format="round_robin")
    path = f"tournaments/{made['id']}"
    for token in tokens:
        await call(f"POST /api/{path}/join", token)
    await call(f"POST /api/operator/{path}/start", OPERATOR)
    assert (await call("GET /api/tournaments?phase=playing"))["tournaments"]
    [own] = (await call("GET /api/me/tournaments", tokens[0]))["tournaments"]
    assert (await call(f"GET /api/{path}"))["rounds"]
    await call(f"POST /api/{path}/withdraw", tokens[0])
    await call(f"POST /api/operator/{path}/remove", OPERATOR, account=own["account"])
    await call(f"POST /api/operator/{path}/cancel", OPERATOR)


async def tour_browser(routes):
    for (method, path), operation in OPERATIONS.items():
        if operation["tags"] == ["server"] or operation["operationId"].startswith("page"):
            await routes.call(f"{method} {path.format(code='K7QF', id='1', game='magcarp', page='runs')}")
    await routes.call("GET /static/index.html")
    await routes.call("GET /games/tictactoe/view.js")
    poll = "/socket.io/?EIO=4&transport=polling"
    sid = json.loads((await routes.call(f"GET {poll}"))[1:])["sid"]
    await routes.call(f"POST {poll}&sid={sid}", body="3")


async def test_every_route_answers_as_the_openapi_file_says(tmp_path):
    async with touring(tmp_path) as site:
        routes = Routes(site)
        ana, ben = [(await routes.call("POST /api/guests", name=name))["token"] for name in ("Ana", "Ben")]
        await tour_accounts(routes.call)
        await tour_private_room(routes.call, ana, ben)
        await tour_recording(routes.call, site)
        await tour_public_match(routes.call, site)
        await tour_operator(routes.call, ben)
        await tour_back_end(routes.call, f"sqlite:///{tmp_path}/test.db")
        await tour_tournament(routes.call, *[await site.guest() for _ in range(4)])
        await tour_browser(routes)
    assert routes.answered == OPERATIONS.keys()


class Events:
    """Opens sockets of one protocol. `succeeded` has the events that were not refused."""

    def __init__(self, site, protocol):
        self.site, self.protocol, self.sockets, self.succeeded = site, protocol, [], set()

    async def connect(self, token=None):
        raw = await self.site.raw()
        raw.token = token or await self.site.guest(f"p{len(self.sockets)}")
        auth = {"token": raw.token} | ({"protocol": 2} if self.protocol == 2 else {})
        await raw.ws.send_str("40" + json.dumps(auth))
        self._note("connect", auth, json.loads((await raw.read())[2:]))
        self.sockets.append(raw)
        return raw

    async def send(self, raw, event, argument=None, refusal=None):
        answer = await raw.send(event, argument)
        assert (answer["code"] if answer and "error" in answer else None) == refusal, answer
        # In protocol 1, each action of a game is an event of its own.
        channel = "action" if event in ("run", "cheer") else event
        if refusal is None:
            self._note(channel, argument, answer)
        else:
            validate_message(f"protocol{self.protocol}_receive_{channel}_reply", answer)
        return answer

    def _note(self, event, argument, answer):
        validate_message(f"protocol{self.protocol}_receive_{event}", argument)
        validate_message(f"protocol{self.protocol}_receive_{event}_reply", answer)
        self.succeeded.add(event)


async def heard(raw, event):
    while not raw.seen(event):
        assert await raw.read() is not None
    return raw.last(event)


async def tour_realtime(events):
    raw, send = await events.connect(), events.send
    created = await send(raw, "create_game", {"game": "livepot"})
    await send(raw, "start_game", created)
    await send(raw, "input", {"seq": 1, "bet": 1})
    await send(raw, "input", {"seq": "one"}, refusal="bad_argument")
    await send(raw, "confirm", read_header(await heard(raw, "snapshot")).tick)
    await send(raw, "ping", 1.5)
    await heard(raw, "pong")
    await send(raw, "get_udp_ticket")


async def tour_protocol_1(events):
    ana, ben, fan = [await events.connect() for _ in range(3)]
    send = events.send
    await send(ana, "search_game", RACE)
    await send(ana, "stop_searching")
    await send(ana, "create_game", RACE)
    code = ana.last("create_game")["code"]
    await send(ben, "join", code)
    await send(fan, "watch", {"code": code})
    await send(ana, "start_game")
    await send(ben, "chat", "Good luck")
    for paused in True, False:
        await send(ben, "pause_game", paused)
    await send(ana, "get_room")
    await send(ana, "get_actions")
    await send(ben, "cheer", "Go")
    await send(ben, "run", {"pace": 1}, refusal="not_your_turn")
    await send(ana, "run", {"pace": 1})
    await send(ben := await events.connect(ben.token), "join", code)
    await send(ben, "run", {"pace": 1})
    await send(fan, "leave")
    await send(fan, "create_game", RACE)
    await send(fan, "add_bot")
    await send(heir := await events.connect(), "join", code := fan.last("create_game")["code"])
    await send(fan, "leave")
    await events.site.post("/api/operator/close", OPERATOR, code=code)
    for raw in heir, fan:
        await send(raw, "search_game", {"game": "tictactoe"})
    await heard(fan, "found_game")


def document_of(raw):
    document = None
    for change in raw.seen("room"):
        document = merged(document, change)
    return document


async def tour_protocol_2(events):
    ana, ben, fan = [await events.connect() for _ in range(3)]
    send = events.send
    await send(ana, "search_game", RACE)
    await send(twin := await events.connect(ana.token), "search_game", RACE)
    await send(twin, "stop_searching")
    room = await send(ana, "create_game", RACE)
    await send(ben, "join", room)
    await send(fan, "watch", room)
    await send(ana, "add_bot", room)
    await send(ana, "kick", room | {"name": document_of(ana)["seats"][2]["name"]})
    await send(ana, "set_options", room | {"options": {"laps": 2}})
    await send(ana, "set_loadout", room | {"loadout": {"motto": "Onward"}})
    await send(ana, "set_team", room | {"team": 1})
    for searching in True, False:
        await send(ana, "search_together", room | {"searching": searching})
    await send(ben, "ready", room | {"ready": True})
    await send(ben, "start_game", room, refusal="not_leader")
    await send(ana, "start_game", room)
    await send(ben, "chat", room | {"text": "Good luck"})
    for paused in True, False:
        await send(ben, "pause_game", room | {"paused": paused})
    await send(ana, "get_actions", room)
    cheer = {"match": document_of(ben)["match"], "id": 1, "action": {"event": "cheer", "words": "Go"}}
    await send(ben, "act", room | cheer)
    for raw in ana, ben:
        await send(raw, "act", room | {"prompt": (await send(raw, "get_room", room))["prompt"], "action": RUN})
    assert any("unset" in change for change in ana.seen("room"))
    await send(ana, "rematch", room)
    await send(fan, "unwatch", room)
    await send(ben, "leave", room)


@pytest.mark.parametrize(("protocol", "tour"), [(1, tour_protocol_1), (2, tour_protocol_2)])
async def test_every_event_travels_as_the_asyncapi_file_says(tmp_path, protocol, tour):
    async with touring(tmp_path) as site:
        events = Events(site, protocol)
        await tour(events)
        await tour_realtime(events)
        await site.post("/api/operator/announcement", OPERATOR, text="Hello")
        refused = await events.connect("no token of anybody")
        events.sockets.remove(refused)
        closing = [asyncio.create_task(raw.until_closed()) for raw in events.sockets]
    await asyncio.gather(*closing)
    sent = [message for raw in events.sockets for message in raw.events]
    assert {event for event, _ in sent} == events_of(protocol, "send")
    assert events.succeeded == events_of(protocol, "receive")
    for event, data in sent:
        validate_message(f"protocol{protocol}_send_{event}", data)
