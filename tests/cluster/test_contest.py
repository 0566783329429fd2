"""A magcarp contest on several nodes."""

from tests.cluster.nodes import OPERATOR, until
from tests.games.magcarp.calls import Hub
from tests.games.magcarp.contests import CONTEST, contest_files, import_teams, organise, table

ROUND = '[[round]]\nid = "only"\nworld = "calm"\nstart = "manual"\nseconds = 3600'


async def test_a_contest_outlasts_the_arenas_node_and_the_arena_keeps_its_code(cluster, tmp_path):
    cluster.env |= contest_files(tmp_path, 'registration = "closed"', ROUND)
    (first,) = await cluster.add(1)
    (second,) = await cluster.add(1)
    hub = Hub(second)

    async def shown(node):
        status, contest = await node.call("GET", CONTEST)
        return status == 200 and contest

    ana, ben = (team["token"] for team in (await import_teams(hub, b"name\nAna\nBen"))[1]["teams"])
    await organise(hub, "start", round="only")
    for token in ana, ben:
        await until(lambda token=token: has_status(hub, token, 200))
    _, before = await organise(hub, "disqualify", team="Ben")
    await first.kill()

    assert await until(lambda: shown(second)) | {"now": ""} == before | {"now": ""}
    assert (await hub.get("/api/worlds"))["active"]["teams"] == 2
    assert ((await hub.move(ana))[0], (await hub.move(ben))[0]) == (200, 403)
    await organise(hub, "stop", round="only")
    assert (await table(hub))[0][:2] == (1, "Ana")
    _, log = await second.call("GET", "/api/operator/log", OPERATOR)
    assert [entry["action"].rpartition("/")[2] for entry in log["actions"]] == ["stop", "disqualify", "start", "teams"]

    # This is how the database is left by a stop in the seconds after the game's own fault has closed the arena.
    await second.stop()
    cluster.query("DELETE FROM rooms WHERE code = %s RETURNING id", before["room"])
    await first.start()
    assert (await until(lambda: shown(first)))["room"] == before["room"]
    await (await first.player("eve")).ok("watch", before["room"])


async def has_status(hub, token, status):
    return (await hub.move(token))[0] == status
