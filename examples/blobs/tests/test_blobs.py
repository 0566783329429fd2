import math
from random import Random

import pytest
from gameserver_blobs import Blobs
from gameserver_blobs.world import MAX_MASS, PELLETS, SIDE, START_MASS, Pellet

from gameserver import Rejected
from gameserver.testing import Table

TICK = Blobs.tick_seconds


def bare_table(*blobs, **more):
    """A world with no pellets, and a player for each x, y and mass."""
    table = Table(Blobs, len(blobs), **more)
    table.state.patches.clear()
    for blob, (x, y, mass) in zip(table.state.blobs.values(), blobs, strict=False):
        blob.x, blob.y, blob.mass = x, y, mass
    return table


def put_pellet(table, key, x, y):
    table.state.patch_of(Pellet(x, y))[key] = Pellet(x, y)


def pellets(table):
    return {key: pellet for patch in table.state.patches.values() for key, pellet in patch.items()}


def game_events(table, seat):
    return [(data["name"], data["data"]) for event, data in table.events(seat) if event == "game_event"]


def chat(table, seat):
    return [data["msg"] for event, data in table.events(seat) if event == "chat"]


def test_each_of_fifty_players_has_only_what_is_near_and_a_spectator_only_the_scores():
    table, random = Table(Blobs, 50), Random(0)
    for _ in range(20):
        for seat in range(50):
            table.net(seat).send_input(dx=random.choice([-1, 1]), dy=1)
        table.advance(TICK)
    things = pellets(table) | {blob.id: blob for blob in table.state.blobs.values()}
    assert len(things) == PELLETS + 50
    for seat, me in table.state.blobs.items():
        near = {str(key) for key, thing in things.items() if math.dist((me.x, me.y), (thing.x, thing.y)) <= me.sight}
        assert table.net(seat).replica.confirmed.keys() == near | {"scoreboard"}
        assert 5 < len(near) < 150
    scores = {str(seat): score for seat, score in table.state.scores.items()}
    assert table.net(None).replica.confirmed == {"scoreboard": {"seconds_left": 599, "scores": scores}}
    assert max(scores.values()) > START_MASS and game_events(table, None) == []
    with pytest.raises(Rejected) as refusal:
        table.join()
    assert refusal.value.code == "room_full"


def test_a_blob_eats_the_pellets_that_it_covers_and_it_alone_is_told():
    table = bare_table((200, 200, 25), (300, 200, 25))
    for key, (x, y) in enumerate([(180, 200), (210, 190), (221, 200)], start=-3):
        put_pellet(table, key, x, y)
    table.advance(TICK)
    assert (table.state.blobs[0].mass, len(pellets(table)), min(pellets(table))) == (27, 3, -1)
    assert [game_events(table, seat) for seat in (0, 1, None)] == [[("ate_pellets", {"count": 2})], [], []]


def test_a_blob_eats_a_lighter_one_whose_player_starts_again():
    table = bare_table((500, 500, 50), (520, 500, 40), (600, 500, 25))
    old_id = table.state.blobs[1].id
    table.advance(TICK)
    assert [blob.mass for blob in table.state.blobs.values()] == [90, START_MASS, 25]
    meal = ("ate_blob", {"eater": 0, "victim": 1, "mass": 40})
    assert [game_events(table, seat) for seat in (0, 1, 2, None)] == [[meal], [meal], [], []]
    assert chat(table, 1)[-1] == "Player 1 ate you. You start again."
    assert str(old_id) not in table.net(2).replica.confirmed


@pytest.mark.parametrize("other", [(500, 500, 41), (529, 500, 25)], ids=["too heavy", "too far"])
def test_other_blobs_are_not_eaten(other):
    table = bare_table((500, 500, 50), other)
    table.advance(TICK)
    assert [blob.mass for blob in table.state.blobs.values()] == [50, other[2]]


def test_a_blob_is_eaten_only_once_and_mass_has_a_limit():
    table = bare_table((500, 500, 25), (500, 500, 100), (500, 500, MAX_MASS - 1))
    table.advance(TICK)
    assert [blob.mass for blob in table.state.blobs.values()] == [START_MASS, START_MASS, MAX_MASS]
    assert [data["eater"] for _, data in game_events(table, 0) + game_events(table, 1)] == [2, 2]


def test_a_silent_seat_stands_still_and_nobody_is_faster_on_a_diagonal_or_leaves_the_world():
    table = bare_table((500, 500, 25), (900, 900, 25), (3, SIDE - 3, 25))
    table.net(1).send_input(dx=1, dy=1)
    table.net(2).send_input(dx=-1, dy=1)
    table.advance(5 * TICK)
    assert [(blob.x, blob.y) for blob in table.state.blobs.values()] == [(500, 500), (907.1, 907.1), (0, SIDE)]


@pytest.mark.parametrize("dx", [1e200, -1.01, 10**30, "1", None, [1]])
def test_an_absurd_input_is_refused(dx):
    table = bare_table((500, 500, 25))
    with pytest.raises(Rejected) as refusal:
        table.send(0, "input", {"seq": 1, "dx": dx})
    table.advance(TICK)
    assert (refusal.value.code, table.state.blobs[0].x) == ("bad_argument", 500)


def test_a_newcomer_drops_into_the_running_world():
    table = Table(Blobs, 1)
    table.advance(2)
    seat = table.join("Ben")
    table.advance(TICK)
    assert table.net(seat).replica.confirmed[str(table.state.blobs[seat].id)]["owner"] == seat == 1
    assert chat(table, seat)[-1] == "Eat pellets and smaller blobs. The greatest mass within 598 seconds wins."
    assert table.net(None).replica.confirmed["scoreboard"]["scores"].keys() == {"0", "1"}


def test_the_greatest_mass_wins_and_one_who_leaves_and_returns_keeps_the_score_but_not_the_blob():
    table = bare_table((500, 500, 25), (900, 900, 99), (1500, 1500, 25), options={"seconds": 1})
    put_pellet(table, -1, 900, 900)
    table.advance(TICK)
    table.send(1, "leave")
    table.advance(TICK)
    assert table.net(None).replica.confirmed["scoreboard"]["scores"].keys() == {"0", "2"}
    table.rejoin(1)
    assert table.state.blobs[1].mass == START_MASS
    table.advance(1)
    assert table.result == [2, 1, 2]
    assert table.view(0)["leaderboard"]["Player 2"] == {"position": 1, "score": 100}


def test_bots_outgrow_a_player_who_does_nothing():
    table = Table(Blobs, 1, bots=2, options={"seconds": 5})
    table.advance(5.1)
    assert table.result[0] == 3 and len(pellets(table)) == PELLETS


@pytest.mark.parametrize(("mass", "dx"), [(100, -1), (25, 1)], ids=["flees", "chases"])
def test_the_bot_minds_a_blob_that_is_close(mass, dx):
    table = bare_table((500, 500, 50), (600, 500, mass))
    put_pellet(table, -1, 500, 550)
    assert Blobs().bot(table.state, 0, Random(0)).dx == dx


def test_the_bot_takes_no_notice_of_what_is_out_of_sight():
    table = bare_table((500, 500, 25), (3000, 3000, MAX_MASS))
    alone = Blobs().bot(table.state, 0, Random(0))
    put_pellet(table, -1, 99, 500)
    assert Blobs().bot(table.state, 0, Random(0)) == alone
    put_pellet(table, -2, 100, 500)
    assert Blobs().bot(table.state, 0, Random(0)).dx == -1
