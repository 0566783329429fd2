"""Every way of opening a room obeys the same limits, and nobody can take more than their share."""

import pytest

from gameserver import Account, Rejected
from gameserver.adapters.live_room import RouteRoom
from gameserver.hub.capacity import MAX_ROOMS_PER_ACCOUNT
from tests.support.nim import Nim
from tests.support.race import Race
from tests.support.world import World

NIM = {"game": "nim"}


def scarce(max_rooms):
    return World(type("Scarce", (Nim,), {"max_rooms": max_rooms}))


def abandon_a_match(player):
    """Gives the refusal's code, if there is one."""
    if refusal := player.connect().send("create_game", NIM):
        return refusal["code"]
    player.ok("add_bot")
    player.ok("start_game")
    player.drop()
    return None


@pytest.mark.parametrize("make", [lambda: scarce(1), lambda: World(max_rooms=1)], ids=["the game's", "the server's"])
def test_matchmaking_waits_for_space_under_a_limit_on_rooms(make):
    world = make()
    ana, ben, host = world.players(3)
    # Their skills are far apart, so they wait in the queue.
    ana.session.skills = {"nim": 50}
    for player in ana, ben:
        player.ok("search_game", NIM)
    host.ok("create_game", NIM)
    world.wait(30)
    assert (len(world.codes()), ana.events, ben.events) == (1, [], [])
    host.ok("leave")
    world.wait(1)
    assert ana.last("found_game") == ben.last("found_game") == {"code": world.codes()[0]}


def test_a_search_closes_no_deserted_room_until_it_is_matched():
    world = scarce(1)
    host = world.player("host")
    abandon_a_match(host)
    [deserted] = world.codes()
    world.wait(61)
    world.player("ana").ok("search_game", NIM)
    assert world.codes() == [deserted]
    world.player("ben").ok("search_game", NIM)
    assert len(world.codes()) == 1 and world.codes() != [deserted]


@pytest.mark.parametrize("seconds", [0, 2], ids=["awake", "asleep"])
def test_an_account_holds_seats_in_only_so_many_rooms_also_after_a_restart(world, seconds):
    hoarder = world.player("hoarder")
    for _ in range(MAX_ROOMS_PER_ACCOUNT):
        assert abandon_a_match(hoarder) is None
    world.wait(seconds)
    world.restart()
    code, _ = world.lobby(1)
    assert {abandon_a_match(hoarder), hoarder.refused("search_game"), hoarder.refused("join", code)} == {
        "too_many_rooms"
    }


def test_at_that_limit_the_oldest_game_that_it_left_to_bots_makes_way_but_none_with_another_human(world):
    shared, (ana, ben) = world.match(2, "nim")
    for player in ana, ben:
        player.drop()
    solo = []
    for _ in range(MAX_ROOMS_PER_ACCOUNT + 2):
        assert abandon_a_match(ana) is None
        solo.append(ana.last("create_game")["code"])
        world.wait(10)
    assert set(world.codes()) == {shared, *solo[3:]}


def test_an_address_that_walks_away_from_its_rooms_leaves_a_quarter_of_the_server_to_others():
    world = World(Race, max_rooms=16)
    for guest in world.players(8):
        guest.address = "hoarder"
        for _ in range(3):
            if guest.connect().send("create_game", {"game": "race"}) is None:
                guest.ok("start_game")
                guest.drop()
        world.wait(10)
    assert len(world.codes()) == 12
    for player in world.players(4):
        player.ok("create_game")


def test_on_a_small_server_an_account_gets_a_quarter_of_the_rooms():
    hoarder = World(max_rooms=8).player("hoarder")
    assert [abandon_a_match(hoarder) for _ in range(3)] == [None, None, "too_many_rooms"]


def test_an_account_gets_a_quarter_of_a_games_few_rooms_and_its_deserted_one_makes_way():
    world = scarce(8)
    hoarder = world.player("hoarder")
    assert [abandon_a_match(hoarder) for _ in range(3)] == [None, None, "too_many_rooms"]
    world.wait(61)
    assert (abandon_a_match(hoarder), len(world.codes())) == (None, 2)


def test_past_its_share_of_a_games_few_rooms_an_address_loses_a_lobby_to_others_but_no_running_match():
    world = scarce(8)
    *school, ninth = crowd = world.players(9)
    for player in crowd:
        player.address = "school"
    for player in school:
        player.ok("create_game", NIM)
    for player in school[1:]:
        player.ok("add_bot")
        player.ok("start_game")
    assert ninth.refused("create_game", NIM) == "server_full"
    answers = [player.send("create_game", NIM) for player in world.players(2)]
    assert [answer and answer["code"] for answer in answers] == [None, "server_full"]
    assert [player for player in school if player.seen("game_cancelled")] == [school[0]]


def test_one_who_never_joins_waits_longer_each_time_while_the_others_play(world):
    ghost, waits = world.player("ghost"), []
    for _ in range(3):
        opponent, began = world.player("opponent"), world.now
        for player in ghost, opponent:
            player.ok("search_game", NIM)
        while not opponent.seen("found_game"):
            world.wait(1)
        waits.append(round(world.now - began))
        opponent.ok("join", opponent.last("found_game")["code"])
        world.wait(world.timing.join)
        assert opponent.names()[-1] == "game_cancelled"
    assert waits == [0, 30, 60]
    ghost.clear()
    ghost.ok("search_game", NIM)
    _, players = world.public_match(2, "nim")
    assert (ghost.events, players[0].view["current_turn"]) == ([], players[0].name)
    ghost.ok("stop_searching")
    assert world.hub.statistics().searching == 0


def test_leaving_the_lobby_counts_as_not_coming(world):
    code, (ghost, ana) = world.found(2, "nim")
    ghost.ok("join", code)
    ghost.ok("leave")
    ana.ok("join", code)
    for player in ghost.connect(), ana.connect():
        player.ok("search_game", NIM)
    assert ana.events == []


def test_one_who_came_goes_to_the_head_of_the_queue(world):
    code, (came, _) = world.found(2, "nim")
    came.ok("join", code)
    world.wait(world.timing.join)
    weak, strong = world.players(2)
    for player, skill in (weak, -20), (strong, 30), (came.connect(), 20):
        player.session.skills = {"nim": skill}
        player.ok("search_game", NIM)
    world.wait(world.timing.search)
    assert (came.names(), strong.names(), weak.names()) == (["found_game"], ["found_game"], [])


class Arena(Race):
    max_players = 3

    def standing_options(self, previous, random):
        return self.options_type()


class Driver:
    def __init__(self, world):
        self.now = self.admit = lambda: world.now

    def wake(self):
        pass


def fly(world, team):
    caller = Account(team, f"team {team}", None)
    room = RouteRoom(world.hub, Driver(world), world.plugins["race"], None, caller=caller, address="", profile=None)
    return room.enter()


def test_a_full_standing_room_frees_the_seat_that_has_been_away_longest():
    world = World(Arena)
    for team in 101, 102, 103, 101:
        fly(world, team)
        world.wait(1)
    with pytest.raises(Rejected, match="room_full"):
        fly(world, 104)
    world.wait(60)
    world.restart(Arena)
    fly(world, 104)
    world.player("ana").ok("join", world.hub.standing_codes()["race"])
    seats = world.hub.standing_room("race").room.seats
    assert [seat.name for seat in seats.players] == ["team 101", "team 104", "ana"]
    assert (fly(world, 102), [seat.name for seat in seats.players]) == (1, ["team 102", "team 104", "ana"])
