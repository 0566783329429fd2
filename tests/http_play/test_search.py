"""`/api/search` on a real server."""

from gameserver.rooms.timing import Timing
from tests.support.callers import callers, play_out, waiting
from tests.support.live import eventually, serving


async def test_a_search_seats_its_caller_and_their_sockets_and_the_last_document_has_the_ratings(site):
    ana, ben = await callers(site, site)
    socket = await site.raw()
    await socket.ws.send_str(f'40{{"token": "{ana.token}", "protocol": 2}}')
    await socket.read()
    assert await ana.ok("POST", "search", game="nim") == {}
    assert await ana.refused("POST", "search", game="nim") == (400, "already_searching")
    assert (await ana.is_queued(), await ben.is_queued()) == (True, False)
    polls = [await waiting(ana), await waiting(ben)]
    await ben.ok("POST", "search", game="nim")
    for poll in polls:
        await poll
    [room] = await ana.rooms()
    assert (room["phase"], await ana.is_queued()) == ("playing", False)
    while not socket.seen("room"):
        await socket.read()
    assert socket.seen("room")[0]["room"] == room["room"]

    assert [seat["away"] for seat in (await ana.ok("GET", f"rooms/{room['room']}"))["seats"]] == [False, False]
    ended = await play_out(room["room"], ana, ben)
    [last] = await ben.turns()
    assert last["result"] == ended["result"] and all(line["rating_change"] for line in last["result"])


async def test_a_search_is_refused_stopped_or_ended_with_its_token(site):
    [ana], core = await callers(site), site.server.core
    assert await ana.refused("POST", "search", game="go") == (400, "unknown_game")
    assert await ana.refused("POST", "search", gaem="nim") == (400, "bad_argument")
    assert await ana.refused("DELETE", "search") == (400, "not_searching")
    for method, path in ("DELETE", "search"), ("POST", "logout"):
        await ana.ok("POST", "search")
        assert core.hub.statistics().searching == 1
        assert await ana.ok(method, path) == {}
        assert (core.hub.statistics().searching, list(core.roster)) == (0, [])


async def test_a_search_lasts_while_a_poll_waits_and_then_lapses(tmp_path):
    async with serving(tmp_path, timing=Timing(visit=0.4)) as site:
        [ana], hub = await callers(site), site.server.core.hub
        await ana.ok("POST", "search")
        await ana.turns(1)
        assert hub.statistics().searching == 1
        await eventually(lambda: hub.statistics().searching == 0)
        assert not await ana.is_queued()
