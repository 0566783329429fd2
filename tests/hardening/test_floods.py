"""Clients that do too much meet the limits of docs/settings.md, and others do not notice."""

import asyncio
import json
import subprocess
import sys

import pytest

from tests.hardening.target import MEMORY_CAP, PROXY, cap_memory


def assert_limited_after(burst, codes, usual):
    """How many more get through depends on the machine's speed."""
    assert set(codes) == {usual, "rate_limited"}
    assert codes.count(usual) >= burst


async def flood(raw, count, body):
    """The code in each acknowledgement. All are sent before one is read."""
    first, answers = 10**6, {}
    for number in range(count):
        await raw.ws.send_str(f"42{first + number}{body}")
    while len(answers) < count:
        if (packet := await raw.read()).startswith("43"):
            answers[packet[2:9]] = (json.loads(packet[9:]) or [{}])[0].get("code")
    return list(answers.values())


async def calls(visitor, count, method, path, claim=None, **how):
    """The code in each answer, from 20 connections."""
    numbers, codes = iter(range(count)), []

    async def work():
        for number in numbers:
            headers = {"X-Forwarded-For": claim(number)} if claim else {}
            codes.append((await visitor.call(method, path, headers=headers, **how))[1].get("code"))

    await asyncio.gather(*(work() for _ in range(20)))
    return codes


def test_the_cap_leaves_room_for_work_and_stops_a_runaway(target):
    assert target.memory() < MEMORY_CAP - 2 * 64 * 2**20  # two passwords can be hashed at once
    grab = f"input(); bytes({MEMORY_CAP // 2}); print('half', flush=True); bytes({MEMORY_CAP})"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", grab], text=True, **pipes) as runaway:
        cap_memory(runaway.pid)
        printed, complaint = runaway.communicate("\n")
    assert (printed, complaint.split()[-1]) == ("half\n", "MemoryError")


async def test_events(visitor):
    assert_limited_after(2000, await flood(await visitor.member(), 5000, '["get_room"]'), "not_in_room")
    assert (await (await visitor.member()).send("get_room"))["code"] == "not_in_room"


async def test_chat_from_all_sockets_of_an_account(visitor):
    first = await visitor.member()
    second = await visitor.raw(first.token)
    for raw in first, second:
        await visitor.lobby("tictactoe", raw)
    assert_limited_after(20, await flood(first, 100, '["chat","hi"]'), None)
    assert "rate_limited" in await flood(second, 19, '["chat","hi"]')


@pytest.mark.parametrize("target", ["unused"], indirect=True)
@pytest.mark.parametrize("event", ["create_game", "search_game"])
async def test_rooms_and_searches(target, visit, event):
    """While any room sleeps, these events wait for a look-up, and the flood would overflow that queue instead."""
    visitor = visit()
    raw, undo = await visitor.member(), "leave" if event == "create_game" else "stop_searching"

    async def accepted(member):
        for _ in range(900):
            await member.ws.send_str(f'42["{event}",{{"game":"tictactoe"}}]')
            await member.ws.send_str(f'42["{undo}"]')
        await member.send("get_room")
        return len(member.seen("create_game" if event == "create_game" else undo))

    # An account has half of what its address has.
    assert 600 <= await accepted(raw) < 700
    assert 500 <= await accepted(await visitor.member()) < 700
    assert await accepted(await visitor.member()) < 200
    assert await (await visit().member()).send(event) is None


@pytest.mark.parametrize("event", ["join", "watch"])
async def test_code_guesses_are_then_told_nothing_about_a_real_code(target, visitor, event):
    assert_limited_after(60, await flood(await visitor.member(), 200, f'["{event}","????"]'), "unknown_room")
    codes = []
    for raw in [await visitor.member() for _ in range(2)]:  # one of them may meet the guess that a second earns
        for _ in range(30):
            await raw.ws.send_str(f'42["{event}","????"]')
        codes += await flood(raw, 1, f'["{event}","{target.code}"]')
    assert "rate_limited" in codes


async def test_code_guesses_through_a_games_route(visitor):
    for _ in range(2):
        await flood(await visitor.member(), 100, '["join","????"]')
    answers = [await visitor.call("POST", "/api/visualizer/move?room=0000") for _ in range(20)]
    assert 429 in {status for status, _ in answers}


async def test_guests_and_teams(visit):
    visitor = visit()
    assert_limited_after(300, await calls(visitor, 500, "POST", "/api/guests", json={"name": "many"}), None)
    assert "rate_limited" in await calls(visitor, 100, "POST", "/api/teams", json={"name": "a team"})
    await visit().guest()


async def test_sign_ups_and_logins(visit):
    """A password that is too short counts, and costs the test no hash."""
    visitor, form = visit(), {"name": "many", "email": "many@example.com", "password": "short"}
    assert_limited_after(600, await calls(visitor, 800, "POST", "/api/accounts", json=form), "bad_password")
    assert "rate_limited" in await calls(visitor, 19, "POST", "/api/login", json=form)
    assert (await visit().post("/api/accounts", **form))[1]["code"] == "bad_password"


async def test_password_guesses_by_any_route_and_spelling_lock_out_only_the_guesser(visit):
    guesser, owner = visit(), visit()
    await owner.account("victim")
    login = {"email": "victim@example.com", "password": "secret-1"}
    wrong = {"email": " VICTIM@example.com", "password": "wrong"}
    assert_limited_after(20, await calls(guesser, 40, "POST", "/data/login", data=wrong), "bad_login")
    assert [(await each.post("/api/login", **login))[0] for each in (guesser, owner)] == [429, 200]


async def test_replays(visitor):
    assert_limited_after(300, await calls(visitor, 500, "GET", "/api/replays/none"), "not_found")


@pytest.mark.parametrize(
    ("sender", "claim", "as_one"),
    [
        pytest.param(None, "192.0.2.{}".format, True, id="a stranger's claim"),
        pytest.param(None, f"192.0.2.{{}}, {PROXY}".format, True, id="a stranger who names the proxy"),
        pytest.param(PROXY, "192.0.2.{}".format, False, id="many behind the proxy"),
        pytest.param(PROXY, "192.0.2.{}, 198.51.100.1".format, True, id="a claim passed on by the proxy"),
        pytest.param(PROXY, "2001:db8::{}".format, True, id="one IPv6 network"),
    ],
)
async def test_a_forwarded_address_counts_only_from_a_trusted_proxy(visit, sender, claim, as_one):
    form = {"email": "nobody@example.com", "password": "wrong"}
    assert ("rate_limited" in await calls(visit(sender), 40, "POST", "/api/login", claim, json=form)) == as_one
