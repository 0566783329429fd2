import sys
from contextlib import AsyncExitStack
from functools import partial

import pytest

if sys.platform != "linux":
    pytest.skip("these need prlimit and all of 127.0.0.0/8", allow_module_level=True)

from tests.hardening.target import targeted
from tests.hardening.visitors import Visitor


@pytest.fixture(scope="package")
def limited(tmp_path_factory):
    with targeted(tmp_path_factory.mktemp("limited")) as target:
        yield target


@pytest.fixture(scope="package")
def unlimited(tmp_path_factory):
    """For fuzzing, where `rate_limited` would hide the answer."""
    with targeted(tmp_path_factory.mktemp("unlimited"), "--no-rate-limits") as target:
        yield target


@pytest.fixture(scope="package")
def on_postgres(tmp_path_factory, postgres):
    with targeted(tmp_path_factory.mktemp("postgres"), "--no-rate-limits", database=postgres.fresh()) as target:
        yield target


@pytest.fixture
def target(request):
    """One of the three above: the test's parameter, or its module's `TARGET`. It is checked after the test."""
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
