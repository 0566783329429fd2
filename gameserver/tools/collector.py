"""Runs the garbage collector so that it does not stop a process with many sockets for long.

A collection takes time for each object that it visits. Python's own schedule visits all objects whenever their number
has grown by a quarter, so again and again while players arrive, which is when there is nothing to free.
"""

import asyncio
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Young objects are collected this often, and sooner if there are this many more than before. Python counts only that
# surplus, so without the timer, young objects that replace old ones would pile up for one long collection.
YOUNG_SECONDS = 0.5
YOUNG_OBJECTS = 20_000
# Counting the heap walks all its pages, so it is done only after this many young collections.
YOUNG_PER_COUNT = 10
# A new socket explains this many more of the allocator's blocks. A Gatovid player has about a third as many.
BLOCKS_PER_SOCKET = 400
# A full collection needs unexplained growth by this share of what the last one left, and by at least so many blocks.
GROWTH_SHARE = 0.25
MIN_GROWTH_BLOCKS = 50_000

_NEVER = 2**31 - 1


class HeapBudget:
    """Says when old objects are worth a visit: when the heap has grown by more than new sockets explain.

    The server's own sockets and rooms leave no cycles behind, so it takes a game or a library to make such garbage.
    """

    def __init__(self, blocks: int, sockets: int) -> None:
        self._blocks_at_start = blocks
        self.note_collection(blocks, sockets)

    def note_collection(self, blocks: int, sockets: int) -> None:
        self._sockets = sockets
        self._limit = blocks + max(MIN_GROWTH_BLOCKS, GROWTH_SHARE * (blocks - self._blocks_at_start))

    def is_exceeded(self, blocks: int, sockets: int) -> bool:
        return blocks > self._limit + BLOCKS_PER_SOCKET * max(0, sockets - self._sockets)


@contextmanager
def short_collections(count_sockets: Callable[[], int]) -> Iterator[None]:
    """For a program that owns its process. It needs a running event loop."""
    thresholds = gc.get_threshold()
    gc.set_threshold(YOUNG_OBJECTS, 0, _NEVER)
    task = asyncio.create_task(_collect(count_sockets))
    try:
        yield
    finally:
        task.cancel()
        gc.set_threshold(*thresholds)


async def _collect(count_sockets: Callable[[], int]) -> None:
    budget = HeapBudget(sys.getallocatedblocks(), count_sockets())
    while True:
        for _ in range(YOUNG_PER_COUNT):
            await asyncio.sleep(YOUNG_SECONDS)
            gc.collect(1)
        if budget.is_exceeded(sys.getallocatedblocks(), count_sockets()):
            gc.collect()
            budget.note_collection(sys.getallocatedblocks(), count_sockets())
