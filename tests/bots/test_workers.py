import asyncio
import multiprocessing

import msgspec
import pytest

from gameserver.bots.levels import Question
from gameserver.runtime import bot_workers
from gameserver.runtime.bot_workers import BotWorkers, SearchFailed
from tests.support.live import ROOT, eventually
from tests.support.stuck import Move, State


@pytest.fixture
async def workers():
    workers = BotWorkers([ROOT / "tests/support/stuck.py"], 1)
    yield workers
    workers.close()
    assert multiprocessing.active_children() == []


async def ask(workers, game, trouble=""):
    """The move that was found, or None if the search failed."""
    options = msgspec.json.encode({"in_apply": trouble})
    question = Question(game, "easy", msgspec.msgpack.encode(State()), 0, ["bot"], options, 1)
    try:
        return msgspec.msgpack.decode(await workers.ask(question), type=Move)
    except SearchFailed:
        return None


@pytest.mark.parametrize(
    ("trouble", "logged", "keeps_process"),
    [
        ("spin", "stuck.apply", True),
        ("catch", "stuck.apply", False),
        ("spin in C", "was killed", False),
        ("crash", "was lost", False),
    ],
)
async def test_a_game_stuck_in_many_rooms_costs_the_others_one_search(workers, caplog, trouble, logged, keeps_process):
    await ask(workers, "sound")
    processes = multiprocessing.active_children()
    *stuck, sound = await asyncio.gather(*(ask(workers, "stuck", trouble) for _ in range(20)), ask(workers, "sound"))
    assert (stuck, type(sound)) == ([None] * 20, Move)
    assert await ask(workers, "stuck") is None
    [line] = caplog.messages
    assert "failed at stuck" in line and logged in line
    assert (multiprocessing.active_children() == processes) is keeps_process


async def test_rules_that_exit_fail_only_that_search(workers, caplog):
    assert await ask(workers, "stuck", "exit") is None
    assert await ask(workers, "stuck") is not None
    assert "in apply" in caplog.text


async def test_a_game_searches_again_when_its_suspension_is_over(workers, caplog, monkeypatch):
    monkeypatch.setattr(bot_workers, "SUSPENSION_SECONDS", 0)
    assert await ask(workers, "stuck", "crash") is None
    assert await ask(workers, "stuck") is not None


async def test_games_take_turns(workers):
    answered = []

    async def note(game):
        await ask(workers, game)
        answered.append(game)

    await asyncio.gather(*map(note, ["stuck"] * 10 + ["sound"]))
    assert answered.index("sound") == 2


async def test_on_a_server_a_worker_that_was_lost_while_idle_is_replaced(site):
    ana = await site.player("Ana")
    await ana.ok("create_game", {"game": "nim"})
    await ana.ok("add_bot", "easy")
    await ana.ok("start_game")
    pids = set()
    for _ in range(2):
        left = (await ana.ok("get_room") and ana.view["stones"]) - 1
        await ana.ok("take", 1)
        await eventually(lambda left=left: ana.view["stones"] < left)
        [worker] = multiprocessing.active_children()
        pids.add(worker.pid)
        worker.kill()
        worker.join()
    assert len(pids) == 2
