import logging
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.live import serving
from tests.support.services import postgresql
from tests.support.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests with leases and deadlines must not compete for two cores, so all but the patient ones share a worker."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("beside" if item.get_closest_marker("beside") else "main"))


def pytest_runtest_setup(item):
    if item.nodeid.endswith("@beside"):
        os.setpriority(os.PRIO_PROCESS, 0, max(5, os.getpriority(os.PRIO_PROCESS, 0)))


@pytest.fixture(autouse=True)
def no_logged_errors(request, caplog):
    """The server survives faults by logging them, so a test that does not read the log must leave none."""
    yield
    if "caplog" not in request.node._fixtureinfo.argnames:
        assert [record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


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
