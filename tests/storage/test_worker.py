import asyncio
import threading

import pytest

from gameserver.storage.worker import Worker


async def test_jobs_run_in_order_but_for_one_that_is_cancelled_before_its_turn():
    worker, gate, done = Worker("test"), threading.Event(), []
    first = worker.submit(gate.wait)
    jobs = [worker.submit(lambda number=number: done.append(number)) for number in range(3)]
    jobs[1].cancel()
    gate.set()
    await asyncio.gather(first, jobs[0], jobs[2])
    assert done == [0, 2]
    worker.stop()


async def test_a_failure_reaches_its_caller_alone_and_a_stopped_worker_finishes_what_it_has():
    worker = Worker("test")
    failing, last = worker.submit(lambda: 1 / 0), worker.submit(lambda: "done")
    worker.stop()
    with pytest.raises(ZeroDivisionError):
        await failing
    assert await last == "done"
    with pytest.raises(RuntimeError, match="stopped"):
        worker.submit(print)
