"""A lobby searches for a public match together, on a real server."""

import ast
import asyncio
from functools import partial

import pytest

from gameserver.client import Connection
from gameserver.rooms.timing import Timing
from tests.back_end.steps import OPERATOR, Operator
from tests.cluster.nodes import until
from tests.support.callers import callers
from tests.support.live import NIM, PATIENCE, ROOT, eventually, python_blocks, serving

SETTINGS = {
    "game_files": [NIM, ROOT / "tests/support/relay_race.py"],
    "timing": Timing(search=600),
    "operator_token": OPERATOR,
}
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


async def test_a_search_ends_however_a_member_goes_or_when_the_match_starts(site):
    ana = await site.socket("Ana")
    lobby = await ana.lobby("relayrace")

    def ban(_):
        return Operator(site).ok("POST", "ban", account=site.server.core.hub.find(lobby).room.seats[1].account)

    changes = [
        lambda friend: friend.tell("leave", lobby),
        lambda friend: ana.tell("kick", lobby, name=friend.name),
        ban,
        lambda _: ana.tell("start_game", lobby),
    ]
    for number, change in enumerate(changes):
        friend = await site.socket(f"Friend {number}")
        await friend.tell("join", lobby)
        await ana.tell("search_together", lobby)
        await queued(site, 2)
        await change(friend)
        await ana.sees(lobby, searching=False)
        await queued(site, 0)


async def test_a_search_waits_for_one_who_reconnects_and_takes_the_latest_loadout(site):
    ana, ben = await site.socket("Ana"), await site.socket("Ben", returns=True)
    lobby = await ana.lobby("relayrace", ben)
    await ana.tell("search_together", lobby)
    await queued(site, 2)
    await ben.close()
    await queued(site, 0)
    ben = await site.socket("Ben", ben.token)
    await ben.tell("join", lobby, returning=True)
    await ben.tell("set_loadout", lobby, loadout={"motto": "Again"})
    await queued(site, 2)
    rivals = [await site.player(name) for name in ("Cy", "Di")]
    for rival in rivals:
        await rival.ok("search_game", RACE)
    code = (await rivals[0].take("found_game"))["code"]
    await ben.sees(code, phase="lobby")
    assert await ben.refusal("set_team", code, team=0) == "private_only"
    for rival in rivals:
        await rival.ok("join", code)
    assert (await match_of(ben))["loadout"]["motto"] == "Again"
    assert (
        await ana.refusal("search_together", await ana.lobby("relayrace", await site.player("Old"))) == "cannot_follow"
    )


async def test_parties_by_http_meet_and_one_who_stops_calling_ends_the_search(tmp_path):
    async def hears_of_match(player):
        return "matched" in [document["gone"] for document in await player.turns()]

    async with serving(tmp_path, **SETTINGS) as site:
        players = await callers(site, site, site, site)
        for leader, friend in players[:2], players[2:]:
            lobby = (await leader.ok("POST", "rooms", **RACE))["room"]
            await friend.tell("join", lobby)
            assert (await leader.tell("search_together", lobby))["searching"]
        teams = []
        for player in players:
            await until(partial(hears_of_match, player))
        for player in players:
            [room] = await player.rooms()
            match = await player.ok("GET", f"rooms/{room['room']}")
            teams.append(match["seats"][match["you"]]["team"])
        assert teams in ([0, 0, 1, 1], [1, 1, 0, 0])

    async with serving(tmp_path, **SETTINGS | {"timing": Timing(visit=2)}) as site:
        ana, [ben] = await site.socket("Ana"), await callers(site)
        lobby = await ana.lobby("relayrace")
        await ben.tell("join", lobby)
        await ana.tell("search_together", lobby)
        await ana.sees(lobby, searching=False)
        await queued(site, 0)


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


async def test_the_manuals_party_plays_against_a_stranger_and_a_bot(tmp_path, capsys):
    [example] = [block for block in python_blocks("docs/protocol2.md") if "search_together" in block]
    async with serving(tmp_path, timing=Timing(search=0)) as site:
        await asyncio.to_thread(exec, example.replace("http://127.0.0.1:8080", site.url), {})
    teams = ast.literal_eval(capsys.readouterr().out)
    assert teams["Ana"] == teams["Ben"] != teams["Cy"] == teams["Bot 1"]
