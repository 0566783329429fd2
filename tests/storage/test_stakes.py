"""Stakes leave profiles and go back to them, through the real storage code and on a virtual clock."""

import pytest

from tests.support.pot import LivePot, Pot
from tests.support.world import World


@pytest.fixture
def world():
    return World(Pot, LivePot)


def chips(*players, game="pot"):
    return [player.profile(game).chips for player in players]


def amounts(world):
    return sorted(row.amount for row in world.rows("stakes"))


def test_a_stake_leaves_the_profile_before_the_join_and_goes_back_with_the_leave(world):
    code, (ana, ben) = world.match(2, "pot")
    assert (chips(ana, ben), amounts(world), ana.view["purse"]) == ([90, 90], [10, 10], 90)
    ana.ok("bet", 4)
    ben.ok("collect")
    assert amounts(world) == [6, 14]
    ben.ok("leave")
    assert (chips(ana, ben), amounts(world)) == ([90, 104], [6])
    ben.ok("join", code)
    assert (chips(ben), ben.view["stack"], ben.view["purse"]) == ([94], 10, 94)
    ana.ok("finish")
    assert (chips(ana, ben), amounts(world)) == ([96, 104], [])
