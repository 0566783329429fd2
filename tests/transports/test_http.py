import sqlite3
from contextlib import closing
from ipaddress import ip_network
from unittest.mock import ANY

import pytest

from gameserver.storage.accounts import MAX_TOKENS
from tests.support.live import eventually, serving

LOGIN = {"email": "ana@example.com", "password": "secret-1"}


async def test_health_and_games(site):
    assert await site.call("GET", "/healthz") == (200, {"status": "ok", "late_ticks": ANY})
    games = {game["name"]: game for game in (await site.call("GET", "/api/games"))[1]["games"]}
    assert (games["nim"]["kind"], games["nim"]["max_players"], list(games["nim"]["actions"])) == ("turns", 2, ["take"])


async def test_unknown_addresses_and_methods_are_json_refusals(site):
    answers = [await site.call("GET", "/nowhere"), await site.call("GET", "/api/guests")]
    assert [(status, body["code"]) for status, body in answers] == [(404, "not_found"), (405, "bad_method")]


async def test_a_guest_gets_a_token_for_a_trimmed_name(site):
    _, guest = await site.post("/api/guests", name="  Año 木 ")
    assert guest["name"] == "Año 木"
    assert await site.call("GET", "/api/me", guest["token"]) == (200, {"name": "Año 木", "email": None})


@pytest.mark.parametrize("name", ["", "  ", "x" * 49, "[GATOVID]", "a\nb", "a\u202eb"])
async def test_bad_names_are_refused(site, name):
    assert (await site.post("/api/guests", name=name))[1]["code"] == "bad_name"


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"name":5}', b'{"name":"\xff"}', b'{"name":"\\ud800"}'])
async def test_bad_bodies_are_refused(site, body):
    status, answer = await site.call("POST", "/api/guests", data=body)
    assert (status, answer["code"]) == (400, "bad_request")


async def test_a_large_body_is_refused(site):
    assert (await site.post("/api/guests", name="x" * 300_000))[0] == 413


async def test_names_and_emails_are_unique_in_any_case_and_guests_cannot_borrow_a_name(site):
    await site.account("ana")
    answers = [
        await site.post("/api/accounts", name="ANA", email="b@example.com", password="secret-1"),
        await site.post("/api/accounts", name="ben", email=" Ana@Example.com", password="secret-1"),
        await site.post("/api/guests", name="Ana"),
        await site.post("/api/login", email="ana@example.com", password="secret-2"),
        await site.post("/api/login", email="nobody@example.com", password="secret-1"),
    ]
    assert [answer["code"] for _, answer in answers] == ["name_taken", "email_taken", "name_taken", *["bad_login"] * 2]
    assert (await site.post("/api/login", email="ANA@example.com ", password="secret-1"))[1]["name"] == "ana"


async def test_neither_password_nor_token_is_stored(site, tmp_path, real_password_hashes):
    token = await site.account("ana")
    with closing(sqlite3.connect(tmp_path / "test.db")) as database:
        dump = "\n".join(database.iterdump())
    assert "$argon2id$" in dump
    assert not any(secret in dump for secret in ("secret-1", token, token.encode().hex().upper()))


async def test_logging_out_revokes_that_token_and_closes_its_sockets(site):
    revoked, kept = await site.account("ana"), (await site.post("/api/login", **LOGIN))[1]["token"]
    gone, staying = await site.player("ana", revoked), await site.player("ana", kept)
    assert await site.post("/api/logout", revoked) == (200, {})
    assert await gone.take("disconnect") == "server disconnect"
    assert (await site.call("GET", "/api/me", revoked))[0] == 401
    await staying.ok("create_game")


async def test_tokens_expire_and_their_guests_are_purged(tmp_path):
    async with serving(tmp_path, token_days=1e-12) as site:
        assert (await site.call("GET", "/api/me", await site.guest()))[0] == 401
        await site.post("/api/accounts", name="ana", **LOGIN)
    async with serving(tmp_path):
        with closing(sqlite3.connect(tmp_path / "test.db")) as database:
            await eventually(lambda: database.execute("SELECT name FROM accounts").fetchall() == [("ana",)])


async def test_a_login_past_the_limit_retires_the_oldest_token(site, monkeypatch):
    assert MAX_TOKENS == 50
    monkeypatch.setattr("gameserver.storage.accounts.MAX_TOKENS", 2)
    tokens = [await site.account("ana")] + [(await site.post("/api/login", **LOGIN))[1]["token"] for _ in range(2)]
    assert [(await site.call("GET", "/api/me", token))[0] for token in tokens] == [401, 200, 200]


async def test_wrong_passwords_are_limited_by_the_address_that_a_trusted_proxy_reports(tmp_path):
    async def guess(site, forwarded):
        wrong = {"email": "ana@example.com", "password": "x"}
        return (await site.call("POST", "/api/login", headers={"X-Forwarded-For": forwarded}, json=wrong))[0]

    async with serving(tmp_path) as site:
        assert [await guess(site, f"192.0.2.{n}") for n in range(21)] == [400] * 20 + [429]
    async with serving(tmp_path, trusted_proxies=[ip_network("127.0.0.0/8")]) as site:
        assert [await guess(site, f"192.0.2.{n}, 2001:db8::{n}") for n in range(21)] == [400] * 20 + [429]
        assert await guess(site, "2001:db8:1::1") == 400


async def allowed(site, origin, path="/api/guests"):
    asked = {"Origin": origin, "Access-Control-Request-Headers": "authorization"}
    async with site.http.options(site.url + path, headers=asked) as reply:
        if reply.status == 403:
            return "Access-Control-Allow-Origin" in reply.headers
        assert reply.headers["Access-Control-Allow-Headers"] == "authorization"
        return reply.headers["Access-Control-Allow-Origin"] == origin


@pytest.mark.parametrize("path", ["/socket.io/", "/data/login", "/api/guests"])
async def test_default_origins(site, path):
    good = ["http://localhost", "http://localhost:3000", "https://unizar-30226-2021-07.github.io", site.url]
    bad = ["http://localhost.example", "http://localhost:3000.example", "http://127.0.0.1:1", "null"]
    assert [origin for origin in good + bad if await allowed(site, origin, path)] == good


async def test_listed_origins_replace_the_defaults_for_sockets_too(tmp_path):
    async with serving(tmp_path, cors_origins=["HTTPS://Play.example:443/"]) as site:
        assert await allowed(site, "https://play.example")
        assert not await allowed(site, "http://localhost:3000")
        async with site.http.get(site.url + "/socket.io/?EIO=4", headers={"Origin": "http://localhost"}) as reply:
            assert reply.status == 403
        async with site.http.get(site.url + "/api/me", headers={"Origin": "https://play.example"}) as reply:
            assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (401, "https://play.example")


async def test_a_page_behind_a_proxy_that_changes_the_host_loads_its_scripts_and_nothing_else(site):
    foreign = {"Origin": "https://games.example"}
    async with site.http.get(f"{site.url}/static/app.js", headers=foreign) as reply:
        assert reply.status == 200 and "Access-Control-Allow-Origin" not in reply.headers
    assert (await site.call("GET", "/api/games", headers=foreign))[1]["code"] == "bad_origin"
