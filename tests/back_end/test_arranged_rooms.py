"""The operator's back end opens a room with given players in its seats."""

import asyncio

import pytest

from gameserver.storage import room_keys
from tests.back_end.steps import Operator, operated
from tests.support.callers import Caller, callers, play_out
from tests.support.databases import rows
from tests.support.issuer import WITH_SECRET, signed
from tests.support.live import NIM, ROOT, eventually, spawned

BOTH = [{"account": 2}, {"account": 1}]


async def chips(operator, *accounts):
    return [(await operator.ok("GET", f"profile?game=pot&account={each}"))["profile"]["chips"] for each in accounts]


async def test_the_players_sit_as_given_and_the_match_starts_when_all_have_come(tmp_path, database_url, receiver):
    async with operated(tmp_path, database=database_url, **receiver.settings, **WITH_SECRET) as site:
        ana = await site.socket("Ana")
        ben = Caller(site, await jwt_token(site))
        [stranger] = await callers(site)
        seats = [{"sub": "user-1"}, {"account": 1}]
        opened = await Operator(site).ok("POST", "rooms", game="nim", seats=seats, key="final")
        code = opened["room"]
        await eventually(lambda: code in ana.rooms)
        assert [(seat["name"], seat["away"]) for seat in ana.rooms[code]["seats"]] == [("Ben", True), ("Ana", False)]
        assert [(room["room"], room["phase"]) for room in await ben.rooms()] == [(code, "lobby")]
        assert await stranger.refused("POST", f"rooms/{code}/join") == (400, "room_full")
        assert await ana.refusal("start_game", code) == "private_only"

        assert (await ben.tell("join", code))["match"] == opened["match"]
        await play_out(code, ben, Caller(site, ana.token))
        assert await ana.refusal("rematch", code) == "no_rematch"
        ended = await receiver.event("ended", code)
        assert (ended["key"], ended["match"]) == ("final", opened["match"])
        assert [(seat["account"], seat["sub"]) for seat in ended["seats"]] == [(2, "user-1"), (1, None)]


async def jwt_token(site):
    return (await site.call("POST", "/api/login/jwt", json={"token": signed(name="Ben")}))[1]["token"]


async def test_players_on_protocol_1_join_by_the_code(tmp_path):
    async with operated(tmp_path) as site:
        ana, ben = await site.player("Ana"), await site.player("Ben")
        code = (await Operator(site).ok("POST", "rooms", game="nim", seats=BOTH))["room"]
        for player in ana, ben:
            await player.ok("join", code)
        await eventually(lambda: ana.seen("start_game") and ben.seen("start_game") and ana.view and ben.view)
        await ben.ok("take", 1)


@pytest.mark.parametrize("seconds", [0, 0.05])
async def test_after_the_wait_it_starts_without_them_and_they_find_it_by_polling(tmp_path, seconds):
    async with operated(tmp_path) as site:
        ana, ben = await callers(site, site)
        code = (await Operator(site).ok("POST", "rooms", game="nim", seats=BOTH, wait_seconds=seconds))["room"]
        [turn] = await ben.turns(10)
        assert (turn["room"], turn["you"]) == (code, 0)
        await ben.act(turn)
        assert (await play_out(code, ana, ben))["result"]


async def test_a_player_who_leaves_before_the_start_cancels_it_and_the_stakes_go_back(tmp_path, receiver):
    async with operated(tmp_path, **receiver.settings) as site:
        operator, (ana, _, _) = Operator(site), await callers(site, site, site)
        seats = [*BOTH, {"account": 3}]
        code = (await operator.ok("POST", "rooms", game="pot", seats=seats, options={"buy_in": 30}))["room"]
        assert await chips(operator, 1, 2, 3) == [70, 70, 70]
        assert (await operator.ok("GET", "status?find=pot"))["rooms"][0]["phase"] == "lobby"
        await ana.tell("leave", code)
        cancelled = await receiver.event("cancelled", code)
        listed = [(seat["seat"], seat["account"], seat["quit"]) for seat in cancelled["seats"]]
        assert (cancelled["reason"], listed) == ("too_few", [(0, 2, False), (1, 1, True), (2, 3, False)])
        assert await chips(operator, 1, 2, 3) == [100, 100, 100]


async def test_an_open_table_takes_no_stranger_and_one_who_cannot_pay_costs_the_others_nothing(tmp_path):
    async with operated(tmp_path) as site:
        operator, (ana, _, stranger) = Operator(site), await callers(site, site, site)
        order = {"game": "pot", "options": {"buy_in": 60}, "wait_seconds": 0}
        code = (await operator.ok("POST", "rooms", seats=[{"account": 1}], **order))["room"]
        assert (await ana.tell("join", code))["view"] == {"pot": 0, "stack": 60, "purse": 40}
        assert await stranger.refused("POST", f"rooms/{code}/join") == (400, "room_full")
        refusal = await operator.refusal("POST", "rooms", seats=BOTH, **order)
        assert refusal == (400, "stake_refused", "The game takes no stake from account 1: You need 60 chips")
        assert await chips(operator, 1, 2, 3) == [40, 100, 100]


async def test_a_key_opens_one_room_however_often_it_is_sent(tmp_path, database_url, monkeypatch):
    async with operated(tmp_path, database=database_url) as site:
        operator, order = Operator(site), {"game": "pot", "seats": BOTH, "key": "round 1"}
        await callers(site, site)
        answers = await asyncio.gather(*(operator.ok("POST", "rooms", **order) for _ in range(5)))
        [code] = {answer["room"] for answer in answers}
        assert sum(answer["opened"] for answer in answers) == 1 and await chips(operator, 1, 2) == [90, 90]
        assert (await operator.refusal("POST", "rooms", **order, wait_seconds=1))[:2] == (409, "key_reused")
        await operator.ok("POST", "close", code=code)
        assert await operator.ok("POST", "rooms", **order) == answers[0] | {"opened": False}

        monkeypatch.setattr(room_keys, "KEPT_SECONDS", 0)
        key = (await operator.ok("POST", "rooms", game="nim", seats=BOTH))["key"]
        assert rows(database_url, "SELECT key FROM room_keys") == [(key,)]


async def test_the_room_its_wait_and_its_key_outlast_a_kill(tmp_path):
    order = {"game": "nim", "seats": BOTH, "key": "k", "wait_seconds": 500}
    async with spawned(tmp_path, "--game", NIM, "--operator-token", Operator(None).token) as site:
        ana, ben = await callers(site, site)
        code = (await Operator(site).ok("POST", "rooms", **order))["room"]
    async with operated(tmp_path, database=f"sqlite:///{tmp_path}/gameserver.db") as site:
        assert (await Operator(site).ok("POST", "rooms", **order))["room"] == code
        assert (await ana.on(site).tell("join", code))["phase"] == "lobby"
        record = site.server.core.hub.find(code).room.record
        assert record.timers["join"] - record.now > 400
        assert (await ben.on(site).tell("join", code))["phase"] == "playing"


async def test_teams_are_as_given(tmp_path):
    async with operated(tmp_path, only=["relayrace"], game_files=[ROOT / "tests/support/relay_race.py"]) as site:
        operator, [ana, *_] = Operator(site), await callers(site, site, site, site)

        def order(*teams):
            seats = [{"account": number, "team": team} for number, team in enumerate(teams, 1)]
            return {"game": "relayrace", "seats": seats, "wait_seconds": 0}

        for uneven in (0, 0, 0, 1), (0, 1, 2, 1), (0, 1, None, 1):
            assert "evenly among 0 to 1" in (await operator.refusal("POST", "rooms", **order(*uneven)))[2]
        code = (await operator.ok("POST", "rooms", **order(1, 1, 0, 0)))["room"]
        assert [seat["team"] for seat in (await ana.tell("join", code))["seats"]] == [1, 1, 0, 0]


async def test_a_ban_that_has_ended_keeps_nobody_out(tmp_path):
    async with operated(tmp_path) as site:
        await callers(site, site)
        await Operator(site).ok("POST", "ban", account=1, seconds=60)
        rows(f"sqlite:///{tmp_path}/test.db", "UPDATE sanctions SET ends_at = 1")
        assert (await Operator(site).ok("POST", "rooms", game="nim", seats=BOTH))["opened"]


async def test_a_bad_request_names_its_cause_and_opens_nothing(tmp_path, database_url):
    async with operated(tmp_path, database=database_url, **WITH_SECRET) as site:
        operator = Operator(site)
        await callers(site, site, site)
        await operator.ok("POST", "ban", account=3)
        for change, code, cause in [
            ({"game": "go"}, "unknown_game", "nim"),
            ({"seats": BOTH[:1]}, "bad_request", "nim takes 2 `seats`, not 1"),
            ({"seats": BOTH[:1] * 2}, "bad_request", "account 2 is in two"),
            ({"seats": [{"account": 1}, {"account": 9}]}, "unknown_account", "no account 9"),
            ({"seats": [{"account": 1}, {"account": 3}]}, "account_banned", "Account 3"),
            ({"seats": [{"account": 1}, {"sub": "new"}]}, "unknown_account", "'new'"),
            ({"seats": [{"account": 1}, {"sub": "a\0"}]}, "bad_request", "printable"),
            ({"seats": [{"account": 1}, {}]}, "bad_request", "either `account` or `sub`"),
            ({"seats": [{"account": 1}, {"account": 2, "team": 0}]}, "bad_request", "has none"),
            ({"seats": [{"account": 1}, {"account": 2, "loadout": {"hat": 1}}]}, "bad_loadout", "hat"),
            ({"options": {"size": 3}}, "bad_options", "size"),
            ({"wait_seconds": 541}, "bad_request", "wait_seconds"),
            ({"key": "a\0"}, "bad_request", "printable"),
            ({"rated": True}, "bad_request", "rated"),
        ]:
            _, refused, text = await operator.refusal("POST", "rooms", **{"game": "nim", "seats": BOTH} | change)
            assert (refused, cause in text) == (code, True), text
        assert rows(database_url, "SELECT code FROM rooms WHERE game = 'nim' UNION SELECT key FROM room_keys") == []


async def test_a_retry_finds_its_room_while_the_game_is_not_loaded(tmp_path):
    order = {"game": "nim", "seats": BOTH, "key": "final"}
    async with operated(tmp_path) as site:
        await callers(site, site)
        opened = await Operator(site).ok("POST", "rooms", **order)
    async with operated(tmp_path, only=["pot"]) as site:
        assert await Operator(site).ok("POST", "rooms", **order) == opened | {"opened": False}
        assert (await Operator(site).refusal("POST", "rooms", **order | {"key": "new"}))[1] == "unknown_game"
