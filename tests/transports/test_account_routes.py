"""A guest becomes an account, which changes and deletes itself. Each test runs on both databases."""

import pytest

from tests.support.callers import Caller, callers
from tests.support.databases import rows
from tests.support.live import eventually, serving

ANA = {"name": "Ana", "email": "ana@example.com", "password": "secret-1"}
LOGIN = {"email": "ana@example.com", "password": "secret-1"}
LOOKS_LIKE_ANA = "\u0410na"


@pytest.fixture
async def site(tmp_path, database_url):
    async with serving(tmp_path, database=database_url) as site:
        yield site


async def refusal(caller, path, **fields):
    return (await caller.call("POST", path, json=fields))[1].get("code")


async def play_rated_match(*players):
    for player in players:
        await player.ok("POST", "search", game="tictactoe")
    while not (await players[0].ok("GET", "me/ratings"))["ratings"]:
        for player in players:
            for turn in await player.turns(0.01):
                if turn["prompt"]:
                    await player.act(turn)


async def test_a_guest_keeps_everything_as_an_account_and_loses_it_by_deletion(site, database_url):
    guest, other = await callers(site, site)
    await play_rated_match(guest, other)
    await guest.ok("POST", "rooms", game="tictactoe")
    await site.post("/api/accounts", name="Ben", email="ben@example.com", password="secret-2")
    owned = {path: await guest.ok("GET", path) for path in ("me/ratings", "me/rooms", "replays")}
    assert all(len(*answer.values()) >= 1 for answer in owned.values())

    stored = rows(database_url, "SELECT * FROM accounts ORDER BY id")
    for code, change in {
        "bad_name": {"name": "\u3164"},
        "name_taken": {"name": "\u0412en"},
        "bad_email": {"email": "ana"},
        "email_taken": {"email": "BEN@example.com"},
        "bad_password": {"password": "short"},
    }.items():
        assert await refusal(guest, "me/upgrade", **ANA | change) == code
    assert await refusal(guest, "me/password", password="", new_password="secret-3") == "guest"
    assert rows(database_url, "SELECT * FROM accounts ORDER BY id") == stored

    assert await guest.ok("POST", "me/upgrade", **ANA) == {"name": "Ana", "email": "ana@example.com"}
    assert await refusal(guest, "me/upgrade", **ANA) == "not_a_guest"
    assert await refusal(other, "guests", name=LOOKS_LIKE_ANA) == "name_taken"
    assert await refusal(other, "me/name", name=LOOKS_LIKE_ANA) == "name_taken"
    elsewhere = Caller(site, (await site.post("/api/login", **LOGIN))[1]["token"])
    for caller in guest, elsewhere:
        assert {path: await caller.ok("GET", path) for path in owned} == owned

    assert (await guest.ok("POST", "me/name", name="👩\u200d💻 Zoe"))["name"] == "👩\u200d💻 Zoe"
    assert (await site.call("GET", "/data/user_stats", params={"name": "👩\u200d💻 zoe"}))[0] == 200
    await other.ok("POST", "me/name", name=LOOKS_LIKE_ANA)

    socket = await site.socket("Zoe", elsewhere.token)
    assert await refusal(guest, "me/password", password="wrong-1", new_password="secret-3") == "wrong_password"
    await guest.ok("POST", "me/password", password="secret-1", new_password="secret-3")
    await eventually(lambda: not socket.sio.connected)
    assert (await elsewhere.call("GET", "me"))[0] == 401
    assert await refusal(other, "login", **LOGIN) == "bad_login"

    assert await refusal(guest, "me/delete", password="secret-1") == "wrong_password"
    await guest.ok("POST", "me/delete", password="secret-3")
    assert (await guest.call("GET", "me"))[0] == 401
    board = await guest.ok("GET", "games/tictactoe/leaderboard")
    assert ([player["name"] for player in board["players"]], board["you"]) == ([LOOKS_LIKE_ANA], None)
    assert await refusal(other, "me/delete") is None
    assert rows(database_url, "SELECT name FROM accounts") == [("Ben",)]


async def test_pages_of_a_leaderboard_agree_with_each_players_own_rank(site, database_url):
    players = await callers(*[site] * 6)
    for account, rating in enumerate([3, 7, 3, 3, -1], 1):
        rows(database_url, f"INSERT INTO ratings VALUES ({account}, 'tictactoe', 0, 0, {rating}, 4, 1, 1, 2)")
    rows(database_url, "INSERT INTO ratings VALUES (1, 'unloaded', 0, 0, 9, 1, 1, 0, 0)")

    async def page(player, offset):
        return await player.ok("GET", f"games/tictactoe/leaderboard?limit=2&offset={offset}")

    pages = [await page(players[5], offset) for offset in (0, 2, 4, 6)]
    assert [(each["more"], each["you"]) for each in pages] == [(True, None), (True, None), (False, None), (False, None)]
    listed = [row for each in pages for row in each["players"]]
    assert [(row["rank"], row["name"]) for row in listed] == list(enumerate(["p1", "p3", "p2", "p0", "p4"], 1))
    for row in listed:
        player = players[int(row["name"][1])]
        assert (await page(player, 2))["you"] == row
        own = {"game": "tictactoe", "rank": row["rank"], "rating": row["rating"], "games": 4, "wins": 1}
        assert await player.ok("GET", "me/ratings") == {"ratings": [own]}


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_guests_who_look_alike_are_numbered_in_a_room(site):
    guests = [Caller(site, await site.guest(name)) for name in ("Ana", LOOKS_LIKE_ANA, "An\u0430")]
    code = (await guests[0].ok("POST", "rooms", game="gatovid"))["room"]
    for guest in guests * 2:
        document = await guest.tell("join", code)
    assert [seat["name"] for seat in document["seats"]] == ["Ana", f"{LOOKS_LIKE_ANA} (2)", "An\u0430 (3)"]
