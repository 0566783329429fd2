"""Webhooks reach a real receiver, also one that is down for a while, and outlast a kill."""

import base64
import time
from datetime import datetime

import pytest

from gameserver.runtime import webhook_endpoint, webhook_sender
from gameserver.runtime.settings import StartError
from gameserver.storage import webhooks
from tests.back_end.receiver import SECRET
from tests.back_end.steps import POT, Operator, operated
from tests.cluster.nodes import OPERATOR, until
from tests.support.callers import callers, match, play_out
from tests.support.databases import refuse_inserts, rows
from tests.support.live import NIM, eventually, free_port, spawned


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    for name in "FIRST_WAIT_SECONDS", "ROUND_SECONDS", "SLOW_ROUND_SECONDS", "COUNT_SECONDS":
        monkeypatch.setattr(webhook_sender, name, 0.02)


async def listed(site, state, condition):
    """Until that list of webhooks meets the condition."""

    async def meets_it():
        found = await Operator(site).ok("GET", "webhooks")
        return condition(found[state]) and found

    return await until(meets_it)


async def test_a_start_an_end_and_a_cancellation_are_signed_and_name_each_seat(tmp_path, database_url, receiver):
    async with operated(tmp_path, database=database_url, **receiver.settings) as site:
        ana, ben = await callers(site, site)
        rows(database_url, "INSERT INTO identities VALUES (2, 'https://example.com', 'user-7', 'p1')")
        document = await match(ana, ben)
        code = document["room"]
        seats = [
            {"seat": 0, "account": 1, "sub": None, "name": "p0", "team": None, "quit": False, "deleted": False},
            {"seat": 1, "account": 2, "sub": "user-7", "name": "p1", "team": None, "quit": False, "deleted": False},
        ]
        about = {"match": document["match"], "room": code, "game": "nim", "options": {}}
        about |= {"public": False, "rated": False, "run": None, "key": None}
        assert await receiver.event("started", code) == about | {"seats": seats}

        result = (await play_out(code, ana, ben))["result"]
        ended = await receiver.event("ended", code)
        places = [{"place": line["place"], "rewards": line["rewards"], "rating_change": None} for line in result]
        assert ended.pop("seconds") >= 0
        assert ended == about | {"seats": [seat | place for seat, place in zip(seats, places, strict=True)]}

        code = (await match(ana, ben))["room"]
        await Operator(site).ok("POST", "close", code=code)
        assert (await receiver.event("cancelled", code))["reason"] == "closed"
        await listed(site, "owed", lambda owed: not owed)
        assert len(receiver.attempts) == (await site.metrics())["gameserver_webhook_deliveries_total"] == 4
        assert abs(datetime.fromisoformat(receiver.attempts[0][1]["timestamp"]).timestamp() - time.time()) < 300


async def test_one_that_fails_keeps_its_id_is_given_up_in_the_end_and_can_be_sent_again(
    tmp_path, database_url, receiver, caplog
):
    receiver.status = 302
    async with operated(tmp_path, database=database_url, **receiver.settings) as site:
        operator, code = Operator(site), (await match(*await callers(site, site)))["room"]
        [owed] = (await listed(site, "owed", lambda owed: owed and owed[0]["attempts"] >= 3))["owed"]
        assert (owed["type"], owed["failure"]) == ("match.started", "it answered 302")
        assert rows(database_url, "SELECT round(give_up_at - made_at) FROM webhooks") == [(3 * 24 * 3600,)]

        rows(database_url, "UPDATE webhooks SET give_up_at = 0")
        found = await listed(site, "given_up", bool)
        assert (found["owed_count"], found["given_up_count"], found["given_up"][0]["due_at"]) == (0, 1, None)

        async def is_counted():
            return (await site.metrics())["gameserver_webhooks_given_up"] == 1

        await until(is_counted)
        receiver.status = 200
        assert await operator.ok("POST", "webhooks/resend", id=owed["id"]) == {"count": 1}
        await receiver.event("started", code)
        await listed(site, "owed", lambda owed: not owed)
        assert all(attempt == receiver.attempts[0] for attempt in receiver.attempts)
        assert (await operator.refusal("POST", "webhooks/resend", id=owed["id"]))[1] == "not_owed"
    assert "stays owed. Its receiver: it answered 302" in caplog.text


async def test_one_that_is_given_up_is_logged_and_is_deleted_when_it_is_old(tmp_path, receiver, monkeypatch, caplog):
    monkeypatch.setattr(webhooks, "OWED_SECONDS", 0)
    monkeypatch.setattr(webhook_sender, "PRUNE_SECONDS", 0)
    receiver.status = 500
    async with operated(tmp_path, **receiver.settings) as site:
        await match(*await callers(site, site))
        [given_up] = (await listed(site, "given_up", bool))["given_up"]
        assert f"The webhook {given_up['id']} is given up" in caplog.text
        monkeypatch.setattr(webhooks, "KEPT_SECONDS", -3600)
        await listed(site, "given_up", lambda given_up: not given_up)


def test_the_waits_double_up_to_an_hour(monkeypatch):
    monkeypatch.undo()
    for attempts, longest in (1, 1), (2, 2), (8, 128), (13, 3600), (5000, 3600):
        assert 0.8 * longest <= webhook_sender.wait_after(attempts) <= longest


async def test_matches_go_on_while_the_receiver_hangs_and_all_is_sent_again_at_once(tmp_path, receiver, monkeypatch):
    monkeypatch.setattr(webhook_sender, "MAX_IN_FLIGHT", 2)
    monkeypatch.setattr(webhook_sender, "FIRST_WAIT_SECONDS", 3600)
    monkeypatch.setattr(webhooks, "CHANGED_AT_ONCE", 4)
    receiver.status = 500
    receiver.answering.clear()
    async with operated(tmp_path, **receiver.settings) as site:
        players = await callers(site, site)
        for _ in range(3):
            await play_out((await match(*players))["room"], *players)
        await eventually(lambda: len(receiver.attempts) >= 2)
        assert (await Operator(site).ok("GET", "webhooks"))["owed_count"] == 6
        receiver.answering.set()
        await listed(site, "owed", lambda owed: all(each["failure"] for each in owed))
        receiver.status = 200
        assert await Operator(site).call("POST", "webhooks/resend", json={}) == (200, {"count": 6})
        await eventually(lambda: len(receiver.taken) == 6)


@pytest.mark.parametrize("failure", ["it took no connection", "it gave no answer within 0.05 s"])
async def test_a_failure_is_named_without_the_url(tmp_path, receiver, monkeypatch, caplog, failure):
    url = f"http://127.0.0.1:{free_port()}/hooks"
    if "answer" in failure:
        monkeypatch.setattr(webhook_endpoint, "ANSWER_SECONDS", 0.05)
        receiver.answering.clear()
        url = receiver.url
    url = url.replace("//", "//user:hidden@") + "?token=hidden"
    async with operated(tmp_path, webhook_url=url, webhook_secret=SECRET) as site:
        await match(*await callers(site, site))
        await listed(site, "owed", lambda owed: owed and owed[0]["failure"] == failure)
    assert failure in caplog.text and "hidden" not in caplog.text


async def test_an_end_that_the_database_refuses_is_not_announced(tmp_path, database_url, receiver):
    async with operated(tmp_path, database=database_url, **receiver.settings) as site:
        ana = await site.socket("ana")
        code = await ana.match("pot")
        refuse_inserts(database_url, "matches", int(ana.rooms[code]["match"], 16))
        finish = {"prompt": ana.rooms[code]["prompt"], "action": {"event": "finish"}}
        assert await ana.refusal("act", code, **finish) == "room_set_aside"
        await listed(site, "owed", lambda owed: not owed)
        assert [event["type"] for _, event in receiver.attempts] == ["match.started"]


async def test_what_is_in_flight_at_a_kill_comes_again_under_its_id(tmp_path, receiver):
    receiver.answering.clear()
    async with spawned(tmp_path, "--game", NIM, "--only", "nim", *receiver.flags) as site:
        ana, ben = await callers(site, site)
        document = await match(ana, ben)
        await ana.act(document)
        await eventually(lambda: receiver.attempts)
    receiver.answering.set()
    async with operated(tmp_path, database=f"sqlite:///{tmp_path}/gameserver.db", **receiver.settings) as site:
        await play_out(document["room"], ana.on(site), ben.on(site))
        await listed(site, "owed", lambda owed: not owed)
    started, ended = (f"msg_{document['match']}_{kind}" for kind in ("started", "ended"))
    assert sorted(webhook_id for webhook_id, _ in receiver.attempts) == [ended, started, started]


async def test_a_run_of_a_standing_room_is_announced_only_if_somebody_sits_in_it(tmp_path, receiver):
    async with operated(tmp_path, only=["magcarp"], **receiver.settings) as site:
        operator, ana = Operator(site), await site.socket("ana")
        [room] = (await operator.ok("GET", "status"))["rooms"]
        await ana.tell("join", room["code"])
        await operator.ok("POST", "close", code=room["code"])
        cancelled = await receiver.event("cancelled", room["code"])
        assert (cancelled["run"], [seat["account"] for seat in cancelled["seats"]]) == (1, [1])
        await listed(site, "owed", lambda owed: not owed)
        assert len(receiver.attempts) == 1


async def test_nothing_is_stored_while_webhooks_are_off(tmp_path):
    async with operated(tmp_path) as site:
        await match(*await callers(site, site))
        found = await Operator(site).ok("GET", "webhooks")
        assert (found["enabled"], found["owed_count"]) == (False, 0)
        assert (await Operator(site).refusal("POST", "webhooks/resend"))[:2] == (400, "webhooks_off")


URL = "http://127.0.0.1:9/hooks?token=hidden"


@pytest.mark.parametrize(
    ("url", "secret", "message"),
    [
        (URL, None, "--webhook-url needs --webhook-secret"),
        (None, SECRET, "--webhook-secret needs --webhook-url"),
        *(
            (url, SECRET, "--webhook-url must be")
            for url in ("ftp://hidden", "hidden/hooks", "http:///hidden", "http://a:hidden@b:port", "http://[hidden")
        ),
        *(
            (URL, secret, "--webhook-secret must be")
            for secret in (SECRET[6:], "whsec_hidden!", "whsec_é", "whsec_" + base64.b64encode(b"short").decode())
        ),
    ],
)
async def test_a_wrong_setting_is_named_at_the_start_and_is_not_shown(tmp_path, url, secret, message):
    with pytest.raises(StartError, match=message) as error:
        async with operated(tmp_path, webhook_url=url, webhook_secret=secret):
            pass
    assert "hidden" not in str(error.value) and SECRET[6:] not in str(error.value)


async def test_a_cancelled_match_tells_how_its_forfeit_has_changed_ratings(tmp_path, database_url, receiver):
    async with operated(tmp_path, database=database_url, **receiver.settings) as site:
        players, code = await site.rated_match("nim")
        await players[1].tell("leave", code)
        await Operator(site).call("POST", "close", json={"code": code})
        seats = (await receiver.event("cancelled", code))["seats"]
        changes = {seat["account"]: seat["rating_change"] for seat in seats}
        assert changes[2] < 0 < changes[1]
        assert changes == pytest.approx(dict(rows(database_url, "SELECT account, rating FROM ratings")), abs=0.01)


async def test_a_seat_whose_account_was_deleted_says_so(tmp_path, database_url, receiver):
    async with operated(tmp_path, database=database_url, **receiver.settings) as site:
        ana, ben = await callers(site, site)
        code = (await match(ana, ben))["room"]
        assert (await ben.call("POST", "me/delete", json={}))[0] == 200
        await Operator(site).ok("POST", "close", code=code)
        seats = (await receiver.event("cancelled", code))["seats"]
        assert [(seat["account"], seat["deleted"], seat["rating_change"]) for seat in seats] == [
            (1, False, None),
            (2, True, None),
        ]


async def test_a_room_that_closes_without_its_game_lists_who_came_after_its_snapshot(tmp_path, database_url, receiver):
    flags = "--game", POT, "--only", "pot", "--database", database_url, "--operator-token", OPERATOR
    async with spawned(tmp_path, *flags) as site:
        ana, ben, _ = await callers(site, site, site)
        table = (await match(ana, game="pot"))["room"]
        await ben.tell("join", table)
        arranged = await Operator(site).ok("POST", "rooms", game="pot", seats=[{"account": 3}, {"account": 1}])
    async with operated(tmp_path, database=database_url, only=["nim"], **receiver.settings) as site:
        for code, accounts in (table, [1, 2]), (arranged["room"], [3, 1]):
            await Operator(site).ok("POST", "set-aside/close", code=code)
            assert [seat["account"] for seat in (await receiver.event("cancelled", code))["seats"]] == accounts


async def test_it_lists_who_quit_after_its_snapshot_too(tmp_path, receiver):
    async with spawned(tmp_path, "--only", "gatovid") as site:
        players = await callers(site, site, site)
        code = (await match(*players, game="gatovid"))["room"]
        await players[1].tell("leave", code)
    async with operated(tmp_path, database=f"sqlite:///{next(tmp_path.glob('*.db'))}", **receiver.settings) as site:
        await Operator(site).ok("POST", "set-aside/close", code=code)
        assert [seat["quit"] for seat in (await receiver.event("cancelled", code))["seats"]] == [False, True, False]
