"""What a viewer is sent, and in how many rooms."""

import msgspec
import pytest

from gameserver.adapters.protocol2.connection import MAX_ROOMS_PER_SOCKET
from gameserver.adapters.protocol2.messages import Document
from tests.support.nim import Nim, Take
from tests.support.protocol2 import lobby, match, play_out, public_match, sockets
from tests.support.puppet import Puppet


def test_a_whole_document_has_every_key_and_a_change_only_what_changed(world):
    code, (ana, ben) = match(world)
    whole = ana.tell("get_room", code)
    assert whole.keys() == set(Document.__struct_fields__) and msgspec.convert(whole, Document).to_act == [0]
    world.wait(4)
    assert ana.act(code, {"event": "take", "count": 1}) == {}
    assert ana.last("room") == {
        **{"room": code, "view": {"stones": whole["view"]["stones"] - 1}, "now": 4},
        **{"to_act": [1], "deadline": 34, "prompt": None, "actions": []},
    }
    assert ben.rooms[code]["actions"] == [{"event": "take", "count": count} for count in (1, 2, 3)]


def test_a_view_key_that_goes_is_unset_and_one_that_is_null_is_not(world):
    class Changing(Nim):
        def view(self, state, seat):
            return {"mark": None, "lit": False} if state.turn else {"mark": 1, "lit": 0, "hint": 2}

    world.restart(Changing)
    code, (ana, _) = match(world)
    ana.act(code)
    assert (ana.last("room")["view"], ana.last("room")["unset"]) == ({"mark": None, "lit": False}, ["hint"])


def test_actions_are_cut_at_256_and_can_be_left_out(world):
    class Wide(Nim):
        def legal_actions(self, state, seat):
            return [Take(count) for count in range(300)]

    world.restart(Wide)
    code, (ana, _) = match(world)
    assert (len(ana.rooms[code]["actions"]), ana.rooms[code]["more_actions"]) == (256, True)
    assert len(ana.tell("get_actions", code)["actions"]) == 300
    ana.connect(actions=False).tell("join", code)
    assert not {"actions", "more_actions"} & ana.rooms[code].keys()


def test_a_socket_is_in_many_rooms_and_a_seat_has_many_sockets(world):
    (first, (ana, ben)), tab = match(world), sockets(world, 1)[0]
    second = ana.create()
    tab = type(tab)(world, ana.account, ana.name)
    assert tab.rooms == {} and tab.refusal("chat", first, text="hi") == "not_in_room"
    tab.tell("join", first.lower())
    tab.act(first)
    assert ana.rooms[first]["view"] == tab.rooms[first]["view"] and ana.rooms[second]["phase"] == "lobby"
    ana.drop()
    assert not ben.rooms[first]["seats"][0]["away"]
    tab.drop()
    assert ben.rooms[first]["seats"][0]["away"]


def test_a_socket_has_a_limit_of_rooms_and_a_wrong_code_takes_none(world):
    codes = [lobby(world, 1)[0] for _ in range(MAX_ROOMS_PER_SOCKET + 1)]
    [watcher] = sockets(world, 1)
    assert watcher.refusal("watch", "0000") == "unknown_room"
    for code in codes[:-1]:
        watcher.tell("watch", code)
    assert watcher.refusal("watch", codes[-1]) == "socket_full"
    watcher.tell("unwatch", codes[0])
    watcher.tell("watch", codes[-1])


def test_both_protocols_sit_in_one_room_and_at_one_seat(world):
    code, [ana] = lobby(world, 1)
    old = world.player("old")
    old.ok("join", code)
    ana.tell("start_game", code)
    ana.act(code)
    old.ok("take", 1)
    old.ok("chat", "hello")
    assert ana.rooms[code]["view"] == {"stones": old.view["stones"]}
    assert ana.last("chat") == {"room": code, "seat": 1, "name": "old", "text": "hello"}
    new = type(ana)(world, old.account, old.name)
    new.tell("join", code)
    old.drop()
    assert not ana.rooms[code]["seats"][1]["away"]
    old.connect().ok("join", code)
    new.tell("leave", code)
    assert "game_cancelled" in old.names()


def test_a_search_seats_every_socket_of_the_account_and_the_result_has_the_rating(world):
    ana, ben = sockets(world, 2)
    tab = type(ana)(world, ana.account, ana.name)
    for player in ana, ben:
        player.ok("search_game", {"game": "nim"})
    [code] = tab.rooms
    assert tab.rooms[code]["phase"] == "playing" and tab.names() == ["room"] * len(tab.names())
    play_out(code, [ana, ben])
    [result] = [change["result"] for change in tab.seen("room") if change.get("result")]
    ratings = {row.account: round(row.rating, 2) for row in world.rows("ratings")}
    assert {line["rating_change"] for line in result} == set(ratings.values()) != {0}
    world.flush()
    world.restart()
    ana.connect().tell("join", code)
    assert ana.rooms[code]["result"] == result


def test_a_search_can_be_stopped_once(world):
    [ana] = sockets(world, 1)
    ana.ok("search_game", {"game": "nim"})
    assert ana.refused("search_game", {"game": "nim"}) == "already_searching"
    assert ana.ok("stop_searching") == {}
    assert ana.refused("stop_searching") == "not_searching"


def test_secret_turns_show_in_no_key_of_another_viewer(world):
    code, (wolf, villager, sleeper) = match(world, 3, "puppet", options={"policy": {"secret_turns": True}})
    wolf.act(code, {"event": "move", "acting": [0, 1]})
    assert [each.rooms[code]["to_act"] for each in (wolf, villager, sleeper)] == [[0], [1], []]
    before = [list(each.events) for each in (villager, sleeper)]
    world.wait(3)
    wolf.act(code)
    wolf.act(code, {"event": "move", "acting": [1]})
    assert [each.events for each in (villager, sleeper)] == before


@pytest.mark.parametrize("secret", [False, True])
def test_expired_turns_are_counted_until_the_player_moves_and_stay_secret_with_the_turns(world, secret):
    code, (ana, ben) = match(world, 2, "puppet", options={"policy": {"secret_turns": secret}})
    ana.act(code, {"event": "move", "acting": [0]})
    world.wait(ana.rooms[code]["deadline"] - ana.rooms[code]["now"] + 0.1)
    assert [each.rooms[code]["seats"][0]["timeouts"] for each in (ana, ben)] == [1, 0 if secret else 1]
    ben.tell("act", code, match=ben.rooms[code]["match"], id=1, action={"event": "aside", "acting": [0]})
    ana.act(code)
    assert [each.rooms[code]["seats"][0]["timeouts"] for each in (ana, ben)] == [0, 0]


def test_chat_of_an_absence_comes_with_the_whole_document_to_those_who_could_hear_it(world):
    code, (ana, ben, cy) = match(world, 3, "puppet")
    ben.drop()
    cy.drop()
    ana.tell("chat", code, text="all")
    ana.act(code, {"event": "move", "hearers": {"0": [1]}, "tell": [2], "emit": [0]})
    ana.tell("chat", code, text="psst")
    assert ana.last("game_event") == {"room": code, "name": "rolled", "data": {"by": 0}}
    world.restart(Puppet)
    for player in ben, cy:
        player.connect().tell("join", code)
    assert [line["text"] for line in ben.rooms[code]["chat"]] == ["all", "psst"]
    assert cy.rooms[code]["chat"] == [
        {"seat": 0, "name": ana.name, "text": "all"},
        {"seat": None, "name": None, "text": "0 whispers"},
    ]


def test_a_socket_is_in_one_realtime_room_and_hears_of_a_refused_input(world):
    code, (ana, _) = match(world, 2, "race")
    assert ana.rooms[code]["tick_seconds"] == 0.05
    assert ana.refused("create_game", {"game": "race"}) == "already_in_room"
    ana.ok("input", {"seq": 1, "forward": True})
    world.wait(0.1)
    assert ana.entities["0"]["x"] == 1
    assert ana.refused("input", {"seq": 2, "forward": "yes"}) == "bad_argument"
    assert "$.forward" in ana.last("input_refused")["fields"]["cause"]


def test_a_refusal_names_the_field(world):
    code, (ana, _) = public_match(world)
    for event, argument, named in [
        ("chat", {"room": code}, "`text`"),
        ("chat", {"room": code, "text": "hi", "txt": 1}, "`txt`"),
        ("ready", {"room": 7, "ready": True}, "$.room"),
        ("act", {"room": code, "action": {"event": "take", "count": 1}}, "`prompt`"),
        ("act", {"room": code, "prompt": "x", "action": {"event": "take", "count": "1"}}, "$.count"),
        ("act", {"room": code, "prompt": "x", "action": {"event": "chat"}}, "`action.event`"),
    ]:
        refusal = ana.send(event, argument)
        assert refusal["code"] == "bad_argument" and named in refusal["fields"]["cause"] and named in refusal["error"]
