"""Both clients, in both protocols, report a player and hear what has happened to their own."""

import json

from gameserver.client import Client, Connection
from tests.cluster.nodes import OPERATOR
from tests.moderation.steps import order, read
from tests.support.live import ROOT, eventually, need, output_of


async def test_the_python_clients(site):
    await order(site, "announcement", text="Hello")
    old, heard, lost = await Client.guest(site.url, "Old"), {"old": [], "new": []}, []
    old.on("notice", lambda notice: heard["old"].append(notice["kind"]))
    async with old, await Connection.guest(site.url, "New") as new:
        room = await new.create("nim")
        await old.join(room.code)
        new.on("notice", lambda notice: heard["new"].append(notice["kind"]))
        await old.report(room.code, "New")
        await new.report(room.code, "Old", "Rude")
        assert [each["reported_name"] for each in (await read(site, "reports"))["reports"]] == ["Old", "New"]
        for account, client in enumerate((old, new), 1):
            client.on("lost", lost.append)
            await order(site, "ban", account=account, reason="Rude")
        await eventually(lambda: len(lost) == 2)
    assert heard == {"old": ["announcement", "banned"], "new": ["announcement", "banned"]}
    assert {(each.code, each.text) for each in lost} == {
        ("banned", "The operator has banned this account. Reason: Rude")
    }
    assert (old.code, room.document["gone"]) == (None, "banned")


async def test_the_javascript_clients(site):
    need((ROOT / "tests/js/node_modules").is_dir(), "run npm install in tests/js")
    await order(site, "announcement", text="Hello")
    output = json.loads(await output_of("node", ROOT / "tests/js/moderated.js", site.url, OPERATOR))
    assert output == {
        "heard": [["announcement", "banned"]] * 2,
        "lost": ["The operator has banned this account. Reason: Rude"] * 2,
        "rooms": [None, "banned"],
    }
    assert [each["reported_name"] for each in (await read(site, "reports"))["reports"]] == ["Old", "New"]
