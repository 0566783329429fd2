"""Whole tournaments on a real server, and all that can go wrong in one."""

import asyncio
import sys

import pytest

from gameserver.rooms.timing import Timing
from gameserver.storage import tournaments
from gameserver.tournaments import records
from tests.back_end.steps import WAGES, Operator
from tests.support.callers import Caller, callers
from tests.support.databases import refuse_inserts, rows
from tests.support.live import eventually
from tests.tournaments.steps import (
    DUELS,
    RESULTS,
    Cup,
    check_against_results,
    endings,
    hosting,
    matches,
    next_turn,
    playing,
    points,
    say,
)


@pytest.fixture
async def site(tmp_path):
    async with hosting(tmp_path) as site:
        yield site


@pytest.mark.parametrize(("format", "rounds", "played"), [("round_robin", 5, 10), ("swiss", 3, 6), ("knockout", 3, 4)])
async def test_bots_that_only_poll_for_turns_play_it_to_the_end(site, tmp_path, format, rounds, played):
    players = await callers(*[site] * 5)
    cup = await Cup.made(site, *players, game="nim", format=format)
    document = await cup.read()
    assert (document["phase"], document["rounds"], len(document["standings"])) == ("open", [], 5)
    await cup.tell("start")
    document = await cup.read()
    assert document["phase"] == "playing" and any(match["room"] for match in matches(document))
    async with playing(*players):
        document = await cup.finished()
    stored = rows(f"sqlite:///{tmp_path}/test.db", RESULTS)
    check_against_results(document, stored)
    assert (len(document["rounds"]), len(stored)) == (rounds, 2 * played)
    assert [line["rank"] for line in document["standings"]] == [1, 2, 3, 4, 5]
    assert (await site.call("GET", f"/api/replays/{matches(document)[-2]['match']}"))[0] == 200


async def test_sockets_are_seated_and_the_room_has_no_bots_pauses_or_rematches(site):
    ana, ben = await site.socket("Ana"), await site.socket("Ben")
    cup = await Cup.made(site, Caller(site, ben.token))
    entry = Caller(site, ana.token)
    assert (await entry.call("POST", f"{cup.path}/join", json={"loadout": {"mott": 1}}))[1]["code"] == "bad_loadout"
    for motto in "First", "Onward":
        await entry.ok("POST", f"{cup.path}/join", loadout={"motto": motto})
    await entry.ok("POST", "me/name", name="Anna")
    await cup.tell("start")
    [own] = (await entry.ok("GET", "me/tournaments"))["tournaments"]
    assert (own["id"], own["account"], own["status"], own["entrants"]) == (cup.id, 1, "entered", 2)
    code = own["room"]
    assert (await ana.sees(code, phase="playing"))["view"] == {"mottos": ["", "Onward"]}
    assert await ana.refusal("pause_game", code, paused=True) == "private_only"
    await ben.act(code, {"event": "say", "word": "draw"})
    assert await ana.refusal("rematch", code) == "no_rematch"
    standings = (await cup.finished())["standings"]
    assert [(line["rank"], line["name"], line["points"]) for line in standings] == [(1, "Ben", 0.5), (2, "Anna", 0.5)]
    await entry.ok("POST", "me/name", name="Annie")
    assert (await cup.read())["standings"] == standings


async def test_sockets_play_more_rounds_than_they_or_the_server_have_space_for(tmp_path, monkeypatch):
    monkeypatch.setattr("gameserver.adapters.protocol2.connection.MAX_ROOMS_PER_SOCKET", 2)
    async with hosting(tmp_path, max_rooms=3) as site:
        sockets = [await site.socket(name) for name in ("Ana", "Ben")]
        players = [Caller(site, socket.token) for socket in sockets]
        cup = await Cup.started(site, *players, format="swiss", rounds=5)
        for number in range(5):
            code = (await cup.open_match(number + 1))["room"]
            await sockets[number % 2].sees(code, phase="playing")
            await sockets[number % 2].act(code)
        assert points(await cup.finished()) == [(1, 3), (2, 2)]
        cup = await Cup.started(site, *players, game="dash", format="swiss", rounds=3)
        assert endings(await cup.finished()) == [("win", 1), ("win", 2), ("win", 1)]


async def test_whoever_does_not_come_loses_and_a_tournament_that_nobody_plays_ends(site):
    ana, ben = await callers(site, site)
    # Her socket comes at once. The clock of the wait is then run down, so that the test does not depend on speed.
    socket = await site.socket("Ana", ana.token)
    cup = await Cup.started(site, ana, ben)
    hosted = site.server.core.hub.find((await cup.open_match(1))["room"])
    await eventually(lambda: hosted.room.seats[0].absence is None)
    hosted.room.record.timers["join"] = 0
    await ana.call("POST", f"rooms/{hosted.code}/ready", json={"ready": True})
    assert endings(await cup.finished()) == [("no_show", 1)]
    await socket.sees(hosted.code, gone="forfeit")

    cup = await Cup.started(site, *await callers(site, site), format="swiss", rounds=4, wait_seconds=0.01)
    document = await cup.finished()
    assert endings(document) == [("no_show", None)] * 2
    assert [(line["status"], line["points"]) for line in document["standings"]] == [("withdrawn", 0)] * 2


async def test_whoever_leaves_or_stalls_loses_in_a_game_with_any_deadline_or_none(tmp_path):
    async with hosting(tmp_path, timing=Timing(abandon=0.3)) as site:
        players = await callers(site, site)
        for options in {}, {"seconds": 0.01}:
            cup = await Cup.started(site, *players, options=options, wait_seconds=0)
            assert endings(await cup.finished()) == [("forfeit", 2)]
        cup = await Cup.started(site, *players, options={"seconds": 500}, wait_seconds=0)
        await players[1].tell("leave", (await cup.open_match(1))["room"])
        assert endings(await cup.finished()) == [("forfeit", 1)]


async def test_a_drawn_knockout_match_and_a_cancelled_one_are_played_again(site):
    ana, ben = await callers(site, site)
    cup = await Cup.started(site, ana, ben, format="knockout")
    await say("draw", ana, ben)
    await cup.operator.ok("POST", "close", code=(await cup.open_match(2))["room"])
    await cup.open_match(3)
    await say("win", ben, ana)
    document = await cup.finished()
    assert endings(document) == [("draw", None), ("cancelled", None), ("win", 2)]
    assert points(document) == [(2, 1.5), (1, 0.5)]

    cup = await Cup.started(site, ana, ben)
    for number in 1, 2, 3:
        await cup.operator.ok("POST", "close", code=(await cup.open_match(number))["room"])
    assert points(await cup.finished()) == [(1, 0), (2, 0)]


async def test_the_better_seed_cannot_get_through_by_aborting_every_match(site):
    players = await callers(site, site)
    cup = await Cup.started(site, *players, format="knockout")
    for number in 1, 2, 3:
        await cup.open_match(number)
        await say("abort", *players)
    assert endings(await cup.finished()) == [("cancelled", None), ("cancelled", None), ("forfeit", 2)]


async def test_a_game_that_fails_at_every_start_does_not_hold_the_tournament_up(site, caplog):
    cup = await Cup.started(site, *await callers(site, site), options={"broken": True}, wait_seconds=0)
    document = await cup.finished()
    assert (endings(document), document["delay"]) == ([("cancelled", None)] * 3, None)
    assert "duel failed on Begin" in caplog.text


async def test_a_game_that_fails_on_the_options_delays_it_until_that_passes(site, caplog, monkeypatch):
    cup = await Cup.made(site, *await callers(site, site))
    monkeypatch.setattr(type(site.server.core.plugins["duel"].game), "check_options", lambda *_: sys.exit())
    await cup.tell("start")
    assert (await cup.read())["delay"] == "game_error" and "could not be opened" in caplog.text
    monkeypatch.undo()
    await cup.open_match(1)


async def test_a_room_that_is_set_aside_is_waited_for_until_the_operator_closes_it(site, tmp_path):
    database, (ana, ben) = f"sqlite:///{tmp_path}/test.db", await callers(site, site)
    cup = await Cup.started(site, ana, ben, wait_seconds=0)
    match = await cup.open_match(1)
    mend = refuse_inserts(database, "matches", int(match["match"], 16))
    move = {"prompt": (await next_turn(ana))["prompt"], "action": {"event": "say", "word": "win"}}
    assert (await ana.refused("POST", f"rooms/{match['room']}/act", **move))[1] == "room_set_aside"
    rows(database, mend)
    assert endings(await cup.read()) == [(None, None)]
    await cup.operator.ok("POST", "set-aside/close", code=match["room"])
    await cup.open_match(2)
    await say("lose", ana, ben)
    assert endings(await cup.finished()) == [("cancelled", None), ("win", 2)]


async def test_withdrawing_being_removed_banned_or_deleted(tmp_path, database_url):
    async with hosting(tmp_path, database=database_url) as site:
        players = ana, ben, cy, di, eve, fay, gus = await callers(*[site] * 7)
        cup = await Cup.made(site, *players, wait_seconds=0)
        await gus.ok("POST", f"{cup.path}/withdraw")
        await cup.tell("remove", account=6)
        await fay.ok("POST", f"{cup.path}/withdraw")
        assert (await fay.call("POST", f"{cup.path}/join"))[1]["code"] == "removed_from_tournament"
        await eve.ok("POST", "me/delete", password="")
        await cup.tell("start")
        assert [line["account"] for line in (await cup.read())["standings"]] == [1, 2, 3, 4]

        # Round 1 is Ana against Di, and Ben against Cy.
        await say("win", ana, di)
        await cup.operator.ok("POST", "ban", account=1)
        await cy.ok("POST", f"{cup.path}/withdraw")
        last, *_ = await ben.turns(10)
        assert [line["place"] for line in last["result"]] == [1, 2]
        # Round 2 is all forfeits, and in round 3 Di meets Ben.
        await cup.open_match(5)
        await cup.tell("remove", account=4)
        document = await cup.finished()
        assert points(document) == [(2, 3), (3, 0), (1, 1), (4, 1)]
        assert [line["status"] for line in document["standings"]] == ["entered", "withdrawn", "removed", "removed"]


async def test_cancelling_closes_its_rooms_and_keeps_the_results(site):
    players = ana, ben, _, di = await callers(*[site] * 4)
    cup = await Cup.started(site, *players)
    await say("win", ana, di)
    await cup.tell("cancel")
    document = await cup.read()
    assert (document["phase"], endings(document)) == ("cancelled", [("win", 1), ("cancelled", None)])
    assert await ben.rooms() == []


async def test_a_player_who_cannot_pay_the_stake_forfeits_and_the_other_keeps_theirs(site):
    players, operator = await callers(site, site), Operator(site)
    version = (await operator.ok("GET", "profile?game=paidduel&account=2"))["version"]
    await operator.ok("POST", "profile", game="paidduel", account=2, version=version, profile={"coins": 1})
    cup = await Cup.started(site, *players, game="paidduel", options={"fee": 5})
    assert endings(await cup.finished()) == [("forfeit", 1)]
    assert (await operator.ok("GET", "profile?game=paidduel&account=1"))["profile"] == {"coins": 10}


async def test_it_waits_for_a_full_server_and_for_its_game(tmp_path):
    async with hosting(tmp_path, max_rooms=1, rate_limits=False) as site:
        players = await callers(site, site)
        blocking = (await players[0].ok("POST", "rooms", game="nim"))["room"]
        cup = await Cup.started(site, *players)
        assert (await cup.read())["delay"] == "server_full"
        await players[0].tell("leave", blocking)
        await cup.until(lambda document: document["delay"] is None and matches(document)[0]["room"])
    async with hosting(tmp_path, only=("nim",)) as site:
        assert (await Cup(site, cup.id).read())["delay"] == "unknown_game"
    async with hosting(tmp_path) as site:
        await say("win", *(player.on(site) for player in players))
        assert endings(await Cup(site, cup.id).finished()) == [("win", 1)]


async def test_seeds_follow_ratings(site):
    (ana, ben), code = await site.rated_match("duel")
    loser, winner = (ana, ben) if ana.rooms[code]["you"] == 0 else (ben, ana)
    await loser.act(code, {"event": "say", "word": "lose"})
    cup = await Cup.started(site, *await callers(site), Caller(site, loser.token), Caller(site, winner.token))
    assert [line["name"] for line in (await cup.read())["standings"]] == [winner.name, loser.name, "p0"]


async def test_what_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(records.MAX_ENTRANTS, "round_robin", 2)
    monkeypatch.setattr(tournaments, "MAX_UNFINISHED", 2)
    async with hosting(tmp_path, only=("duel", "wages"), game_files=[DUELS, WAGES]) as site:
        operator, (ana, ben, cy) = Operator(site), await callers(site, site, site)
        good = {"game": "duel", "name": "Cup", "format": "knockout"}
        for change, words in [
            ({"game": "go"}, "no game called go"),
            ({"game": "wages"}, "two seats"),
            ({"name": " \n"}, "`name` is blank"),
            ({"name": "\0"}, "cannot be shown"),
            ({"format": "league"}, "format"),
            ({"rounds": 3}, "`rounds` is for swiss"),
            ({"format": "swiss", "rounds": 0}, "rounds"),
            ({"options": {"size": 3}}, "no option 'size'"),
        ]:
            assert words in (await operator.refusal("POST", "tournaments", **good | change))[2]
        assert (await ana.call("POST", "operator/tournaments", json=good))[0] == 401
        for id in "7", "x", "9" * 30:
            assert (await ana.call("POST", f"tournaments/{id}/join"))[0] == 404

        async def refused(player, action):
            return (await player.call("POST", f"{cup.path}/{action}"))[1]["code"]

        cup, other = await Cup.made(site, ana, ana), await Cup.made(site)
        assert (await operator.refusal("POST", "tournaments", **good))[1] == "too_many_tournaments"
        assert await refused(operator, "start") == "too_few_entrants"
        await ben.ok("POST", f"{cup.path}/join")
        assert [await refused(cy, "join"), await refused(cy, "withdraw")] == ["tournament_full", "not_entered"]
        starts = await asyncio.gather(*(operator.call("POST", f"{cup.path}/start") for _ in range(2)))
        assert sorted(answer.get("code", "") for _, answer in starts) == ["", "tournament_started"]
        assert await refused(cy, "join") == "tournament_started"
        await cup.tell("cancel")
        assert [await refused(ana, "withdraw"), await refused(operator, "cancel")] == ["tournament_over"] * 2

        async def listed(query):
            page = await ana.ok("GET", f"tournaments?{query}")
            return [each["id"] for each in page["tournaments"]], page["more"]

        assert await listed("limit=1") == ([other.id], True)
        assert await listed(f"before={other.id}") == await listed("phase=cancelled") == ([cup.id], False)
