import asyncio

import pytest
import socketio

from gameserver import Rejected
from gameserver.runtime.limits import Rate


def passes(rate, key):
    try:
        rate.spend(key)
    except Rejected:
        return False
    return True


def test_a_bucket_allows_its_burst_and_then_its_rate_for_each_key():
    now = 0
    rate = Rate(3, 2, clock=lambda: now)
    assert [passes(rate, "a") for _ in range(4)] == [True, True, True, False]
    assert passes(rate, "b")
    now = 1
    assert [passes(rate, "a") for _ in range(3)] == [True, True, False]


def test_keys_that_have_recovered_are_forgotten():
    ticks = iter(range(100_000))
    rate = Rate(3, 1, clock=lambda: next(ticks))
    for key in range(100_000):
        rate.spend(key)
    assert len(rate) <= 1024


async def test_guessing_codes_is_limited_but_keeps_nobody_from_their_own_seat(site):
    ana, ben, guesser = [await site.player(name) for name in ("ana", "ben", "eve")]
    code = await site.match("nim", ana, ben)
    codes = await asyncio.gather(*(guesser.refused("join", "????") for _ in range(150)))
    assert (codes[59], codes[-1]) == ("unknown_room", "rate_limited")
    await (await site.player("ben", ben.token)).ok("join", code)


async def test_chat_is_limited(site):
    ana = await site.player("ana")
    await ana.ok("create_game")
    answers = await asyncio.gather(*(ana.send("chat", "hi") for _ in range(80)))
    assert (answers[19], answers[-1]["code"]) == (None, "rate_limited")


async def test_an_account_has_at_most_16_sockets(site):
    token = await site.guest()
    for _ in range(16):
        await site.raw(token)
    with pytest.raises(socketio.exceptions.ConnectionError):
        await site.player("guest", token)
