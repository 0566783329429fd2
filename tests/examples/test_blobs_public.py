"""The public world of blobs, through the real hub and journal."""

from gameserver_blobs import Blobs
from gameserver_blobs.game import RETURN_SECONDS

from tests.support.world import World

TICK = Blobs.tick_seconds


def drop_in(player):
    """Search, with no time passing, and take the seat that is found."""
    player.ok("search_game", {"game": "blobs"})
    code = player.last("found_game")["code"]
    player.ok("join", code)
    return code


def own_blob(player):
    [blob] = [entity for entity in player.entities.values() if entity.get("owner") == player.view["seat"]]
    return blob


def test_a_search_drops_into_the_running_world_until_it_has_fifty_players():
    world = World(Blobs)
    code, [ana] = world.public_match(1, "blobs")
    world.wait(1.01)
    others = world.players(49)
    assert {drop_in(player) for player in others} == {code}
    world.wait(TICK)
    assert own_blob(others[-1])["owner"] == 49 and others[-1].last("snapshot")["tick"] == 21
    assert len(ana.view["players"]) == len(ana.entities["scoreboard"]["scores"]) == 50

    others[0].ok("leave")
    assert drop_in(world.player("heir")) == code
    late = world.player("late")
    late.ok("search_game", {"game": "blobs"})
    assert code not in [found["code"] for found in late.seen("found_game")]


def test_the_world_goes_on_after_a_crash_without_waiting_for_those_who_do_not_return():
    world = World(Blobs)
    code, [ana, ben] = world.public_match(2, "blobs")
    for seq in range(1, 11):
        ana.ok("input", {"seq": seq, "dx": 1})
        world.wait(TICK)
    world.wait(1.6)
    before = {key: entity for key, entity in ana.entities.items() if key != "scoreboard"}
    world.restart(Blobs, after=60)
    ana.connect().ok("join", code)
    world.wait(5.1 * TICK)
    assert {key: entity for key, entity in ana.entities.items() if key != "scoreboard"} == before
    assert ana.entities["scoreboard"]["seconds_left"] >= 598
    assert len(ana.seen("snapshot")) == 6
    assert drop_in(world.player("cat")) == code
    ben.connect().ok("join", code)
    assert own_blob(ben)["owner"] == 1


def test_a_player_who_drops_keeps_the_blob_for_a_while_and_no_bot_takes_it():
    world = World(Blobs)
    code, [ana, ben] = world.public_match(2, "blobs")
    ben.drop()
    world.wait(RETURN_SECONDS - 0.1)
    assert world.state(code).blobs.keys() == {0, 1}
    world.wait(0.2)
    assert (world.state(code).blobs.keys(), [entry["name"] for entry in ana.view["players"]]) == ({0}, [ana.name])
    ana.ok("leave")
    assert (world.codes(), world.rows("ratings")) == ([], [])
