"""The last that a room says to somebody whom it lets go."""

import json

from gameserver.adapters.session import Session
from tests.support.protocol2 import lobby, match, public_match, sockets
from tests.support.puppet import Puppet, watcher


def test_options_that_allow_no_spectators_send_those_of_both_protocols_away(world):
    code, [ana] = lobby(world, 1, "puppet")
    [new], old = sockets(world, 1), watcher(world, code)
    new.tell("watch", code)
    ana.tell("set_options", code, options={"policy": {"spectators": False}})
    assert (new.rooms[code]["gone"], old.names()[-1]) == ("removed", "game_cancelled")
    heard = len(new.events), len(old.events)
    ana.tell("chat", code, text="a secret")
    assert (len(new.events), len(old.events)) == heard


def test_a_spectators_view_that_fails_does_not_stop_a_rematch(world, caplog):
    class Shy(Puppet):
        is_shy = False

        def view(self, state, seat):
            if seat is None and Shy.is_shy and state.result is None:
                raise ValueError
            return {}

    world.restart(Shy)
    (code, players), [spectator] = match(world, 2, "puppet"), sockets(world, 1)
    spectator.tell("watch", code)
    players[0].act(code, {"event": "move", "result": [1, 2]})
    Shy.is_shy = True
    for player in players:
        player.tell("rematch", code)
    assert spectator.rooms[code]["gone"] == "game_error" and "the spectators' view" in caplog.text
    assert (players[0].rooms[code]["phase"], players[0].rooms[code]["gone"]) == ("playing", None)


def test_somebody_whose_leaving_ends_a_rated_match_gets_the_same_result_as_the_others(world):
    code, (ana, ben) = public_match(world, 2, "puppet", options={"policy": {"bots": False}})
    answer = ana.http("leave", {"room": code})
    result = ben.rooms[code]["result"]
    assert result[0]["rating_change"] < 0
    assert answer["result"] == ana.rooms[code]["result"] == result


def test_a_connection_that_follows_its_room_to_another_node_learns_why_its_seat_is_gone(world):
    code, (_, ben, _) = match(world, 3, "puppet")
    world.hub.unseat(ben.account, world.now)
    world.flush()
    world.restart(Puppet)
    for room in code, "ZZZZ":
        session = Session(ben.account, ben.name, peer=ben, protocol=2)
        world.adapter.come_back(session, room, False, world.now)
        [(_, told), _] = world.adapter.outbox.take().messages[session]
        assert json.loads(told)["gone"] == ("removed" if room == code else "closed")
