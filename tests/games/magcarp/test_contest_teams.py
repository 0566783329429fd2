"""Who may play in a contest."""

import asyncio
import io

from tests.cluster.nodes import OPERATOR
from tests.games.magcarp.calls import clocked
from tests.games.magcarp.contests import CONTEST, ORGANISER, contest, earn, import_teams, organise, table

CLOSED = 'registration = "Closed"\nformat = "contest"\npace = true\nwarm_up = "calm"'


async def register(hub, **form):
    return (await hub.call("POST", "/api/teams", json=form))[1]


async def test_a_guest_can_neither_play_nor_enter_and_nobody_votes(small_worlds, tmp_path):
    async with clocked(tmp_path) as hub:
        older = await hub.team("Older")
    async with contest(tmp_path, 'warm_up = "calm"\npace = true') as hub:
        await hub.wait(0.2)
        guest, code = (await hub.site.post("/api/guests", name="Gus"))[1]["token"], (await hub.get(CONTEST))["room"]
        for token in guest, older:
            status, answer = await hub.move(token)
            assert (status, answer["error"]) == (403, (await hub.get("/api/teams/me", token))["barred"])
        assert (await register(hub, token=guest))["code"] == "not_a_team"
        assert await (await hub.site.player("Sam")).refused("join", code) == "not_a_team"
        socket = await hub.site.socket("Pat")
        assert await socket.refusal("join", code) == "not_a_team"
        await register(hub, token=older)
        fleet, me = (await hub.desert(older))["transports"], await hub.get("/api/teams/me", older)
        assert (me["pace"], me["seat"], me["carpets"]) == (True, 0, [carpet["id"] for carpet in fleet])
        assert (await hub.call("POST", "/api/votes", older, json={"world_id": "calm"}))[1]["code"] == "no_votes"
        assert await table(hub) == [(1, "Older", 0)]


async def test_a_disqualified_or_banned_team_is_told_and_leaves_the_standings(tmp_path):
    async with contest(tmp_path) as hub:
        tokens = ana, _, _ = [await hub.team(name) for name in ("Ana", "Ben", "Cy")]
        await hub.wait(5)
        for token, gold in zip(tokens, (30, 20, 10), strict=True):
            await earn(hub, token, gold)
        assert (await organise(hub, "disqualify", team="ANA", reason="two teams"))[0] == 200
        assert await hub.move(ana) == (
            403,
            {"error": "The organiser has disqualified your team: two teams", "errCode": 26},
        )
        assert not hub.arena.state.teams[0].playing
        assert (await register(hub, token=ana))["code"] == "disqualified"
        await organise(hub, "reinstate", team=1)
        await earn(hub, ana, 30)
        await hub.wait(4)
        assert await table(hub) == [(1, "Ana", 30), (2, "Ben", 20), (3, "Cy", 10)]
        await organise(hub, "disqualify", team=1)
        await hub.site.post("/api/operator/ban", OPERATOR, account=2)
        assert (await organise(hub, "disqualify", team="Nobody"))[0] == 404
    async with contest(tmp_path, at=20) as hub:
        assert await table(hub) == [(1, "Cy", 10)]
        assert [team["name"] for team in (await hub.get(CONTEST))["teams"]] == ["Ana", "Cy"]
        for board in "scope=all", "scope=last_10", "scope=run&run_id=4":
            assert [team["name"] for team in (await hub.get(f"/api/leaderboard?{board}"))["teams"]] == ["Cy"]


async def test_a_closed_contest_has_the_imported_teams_and_their_tokens_can_be_replaced(tmp_path):
    async with contest(tmp_path, CLOSED, no_sign_up=True) as hub:
        assert (await register(hub, name="Gate"))["code"] == "registration_closed"
        _, answer = await import_teams(hub, b"name,format,pace\nKites,,\n-Owls,spec,no\n")
        kites, owls = (team["token"] for team in answer["teams"])
        choices = [await hub.get("/api/teams/me", token) for token in (kites, owls)]
        assert [(each["format"], each["pace"]) for each in choices] == [("contest", True), ("spec", False)]
        assert (await register(hub, token=kites, name="Other"))["code"] == "registration_closed"
        assert (await register(hub, token=kites, pace=False))["name"] == "Kites"

        url = f"{hub.site.url}/api/operator/magcarp/teams.csv"
        async with hub.site.http.post(url, headers=ORGANISER, data=b"name\n-owls\nLate\n") as reply:
            _, again, late = (await reply.text()).splitlines()
        assert again == "2,'-Owls,"
        await hub.desert(late.removeprefix("3,Late,"))

        await earn(hub, kites, 5)
        _, replaced = await organise(hub, "token", team="kites")
        assert ((await hub.move(kites))[0], (await hub.desert(replaced["token"]))["points"]) == (401, 5)
        _, log = await hub.site.call("GET", "/api/operator/log", OPERATOR)
        assert len(log["actions"]) == 3 and replaced["token"] not in str(log)


async def test_a_list_with_a_mistake_adds_no_team_and_takes_no_account_unasked(small_worlds, tmp_path):
    async with clocked(tmp_path) as hub:
        older = await hub.team("Older")
    async with contest(tmp_path, CLOSED) as hub:
        for content, cause in [
            ("name\nKites\n[Owls]", "line 3: change the name '[Owls]'. A name has 1 to 48"),
            ("name\nKites\nK\u0456tes", "line 3: change the name 'K\u0456tes'. Another name looks just like it"),
            ("name\nKites\nolder", "line 3: an account outside the contest has the name 'older'"),
            ("name,token\nKites,secret", "line 2: it has a token"),
            ("name\n" + "\n".join(f"t{number}" for number in range(501)), "the limit is 500"),
        ]:
            status, answer = await import_teams(hub, content.encode())
            assert (status, cause in answer["error"]) == (400, True), answer
        assert "in a form" in (await import_teams(hub, {"file": io.BytesIO(b"name\nKites\n")}))[1]["error"]
        assert (await hub.get(CONTEST))["teams"] == []
        _, answer = await import_teams(hub, b"name\nKites\nolder", "?adopt=true")
        assert [team["name"] for team in answer["teams"]] == ["Kites", "Older"]
        assert (await hub.move(older))[0] == 401
        assert (await hub.get("/api/teams/me", answer["teams"][1]["token"]))["format"] == "contest"


async def test_the_files_format_and_pace_are_those_of_each_team_that_has_chosen_none(small_worlds, tmp_path):
    async def choices():
        teams = [await hub.get("/api/teams/me", token) for token in (older, plain, modern)]
        return [(team["format"], team["pace"]) for team in teams]

    async with clocked(tmp_path) as hub:
        older = await hub.team("Older", format="contest")
    async with contest(tmp_path) as hub:
        await register(hub, token=older)
        plain, modern = await hub.team("Plain"), await hub.team("Modern", format="spec", pace=False)
        assert await choices() == [("contest", False), ("spec", False), ("spec", False)]
    async with contest(tmp_path, CLOSED) as hub:
        await hub.wait(0.2)
        assert await choices() == [("contest", True), ("contest", True), ("spec", False)]
        assert ["friction" in await hub.desert(token) for token in (plain, modern)] == [False, True]


async def test_a_team_that_renames_its_account_is_still_the_team_that_was_imported(tmp_path):
    async with contest(tmp_path, CLOSED) as hub:
        kites, owls = (team["token"] for team in (await import_teams(hub, b"name\nKites\nOwls"))[1]["teams"])
        assert (await hub.site.post("/api/me/name", kites, name="Rude"))[0] == 200
        assert (await hub.site.post("/api/me/delete", owls))[0] == 200
        await register(hub, token=kites, pace=False)
        await hub.wait(5)
        await earn(hub, kites, 5)
        await hub.wait(4)
        assert await table(hub) == [(1, "Kites", 5), (2, "Owls", 0)]
        _, again = await import_teams(hub, b"name\nKites\nOwls")
        assert [(team["team_id"], bool(team["token"])) for team in again["teams"]] == [(1, False), (3, True)]
        assert "the team 'Kites' calls itself 'Rude'" in (await import_teams(hub, b"name\nRude"))[1]["error"]
        for given, team in ("Kites", 1), ("rude", 1), ("1", 1), ("Owls", 3):
            assert (await organise(hub, "token", team=given))[1]["team_id"] == team
        assert (await organise(hub, "token", team="No\0body"))[0] == 404


async def test_a_full_contest_takes_no_team_at_the_same_moment_or_by_reinstating_it(tmp_path, monkeypatch):
    monkeypatch.setattr("games.magcarp.contest.schedule.MAX_TEAMS", 1)
    async with contest(tmp_path) as hub:
        answers = await asyncio.gather(*(register(hub, name=name) for name in ("Ana", "Ben", "Cy")))
        assert [answer["code"] for answer in answers if "code" in answer] == ["contest_full"] * 2
        await organise(hub, "disqualify", team=1)
        await hub.team("Dee")
        assert (await organise(hub, "reinstate", team=1))[1]["code"] == "contest_full"
