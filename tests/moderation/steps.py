"""What operators and players do in the tests of moderation."""

from urllib.parse import urlencode

from tests.cluster.nodes import OPERATOR
from tests.support.live import ROOT, eventually, serving

GAMES = [ROOT / "tests/support" / name for name in ("nim.py", "race.py", "pot.py")]


def moderated(folder, **settings):
    return serving(folder, **{"game_files": GAMES, "operator_token": OPERATOR} | settings)


async def order(site, route, **fields):
    status, answer = await site.post(f"/api/operator/{route}", OPERATOR, **fields)
    assert status == 200, answer


async def refused_order(site, route, **fields):
    return (await site.post(f"/api/operator/{route}", OPERATOR, **fields))[1]


async def read(site, route, **query):
    status, answer = await site.call("GET", f"/api/operator/{route}?{urlencode(query)}", OPERATOR)
    assert status == 200, answer
    return answer


async def id_of(site, name):
    return (await read(site, "accounts", find=name))["accounts"][0]["account"]


async def notice(player, kind):
    return (await eventually(lambda: [each for each in player.seen("notice") if each["kind"] == kind]))[-1]


async def report(site, token, code, name, **more):
    """Gives the code of the refusal, or None."""
    return (await site.post("/api/reports", token, room=code, name=name, **more))[1].get("code")
