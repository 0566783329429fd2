"""What a private room tells its HTTP teams before and after its match."""

from gameserver.rooms.timing import Timing
from tests.games.magcarp.calls import clocked, push

INACTIVE = {"error": "session is not active", "errCode": 22}


async def test_a_team_learns_where_its_room_stands_and_gets_the_result_long_after(small_worlds, tmp_path, database_url):
    async with clocked(tmp_path, database=database_url, timing=Timing(linger=2)) as hub:
        token, stranger, leader = await hub.team("Ana"), await hub.team("Sam"), await hub.site.player("Lea")
        await leader.ok("create_game", {"game": "magcarp", "options": {"seconds": 1}})
        code = (await leader.take("create_game"))["code"]
        assert await hub.move(token, room=code) == (400, INACTIVE | {"status": "not started"})
        await leader.ok("add_bot")
        await leader.ok("start_game")
        [carpet, _] = (await hub.desert(token, room=code))["transports"]
        await leader.ok("pause_game", True)
        assert await hub.move(token, push(carpet), room=code) == (400, INACTIVE | {"status": "paused"})
        await leader.ok("pause_game", False)
        teams = hub.core.hub.find(code).room.match.engine.state.teams
        teams[1].gold, teams[2].gold = 9000, 5000
        await hub.wait(1.2)
        status, ended = await hub.move(token, room=code)
        assert (status, ended) == (400, INACTIVE | {"status": "ended", "result": ended["result"]})
        lines = [(line["rank"], line["name"], line["gold"]) for line in ended["result"]]
        assert lines == [(1, "Ana", teams[1].gold), (2, "Bot 1", teams[2].gold), (3, "Lea", teams[0].gold)]
        assert await hub.move(stranger, room=code) == (400, INACTIVE | {"status": "ended"})
        await hub.wait(3)
        assert not hub.core.hub.holds(code)
        assert await hub.move(token, room=code.lower()) == (400, ended)

    async with clocked(tmp_path, database=database_url) as hub:
        assert await hub.move(token, room=code) == (400, ended)
        assert not hub.core.limits.wrong_codes.by_account._full_at, "it was charged as a guess"
        assert await hub.move(stranger, room=code) == (404, {"error": "realm not found", "errCode": 11})


async def test_a_team_hears_its_result_once_even_if_a_rematch_has_begun_since_its_last_request(small_worlds, tmp_path):
    async with clocked(tmp_path) as hub:
        quick, slow, leader = await hub.team("Quick"), await hub.team("Slow"), await hub.site.socket("Lea")
        code = (await leader.ok("create_game", {"game": "magcarp", "options": {"seconds": 1}}))["room"]
        await leader.ok("start_game", {"room": code})
        for token in quick, slow:
            await hub.desert(token, room=code)
        await hub.wait(1.2)
        ended = await hub.move(quick, room=code)
        assert {line["name"] for line in ended[1]["result"]} == {"Quick", "Slow", "Lea"}
        await leader.ok("rematch", {"room": code})
        await hub.wait(0.2)
        assert (await hub.move(quick, room=code))[0] == 200
        assert await hub.move(slow, room=code) == ended
        assert (await hub.move(slow, room=code))[0] == 200
