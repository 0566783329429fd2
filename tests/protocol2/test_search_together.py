"""A lobby searches for a public match together, on a real server."""

import asyncio

import pytest

from gameserver.client import Connection
from gameserver.rooms.timing import Timing
from tests.support.callers import callers
from tests.support.live import NIM, PATIENCE, ROOT, eventually, serving

SETTINGS = {"game_files": [NIM, ROOT / "tests/support/relay_race.py"], "timing": Timing(search=600)}
RACE = {"game": "relayrace"}


@pytest.fixture
async def site(tmp_path):
    async with serving(tmp_path, **SETTINGS) as site:
        yield site


async def queued(site, count):
    await eventually(lambda: site.server.core.hub.statistics().searching == count)


async def match_of(socket):
    [code] = await eventually(lambda: [code for code, room in socket.rooms.items() if room["public"]])
    return await socket.sees(code, phase="playing")


async def test_a_party_of_a_socket_and_an_http_caller_plays_on_one_team(site):
    ana, cy, di = [await site.socket(name) for name in ("Ana", "Cy", "Di")]
    [ben] = await callers(site)
    lobby = await ana.lobby("relayrace", loadout={"motto": "Onward"})
    await ben.tell("join", lobby, loadout={"motto": "Upward"})
    assert await ben.refused("POST", f"rooms/{lobby}/search_together") == (400, "not_leader")
    await cy.ok("search_game", RACE)
    await ana.tell("search_together", lobby)
    assert ana.rooms[lobby]["searching"]
    assert await ana.refusal("search_together", lobby) == "already_searching"
    await queued(site, 3)
    await di.ok("search_game", RACE)

    match = await match_of(ana)
    teams = {seat["name"]: seat["team"] for seat in match["seats"]}
    assert teams["Ana"] == teams["p0"] != teams["Cy"] == teams["Di"]
    assert (ana.rooms[lobby]["gone"], match["loadout"]["motto"]) == ("matched", "Onward")
    assert [room["room"] for room in await ben.rooms()] == [match["room"]]
    assert (await ben.ok("GET", f"rooms/{match['room']}"))["loadout"]["motto"] == "Upward"
    await queued(site, 0)


@pytest.mark.parametrize(("game", "rated"), [("gatovid", False), ("relayrace", True)])
async def test_a_party_is_rated_only_as_a_team(tmp_path, game, rated):
    async with serving(tmp_path, **SETTINGS | {"timing": Timing(search=0)}) as site:
        ana, ben, cy = [await site.socket(name) for name in ("Ana", "Ben", "Cy")]
        await ana.tell("search_together", await ana.lobby(game, ben))
        await queued(site, 2)
        await cy.ok("search_game", {"game": game})
        code = (await match_of(ana))["room"]
        for loser in (ben, cy, ana):
            await loser.send("leave", {"room": code})
        _, answer = await site.call("GET", "/api/me/ratings", ana.token)
        assert [rating["game"] for rating in answer["ratings"]] == ([game] if rated else [])


async def test_a_search_ends_when_its_party_changes(site):
    ana, ben, cy = [await site.socket(name) for name in ("Ana", "Ben", "Cy")]
    lobby = await ana.lobby("relayrace", ben)

    async def ends_by(change):
        await ana.tell("search_together", lobby)
        await queued(site, len(ana.rooms[lobby]["seats"]))
        await change()
        await ana.sees(lobby, searching=False)

    await ends_by(lambda: ben.tell("search_together", lobby, searching=False))
    await ends_by(lambda: ana.tell("set_options", lobby, options={}))
    await ends_by(lambda: ben.ok("search_game", RACE))
    await ben.ok("stop_searching")
    await ends_by(lambda: cy.tell("join", lobby))
    assert await ana.refusal("search_together", lobby) == "party_too_large"
    await cy.tell("leave", lobby)
    await ends_by(ben.close)
    assert await ana.refusal("search_together", lobby) == "cannot_follow"
    await ana.tell("kick", lobby, name="Ben")
    await ends_by(lambda: ana.tell("add_bot", lobby))
    assert await ana.refusal("search_together", lobby) == "cannot_follow"
    await queued(site, 0)
    assert await ana.refusal("search_together", await ana.lobby("magcarp")) == "no_parties"


async def test_a_party_searches_on_after_a_restart_once_all_are_back(tmp_path):
    async with serving(tmp_path, **SETTINGS) as site:
        players = [await site.socket(name, returns=True) for name in ("Ana", "Ben")]
        lobby = await players[0].lobby("relayrace", players[1])
        await players[0].tell("search_together", lobby)
    async with serving(tmp_path, **SETTINGS) as site:
        for player in players:
            await queued(site, 0)
            back = await site.socket(player.name, player.token)
            await back.tell("join", lobby)
            assert back.rooms[lobby]["searching"]
        await queued(site, 2)


async def test_the_python_client_follows_its_party_into_a_realtime_match(tmp_path):
    async with serving(tmp_path, timing=Timing(search=0)) as site:
        ana, ben, cy = [await Connection.guest(site.url, name) for name in ("Ana", "Ben", "Cy")]
        async with ana, ben, cy, asyncio.timeout(PATIENCE):
            lobby, found = await ana.create("skirmish"), asyncio.Queue()
            await ben.join(lobby.code)
            ben.on("room", found.put_nowait)
            await lobby.send("search_together")
            match = await cy.search("skirmish")
            assert (await found.get()).code == match.code
            await match.until(lambda document: document["phase"] == "playing")
            assert {seat["name"] for seat in match.document["seats"]} == {"Ana", "Ben", "Cy"}
