import gc
import logging
import re
from functools import partial

import pytest
from argon2 import PasswordHasher
from hypothesis import HealthCheck, settings

from tests.support.live import PATIENCE, serving
from tests.support.services import postgresql
from tests.support.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

# The tests in these folders start processes, and wait for real deadlines and browsers.
SLOW_FOLDERS = "client", "compat", "hardening", "runtime", "tools", "web"


def pytest_configure():
    """By default Python looks for cycles after every 700 new objects, which walks the same live ones many times."""
    gc.set_threshold(50_000, 2, 10)


def pytest_collection_finish():
    """The modules and the tests live until the run ends, so no later collection needs to walk them."""
    gc.collect()
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Workers take a file at a time, so that its tests share their fixtures. A test marked `beside` is taken alone."""
    items.sort(key=start_order)
    for item in items:
        group = item.name if item.get_closest_marker("beside") else f"{item.path.parent.name}.{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(re.sub(r"\W", "_", group)))


def start_order(item):
    """The cluster's tests, which mostly wait, start first, beside the long ones. The short ones come last."""
    folder = item.path.parent.name
    return folder != "cluster", not item.get_closest_marker("beside"), folder not in SLOW_FOLDERS


@pytest.fixture(autouse=True)
def no_logged_errors(request, caplog):
    """The server survives faults by logging them, so a test that does not read the log must leave none."""
    yield
    if "caplog" not in request.node._fixtureinfo.argnames:
        # The tests' own Engine.IO client logs an error when it gives up on a node that a test has frozen.
        records = [record for record in caplog.get_records("call") if record.name != "engineio.client"]
        assert [record.getMessage() for record in records if record.levelno >= logging.ERROR] == []


@pytest.fixture(autouse=True)
def cheap_password_hashes(request, monkeypatch):
    """Servers in this process run Argon2 at its lowest cost, unless the test asks for `real_password_hashes`."""
    if "real_password_hashes" not in request.fixturenames:
        cheap = partial(PasswordHasher, time_cost=1, memory_cost=8, parallelism=1)
        monkeypatch.setattr("gameserver.runtime.passwords.PasswordHasher", cheap)


@pytest.fixture(autouse=True)
def patient_reads(monkeypatch):
    """A busy machine can stall a read past its real limit. A test that is about the limit sets its own."""
    monkeypatch.setattr("gameserver.storage.read_limits.READ_SECONDS", PATIENCE)


@pytest.fixture
def real_password_hashes():
    """A test asks for this if it is about the hashes, or needs the time that they take."""


@pytest.fixture
def world():
    return World()


@pytest.fixture
async def site(tmp_path):
    async with serving(tmp_path) as site:
        yield site


@pytest.fixture(scope="session")
def postgres():
    with postgresql() as service:
        yield service


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    return f"sqlite:///{tmp_path}/test.db" if request.param == "sqlite" else request.getfixturevalue("postgres").fresh()
