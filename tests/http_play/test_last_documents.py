"""What is stored for a player with no socket when a room ends or puts them out, on the virtual clock."""

import json

import pytest

from gameserver.storage import farewells
from tests.support.protocol2 import sockets
from tests.support.world import World


def take_all(world, player):
    ids = farewells.ids_of(world.connection, player.account, world.now)
    return [json.loads(document) for document in farewells.take(world.connection, ids)]


def lobby_by_http(world):
    ana, ben = sockets(world, 2)
    code = ana.http("create_game", {"game": "nim"})["room"]
    ben.http("join", {"room": code})
    return code, ana, ben


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_seat_that_is_lost_in_a_sleeping_lobby_is_reported_once(is_killed):
    world = World()
    code, ana, ben = lobby_by_http(world)
    world.wait(300)
    assert not world.hub.holds(code)
    if is_killed:
        world.restart()
    world.wait(3600)
    for player in ana, ben:
        assert [(each["room"], each["gone"]) for each in take_all(world, player)] == [(code, "away")]


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_match_that_nobody_plays_is_reported_once_to_each_player(is_killed):
    world = World()
    code, ana, ben = lobby_by_http(world)
    ana.http("start_game", {"room": code})
    if is_killed:
        world.restart()
    world.wait(3 * 3600)
    for player in ana, ben:
        [last] = take_all(world, player)
        assert (last["room"], last["prompt"]) == (code, None)
        assert last["gone"] or last["result"]


def test_one_who_leaves_is_told_nothing_more_and_the_other_hears_of_the_end():
    world = World()
    code, ana, ben = lobby_by_http(world)
    ana.http("start_game", {"room": code})
    ana.http("leave", {"room": code})
    world.wait(3 * 3600)
    assert (len(take_all(world, ana)), len(take_all(world, ben))) == (0, 1)
