"""One socket with several sessions, whose events do not wait for each other's answers."""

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
