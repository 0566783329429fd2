"""A public search takes a free seat at an open table before another table is opened."""

from collections import Counter
from random import Random

import pytest
from msgspec.structs import replace

from gameserver.hub.capacity import MAX_ROOMS_PER_ACCOUNT
from gameserver.hub.hub import Hub
from gameserver.hub.placement import LocalPlacement
from gameserver.hub.table_directory import MOVE_SECONDS
from gameserver.storage import rooms
from tests.support.puppet import Open
from tests.support.race import Race
from tests.support.world import World

# Nobody is put out for idling, and a seat outlasts its connection.
PATIENT = {"max_timeouts": None, "return_seconds": None}


class DropIn(Race):
    def room_policy(self, options, default, *, public):
        return replace(default, open_table=True)


class Calm(Open):
    """Its turns are so long that its rooms could sleep."""

    turn_seconds = 1000


@pytest.fixture
def world():
    return World(Calm, DropIn)


def search(player, game="open", **policy):
    """Gives the code that the player is sent to at once, if any."""
    player.clear()
    player.ok("search_game", {"game": game, "options": {"policy": PATIENT | policy} if game == "open" else {}})
    return found(player)


def found(player):
    return player.last("found_game")["code"] if player.seen("found_game") else None


def seat_all(players, game="open"):
    """They all search before any of them joins. Gives each one's code."""
    for player in players:
        search(player, game)
    codes = [found(player) for player in players]
    for player, code in zip(players, codes, strict=True):
        player.ok("join", code)
    return codes


@pytest.mark.parametrize("game", ["open", "race"])
def test_a_burst_of_searches_fills_one_table_after_another_with_no_wait(world, game):
    codes = seat_all(world.players(10), game)
    assert list(Counter(codes).values()) == [4, 4, 2]
    assert {world.room(code).record.phase for code in codes} == {"playing"}
    assert seat_all(world.players(1), game) == [codes[-1]]


def test_a_search_is_not_sent_to_the_table_from_which_the_operator_has_removed_its_player(world):
    players = world.players(3)
    [code] = set(seat_all(players))
    world.hub.unseat(players[0].account, world.now)
    assert search(players[0]) is None
    assert search(world.player("other")) == code


def test_the_fullest_table_with_the_same_options_comes_first(world):
    players = world.players(12)
    first, second, third = seat_all(players)[::4]
    for player in players[0], players[1], players[4], players[8], players[9], players[10]:
        player.ok("leave")
    assert search(world.player("choosy"), spectators=False) is None
    assert [search(player) for player in world.players(6)] == [second, first, first, third, third, third]


def test_a_promised_seat_is_kept_from_others_for_the_join_time(world):
    [code, *_] = seat_all(world.players(3))
    promised, stranger, waiting = world.players(3)
    assert search(promised) == code
    assert search(waiting) is None
    world.wait(9.9)
    assert stranger.refused("join", code) == "room_full"
    assert found(waiting) is None
    world.wait(0.1)
    assert found(waiting) == code
    assert promised.refused("join", code) == "room_full"
    world.wait(9.9)
    waiting.ok("join", code)


def test_an_outage_does_not_use_up_a_promise(world):
    [code, *_] = seat_all(world.players(3))
    promised, stranger = world.players(2)
    search(promised)
    world.clock.now += 60
    world.hub.recover(60, world.now)
    world.wait(9)
    assert stranger.refused("join", code) == "room_full"
    promised.ok("join", code)


def test_one_who_waits_is_seated_as_soon_as_a_seat_frees(world):
    players, waiting = world.players(4), world.player("waiting")
    [code, *_] = seat_all(players)
    assert search(waiting) is None
    players[2].ok("leave")
    world.wait(0)
    assert found(waiting) == code


def test_nobody_is_sent_to_a_table_that_has_ended(world):
    ana, _ = players = world.players(2)
    seat_all(players)
    ana.ok("move", {"result": [1, 2]})
    assert search(world.player("late")) is None


def test_an_account_is_sent_to_its_own_table_only_if_it_was_cut_off_from_it(world):
    players = world.players(7)
    own, other = seat_all(players)[::4]
    players[1].ok("leave")
    players[2].ok("leave")
    players[4].ok("leave")
    players[5].ok("leave")
    twin = players[0].twin()
    assert search(twin) == other
    world.wait(10)
    seat_all(world.players(2))
    players[0].drop()
    assert search(twin) == own
    twin.ok("join", own)
    assert world.room(own).seats.held_by(twin.account) == 0


def test_a_table_that_has_used_up_its_numbers_takes_only_those_who_have_one(world, monkeypatch):
    for module in "rooms.room", "hub.open_tables":
        monkeypatch.setattr(f"gameserver.{module}.MAX_SEATS", 5)
    _, _, cat, dan = players = world.players(4)
    [code, *_] = seat_all(players)
    cat.ok("leave")
    dan.ok("leave")
    last, too_late = world.players(2)
    assert [search(last), search(too_late), search(dan)] == [code, None, code]
    last.ok("join", code)
    dan.ok("join", code)


def test_a_lobby_waits_for_one_who_was_sent_to_it_late_but_not_for_ever(world):
    ana, ghost, late, stranger = world.players(4)
    search(ana)
    code = search(ghost)
    ana.ok("join", code)
    world.wait(9)
    assert search(late) == code
    world.wait(9)
    assert search(stranger) is None
    assert search(late) == code
    world.wait(1.9)
    assert ana.seen("game_cancelled") == []
    world.wait(0.1)
    assert ana.seen("game_cancelled") == [None]
    # Only the one for whom the table was opened has to wait now.
    assert search(ghost) is None
    assert search(late) == found(stranger) is not None
    assert found(ghost) is None


def test_nobody_is_penalised_for_missing_a_table_that_plays(world):
    ana, invited, ben, promised = world.players(4)
    search(ana)
    code = search(invited)
    assert search(ben) == search(promised) == code
    ana.ok("join", code)
    ben.ok("join", code)
    world.wait(11)
    assert search(invited) == search(promised) == code


def test_tables_are_found_after_a_restart_and_only_a_full_one_sleeps(world):
    players = world.players(6)
    full, free = seat_all(players)[::4]
    world.restart(Calm)
    world.wait(200)
    assert (world.hub.is_awake(full), world.hub.is_awake(free)) == (False, True)
    assert seat_all(world.players(2)) == [free, free]
    players[0].connect().ok("leave")
    world.wait(200)
    assert seat_all(world.players(1)) == [full]


def test_a_table_is_found_after_its_game_has_gained_an_option(world):
    class Options(Open.options_type):
        ante: int = 0

    [code, _] = seat_all(world.players(2))
    world.restart(type("WithAnte", (Calm,), {"options_type": Options}))
    assert search(world.player("late")) == code


def test_a_full_server_still_gives_away_its_free_seats():
    world = World(Calm, max_rooms=1)
    [code, _] = seat_all(world.players(2))
    assert seat_all(world.players(2)) == [code, code]
    assert world.player("late").refused("search_game", {"game": "open"}) == "server_full"


def test_an_account_at_its_limit_gets_back_to_its_seat_and_gets_no_other(world):
    ana, *_ = players = world.players(3)
    [code, *_] = seat_all(players)
    for _ in range(MAX_ROOMS_PER_ACCOUNT - 1):
        ana.twin().ok("create_game")
    ana.drop()
    assert seat_all([ana.connect()]) == [code]
    ana.ok("leave")
    assert search(ana) == code
    ana.twin().ok("create_game")
    assert ana.refused("join", code) == "too_many_rooms"
    world.wait(10)
    assert ana.refused("search_game", {"game": "open", "options": {"policy": PATIENT}}) == "too_many_rooms"


@pytest.mark.parametrize("seed", range(3))
def test_whoever_joins_in_time_gets_the_seat_and_nobody_waits_beside_a_free_one(world, seed):
    random, players = Random(seed), world.players(14)
    found_at = {}
    for _ in range(400):
        player = random.choice(players)
        session = player.session
        if session.channel is not None:
            player.ok("leave")
        # A table closes with its last player, also while others are on their way.
        elif session.found in world.codes() and world.now < found_at[player] + 10:
            player.ok("join", session.found)
        elif session.search is None and world.codes() and random.random() < 0.2:
            player.send("join", random.choice(world.codes()))
        elif session.search is None:
            search(player)
            found_at.pop(player, None)
        world.wait(0)
        found_at = {each: found_at.get(each, world.now) for each in players if each.session.found}
        on_their_way = Counter(each.session.found for each, since in found_at.items() if world.now < since + 10)
        taken = [world.room(code).seats.headcount + on_their_way[code] for code in world.codes()]
        assert max(taken, default=0) <= 4
        if world.hub.statistics().searching:
            assert set(taken) <= {4}
        # Time passes only in steps that leave nobody late, so nobody is penalised.
        if not on_their_way and all(world.room(code).record.phase == "playing" for code in world.codes()):
            world.wait(20)


# Tables on other nodes


@pytest.fixture
def asked(monkeypatch):
    """The node, the code and the account of each request for a seat."""
    requests = []
    monkeypatch.setattr(LocalPlacement, "ask_for_seat", lambda self, *request: requests.append(request))
    return requests


@pytest.fixture
def listing():
    """Of a table with two free seats, in another hub."""
    elsewhere = World(Calm, seed=1)
    seat_all(elsewhere.players(2))
    [listing] = elsewhere.hub.own_listings()
    return replace(listing, present=frozenset())


def test_another_node_is_asked_for_no_more_seats_than_it_has_and_may_refuse(world, asked, listing):
    hub, code = world.hub, listing.code
    hub.note_listing(7, listing)
    ana, ben, cat, dan = world.players(4)
    assert [search(player) for player in (ana, ben, cat)] == [None] * 3
    assert asked == [(7, code, ana.account), (7, code, ben.account)]
    ben.ok("stop_searching")
    world.wait(0)
    assert asked[2:] == [(7, code, cat.account)]
    hub.note_listing(7, replace(listing, free_seats=0, expected=frozenset([ana.account, ben.account])))
    for player, promised in (ana, True), (ben, True), (cat, False):
        hub.note_seat_answer(7, code, player.account, promised=promised)
    world.wait(0)
    assert [found(player) for player in (ana, ben, cat)] == [code, None, None]
    assert search(dan) == found(cat) == world.codes()[0]


@pytest.mark.parametrize("is_taken_over", [True, False])
def test_searches_wait_a_little_for_the_table_of_a_lost_node(world, asked, listing, is_taken_over):
    world.hub.note_listing(7, listing)
    ana, ben = world.players(2)
    search(ana)
    world.hub.note_lost_node(7, world.now)
    search(ben)
    world.wait(MOVE_SECONDS - 0.1)
    assert world.codes() == []
    if is_taken_over:
        world.hub.note_listing(8, listing)
    world.wait(0.1)
    assert sorted(asked[1:]) == [(8, listing.code, player.account) for player in (ana, ben) if is_taken_over]
    assert len(world.codes()) == (0 if is_taken_over else 1)


def test_a_table_that_changes_nodes_keeps_its_promises(world):
    [code, *_] = seat_all(world.players(3))
    promised, stranger = world.players(2)
    search(promised)
    [listing] = world.hub.own_listings()
    [stored] = rooms.read_awake(world.connection, world.now)
    heir = Hub(world.plugins, world.timing, Random(1), LocalPlacement(), max_rooms=10)
    heir.note_listing(7, listing)
    heir.note_lost_node(7, world.now)
    heir.restore(stored, world.now)
    assert [heir.promise_seat(code, player.account, world.now) for player in (stranger, promised)] == [False, True]


@pytest.mark.parametrize(("version", "is_asked"), [(0, False), (2, True)])
def test_no_newcomer_is_sent_to_a_table_of_an_older_version(world, asked, listing, version, is_asked):
    world.hub.note_listing(7, replace(listing, version=version))
    search(world.player("ana"))
    assert bool(asked) is is_asked
