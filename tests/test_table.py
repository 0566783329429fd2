"""What `Table` gives a game's tests beside protocol 1's events."""

import pytest

from games.skirmish import Input, Options, Skirmish
from gameserver import Rejected
from gameserver.testing import Table
from tests.support.protocol2 import match
from tests.support.tally import Add, Finish, Tally
from tests.support.vigil import Vigil
from tests.support.world import World


def comparable(document):
    """Without what differs between any two rooms."""
    seats = [seat | {"name": ""} for seat in document["seats"]]
    return document | {"room": "", "match": "", "prompt": bool(document["prompt"]), "seats": seats}


def test_a_seats_document_is_the_one_that_a_socket_gets():
    table, (code, players) = Table(Tally), match(World(Tally), game="tally")
    for action in table.document(0)["actions"][1], {"event": "finish"}:
        for seat, player in enumerate(players):
            assert comparable(table.document(seat)) == comparable(player.tell("get_room", code))
        table.act(0, action)
        players[0].act(code, action)
    assert comparable(table.document(1)) == comparable(players[1].tell("get_room", code))
    assert (table.document(None)["you"], table.document(None)["view"]["total"]) == (None, 2)


def test_a_document_follows_the_clock_and_an_absence_and_outlasts_the_room():
    table = Table(Tally)
    table.drop(1)
    table.advance(3)
    table.act(0, Add(1))
    assert (table.document(0)["now"], table.document(0)["seats"][1]["away"]) == (3, True)
    table.act(0, Finish())
    table.advance(400)
    assert (table.document(0)["gone"], table.document(0)["result"][0]["place"]) == ("closed", 1)


def test_a_room_with_no_spectators_shows_nothing_to_them_or_to_a_player_who_has_left():
    table = Table(Vigil, 3)
    table.send(2, "leave")
    assert [(table.document(seat)["gone"], table.document(seat)["view"]) for seat in (1, 2)] == [
        (None, {"rings": 0}),
        ("left", {}),
    ]
    with pytest.raises(Rejected, match="no_spectators"):
        table.document(None)


def test_an_input_may_be_the_games_struct_and_a_refused_one_is_reported(caplog):
    table = Table(Skirmish, options=Options(kills=50))
    net = table.net(0)
    seq = net.send_input(Input(dx=1))
    for _ in range(100):
        net.send_input(Input(dx=5))
    table.advance(0.2)
    assert (net.replica.seq, table.document(0)["options"]["kills"]) == (seq, 50)
    assert [refusal.code for refusal in net.refusals] == ["bad_argument"] * 64
    assert len(caplog.records) == 1 and "$.dx" in caplog.text
