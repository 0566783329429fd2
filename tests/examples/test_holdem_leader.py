"""The leader of a hold'em table cannot use the lead to take anybody's gold."""

import pytest
from gameserver_holdem import Holdem

from tests.support.protocol2 import lobby, match
from tests.support.world import World

PAUSE = 3  # Seconds before a hand.


def gold(*players):
    return [player.profile("holdem").gold for player in players]


@pytest.mark.parametrize("victim_is", ["present", "away", "cut off by a restart"])
def test_a_player_who_is_all_in_cannot_be_kicked(victim_is):
    world = World(Holdem)
    code, (ana, ben) = match(world, 2, "holdem")
    world.wait(PAUSE)
    ana.act(code, {"event": "call"})
    ben.act(code, ben.rooms[code]["actions"][-1])
    if victim_is == "away":
        ben.drop()
    elif victim_is != "present":
        world.restart(Holdem)
        ana.connect().tell("join", code)
    assert ana.refusal("kick", code, name=ben.name) == "stake_in_play"
    assert [player.chips for player in world.state(code).players.values()] == [190, 0]
    ana.tell("leave", code)
    ben.connect().tell("leave", code)
    assert gold(ana, ben) == [990, 1010]


def test_between_hands_a_player_who_is_away_is_kicked_with_all_their_gold():
    code, (ana, ben) = match(World(Holdem), 2, "holdem")
    assert ana.refusal("kick", code, name=ben.name) == "stake_in_play"
    ben.drop()
    ana.tell("kick", code, name=ben.name)
    assert gold(ben) == [1000]


def test_a_free_table_may_change_its_options_and_kick_but_not_begin_to_charge():
    world = World(Holdem)
    code, (ana, ben) = lobby(world, 2, "holdem", options={"buy_in": 0})
    ana.tell("set_options", code, options={"buy_in": 0, "big_blind": 20})
    assert ana.refusal("set_options", code, options={"buy_in": 100}) == "stakes_taken"
    ana.tell("start_game", code)
    world.wait(PAUSE)
    ana.tell("kick", code, name=ben.name)
    assert (ben.rooms[code]["options"]["big_blind"], gold(ana, ben)) == (20, [1000, 1000])
