"""A kill at any moment neither loses nor doubles a pairing or a point."""

import asyncio
from random import Random

from gameserver.storage import tournament_rounds
from gameserver.tournaments.rounds import plan_next_round
from tests.cluster.nodes import OPERATOR
from tests.support.callers import callers
from tests.support.databases import opened, rows
from tests.support.live import NIM, spawned
from tests.tournaments.steps import RESULTS, Cup, check_against_results, endings, hosting, playing, say


async def test_a_server_that_is_killed_again_and_again_finishes_the_tournament(tmp_path):
    database, random, players = f"sqlite:///{tmp_path}/test.db", Random(1), []
    flags = "--game", NIM, "--only", "nim", "--database", database, "--operator-token", OPERATOR
    for kills in range(4):
        async with spawned(tmp_path, *flags) as site:
            players = [player.on(site) for player in players] or await callers(*[site] * 7)
            cup = Cup(site, 1) if kills else await Cup.started(site, *players, game="nim")
            async with playing(*players):
                if kills == 3:
                    document = await cup.finished()
                    break
                await cup.until(lambda document, kills=kills: document["round"] > 2 * kills)
                await asyncio.sleep(random.uniform(0, 0.1))
                site.process.kill()
    check_against_results(document, rows(database, RESULTS))
    assert sum(line["points"] for line in document["standings"]) == 21
    assert rows(database, "SELECT count(*) FROM rooms") == [(21,)]


async def test_each_step_is_taken_once_by_whichever_server_comes_next(tmp_path, database_url, monkeypatch):
    async def never(*_):
        return False

    # One server stops between a result and the next pairing.
    async with hosting(tmp_path, database=database_url) as site:
        ana, ben = await callers(site, site)
        cup = await Cup.started(site, ana, ben, format="swiss", rounds=3)
        monkeypatch.setattr(site.server._director, "_pair_next_round", never)
        await say("win", ana, ben)
    # Two others work out the next round from the same state, and stop before its room is opened.
    async with opened(database_url) as database:
        whole = await database.read(tournament_rounds.read_between_rounds, cup.id, 0)
        for _ in range(2):
            await database.run(tournament_rounds.advance, whole.tournament, *plan_next_round(*whole))
    async with hosting(tmp_path, database=database_url) as site:
        ana, ben, cup = ana.on(site), ben.on(site), Cup(site, cup.id)
        await cup.open_match(2)
        await say("draw", ben, ana)
        await cup.open_match(3)
        await say("lose", ana, ben)
        assert endings(await cup.finished()) == [("win", 1), ("draw", None), ("win", 2)]
