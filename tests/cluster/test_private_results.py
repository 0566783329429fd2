import asyncio
import sys

from tests.cluster.nodes import until
from tests.games.magcarp.calls import MOVE
from tests.support.live import PATIENCE, ROOT


async def test_the_starter_waits_for_a_private_room_whose_result_outlasts_its_node(cluster):
    (first,) = await cluster.add(1)
    (second,) = await cluster.add(1)
    token, leader = (await second.post("/api/teams", name="ana"))[1]["token"], await first.player("lea")
    await leader.ok("create_game", {"game": "magcarp", "options": {"seconds": 1}})
    code = (await leader.take("create_game"))["code"]
    command = sys.executable, "-m", "games.magcarp.starter", second.url, token, code
    starter = await asyncio.create_subprocess_exec(*command, cwd=ROOT, stdout=asyncio.subprocess.PIPE)
    try:
        async with asyncio.timeout(PATIENCE):
            assert await starter.stdout.readline() == b"Waiting: not started\n"
            await leader.ok("start_game")
            printed = (await starter.communicate())[0].decode().splitlines()
    finally:
        if starter.returncode is None:
            starter.kill()
    await first.kill()

    async def result():
        return (await second.call("POST", f"{MOVE}?room={code}", headers={"X-Auth-Token": token}))[1].get("result")

    lines = await until(result)
    assert {line["name"] for line in lines} == {"ana", "lea"}
    assert printed[-2:] == [f"{line['rank']}. {line['name']}: {line['gold']} gold" for line in lines]
