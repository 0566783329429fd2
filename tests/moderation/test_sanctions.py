"""Finding, removing, muting and banning a player."""

import asyncio
import time

import pytest

from gameserver.storage import sanctions
from tests.cluster.nodes import OPERATOR, until
from tests.moderation.steps import id_of, moderated, notice, order, read, refused_order
from tests.support.databases import rows
from tests.support.live import eventually


async def names_found(site, **query):
    return [found["name"] for found in (await read(site, "accounts", **query))["accounts"]]


async def test_any_account_is_found_by_name_id_or_email(stored_site):
    site = stored_site
    for name in "Anabel", "ana", "ANA", "100%_", "2":
        await site.guest(name)
    token = await site.account("ben")
    assert await names_found(site, find=" Ana ") == ["ANA", "ana", "Anabel"]
    assert await names_found(site, find="2") == ["ana", "2"]
    assert await names_found(site, find="#2") == ["ana"]
    assert (await names_found(site, find="%"), await names_found(site, find="100%")) == ([], ["100%_"])
    assert await names_found(site, find="9" * 30) == []
    assert (await names_found(site))[:2] == ["ben", "2"]
    await site.post("/api/me/name", token, name="Benjamín")
    [found] = (await read(site, "accounts", find="BEN@example.com"))["accounts"]
    assert (found["name"], found["kind"], found["mute"], found["ban"]) == ("Benjamín", "password", None, None)
    assert await names_found(site, find="benjamÍ") == ["Benjamín"]
    assert (await site.call("GET", "/api/operator/accounts?find=a%00", OPERATOR))[1]["code"] == "bad_request"


async def test_a_user_of_another_service_is_found_by_its_sub(stored_site, database_url):
    await stored_site.guest("Ana")
    rows(database_url, "INSERT INTO identities VALUES (1, 'https://example.com', 'user|42', 'Ana')")
    [found] = (await read(stored_site, "accounts", find="user|42"))["accounts"]
    assert (found["name"], found["kind"], found["sub"]) == ("Ana", "jwt", "user|42")


async def test_a_removed_player_is_told_stays_out_of_that_room_and_can_be_banned(site):
    ana, ben, old = await site.socket("Ana"), await site.socket("Ben"), await site.player("Old")
    code, other = await ana.lobby("nim", ben), await ana.lobby("nim")
    await order(site, "remove", account=await id_of(site, "Ben"))
    await ben.sees(code, gone="removed")
    assert await ben.refusal("join", code) == "removed_by_operator"
    assert (await site.post(f"/api/rooms/{code}/join", ben.token))[0] == 403
    await ben.tell("join", other)

    await old.ok("join", code)
    await order(site, "remove", account=await id_of(site, "Old"))
    assert "has removed you" in (await notice(old, "removed"))["text"]
    assert old.seen("game_cancelled") and await old.refused("join", code) == "removed_by_operator"
    await order(site, "ban", account=await id_of(site, "Old"))
    assert (await site.call("GET", "/api/me", old.token))[0] == 403


async def test_a_mute_is_told_and_holds_on_both_protocols_and_by_http_until_it_is_lifted(stored_site):
    site = stored_site
    ana, ben = await site.socket("Ana"), await site.socket("Ben")
    code, old = await ana.match("nim", ben), await site.player("Ben", ben.token)
    await old.ok("join", code)
    await order(site, "mute", account=await id_of(site, "Ben"), reason=" Too\n{ends} ", seconds=3600)
    told = await notice(ben, "muted")
    assert told == await notice(old, "muted") and told["until"] == pytest.approx(time.time() + 3600, abs=60)
    assert told["text"].startswith("The operator has muted you until 20")
    assert told["text"].endswith(" UTC. Reason: Too {ends}")
    assert await eventually(lambda: {"msg": told["text"], "owner": "[OPERATOR]"} in old.seen("chat"))

    refusal = await ben.send("chat", {"room": code, "text": "a"})
    assert (refusal["error"], refusal["fields"]["until"]) == (told["text"], told["until"])
    assert await old.refused("chat", "b") == "muted_by_operator"
    assert await site.post(f"/api/rooms/{code}/chat", ben.token, text="c") == (403, refusal)
    assert await notice(await site.socket("Ben", ben.token), "muted") == told
    assert (await site.call("GET", "/api/notices", ben.token))[1] == {"notices": [told]}
    assert await names_found(site, under="mute") == ["Ben"]
    await ana.act(code)
    await ben.act(code)

    await order(site, "unmute", account=await id_of(site, "Ben"))
    await notice(ben, "unmuted")
    await old.ok("chat", "d")
    assert [line["text"] for line in (await ana.tell("get_room", code))["chat"] if line["name"]] == ["d"]
    assert not ana.seen("notice")


async def test_a_ban_is_told_with_its_reason_in_every_way_that_the_player_is_connected(site):
    token = await site.account("ben")
    new, old = await site.socket("ben", token), await site.player("ben", token, ["polling"])
    code = await new.lobby("nim")
    await old.ok("join", code)
    poll = asyncio.create_task(site.call("GET", "/api/me/turns?wait=50", token))
    await until(lambda: is_polled(site))
    await order(site, "ban", account=await id_of(site, "ben"), reason="Cheating")
    text = "The operator has banned this account. Reason: Cheating"
    for player in new, old:
        await player.take("disconnect")
        assert player.seen("notice") == [{"kind": "banned", "text": text, "reason": "Cheating", "until": None}]
    assert new.rooms[code]["gone"] == "banned" and old.seen("game_cancelled")
    login = await site.post("/api/login", email="ben@example.com", password="secret-1")
    for status, answer in await poll, login, await site.call("GET", "/api/me", token):
        assert (status, answer["code"], answer["error"]) == (403, "banned", text)


async def is_polled(site):
    return (await site.metrics())["gameserver_polls"]


async def test_a_poll_is_answered_at_once_with_a_new_notice(site):
    token = await site.guest("Ben")
    poll = asyncio.create_task(site.call("GET", "/api/me/turns?wait=50", token))
    await until(lambda: is_polled(site))
    await order(site, "mute", account=await id_of(site, "Ben"))
    _, answer = await asyncio.wait_for(poll, 40)
    assert (answer["turns"], [each["text"] for each in answer["notices"]]) == ([], ["The operator has muted you"])


async def test_a_mute_and_a_ban_end_by_themselves_and_the_purge_spares_the_others(stored_site):
    site = stored_site
    ana, ben, cy = await site.socket("Ana"), await site.account("ben"), await site.guest("Cy")
    code = await ana.lobby("nim")
    for route, name, seconds in ("mute", "Ana", 0.2), ("ban", "ben", 0.2), ("mute", "Cy", 0.2), ("ban", "Cy", 3600):
        await order(site, route, account=await id_of(site, name), seconds=seconds)

    async def nobody_is_muted():
        return not await names_found(site, under="mute")

    await until(nobody_is_muted)
    await ana.tell("chat", code, text="Back")
    assert (await site.post("/api/login", email="ben@example.com", password="secret-1"))[0] == 200
    assert [each["name"] for each in (await read(site, "status"))["banned"]] == ["Cy"]
    assert await site.server.core.database.run(sanctions.purge_page, time.time()) == 3
    assert [(await site.call("GET", "/api/me", token))[0] for token in (ben, cy)] == [200, 403]


@pytest.mark.parametrize("route", ["mute", "ban"])
async def test_bad_terms_are_named_and_change_nothing(site, route):
    await site.guest("Ana")
    for terms in {"seconds": 0}, {"seconds": 1e300}, {"reason": "x" * 501}, {"reason": "a\0"}:
        answer = await refused_order(site, route, account=1, **terms)
        assert answer["code"] == "bad_request" and next(iter(terms)) in answer["error"]
    assert (await refused_order(site, route, account=2))["code"] == "not_found"
    assert await names_found(site, under=route) == []


async def test_a_banned_account_leaves_the_leaderboard_and_returns_with_its_rating(stored_site):
    site = stored_site
    players, code = await site.rated_match("nim")
    await players[1].tell("leave", code)
    while (document := await players[0].tell("get_room", code))["phase"] == "playing":
        if document["prompt"]:
            await players[0].act(code)

    async def board(query=""):
        _, answer = await site.call("GET", f"/api/games/nim/leaderboard{query}", players[1].token)
        return [(row["rank"], row["name"]) for row in answer["players"]], answer["you"]["rank"]

    assert await board() == ([(1, "ana"), (2, "ben")], 2)
    await order(site, "ban", account=await id_of(site, "ana"))
    assert (await board(), await board("?offset=1")) == (([(1, "ben")], 1), ([], 1))
    await order(site, "unban", account=await id_of(site, "ana"))
    assert await board() == ([(1, "ana"), (2, "ben")], 2)


async def test_the_terms_are_in_the_servers_language(tmp_path):
    async with moderated(tmp_path, language="es") as site:
        ana = await site.player("Ana")
        await order(site, "mute", account=1, reason="Ruido")
        assert (await notice(ana, "muted"))["text"] == "La administración te ha silenciado. Motivo: Ruido"


async def test_a_mute_refuses_an_unknown_field_and_a_ban_ignores_it_as_in_release_1(site):
    await site.guest("Ana")
    answer = await refused_order(site, "mute", account=1, second=60)
    assert answer["code"] == "bad_request" and "second" in answer["error"]
    await order(site, "ban", account=1, second=60)
    assert (await names_found(site, under="mute"), await names_found(site, under="ban")) == ([], ["Ana"])
