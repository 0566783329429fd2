import pytest

from tests.support.puppet import Clocked, Open, Puppet
from tests.support.race import Race
from tests.support.world import World


@pytest.fixture
def world():
    return World(Puppet, Clocked, Open, Race)
