"""Nodes with two versions of a game, side by side."""

import asyncio

import pytest
from sqlalchemy import insert

from gameserver.cluster.messages import About
from gameserver.cluster.peers import Peers
from gameserver.cluster.placement import ClusterPlacement
from gameserver.cluster.versions import better_node, games_newer_elsewhere
from gameserver.game.plugin import Plugin
from gameserver.storage import leases, schema
from gameserver.storage.leases import ClaimRequest, Versions
from tests.cluster import ledger_v2
from tests.cluster.ledger_v2 import UNLUCKY
from tests.cluster.nodes import until, writes
from tests.support.databases import opened
from tests.support.ledger import Ledger
from tests.support.live import ROOT, eventually

LEDGER_V2 = ROOT / "tests/cluster/ledger_v2.py"


async def comes_back(node, player, code):
    back = await node.player(player.name, player.token)

    async def joins():
        return await back.send("join", code) is None

    await until(joins)
    return back


async def test_matches_go_on_through_a_rolling_upgrade_and_no_old_node_touches_a_new_room(cluster):
    def stored(code):
        """The room's version, and whether it is asleep and set aside."""
        columns = "version, wake_at IS NOT NULL, aside_since IS NOT NULL"
        return cluster.query(f"SELECT {columns} FROM rooms WHERE code = %s", code)[0]

    async def match(node, mark):
        players = [await node.player(name) for name in ("ana", "ben")]
        code = await node.match("ledger", *players)
        await writes(players[0], mark)
        return code, players

    async def sleeping_match(node, mark):
        code, players = await match(node, mark)
        await asyncio.gather(*(player.close() for player in players))
        return code, players[0]

    cluster.env["PYTHONPATH"] = str(ROOT)
    (old,) = await cluster.add(1)  # so it holds the queues
    (new,) = await cluster.add(1, games=[LEDGER_V2])

    # The old node has read these searches, so it keeps their match.
    cat, dan = await new.player("cat"), await new.player("dan")
    for player in cat, dan:
        await player.ok("search_game", {"game": "ledger", "options": {"length": 3}})
    for player in cat, dan:
        await player.ok("join", public := (await player.take("found_game"))["code"])
    await writes(cat, 1)
    unlucky, (unlucky_player, _) = await match(old, UNLUCKY)
    old_sleeper, old_sleepers_player = await sleeping_match(old, 1)
    new_sleeper, new_sleepers_player = await sleeping_match(new, 1)
    await eventually(lambda: stored(old_sleeper)[1] and stored(new_sleeper)[1])
    assert [stored(code)[0] for code in (public, old_sleeper, new_sleeper)] == [1, 1, 2]

    # The new node migrates what it can. The rest goes back to an old node as soon as there is one.
    await old.stop()
    await writes(dan, 2)
    await eventually(lambda: stored(unlucky) == (1, False, True))
    assert stored(public) == (2, False, False)
    await old.start()
    await cluster.whole()
    unlucky_player = await comes_back(old, unlucky_player, unlucky)
    await writes(unlucky_player, 2)
    assert (unlucky_player.view["marks"], stored(unlucky)) == ([UNLUCKY, 2], (1, False, False))

    # While the only new node is away, its rooms wait, also one whose timer comes. An old room wakes on the old node.
    dan = await comes_back(old, dan, public)
    await new.stop()
    cluster.query("UPDATE rooms SET wake_at = slept_at WHERE code = %s", new_sleeper)
    await writes(await comes_back(old, old_sleepers_player, old_sleeper), 2)
    await eventually(lambda: "Rooms of ledger wait for a node with a newer version" in old.log.read_text())
    unowned = "SELECT name FROM claims WHERE node IS NULL"
    await eventually(lambda: {name for (name,) in cluster.query(unowned)} == {public, new_sleeper})
    assert await dan.refused("write", 666) == "unavailable"
    assert [stored(code) for code in (public, new_sleeper, old_sleeper)] == [
        (2, False, False),
        (2, True, False),
        (1, False, False),
    ]
    await new.start()
    await cluster.whole()
    await writes(dan, 3)
    assert dan.view["marks"] == [1, 2, 3] and not dan.seen("game_cancelled")
    back = await comes_back(old, new_sleepers_player, new_sleeper)
    await writes(back, 2)
    assert back.view["marks"] == [1, 2]

    # The new node has now written Dan's profile, which the old one neither reads nor overwrites.
    await dan.take("game_ended")
    dan = await old.player("dan", dan.token)
    assert [await dan.refused(event, {"game": "ledger"}) for event in ("create_game", "search_game")] == [
        "bad_profile"
    ] * 2
    await old.stop()
    await (await new.player("dan", dan.token)).ok("search_game", {"game": "ledger", "options": {"ink": "red"}})


@pytest.mark.parametrize(
    ("change", "goes"),
    [({}, True), ({"version": 2}, False), ({"options_type": ledger_v2.Options}, False), ({"name": "other"}, False)],
)
def test_a_new_match_goes_only_to_a_node_that_reads_it_alike(change, goes):
    own, other = Plugin(Ledger), Plugin(type("Changed", (Ledger,), change))
    placement, others = (ClusterPlacement({each.name: each}, Peers([], 1)) for each in (own, other))
    placement.others = {7: others.about({}, full=False)}
    assert placement.node_for_match(own, 7) == (7 if goes else None)


def node_with(version, *, migrates=False, holds=True):
    games = {} if version is None else {"go": version}
    return About(games, migrates=["go"] * migrates, held_elsewhere=["go"] * (not holds))


@pytest.mark.parametrize(
    ("own", "other", "goes"),
    [
        (node_with(None), node_with(2), True),
        (node_with(3), node_with(2), True),
        (node_with(3, migrates=True), node_with(2), True),
        (node_with(4), node_with(3, migrates=True), True),
        (node_with(3, migrates=True), node_with(4, migrates=True), True),
        (node_with(3, migrates=True), node_with(3, migrates=True), False),
        (node_with(2), node_with(2), False),
        (node_with(None), node_with(1, migrates=True), False),
        (node_with(None), node_with(3), False),
        (node_with(None), node_with(2, holds=False), False),
    ],
)
def test_a_room_of_version_2_that_is_set_aside_goes_to_a_better_node_and_never_back(own, other, goes):
    assert better_node("go", 2, own, {7: other}) == (7 if goes else None)
    assert better_node("go", 2, other, {6: own}) is None


async def test_which_rooms_and_queues_a_node_takes(postgres):
    def taken(connection, own, other=None, *, single_node=False):
        """The versions of the rooms that it takes, and whether it takes the queues."""
        others = {} if other is None else {7: About({"go": other.own})}
        leave = games_newer_elsewhere(About({"go": own.own}), others)
        request = ClaimRequest([own], ["go"] * single_node, [other] if other else [], leave, (), ())
        with connection.begin_nested() as savepoint:
            result = leases.take(connection, 1, 0, request, 0)
            savepoint.rollback()
        return sorted(room.version for room in result.rooms), "go" in result.games

    def check(connection):
        for version in 1, 2, 3:
            room = {"id": version, "code": f"V{version}", "game": "go", "version": version}
            connection.execute(insert(schema.rooms).values(snapshot=b"", snapshot_seq=0, saved_at=0, **room))
        leases.enrol(connection, 1, b"", ["go"])
        first, second, third = (Versions("go", version, migrates=False) for version in (1, 2, 3))
        migrating = Versions("go", 2, migrates=True)
        assert taken(connection, first) == ([1], True)
        assert taken(connection, first, migrating) == ([1], False)
        assert taken(connection, migrating, first) == ([1, 2], True)
        # A room that it cannot run is left to a node that can, or else taken to be set aside.
        assert taken(connection, second, first) == ([2], True)
        assert taken(connection, third, migrating) == ([3], True)
        assert taken(connection, second) == ([1, 2], True)
        assert taken(connection, migrating, single_node=True) == ([], False)
        assert taken(connection, third, single_node=True) == ([1, 2, 3], True)

    async with opened(postgres.fresh()) as database:
        await database.run(check)
