"""Today's server refuses to migrate beneath a cluster of release 1. Once that stops, it takes over every match."""

import asyncio
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from tests.cluster import nodes
from tests.compat import release_1
from tests.compat.play import ending, private_match, public_match, shown
from tests.compat.served_names import has_metric, listed
from tests.compat.servers import SMALL_GAMES, WORLDS
from tests.support.live import PATIENCE, PROGRAM, eventually


async def runs_code_in(node, folder):
    """For each module of the server and its games that the node has loaded, whether it is in the folder."""
    _, files = await node.call("GET", "/compat/sources")
    return {Path(file).is_relative_to(folder) for file in files}


async def refusal_of(folder, *arguments):
    """What today's program prints. It must fail."""
    pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
    process = await asyncio.create_subprocess_exec(PROGRAM, *arguments, cwd=folder, **pipes)
    try:
        output, _ = await asyncio.wait_for(process.communicate(), PATIENCE)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    assert process.returncode != 0, output
    return output.decode()


async def play_a_round(matches, seq):
    """Each player moves once, and both see both moves."""
    for name in ("private", "public"):
        players = matches[name]
        total = players[0].view["total"]
        for player in players:
            await player.ok("add", 1)
        for player in players:
            await eventually(lambda player=player, total=total: player.view["total"] == total + 2)
    runners = matches["realtime"]
    await eventually(lambda: all(runner.ticks for runner in runners))
    before = sum(entity["x"] for entity in runners[0].entities.values())
    for runner in runners:
        await runner.ok("input", {"seq": seq, "by": 1})
    for runner in runners:

        async def sees_both(runner=runner):
            await runner.ok("confirm", max(runner.ticks))
            return sum(entity["x"] for entity in runner.entities.values()) == before + 2

        await nodes.until(sees_both)


async def test_an_upgrade_from_release_1_loses_no_match(tmp_path, postgres):
    released = tmp_path / "release-1"
    program = release_1.extract(released)
    async with nodes.clustered(tmp_path, postgres, WORLDS) as cluster:
        with patch.object(nodes, "PROGRAM", program):
            old = await cluster.add(2, *SMALL_GAMES)
        assert [await runs_code_in(node, released) for node in old] == [{True}, {True}]
        assert cluster.query("SELECT version_num FROM alembic_version") == [("1",)]

        # Each match has a player on each node, and each node runs a room.
        matches = {
            name: [await node.player(f"{name} {node.name}") for node in order]
            for name, order in {"private": old, "public": old, "realtime": old[::-1]}.items()
        }
        await private_match("wager", {"goal": 8}, *matches["private"])
        await public_match("pair", *matches["public"], goal=8)
        await private_match("sprint", {}, *matches["realtime"])
        await play_a_round(matches, seq=1)

        for command in ("db", "upgrade"), ("serve", "--port", "0", "--nats", cluster.nats.url):
            assert "older release" in await refusal_of(tmp_path, *command, "--database", cluster.database)
        assert cluster.query("SELECT version_num FROM alembic_version") == [("1",)]
        await cluster.whole()
        await play_a_round(matches, seq=2)

        before = {player: await shown(player) for players in matches.values() for player in players}
        await asyncio.gather(*(node.stop() for node in old))
        for player in before:
            await player.take("restarting")

        new = await cluster.add(2, *SMALL_GAMES)
        assert [await runs_code_in(node, released) for node in new] == [{False}, {False}]
        assert cluster.query("SELECT version_num FROM alembic_version") != [("1",)]
        for players in matches.values():
            for index, gone in enumerate(players):
                player = players[index] = await new[index].player(gone.name, gone.token)
                await player.ok("join", before[gone]["room"]["code"])
                assert await shown(player) == with_a_full_update(before[gone])

        await play_a_round(matches, seq=1)
        await matches["private"][0].ok("add", 2)
        await matches["public"][0].ok("add", 2)
        await matches["realtime"][0].ok("input", {"seq": 2, "by": 10})
        for players in matches.values():
            assert (await ending(players))["winners"] == [players[0].name]
        assert (await new[1].call("GET", "/compat/coins", matches["private"][0].token))[1] == 5
        _, board = await new[0].call("GET", "/api/games/pair/leaderboard")
        assert [player["name"] for player in board["players"]] == [player.name for player in matches["public"]]
        assert [words for _, *words in listed("cluster_metric") if not await has_metric(new[0], *words)] == []


def with_a_full_update(seen):
    """A player who returns is also told that the match is not finished."""
    return seen | {"view": seen["view"] | {"finished": False}}
