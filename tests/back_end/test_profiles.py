"""The operator's back end reads and changes a profile, and no update is lost."""

import asyncio

from tests.back_end.steps import Operator, operated
from tests.cluster.nodes import until
from tests.support.callers import callers, match
from tests.support.databases import rows
from tests.support.issuer import WITH_SECRET, signed

ANA = {"game": "wages", "account": 1}


async def read(operator):
    return await operator.ok("GET", "profile?game=wages&account=1")


async def add_coins(operator, coins):
    """As the manual tells a back end to."""
    while True:
        found = await read(operator)
        change = ANA | {"version": found["version"], "profile": {"coins": found["profile"]["coins"] + coins}}
        status, answer = await operator.call("POST", "profile", json=change)
        if status == 200:
            return
        assert (status, answer["code"]) == (409, "version_conflict")


async def work(player, times):
    for _ in range(times):
        await player.act(await match(player, game="wages"))


async def test_a_change_keeps_the_other_fields_and_reaches_a_player_who_is_connected(tmp_path, database_url):
    async with operated(tmp_path, database=database_url, **WITH_SECRET) as site:
        token = (await site.call("POST", "/api/login/jwt", json={"token": signed()}))[1]["token"]
        operator, ana = Operator(site), await site.socket("Ana", token)
        found = await operator.ok("GET", "profile?game=wages&sub=user-1")
        new = {"coins": 0, "title": "", "bag": {"hats": 0}}
        about = ANA | {"sub": "user-1", "name": "Ana", "unreadable": None}
        assert found == about | {"profile": new, "version": found["version"]}
        for fields in {"coins": 7}, {"title": "Dr\0"}:
            found = await operator.ok("POST", "profile", **ANA, version=found["version"], profile=fields)
        assert found["profile"] == new | {"coins": 7, "title": "Dr\0"} and found == await read(operator)
        assert ana.rooms[await ana.match("wages")]["view"] == {"coins": 7}
        found = await operator.ok("POST", "profile", **ANA, version=found["version"], profile={}, replace=True)
        assert found["profile"] == new


async def test_a_version_serves_once_even_if_the_profile_is_as_it_was(tmp_path):
    async with operated(tmp_path) as site:
        operator, [ana] = Operator(site), await callers(site)
        await work(ana, 1)
        charge = ANA | {"version": (await read(operator))["version"], "profile": {"coins": 0}}
        await operator.ok("POST", "profile", **charge)
        await work(ana, 1)
        assert (await operator.refusal("POST", "profile", **charge))[:2] == (409, "version_conflict")


async def test_no_coin_is_lost_between_two_back_ends_and_matches_that_settle(tmp_path, database_url):
    async with operated(tmp_path, database=database_url, rate_limits=False) as site:
        operator, [ana] = Operator(site), await callers(site)
        stale = ANA | {"version": (await read(operator))["version"], "profile": {"coins": 50}}
        await work(ana, 1)
        assert (await operator.refusal("POST", "profile", **stale))[1] == "version_conflict"
        await asyncio.gather(work(ana, 10), *(add_coins(operator, 100) for _ in range(10)))
        assert (await read(operator))["profile"]["coins"] == 1011


async def test_a_match_that_settles_late_is_announced_at_once_and_is_paid_on_top(tmp_path, database_url, receiver):
    (hold := tmp_path / "hold").touch()
    async with operated(tmp_path, database=database_url, **receiver.settings) as site:
        operator, [ana] = Operator(site), await callers(site)
        code = (await ana.ok("POST", "rooms", game="wages", options={"waits_for": str(hold)}))["room"]
        await ana.act(await ana.tell("start_game", code))
        assert (await receiver.event("ended", code))["seats"][0]["rewards"] == {"coins": 1}
        await add_coins(operator, 100)
        assert (await read(operator))["profile"]["coins"] == 100
        hold.unlink()

        async def is_paid():
            return (await read(operator))["profile"]["coins"] == 101

        await until(is_paid)
        assert [event["type"] for _, event in receiver.attempts].count("match.ended") == 1


async def test_a_bad_change_names_its_cause_and_changes_nothing(tmp_path):
    async with operated(tmp_path) as site:
        operator, _ = Operator(site), await callers(site)
        before = await read(operator)
        for change, cause in [
            ({"profile": {"coin": 1}}, "no field 'coin'"),
            ({"profile": {"bag": {"hat": 1}}}, "no field 'bag.hat'"),
            ({"profile": {"$profile_version": 9}}, "no field '$profile_version'"),
            ({"profile": {"coins": "1"}}, "$.coins"),
            ({"profile": {"coins": -1}}, "must not be negative"),
            ({"profile": []}, "$.profile"),
            ({"version": None}, "$.version"),
            ({"account": 2}, "no account 2"),
            ({"account": None, "sub": "user-1"}, "--jwt-issuer"),
            ({"game": "go"}, "wages"),
        ]:
            body = ANA | {"version": before["version"], "profile": {}} | change
            assert cause in (await operator.refusal("POST", "profile", **body))[2]
        assert (await operator.refusal("GET", "profile?game=wages&account=2"))[:2] == (404, "unknown_account")
        assert await read(operator) == before


async def test_a_profile_that_the_game_cannot_read_is_shown_and_can_be_replaced(tmp_path, database_url):
    async with operated(tmp_path, database=database_url) as site:
        operator, [ana] = Operator(site), await callers(site)
        rows(database_url, """INSERT INTO profiles VALUES (1, 'wages', '{"coins": "many"}')""")
        found = await read(operator)
        assert found["profile"] == '{"coins": "many"}' and "$.coins" in found["unreadable"]
        change = ANA | {"version": found["version"], "profile": {"coins": 3}}
        assert (await operator.refusal("POST", "profile", **change))[1] == "unreadable_profile"
        refusal = await operator.refusal("POST", "rooms", game="wages", seats=[{"account": 1}])
        assert refusal[1] == "unreadable_profile"
        await operator.ok("POST", "profile", **change, replace=True)
        assert (await match(ana, game="wages"))["view"] == {"coins": 3}
