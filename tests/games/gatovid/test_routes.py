import sqlite3
from contextlib import closing

import pytest

from tests.support.live import eventually

ALBA = {"email": "alba@example.com", "password": "secret-1"}


async def data(site, route, token=None, **form):
    return await site.call("POST", f"/data/{route}", token, data=form)


async def code_of(site, route, token=None, **form):
    status, answer = await data(site, route, token, **form)
    assert (status, "error" in answer) in ((200, False), (400, True))
    return answer.get("code")


@pytest.fixture
async def token(site):
    assert await data(site, "signup", name="alba", **ALBA) == (200, {"user": {"email": ALBA["email"], "name": "alba"}})
    return (await data(site, "login", **ALBA))[1]["access_token"]


async def test_a_new_account(site, token):
    items = [{"item_id": 0, "type": "board"}, {"item_id": 0, "type": "profile_pic"}]
    own = {"email": ALBA["email"], "name": "alba", "coins": 0, "picture": 0, "board": 0, "purchases": items}
    assert await site.call("GET", "/data/user_data", token) == (200, own)
    stats = {"games": 0, "wins": 0, "losses": 0, "playtime_mins": 0}
    assert await site.call("GET", "/data/user_stats?name=alba") == (200, stats)
    assert await code_of(site, "user_stats", name="nobody") == "unknown_user"


@pytest.mark.parametrize("route", ["logout", "remove_user", "user_data", "modify_user", "shop_buy"])
async def test_a_missing_or_wrong_token_is_a_401_with_an_error(site, route):
    for token in (None, "wrong"):
        status, answer = await data(site, route, token)
        assert (status, answer["code"], bool(answer["error"])) == (401, "unauthorized", True)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"name": "abc"}, "bad_user_name"),
        ({"name": "añoaño"}, "bad_user_name"),
        ({"name": "abcd\n"}, "bad_user_name"),
        ({"password": "x" * 31}, "bad_password"),
        ({"email": "a@b"}, "bad_email"),
        ({"email": "a b@example.com"}, "bad_email"),
    ],
)
async def test_bad_signups(site, change, code):
    assert await code_of(site, "signup", **{"name": "alba", **ALBA, **change}) == code


async def test_a_password_in_the_address_and_a_json_body_are_refused(site, token):
    assert (await site.call("GET", "/data/login", params=ALBA))[1]["code"] == "password_in_query"
    assert (await site.post("/data/login", **ALBA))[1]["code"] == "bad_form"


async def test_the_shop(site, token, tmp_path):
    with closing(sqlite3.connect(tmp_path / "test.db")) as database, database:
        database.execute("""INSERT INTO profiles VALUES (1, 'gatovid', '{"coins": 90}')""")
    orders = [(3, "board"), (3, "board"), (2, "profile_pic"), (7, "profile_pic"), (-1, "board"), (1, "hat")]
    codes = [await code_of(site, "shop_buy", token, id=item, type=kind) for item, kind in orders]
    assert codes == [None, "already_owned", "too_dear", "not_for_sale", "not_for_sale", "bad_form"]
    assert (await data(site, "user_data", token))[1]["coins"] == 15


async def test_a_change_is_all_or_nothing_and_reaches_a_socket_that_is_open(site, token):
    alba, ben = await site.player("alba", token), await site.player("ben")
    assert (await data(site, "modify_user", token))[1]["error"] == "Ningún campo a modificar"
    assert await code_of(site, "modify_user", token, name="albita", picture=1) == "not_owned"
    assert (await data(site, "user_data", token))[1]["name"] == "alba"
    await data(site, "shop_buy", token, id=1, type="profile_pic")
    assert await code_of(site, "modify_user", token, name="albita", picture=1) is None
    await site.match("gatovid", alba, ben)
    assert ben.view["players"][0] == {"name": "albita", "picture": 1}


async def test_a_new_password_revokes_the_other_tokens(site, token):
    other = (await data(site, "login", **ALBA))[1]["access_token"]
    assert await code_of(site, "modify_user", token, password="secret-2") is None
    assert [(await data(site, "user_data", held))[0] for held in (token, other)] == [200, 401]
    assert await code_of(site, "login", **ALBA) == "bad_login"
    assert await code_of(site, "modify_user", await site.guest(), password="secret-2") == "guest"


async def test_removing_an_account_in_a_match_closes_its_socket_and_frees_its_name(site, token):
    alba, ben = await site.player("alba", token), await site.player("ben")
    code = await site.match("gatovid", alba, ben)
    assert "message" in (await data(site, "remove_user", token))[1]
    await eventually(lambda: alba.seen("disconnect"))
    assert await code_of(site, "signup", name="alba", **ALBA) is None
    heir = await site.player("alba", (await data(site, "login", **ALBA))[1]["access_token"])
    assert await heir.refused("join", code) == "already_started"
