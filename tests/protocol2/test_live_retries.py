"""Moves that are sent again after a real cut, or a real SIGKILL."""

import signal
from itertools import count, product
from urllib.parse import urlsplit

import pytest

from tests.support.cutter import cutter
from tests.support.live import ROOT, Site, eventually, serving, spawned
from tests.support.notebook import FATAL, MAY_KILL, move_in

NOTEBOOK = ROOT / "tests/support/notebook.py"
KINDS = "prompt", "id"
# The link is cut after every so many bytes of the move, and of what comes back.
STRIDE = 11


async def send_through(line, player, move, direction, size):
    """Send until the line holds back a byte. False if the acknowledgement came first."""
    answers = []
    getattr(line, direction).block_after(size)
    await player.sio.emit("act", move, callback=answers.append)
    await eventually(lambda: answers or getattr(line, direction).is_blocked)
    return not answers


async def returned(site, player, code):
    back = await site.socket(player.name, player.token)
    await back.tell("join", code)
    return back


@pytest.mark.parametrize("kind", KINDS)
async def test_wherever_the_link_is_cut_a_move_that_is_sent_again_is_played_once(tmp_path, kind):
    async with (
        serving(tmp_path, game_files=[NOTEBOOK], rate_limits=False) as site,
        cutter(urlsplit(site.url).port) as (url, lines),
    ):
        relayed, ben, sent = Site(url, site.stack), await site.socket("Ben"), []
        ana = await relayed.socket("Ana", await site.guest("Ana"))
        code = await ana.match("notebook", ben)
        for direction in "up", "down":
            for size in count(0, STRIDE):
                sent.append(len(sent))
                move = move_in(ana.rooms[code], kind, sent[-1])
                if not await send_through(lines[-1], ana, move, direction, size):
                    assert size > 50
                    ana = await returned(relayed, ana, code)
                    break
                lines[-1].cut()
                ana = await returned(relayed, ana, code)
                assert ana.rooms[code]["view"]["marks"] == (sent[:-1] if direction == "up" else sent)
                assert await ana.send("act", move) == {}
                assert ana.rooms[code]["view"]["marks"] == sent
        assert (await ben.agrees(code))["view"]["marks"] == sent


async def test_wherever_a_move_is_when_the_server_is_killed_it_is_played_once_if_sent_again(tmp_path):
    """Each move has a room of its own. The last one kills the server from inside the rules."""
    flags = "--game", str(NOTEBOOK), "--no-rate-limits"
    # The direction in which each is held up, after how many bytes, and whether it is stored by then.
    points = [("up", 0, False), ("up", 40, False), ("down", 0, True), ("down", 60, True), ("down", 10**6, True)]
    moves = []
    async with (
        spawned(tmp_path, *flags, env={MAY_KILL: "1"}) as site,
        cutter(urlsplit(site.url).port) as (url, lines),
    ):
        relayed, ben = Site(url, site.stack), await site.socket("Ben")
        for kind, (direction, size, is_stored) in product(KINDS, points):
            ana = await relayed.socket("Ana", await site.guest("Ana"))
            code = await ana.match("notebook", ben)
            move = move_in(ana.rooms[code], kind, 1)
            await send_through(lines[-1], ana, move, direction, size)
            moves.append((ana, move, is_stored))
        code = await ben.match("notebook", await site.socket("Cy"))
        moves.append((ben, move_in(ben.rooms[code], "prompt", FATAL), False))
        await ben.sio.emit("act", moves[-1][1])
        assert await site.process.wait() == -signal.SIGKILL

    async with spawned(tmp_path, *flags) as site:
        for player, move, is_stored in moves:
            code, mark = move["room"], move["action"]["mark"]
            back = await returned(site, player, code)
            assert back.rooms[code]["view"]["marks"] == [mark] * is_stored
            assert await back.send("act", move) == {}
            assert (await back.agrees(code))["view"]["marks"] == [mark]
