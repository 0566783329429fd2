import asyncio
import time

import pytest
import socketio

from gameserver import Rejected
from gameserver.runtime.limits import Rate
from tests.support.live import eventually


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


async def test_watching_and_leaving_is_charged_by_the_size_of_the_snapshots(site):
    greedy, neighbour = await site.raw(await site.guest(), max_msg_size=0), await site.player("ben")
    arena = site.server.core.hub.standing_codes()["magcarp"]
    sizes, outbox = [], site.server.core.adapter.outbox
    runner = site.server.core.runner
    runner._before_commit = lambda messages: sizes.extend(
        len(data or b"") for own in messages.values() for _, data in own
    )
    for _ in range(990):
        await greedy.ws.send_str(f'42["watch","{arena}"]')
        await greedy.ws.send_str('42["leave"]')
    await eventually(lambda: sum(sizes) > 8 * 2**20 and not outbox.messages)
    assert (await site.metrics())['gameserver_refusals_total{code="rate_limited"}'] > 500
    assert sum(sizes) < 20 * 2**20
    await neighbour.ok("watch", arena)


async def test_toggling_a_pause_is_limited_but_ending_one_never_is(site):
    ana, ben = await site.player("ana"), await site.player("ben")
    code = await site.match("nim", ana, ben)
    answers = await asyncio.gather(*(ana.send("pause_game", paused) for paused in [True, False] * 500))
    assert (answers[-2]["code"], set(answers[1::2])) == ("rate_limited", {None})
    assert site.server.core.hub.find(code).room.record.seq < 200
    await ben.ok("pause_game", True)


@pytest.mark.parametrize("event", [["create_game", {"game": "none"}], ["join", "????"], ["search_game", 7]])
async def test_refused_events_use_up_nothing_of_a_neighbours_allowance(site, event):
    ana, ben, eve = [await site.player(name) for name in ("ana", "ben", "eve")]
    await asyncio.gather(*(eve.refused(*event) for _ in range(1500)))
    await site.match("nim", ana, ben)


async def test_one_tokens_requests_use_up_only_part_of_its_addresss_allowance(site):
    requests, token = site.server.core.limits.requests, await site.guest()
    # The clock stands still, and the token has about two requests left.
    now = time.monotonic()
    requests.by_account._clock = requests.by_address._clock = lambda: now
    for _ in range(4998):
        requests.spend(hash(f"Bearer {token}"), "127.0.0.1")
    assert [(await site.call("GET", "/api/me", token))[0] for _ in range(4)] in (
        [200, 200, 429, 429],
        [200, 429, 429, 429],
    )
    assert (await site.call("GET", "/api/me", await site.guest()))[0] == 200
