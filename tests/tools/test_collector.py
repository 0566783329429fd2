"""When the garbage collector visits old objects."""

import gc
import weakref

import pytest

from gameserver.tools import collector
from gameserver.tools.collector import HeapBudget, short_collections
from tests.support.live import eventually


class Cycle:
    def __init__(self):
        self.itself = self


def test_growth_that_arrivals_explain_needs_no_full_collection_and_other_growth_does():
    budget = HeapBudget(blocks=500_000, sockets=0)
    assert not budget.is_exceeded(3_000_000, sockets=20_000)
    assert budget.is_exceeded(3_000_000, sockets=1000)
    assert [budget.is_exceeded(blocks, sockets=0) for blocks in (540_000, 560_000)] == [False, True]


def test_after_a_full_collection_the_heap_may_grow_by_a_quarter_also_if_players_leave():
    budget = HeapBudget(blocks=500_000, sockets=0)
    budget.note_collection(2_500_000, sockets=20_000)
    for sockets in 20_000, 10:
        assert [budget.is_exceeded(blocks, sockets) for blocks in (2_990_000, 3_010_000)] == [False, True]


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(collector, "YOUNG_SECONDS", 0.001)


@pytest.mark.usefixtures("hurried")
async def test_young_cycles_go_at_once_and_old_ones_when_they_have_piled_up():
    thresholds = gc.get_threshold()
    with short_collections(lambda: 0):
        old, young = [Cycle()], weakref.ref(Cycle())
        await eventually(lambda: young() is None)
        first = weakref.ref(old.pop())
        young = weakref.ref(Cycle())
        await eventually(lambda: young() is None)
        assert first() is not None
        old = [Cycle() for _ in range(2 * collector.MIN_GROWTH_BLOCKS)]
        await eventually(lambda: first() is None)
    assert gc.get_threshold() == thresholds
