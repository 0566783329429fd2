"""A small contest on a server whose time stands still, and its organiser's steps."""

import asyncio
from contextlib import asynccontextmanager
from unittest.mock import patch

from tests.cluster.nodes import OPERATOR
from tests.games.magcarp.calls import WORLDS, clocked

CONTEST = "/api/magcarp/contest"
ORGANISER = {"Authorization": f"Bearer {OPERATOR}"}
# The clock of `clocked` begins at 08:00:00.
ROUNDS = """
[[round]]
id = "training"
world = "calm"
start = 2027-01-15T08:00:02Z
seconds = 2
counts = false

[[round]]
id = "one"
name = "Round 1"
world = "calm"
seconds = 4

[[round]]
id = "final"
world = "hidden"
start = "manual"
seconds = 600
watch_delay = "end"

[[world]]
id = "hidden"
name = "Hidden Valley"
config = { rules = "contest", arena_width = 500, arena_height = 500, anomaly_quota = 0, bounty_quota = 0 }
"""


def contest_files(folder, top="", rounds=ROUNDS):
    """Gives the environment that names them."""
    (folder / "worlds.toml").write_text(WORLDS.replace("bounty_quota = 20", "bounty_quota = 0"))
    (folder / "contest.toml").write_text(f'id = "cup"\nname = "The Cup"\nbreak_seconds = 1\n{top}\n{rounds}')
    return {f"GAMESERVER_MAGCARP_{name.upper()}": str(folder / f"{name}.toml") for name in ("worlds", "contest")}


@asynccontextmanager
async def contest(folder, top="", rounds=ROUNDS, at=0.0, **settings):
    """`at` is the time at which the server starts, in seconds after 08:00:00."""
    with patch.dict("os.environ", contest_files(folder, top, rounds)):
        async with clocked(folder, at=at, operator_token=OPERATOR, **settings) as hub:
            yield hub


async def organise(hub, action, **body):
    return await hub.call("POST", f"/api/operator/magcarp/{action}", headers=ORGANISER, json=body)


async def steer(hub, action, key, **more):
    """Start or stop a round. The answer waits for the next run, so a tick passes once the arena is told to end."""
    answering = asyncio.create_task(organise(hub, action, round=key, **more))
    while not answering.done():
        await asyncio.sleep(0.01)
        if hub.arena.state.ticks <= hub.arena.state.tick + 1:
            await hub.wait(0.2)
    return answering.result()


async def import_teams(hub, content, query=""):
    return await hub.call("POST", f"/api/operator/magcarp/teams{query}", headers=ORGANISER, data=content)


async def earn(hub, token, gold):
    name = (await hub.desert(token))["name"]
    next(team for team in hub.arena.state.teams if team.name == name).gold = gold


async def statuses(hub):
    return {each["name"]: each["status"] for each in (await hub.get("/rounds/magcarp"))["rounds"]}


async def table(hub):
    return [(team["rank"], team["name"], team["gold"]) for team in (await hub.get(f"{CONTEST}/standings"))["teams"]]
