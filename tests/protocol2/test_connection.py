"""One socket with several sessions, whose events do not wait for each other's answers."""

from random import Random

import pytest

from gameserver import Rejected
from gameserver.adapters.protocol2.connection import MAX_BACKLOG
from tests.support.protocol2 import Socket, lobby, match, sockets


def codes_of(answers):
    return [answer.get("code") for answer in answers]


def test_a_search_may_follow_the_stop_of_another_at_once(world):
    ana, ben = sockets(world, 2)
    ana.ok("search_game", {"game": "puppet"})
    assert ana.at_once(("stop_searching",), ("search_game", {"game": "nim"})) == [{}, {}]
    ben.ok("search_game", {"game": "nim"})
    assert [document["game"] for document in ana.rooms.values()] == ["nim"]


def test_a_realtime_room_may_be_entered_straight_after_leaving_another(world):
    first, [ana] = match(world, 1, "race")
    left, created = ana.at_once(("leave", {"room": first}), ("create_game", {"game": "race"}))
    assert left == {} and ana.rooms[first]["gone"] == "left" and ana.rooms[created["room"]]["you"] == 0


def test_a_join_waits_for_a_leave_from_outside_and_so_do_a_bounded_number_of_events(world):
    code, (ana, ben) = lobby(world)
    ben.drop()
    room = {"room": code}
    answers = ben.connect().at_once(("leave", room), ("join", room), *[("get_room", room)] * MAX_BACKLOG)
    assert codes_of(answers) == [None] * (MAX_BACKLOG + 1) + ["unavailable"]
    assert ben.rooms[code]["gone"] is None and [seat["away"] for seat in ana.rooms[code]["seats"]] == [False, False]


def test_of_two_realtime_rooms_entered_at_once_the_socket_stays_in_one_and_every_event_is_answered(world):
    (first, _), (second, _) = match(world, 1, "race"), match(world, 1, "race")
    [ana] = sockets(world, 1)
    answers = ana.at_once(("join", {"room": first}), ("join", {"room": second}), ("get_room", {"room": first}))
    assert codes_of(answers) == [None] * 3
    assert [ana.rooms[code]["gone"] for code in (first, second)] == ["away", None]


def test_a_search_gives_a_seat_to_the_sockets_that_watch_that_table(world):
    ana, ben, cy = sockets(world, 3)
    for player in ana, ben:
        player.ok("search_game", {"game": "open"})
    world.wait(world.timing.search)
    [code] = ana.rooms
    other_tab = Socket(world, cy.account, cy.name)
    for socket in cy, other_tab:
        socket.tell("watch", code)
    cy.ok("search_game", {"game": "open"})
    assert [socket.rooms[code]["you"] for socket in (cy, other_tab)] == [2, 2]


def test_an_input_outside_a_realtime_room_is_reported(world):
    _, (ana, _) = match(world)
    ana.send("input", {"seq": 1, "forward": True})
    assert ana.last("input_refused")["code"] == "not_in_room"


def test_each_connection_of_a_seat_numbers_its_own_inputs(world):
    code, [ana] = match(world, 1, "race")
    other_tab = Socket(world, ana.account, ana.name)
    other_tab.tell("join", code)
    world.wait(0.05)
    for socket, seq in (ana, 500), (other_tab, 1), (ana, 500), (other_tab, 1), (other_tab, 2):
        socket.ok("input", {"seq": seq, "forward": True})
        world.wait(0.05)
    assert world.state(code).runners[0].x == 3


class Unlucky(Socket):
    """Its first `join` is lost with the room's node."""

    was_interrupted = False

    def request(self, session, ack, event, arguments):
        if event == "join" and not self.was_interrupted:
            self.was_interrupted = True
            self.world.adapter.outbox.send(session, ack, self.world.adapter.word(session, Rejected("interrupted")))
            self.world.connected[session] = self
            self.world.events_to_come.append(self.world.flush)
        else:
            super().request(session, ack, event, arguments)


def test_a_seat_that_a_search_has_found_is_taken_even_if_the_first_try_is_interrupted(world):
    ana, ben = sockets(world, 2)
    tabs = [Unlucky(world, ana.account, ana.name) for _ in range(2)]
    for player in tabs[0], ben:
        player.ok("search_game", {"game": "nim"})
    [code] = ben.rooms
    assert [(tab.was_interrupted, tab.rooms[code]["phase"]) for tab in tabs] == [(True, "playing")] * 2


def any_event(random, codes):
    if random.random() < 0.3:
        event = random.choice(["create_game", "search_game", "stop_searching"])
        return (event,) if event == "stop_searching" else (event, {"game": random.choice(["nim", "open", "race"])})
    event = random.choice(["join", "join", "watch", "unwatch", "leave", "start_game", "rematch"])
    return event, {"room": random.choice(codes[-4:] or ["ZZZZ"])}


@pytest.mark.parametrize("seed", range(5))
def test_after_any_burst_of_events_each_is_answered_and_the_client_knows_which_rooms_it_is_in(world, seed):
    random, players = Random(seed), sockets(world, 2)
    players.append(Socket(world, players[0].account, players[0].name))
    for _ in range(25):
        codes = list({code: None for player in players for code in player.rooms})
        random.choice(players).at_once(*(any_event(random, codes) for _ in range(random.randint(1, 4))))
        world.wait(random.choice([0, 0.1, 0.1]))
        for player in players:
            for code, document in list(player.rooms.items()):
                whole = player.send("get_room", {"room": code})
                if document["gone"] is None:
                    assert whole | {"now": 0, "chat": []} == document | {"now": 0, "chat": []}
                else:
                    assert whole.get("code") == "not_in_room"
    for player in players:
        player.send("stop_searching")
        sessions = [each for each, owner in world.connected.items() if owner is player and each is not player.session]
        assert len(sessions) == sum(document["gone"] is None for document in player.rooms.values())
