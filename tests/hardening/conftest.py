import sys
from contextlib import AsyncExitStack
from functools import partial

import pytest

if sys.platform != "linux":
    pytest.skip("these need prlimit and all of 127.0.0.0/8", allow_module_level=True)

from tests.hardening.target import targeted
from tests.hardening.visitors import Visitor

# A fuzzer opens many rooms and asks for many frames, and the standard world has 5,000 coins in each.
SPARSE_WORLDS = """
[[world]]
id = "default"
name = "Sparse"
config = { anomaly_quota = 10, bounty_quota = 100 }

[[world]]
id = "contest"
name = "Contest"
config = { rules = "contest", anomaly_quota = 10, bounty_quota = 100 }
"""


@pytest.fixture(scope="package")
def limited(tmp_path_factory):
    with targeted(tmp_path_factory.mktemp("limited")) as target:
        yield target


@pytest.fixture(scope="package")
def unlimited(tmp_path_factory):
    """For fuzzing, where `rate_limited` would hide the answer."""
    with targeted(tmp_path_factory.mktemp("unlimited"), "--no-rate-limits", worlds=SPARSE_WORLDS) as target:
        yield target


@pytest.fixture(scope="package")
def on_postgres(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("postgres")
    with targeted(folder, "--no-rate-limits", database=postgres.fresh(), worlds=SPARSE_WORLDS) as target:
        yield target


@pytest.fixture
def unused(tmp_path):
    """A limited server on which no earlier test has left a room."""
    with targeted(tmp_path) as target:
        yield target


@pytest.fixture
def target(request):
    """One of the four above: the test's parameter, or its module's `TARGET`. It is checked after the test."""
    target = request.getfixturevalue(getattr(request, "param", getattr(request.module, "TARGET", "limited")))
    yield target
    target.check()


@pytest.fixture
async def visit(target):
    async with AsyncExitStack() as stack:
        yield partial(Visitor, target.url, stack)


@pytest.fixture
async def visitor(visit):
    return visit()
