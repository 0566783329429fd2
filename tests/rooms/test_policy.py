"""What each field of a game's policy changes."""

import pytest

from gameserver.rooms.results import rank_last
from tests.support.puppet import Open, Puppet, private_match, public_match, the_replay
from tests.support.world import World


class Leavable(Puppet):
    name = "leavable"

    def on_leave(self, state, seat, ctx):
        state.calls.append(("leave", seat, ctx.now))


@pytest.fixture
def world():
    return World(Puppet, Leavable, Open)


def holders(world, code):
    return [seat.holder for seat in world.room(code).seats]


def places(player):
    return [row["position"] for row in player.last("game_ended")["leaderboard"].values()]


def test_what_a_policy_forbids_is_refused_with_its_own_code(world):
    ana, ben = world.players(2)
    policy = {"pausable": False, "bots": False, "spectators": False}
    ana.ok("create_game", {"game": "puppet", "options": {"policy": policy}})
    code = ana.last("create_game")["code"]
    assert (ana.refused("add_bot"), ben.refused("watch", code)) == ("no_bots", "no_spectators")
    ben.ok("join", code)
    ana.ok("start_game")
    assert ana.refused("pause_game", True) == "not_pausable"
    assert public_match(world)[1][0].refused("pause_game", True) == "private_only"
    public_match(world, pausable=True)[1][0].ok("pause_game", True)


@pytest.mark.parametrize("event", ["create_game", "search_game"])
@pytest.mark.parametrize(
    ("policy", "cause"),
    [({"teams": 0}, "teams=0"), ({"bots": "no"}, "$.bots"), ({"open_table": True}, "needs on_join and on_leave")],
)
def test_a_bad_policy_opens_no_room_and_is_named(world, caplog, event, policy, cause):
    assert world.player("ana").refused(event, {"game": "puppet", "options": {"policy": policy}}) == "game_error"
    assert cause in caplog.text and world.codes() == []


def test_a_room_keeps_the_policy_that_it_opened_with(world):
    class Changed(Puppet):
        def room_policy(self, options, default, *, public):
            return default

    code, (ana, _) = private_match(world, pausable=False)
    world.restart(Changed)
    ana.connect().ok("join", code)
    assert ana.refused("pause_game", True) == "not_pausable"


@pytest.mark.parametrize("start", [private_match, public_match])
def test_an_absent_player_keeps_the_seat_for_the_time_to_return(world, start):
    code, (ana, ben, cy) = start(world, count=3, return_seconds=100, max_timeouts=None)
    ben.drop()
    cy.drop()
    world.wait(20)
    world.restart(Puppet, after=500)
    ana.connect().ok("join", code)
    world.wait(79)
    ben.connect().ok("join", code)
    assert holders(world, code) == ["player"] * 3
    world.wait(1)
    assert holders(world, code) == ["player", "player", "bot"]


def test_timeouts_cost_the_seat_only_as_the_policy_says(world):
    patient, _ = public_match(world, count=3, max_timeouts=None)
    strict, _ = private_match(world, count=3, max_timeouts=2)
    world.wait(59)
    assert holders(world, strict)[0] == "player"
    world.wait(1)
    assert holders(world, strict)[0] == "bot"
    world.wait(100)
    assert holders(world, patient)[0] == "player"


def test_without_bots_a_public_leaver_is_taken_out_by_the_game(world):
    code, (*_, cy) = public_match(world, "leavable", 3, bots=False)
    cy.ok("leave")
    assert holders(world, code)[2] == "nobody" and world.state(code).calls == [("leave", 2, 0)]


def test_without_bots_or_on_leave_the_match_ends_with_the_leaver_last(world):
    _, (ana, ben, cy, _) = public_match(world, count=4, bots=False)
    ana.ok("move", {"places": [None, None, 1, None]})
    cy.ok("leave")
    assert not ana.seen("game_ended")
    ben.ok("leave")
    assert [(row.place, row.quit) for row in world.rows("results")] == [(2, False), (3, True), (1, False), (2, False)]
    assert [player["place"] for player in the_replay(world)["players"]] == [2, 3, 1, 2]


@pytest.mark.parametrize(("fewest", "leavers"), [(3, 2), (1, 4)])
def test_the_match_goes_on_down_to_the_fewest_seats(world, fewest, leavers):
    code, players = private_match(world, count=4, fewest_to_continue=fewest)
    for player in players[-leavers:]:
        assert world.codes() == [code]
        player.ok("leave")
    assert world.codes() == []


def test_a_room_is_abandoned_after_its_own_time_or_never(world):
    short, _ = private_match(world, abandon_seconds=100)
    lasting, players = private_match(world, abandon_seconds=None)
    for player in players:
        player.drop()
    world.wait(99)
    assert short in world.codes()
    world.wait(4000)
    assert world.codes() == [lasting]
    players[0].connect().ok("join", lasting)
    players[0].ok("move", {"result": [1, 2]})
    world.wait(world.timing.linger)
    assert world.codes() == []


def test_seats_are_split_among_the_teams_and_a_newcomer_joins_the_smallest(world):
    code, (ana, ben, *_) = private_match(world, "open", 4, teams=2)
    assert world.state(code).teams == [entry["team"] for entry in ana.view["players"]] == [0, 1, 0, 1]
    ben.ok("leave")
    world.player("new").ok("join", code)
    assert world.state(code).teams == [0, 1, 0, 1, 1]


def test_a_quitter_whose_bot_wins_is_last_for_the_players_the_result_and_the_replay(world):
    _, (ana, ben, _) = public_match(world, count=3)
    ben.ok("leave")
    ana.ok("move", {"result": [2, 1, 3]})
    assert ana.last("game_ended")["winners"] == [ana.name]
    assert places(ana) == [row.place for row in world.rows("results")] == [1, 3, 2]
    assert [player["place"] for player in the_replay(world)["players"]] == [1, 3, 2]


def test_a_crash_that_nobody_returns_from_rates_nobody(world):
    world.public_match()
    world.restart(after=600)
    world.wait(60)
    assert world.codes() == world.rows("ratings") == []


def test_the_second_of_two_quitters_gains_nothing(world):
    _, players = public_match(world)
    for player in players:
        player.ok("leave")
    assert [(row.losses, row.rating < 0, row.rating == 0) for row in world.rows("ratings")] == [
        (1, True, False),
        (1, False, True),
    ]


@pytest.mark.parametrize(
    ("given", "quitters", "ranked"),
    [
        ([1, 1], [0], [2, 1]),
        ([1, 2, 3], [2], [1, 2, 3]),
        ([1, 2, 2], [1], [1, 3, 2]),
        ([1, 1, 2, 2], [0], [3, 1, 2, 2]),
        ([1, 2, 3, 4], [0, 1], [4, 4, 1, 2]),
        ([2, 1], [0, 1], [2, 1]),
    ],
)
def test_quitters_go_behind_all_who_stayed(given, quitters, ranked):
    assert rank_last(given, quitters) == rank_last(ranked, quitters) == ranked
