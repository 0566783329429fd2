"""One server's whole use of its database, on SQLite and on PostgreSQL."""

import asyncio

from sqlalchemy import func, select

from gameserver.storage import schema
from gameserver.storage.database import reading
from tests.support.live import eventually, serving


def counts(url):
    with reading(url) as connection:
        rooms = connection.scalar(select(func.count()).where(schema.rooms.c.game == "tictactoe"))
        return rooms, connection.scalar(select(func.count()).select_from(schema.results))


async def test_accounts_matches_replays_and_ratings_outlast_restarts_and_old_journals_go(tmp_path, database_url):
    async with serving(tmp_path, database=database_url) as site:
        ana, ben = await site.player("Ána", await site.account("Ána")), await site.player("ben")
        taken = await site.post("/api/accounts", name="áNA", email="other@example.com", password="secret-1")
        assert taken[1]["code"] == "name_taken"
        for text in ("nul\0", "\ud800"):
            assert (await site.post("/api/login", email=text, password=text))[0] == 400
            assert (await site.call("GET", "/data/user_stats?name=nul%00"))[0] in (400, 404)
            assert (await site.call("GET", "/api/replays?game=nul%00", ana.token))[0] in (200, 400)
        await asyncio.gather(*(player.ok("search_game", {"game": "tictactoe"}) for player in (ana, ben)))
        for player in (ana, ben):
            await player.ok("join", code := (await player.take("found_game"))["code"])
        await ana.ok("mark", 0)

    async with serving(tmp_path, database=database_url) as site:
        ana, ben = await site.player("Ána", ana.token), await site.player("ben", ben.token)
        for player in (ana, ben):
            await player.ok("join", code)
        for player, cell in ((ben, 3), (ana, 1), (ben, 4), (ana, 2)):
            await player.ok("mark", cell)
        assert (await ben.take("game_ended"))["winners"] == ["Ána"]
        for player in (ana, ben):
            await player.ok("leave")

    async with serving(tmp_path, database=database_url) as site:
        [replay] = (await site.call("GET", "/api/replays", ana.token))[1]["replays"]
        assert (await site.call("GET", f"/api/replays/{replay['id']}/view?step=5"))[1]["view"]["board"][2] is not None
        board = (await site.call("GET", "/api/games/tictactoe/leaderboard"))[1]
        assert "Ána" in str(board)
    assert counts(database_url) == (1, 2)

    async with serving(tmp_path, database=database_url, replay_days=0) as site:
        await eventually(lambda: counts(database_url) == (0, 2))
        assert (await site.call("GET", "/api/replays", ana.token))[1] == {"replays": []}
        assert (await site.call("GET", "/api/games/tictactoe/leaderboard"))[1] == board
