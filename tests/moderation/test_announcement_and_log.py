"""What the operator tells everybody, the log of operators' actions, and what outlasts a kill."""

import json
import os

from tests.cluster.nodes import OPERATOR, until
from tests.moderation.steps import id_of, notice, order, read, refused_order, report
from tests.support.databases import rows
from tests.support.live import NIM, ROOT, eventually, need_program, output_of, spawned


async def test_an_announcement_reaches_those_who_are_there_and_those_who_come(stored_site):
    site = stored_site
    ana, old = await site.socket("Ana"), await site.player("Old")
    assert "`text` is empty" in (await refused_order(site, "announcement", text=" "))["error"]
    await order(site, "announcement", text="We close at {text}")
    told = await notice(ana, "announcement")
    assert told["text"] == "We close at {text}"
    assert await old.take("chat") == {"msg": told["text"], "owner": "[OPERATOR]"}
    assert await notice(await site.socket("Late", transport="polling"), "announcement") == told
    assert (await site.call("GET", "/api/notices"))[1] == {"notices": [told]}
    assert (await site.call("GET", "/api/me/turns", ana.token))[1] == {"turns": [], "notices": [told]}
    await order(site, "announcement/withdraw")
    await notice(ana, "announcement_withdrawn")
    assert (await site.call("GET", "/api/notices"))[1] == {"notices": []}


async def test_the_commands_of_the_manual(site):
    need_program("curl")
    ben = await site.socket("Ben")
    script = (ROOT / "docs/moderation.md").read_text().split("```sh\n")[1].partition("```")[0]
    script = script.replace("http://127.0.0.1:8080", site.url)
    output = await output_of("bash", "-ec", script, env=os.environ | {"GAMESERVER_OPERATOR_TOKEN": OPERATOR})
    assert b'"name":"Ben"' in output and output.count(b'"outcome":"done"') == 2
    assert (await notice(ben, "muted"))["reason"] == "Insults"


async def test_an_announcement_ends_by_itself(site):
    await order(site, "announcement", text="Soon over", seconds=1)

    async def is_over():
        return await read(site, "announcement") == {"announcement": None}

    await until(is_over)
    assert (await site.call("GET", "/api/notices"))[1] == {"notices": []}


async def test_every_change_of_the_operator_is_logged_with_its_outcome_and_nothing_else_is(stored_site):
    site = stored_site
    paths = [
        route.resource.canonical.format(id=1)
        for route in site.server.application().router.routes()
        if route.method == "POST" and route.resource.canonical.startswith("/api/operator/")
    ]
    assert {"/api/operator/close", "/api/operator/mute"} < set(paths)
    guest, outcomes = await site.guest(), []
    for path in paths:
        assert (await site.post(path, guest, account=1))[0] == 401
        outcomes.append((await site.post(path, OPERATOR, account=1))[1].get("code", "done"))
    await read(site, "status")
    logged = (await read(site, "log"))["actions"][::-1]
    assert [(each["action"], each["outcome"]) for each in logged] == [
        (f"POST {path}", outcome) for path, outcome in zip(paths, outcomes, strict=True)
    ]
    assert {"done", "not_found", "bad_request"} <= set(outcomes)
    assert (logged[0]["address"], logged[0]["details"]) == ("127.0.0.1", {"account": 1})
    assert (await read(site, "log", before=logged[1]["id"]))["actions"] == logged[:1]


async def test_the_log_keeps_no_secret(stored_site):
    site = stored_site
    body = {
        "reason": f"Pasted {OPERATOR}\0",
        "api_key": "hush",
        "profile": {"pin": "hush"},
        "seats": [{"token": "hush"}],
    }
    await site.call("POST", "/api/operator/ban?token=hush", OPERATOR, json=body)
    await site.call("POST", "/api/operator/ban", OPERATOR, data="password=hush")
    logged = await read(site, "log")
    assert "hush" not in json.dumps(logged) and OPERATOR not in json.dumps(logged)
    assert [each["details"].get("reason") for each in logged["actions"]] == [None, "Pasted (hidden)\0"]


async def test_an_action_that_cannot_be_logged_is_not_done(site, tmp_path, caplog):
    token = await site.guest()
    refusal = "CREATE TRIGGER no BEFORE INSERT ON operator_log BEGIN SELECT RAISE(ABORT, 'no'); END"
    rows(f"sqlite:///{tmp_path}/test.db", refusal)
    assert (await site.post("/api/operator/ban", OPERATOR, account=1))[0] >= 500
    assert (await site.call("GET", "/api/me", token))[0] == 200


async def test_all_of_it_outlasts_a_kill(tmp_path, database_url):
    flags = "--game", NIM, "--only", "nim", "--database", database_url, "--operator-token", OPERATOR
    async with spawned(tmp_path, *flags) as site:
        ana, ben, cy = [await site.socket(name) for name in ("Ana", "Ben", "Cy")]
        code = await ana.lobby("nim", ben)
        await ben.tell("chat", code, text="Boo")
        assert await report(site, ana.token, code, "Ben") is None
        for route, name in ("mute", "Ana"), ("ban", "Cy"), ("remove", "Ben"):
            await order(site, route, account=await id_of(site, name), reason="Why")
        await ben.sees(code, gone="removed")
        await order(site, "announcement", text="Hello")
        before = await read(site, "reports"), await read(site, "log")
        site.process.kill()
    async with spawned(tmp_path, *flags) as site:
        assert (await read(site, "reports"), await read(site, "log")) == before
        ana, ben = await site.socket("Ana", ana.token), await site.socket("Ben", ben.token)
        await ana.tell("join", code)
        assert await ana.refusal("chat", code, text="Hi") == "muted_by_operator"
        assert await ben.refusal("join", code) == "removed_by_operator"
        assert (await site.call("GET", "/api/me", cy.token))[1]["error"].endswith("Reason: Why")
        await eventually(lambda: {each["kind"] for each in ana.seen("notice")} == {"muted", "announcement"})
