"""Players who are away, and those who are put out."""

import pytest

from gameserver.adapters.protocol2.awake_rooms import AwakeRooms
from tests.support.protocol2 import lobby, match, public_match, sockets
from tests.support.puppet import Puppet


def test_a_host_who_is_away_keeps_the_lobby_for_ten_minutes(world):
    code, [ana] = lobby(world, 1)
    ana.drop()
    world.wait(300)
    world.restart(after=1000)
    world.wait(299)
    assert world.codes() == [code]
    world.wait(1)
    assert world.codes() == []


def test_the_lead_passes_after_a_minute_to_somebody_present(world):
    code, (ana, ben, cy) = lobby(world, 3, "puppet")
    ana.drop()
    ben.drop()
    world.wait(59)
    assert (cy.rooms[code]["leader"], [seat["away"] for seat in cy.rooms[code]["seats"]]) == (0, [True, True, False])
    world.wait(1)
    ana.connect().tell("join", code)
    assert ana.rooms[code]["leader"] == 2 and ana.refusal("start_game", code) == "not_leader"


def test_with_nobody_present_the_lead_waits_for_the_first_who_comes(world):
    code, [ana] = lobby(world, 1)
    ana.drop()
    world.wait(200)
    [ben] = sockets(world, 1)
    ben.tell("join", code)
    assert ben.rooms[code]["leader"] == 1


def test_a_bot_covers_a_cut_in_a_public_match_and_gives_the_seat_back(world):
    code, (ana, ben) = public_match(world)
    ana.drop()
    world.wait(12)
    assert ben.rooms[code]["to_act"] == [1] and ben.rooms[code]["seats"][0]["away"]
    assert [seat["covered"] for seat in ben.rooms[code]["seats"]] == [True, False]
    ana.connect().tell("join", code)
    assert not ben.rooms[code]["seats"][0]["covered"]
    ben.act(code)
    world.wait(12)
    ana.act(code)


def test_a_player_who_is_still_covered_at_the_end_has_quit(world):
    code, (ana, ben, cy) = public_match(world, 3, "puppet")
    ana.act(code, {"event": "move", "places": [None, None, 1]})
    ben.drop()
    cy.drop()
    ana.act(code, {"event": "move", "result": [3, 2, 1]})
    assert [(line["place"], line["quit"]) for line in ana.rooms[code]["result"]] == [(2, False), (3, True), (1, False)]


def test_an_http_caller_is_present_for_a_minute_and_more_requests_journal_nothing(world):
    code, (ana, ben) = lobby(world)
    ben.drop()
    assert ben.http("get_room", {"room": code})["you"] == 1
    entries = len(world.rows("journal"))
    for _ in range(3):
        world.wait(59)
        ben.http("get_room", {"room": code})
    assert len(world.rows("journal")) == entries and not ana.rooms[code]["seats"][1]["away"]
    world.wait(60)
    assert ana.rooms[code]["seats"][1]["away"]


@pytest.mark.parametrize(
    ("reason", "happen"),
    [
        ("left", lambda world, code, ana, ben: ana.tell("leave", code)),
        ("idle", lambda world, code, ana, ben: world.wait(90)),
        ("removed", lambda world, code, ana, ben: world.hub.unseat(ana.account, world.now)),
        ("closed", lambda world, code, ana, ben: world.hub.close_room(code, world.now)),
        ("aborted", lambda world, code, ana, ben: ana.act(code, {"event": "move", "cancel": True})),
        ("too_few", lambda world, code, ana, ben: ben.tell("leave", code)),
    ],
)
def test_whoever_is_out_is_told_why(world, reason, happen):
    policy = {"fewest_to_continue": 2 if reason == "too_few" else 1}
    code, (ana, ben) = public_match(world, 2, "puppet", options={"policy": policy})
    happen(world, code, ana, ben)
    world.flush()
    assert (ana.rooms[code]["gone"], ana.rooms[code]["prompt"]) == (reason, None)
    assert ana.refusal("chat", code, text="hi") == "not_in_room"


def test_an_abandoned_room_has_expired(world):
    code, [ana] = lobby(world, 1)
    world.wait(world.timing.abandon)
    assert ana.rooms[code]["gone"] == "expired"


def test_a_game_that_fails_says_so(world, caplog):
    class Failing(Puppet):
        def on_timeout(self, state, seat, ctx):
            raise ValueError

    world.restart(Failing)
    code, (ana, _) = match(world, 2, "puppet")
    world.wait(30)
    assert ana.rooms[code]["gone"] == "game_error"


def test_somebody_who_was_put_out_while_away_learns_why_and_may_watch(world):
    code, (ana, ben, _) = match(world, 3, "puppet", options={"policy": {"return_seconds": 5}})
    ben.drop()
    world.wait(5)
    assert ben.connect().send("join", {"room": code})["fields"] == {"gone": "away"}
    assert ben.http("get_room", {"room": code})["gone"] == "away"
    ben.tell("watch", code)
    assert ben.rooms[code]["you"] is None and ana.rooms[code]["seats"][1]["holder"] == "bot"


def test_a_seat_can_be_left_without_returning_to_it(world):
    code, (ana, ben) = lobby(world)
    ben.drop()
    assert ben.connect().tell("leave", code) == {}
    assert len(ana.rooms[code]["seats"]) == 1


def poll(world, player):
    """What a poll does to the rooms that are awake."""
    adapter = world.adapter.protocol2
    AwakeRooms(world.hub, adapter.polls, adapter.channel_of).prolong_visits(player.account, world.now)


@pytest.mark.parametrize("had_socket", [False, True])
@pytest.mark.parametrize("outage", ["kill", "stall"])
def test_a_caller_who_goes_on_polling_keeps_presence_lead_and_seat_across_an_outage(world, outage, had_socket):
    ana, ben = sockets(world, 2)
    code = ana.create() if had_socket else ana.http("create_game", {"game": "nim"})["room"]
    ana.http("get_room", {"room": code})
    ana.drop()
    world.wait(59)
    if outage == "kill":
        world.restart(after=100)
    else:
        world.clock.now += 100
        world.hub.recover(100, world.now)
    ben.connect().tell("join", code)
    entries = len(world.rows("journal"))
    for _ in range(14):
        world.wait(50)
        poll(world, ana)
    assert (ben.rooms[code]["leader"], ben.rooms[code]["seats"][0]["away"]) == (0, False)
    assert len(world.rows("journal")) == entries
    world.wait(60)
    assert ben.rooms[code]["seats"][0]["away"]


def test_a_visit_that_has_lapsed_beside_a_socket_does_not_come_back_with_a_restart(world):
    code, (ana, ben) = lobby(world)
    ana.http("get_room", {"room": code})
    world.wait(60)
    assert not ben.rooms[code]["seats"][0]["away"]
    world.restart()
    ben.connect().tell("join", code)
    assert ben.rooms[code]["seats"][0]["away"]


def test_with_secret_turns_a_caller_is_present_from_the_start_until_a_minute_after_the_end(world):
    code, (ana, ben) = lobby(world, 2, "puppet", options={"policy": {"secret_turns": True}})
    ana.http("start_game", {"room": code})
    ana.drop()
    world.wait(200)
    world.restart(Puppet)
    ben.connect().tell("join", code)
    world.wait(200)
    ben.tell("act", code, match=ben.rooms[code]["match"], id=1, action={"event": "aside", "result": [1, 2]})
    world.wait(59)
    assert not any(change["seats"][0]["away"] for change in ben.seen("room") if "seats" in change)
    world.wait(1)
    assert ben.rooms[code]["seats"][0]["away"]


@pytest.mark.parametrize(
    ("place", "reason"), [("lobby", "left"), ("lobby", "away"), ("table", "left"), ("table", "away")]
)
def test_a_return_takes_no_new_seat_and_says_why_the_old_one_is_gone(world, place, reason):
    code, (ana, ben) = lobby(world, 2, "open", options={"policy": {"return_seconds": 5}})
    if place == "table":
        ana.tell("start_game", code)
    ben.drop()
    ben.connect().tell("join", code, returning=True)
    ben.drop()
    ben.http("leave", {"room": code}) if reason == "left" else world.wait(600)
    refusal = ben.connect().send("join", {"room": code, "returning": True})
    assert (refusal["code"], refusal["fields"]) == ("seat_lost", {"gone": reason})
    assert ben.http("get_room", {"room": code})["gone"] == reason
    world.seatings.announce(ben.account, code)
    world.flush()
    assert not ben.events and len(world.room(code).seats.players) == 1
    ben.tell("join", code)
    assert ben.http("get_room", {"room": code})["gone"] is None


def test_a_seat_can_be_left_while_watching_its_room(world):
    code, (ana, ben) = lobby(world)
    ben.drop()
    ben.connect().tell("watch", code)
    ben.tell("unwatch", code)
    assert len(ana.rooms[code]["seats"]) == 2
    ben.tell("watch", code)
    ben.tell("leave", code)
    assert (len(ana.rooms[code]["seats"]), ben.rooms[code]["gone"]) == (1, "left")


def test_a_realtime_room_takes_nothing_by_http_but_a_leave(world):
    code, [ana] = lobby(world, 1, "race")
    for event in "get_room", "add_bot", "start_game", "get_actions", "join":
        assert ana.http(event, {"room": code})["code"] == "turns_only"
    assert ana.http("leave", {"room": code})["gone"] == "left"
