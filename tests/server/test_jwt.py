"""The operator's own users sign in with a JWT, and the other ways in can be closed."""

import asyncio
import time

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from gameserver import Server, StartError
from gameserver.client import Connection
from gameserver.runtime import jwt_keys
from tests.cluster.nodes import clustered, until
from tests.support.issuer import NAMES, SECRET, WITH_SECRET, key_server, public_jwk, signed
from tests.support.live import eventually, serving

RSA = rsa.generate_private_key(65537, 2048)
CURVE, OTHER_CURVE = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
PEM = RSA.public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
FORM = {"name": "Zoe", "email": "zoe@example.com", "password": "secret-1"}


async def log_in(site, token, bearer=None):
    return await site.call("POST", "/api/login/jwt", bearer, json={"token": token})


async def enter(site, *arguments, bearer=None, **claims):
    status, answer = await log_in(site, signed(*arguments, **claims), bearer)
    assert status == 200 and answer.keys() == {"token", "name"}, answer
    return answer["token"], answer["name"]


async def account_of(site, token):
    return (await site.server.core.accounts.holder(token)).account.id


@pytest.fixture
async def site(tmp_path, database_url):
    async with serving(tmp_path, database=database_url, operator_token="o" * 16, **WITH_SECRET) as site:
        yield site


@pytest.fixture
def quick_fetches(monkeypatch):
    monkeypatch.setattr(jwt_keys, "SECONDS_BETWEEN_FETCHES", 0.05)


async def test_a_subject_has_one_account_which_outlives_its_tokens(site):
    first, name = await enter(site)
    account = await account_of(site, first)
    assert await site.call("GET", "/api/me", first) == (
        200,
        {"name": "Ana", "email": None, "issuer": "https://site.test"},
    )
    assert (await site.post("/api/me/upgrade", first, **FORM))[1]["code"] == "not_a_guest"
    await site.post("/api/logout", first)
    await site.server.core.accounts.purge(time.time())
    async with await Connection.login_with_jwt(site.url, signed(aud=["shop", "games"])) as connection:
        assert (name, await account_of(site, connection.token)) == ("Ana", account)
    assert await account_of(site, (await enter(site, "USER-1"))[0]) != account


async def test_a_guest_keeps_their_name_if_the_jwt_has_none(site):
    assert (await enter(site, bearer=await site.guest("Gil"), name=None))[1] == "Gil"


async def test_names_are_made_usable_and_unique_and_follow_the_claim(site):
    await site.account("Ana")
    claimed = ["ana", "\u0410na", None, 7, "[server]", " Zo\u202ee\nQ ", "x" * 60, "x" * 60]
    names = [(await enter(site, f"user-{number}", name=name))[1] for number, name in enumerate(claimed)]
    assert names == ["ana 2", "\u0410na 3", "Player", "Player 2", "Player 3", "Zoe Q", "x" * 48, "x" * 46 + " 2"]
    assert len({(await enter(site, f"bo-{number}", name="Bo"))[1] for number in range(12)}) == 12

    token, name = await enter(site, "user-0", name="ana")
    assert name == "ana 2"
    await site.post("/api/me/name", token, name="Queen")
    assert [(await enter(site, "user-0", name=name))[1] for name in ("ana", None, "Cy")] == ["Queen", "Queen", "Cy"]
    assert (await site.call("GET", "/api/me", token))[1]["name"] == "Cy"


async def test_only_a_new_subject_takes_over_a_guest_and_only_a_guest(site):
    guest = await site.socket("Otter")
    code = await guest.lobby("nim")
    token, _ = await enter(site, bearer=guest.token)
    assert [room["room"] for room in (await site.call("GET", "/api/me/rooms", token))[1]["rooms"]] == [code]
    assert (await site.call("GET", "/api/me", guest.token))[1]["name"] == "Ana"

    other = await site.guest("Heron")
    assert await account_of(site, (await enter(site, bearer=other))[0]) == await account_of(site, token)
    assert (await site.call("GET", "/api/me", other))[1] == {"name": "Heron", "email": None}
    team = (await site.post("/api/teams", name="Team"))[1]["token"]
    for number, bearer in enumerate([token, team, await site.account("Ben")]):
        new, _ = await enter(site, f"new-{number}", bearer=bearer)
        assert await account_of(site, new) != await account_of(site, bearer)
    await enter(site, "last", bearer="long-expired")


async def test_a_ban_holds_for_a_user_and_for_a_guest_who_would_become_one(site):
    user, guest = (await enter(site))[0], await site.guest()
    for token in (user, guest):
        await site.post("/api/operator/ban", "o" * 16, account=await account_of(site, token))
    for status, answer in (await log_in(site, signed()), await log_in(site, signed("new"), guest)):
        assert (status, answer["code"]) == (403, "banned")


async def test_a_wrong_jwt_is_refused_with_its_cause(tmp_path):
    now = time.time()
    wrong = {
        signed(key=SECRET.upper()): "signature",
        signed(key=None, algorithm="none"): "algorithm",
        signed(key=RSA, algorithm="RS256"): "algorithm",
        signed(iss="https://site.tes"): "`iss`",
        signed(aud="game"): "`aud`",
        signed(exp=now - 1): "expired",
        signed(exp=now - 3600): "expired",
        signed(exp="soon"): "exp",
        signed(exp=[1]): "",
        signed(exp=float("nan")): "",
        signed(nbf=now + 3600): "future",
        **{signed(**{claim: None}): claim for claim in ("iss", "aud", "exp", "sub")},
        **{signed(sub): "`sub`" for sub in ("", "a\0b", "\ud800", "u" * 256)},
        signed(17): "string",
        signed(name="n" * 20_000): "16384",
        "": "",
        "a.b.c": "",
        "é": "ASCII",
    }
    async with serving(tmp_path, **WITH_SECRET) as site:
        guest = await site.guest("Otter")
        for token, cause in wrong.items():
            status, answer = await log_in(site, token, guest)
            assert (status, answer["code"]) == (401, "bad_jwt") and cause in answer["error"], (cause, answer)
        assert (await site.call("GET", "/api/me", guest))[1] == {"name": "Otter", "email": None}
        assert (await enter(site, iat=now + 30, nbf=now + 30))[1] == "Ana"


async def test_keys_of_each_kind_are_taken_and_rotate(tmp_path, quick_fetches, monkeypatch):
    monkeypatch.setattr(jwt_keys, "REFRESH_SECONDS", 0.2)
    edwards = ed25519.Ed25519PrivateKey.generate()
    shared = jwt.get_algorithm_by_name("HS256").to_jwk(SECRET, as_dict=True) | {"kid": "shared"}
    unusable = [{"kty": "new"}, {"kty": "RSA", "n": 1, "e": []}, {"kty": "oct", "alg": "none"}, shared]
    unusable.append(public_jwk(OTHER_CURVE, "ES256", "sealing") | {"use": "enc"})
    published = [public_jwk(RSA, "RS256", "r"), public_jwk(CURVE, "ES256", "c"), public_jwk(edwards, "EdDSA", "e")]
    async with key_server(*unusable, *published) as keys, serving(tmp_path, **NAMES, jwt_jwks_url=keys.url) as site:

        async def status(key, algorithm, kid):
            return (await log_in(site, signed(key=key, algorithm=algorithm, kid=kid)))[0]

        right = [(RSA, "RS256", "r"), (RSA, "PS384", "r"), (CURVE, "ES256", None), (edwards, "EdDSA", "e")]
        assert [await status(*each) for each in right] == [200] * 4
        wrong = [(SECRET, "HS256", "shared"), (SECRET, "HS256", "r"), (CURVE, "ES256", "r")]
        wrong += [(OTHER_CURVE, "ES256", kid) for kid in ("c", "sealing", "unknown", None)]
        assert [await status(*each) for each in wrong] == [401] * 7

        for kid in ("next", "c"):
            keys.body = {"keys": [public_jwk(OTHER_CURVE, "ES256", kid)]}
            assert await status(OTHER_CURVE, "ES256", kid) == 200
        assert await status(RSA, "RS256", "r") == 401

        keys.body, seen = {"keys": published}, keys.fetches
        await eventually(lambda: keys.fetches > seen + 1)
        assert await status(OTHER_CURVE, "ES256", "c") == 401


async def test_a_key_server_in_trouble_holds_up_only_those_who_need_a_new_key(tmp_path, quick_fetches, caplog):
    known = {"key": CURVE, "algorithm": "ES256", "kid": "c"}
    unknown = signed(key=OTHER_CURVE, algorithm="ES256", kid="next")
    async with (
        key_server(public_jwk(CURVE, "ES256", "c")) as keys,
        serving(tmp_path, **NAMES, jwt_jwks_url=keys.url) as site,
    ):
        await enter(site, **known)
        keys.answering.clear()
        seen = keys.fetches
        waiting = asyncio.gather(*(log_in(site, unknown) for _ in range(30)))
        await eventually(lambda: keys.fetches > seen)
        await enter(site, **known)
        assert not waiting.done() and keys.fetches == seen + 1

        keys.status = 500
        keys.answering.set()
        assert {status for status, _ in await waiting} == {503}
        for keys.status, keys.body in ((200, ["no set"]), (200, {"keys": [], "padding": "x" * 300_000})):
            assert (await log_in(site, unknown))[0] == 503
        await enter(site, **known)
    assert all(cause in caplog.text for cause in ("status 500", "not a JSON Web Key Set", "over 262144 bytes"))
    assert "hush" not in caplog.text


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"jwt_secret": SECRET}, "also needs --jwt-issuer, and --jwt-audience"),
        (NAMES, "also needs --jwt-secret or --jwt-jwks-url"),
        (NAMES | {"jwt_secret": "hush"}, "at least 32 bytes"),
        (NAMES | {"jwt_secret": PEM.decode()}, "public key"),
        (NAMES | {"jwt_jwks_url": "hush.test/keys"}, "--jwt-jwks-url must be a URL"),
        (WITH_SECRET | {"jwt_jwks_url": "https://hush.test"}, "not both"),
        (WITH_SECRET | {"sign_in_url": "javascript:hush()"}, "--sign-in-url must be a URL"),
        ({"sign_in_url": "https://hush.test"}, "--sign-in-url needs"),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(settings, cause):
    with pytest.raises(StartError, match=cause) as caught:
        Server(["tictactoe"], "sqlite://", **settings)
    assert "hush" not in str(caught.value) and SECRET not in str(caught.value)


@pytest.mark.parametrize(
    ("flag", "codes"),
    [
        ("no_guests", ["no_guests", None, None, None, "no_guests"]),
        ("no_sign_up", [None, "no_sign_up", "no_sign_up", "no_sign_up", "no_sign_up"]),
    ],
)
async def test_closed_ways_in_are_closed_on_games_routes_too(tmp_path, flag, codes):
    def form(name):
        return {"name": name, "email": f"{name}@example.com", "password": "secret-1"}

    async with serving(tmp_path) as site:
        guest = await site.guest()
        await site.account("Old")
        assert (await log_in(site, signed()))[1]["code"] == "jwt_off"
    async with serving(tmp_path, **WITH_SECRET, **{flag: True}) as site:
        answers = [
            await site.post("/api/guests", name="Otter"),
            await site.post("/api/accounts", **form("ben")),
            await site.post("/api/me/upgrade", guest, **form("cyrus")),
            await site.call("POST", "/data/signup", data=form("dianne")),
            await site.post("/api/teams", name="Team"),
        ]
        assert [answer.get("code") for _, answer in answers] == codes
        assert {status for status, answer in answers if "code" in answer} == {403}
        assert (await site.post("/api/login", email="Old@example.com", password="secret-1"))[0] == 200
        await enter(site)


async def test_nodes_agree_on_users_who_arrive_at_once(tmp_path, postgres):
    variables = {f"GAMESERVER_{name.upper()}": value for name, value in WITH_SECRET.items()}
    async with clustered(tmp_path, postgres, variables) as cluster:
        one, two = await cluster.add(2)
        arrivals = [enter(node, f"user-{number}") for number in range(6) for node in (one, two)]
        names = [name for _, name in await asyncio.gather(*arrivals)]
        assert names[::2] == names[1::2] and len(set(names)) == 6
        assert cluster.query("SELECT count(*) FROM accounts") == [(6,)]

        guest = await one.guest("Otter")
        assert (await one.call("GET", "/api/me", guest))[1]["name"] == "Otter"
        await enter(two, "new", bearer=guest, name="Ben")
        await two.kill()

        async def knows():
            return (await one.call("GET", "/api/me", guest))[1]["name"] == "Ben"

        await until(knows)
        assert SECRET not in one.log.read_text()
