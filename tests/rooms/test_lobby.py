import pytest

from tests.support.world import World


def test_creating_a_room_sends_the_count_a_system_line_and_the_code(world):
    code, (leader,) = world.lobby(1)
    assert leader.names() == ["users_waiting", "chat", "create_game"]
    assert leader.last("users_waiting") == 1
    assert leader.last("chat")["owner"] == "[GATOVID]"
    assert len(code) == 4


def test_codes_are_distinct_and_use_the_28_unambiguous_characters(world):
    codes = [world.lobby(1)[0] for _ in range(300)]
    assert len(set(codes)) == 300
    assert set("".join(codes)) == set("ACDEFGHJKLMNPQRSTUVWXY345679")


def test_a_code_is_read_in_any_case_and_with_spaces_around(world):
    code, (leader,) = world.lobby(1)
    world.player("ana").ok("join", f" \t{code.lower()}\n")
    assert leader.last("users_waiting") == 2


def test_a_seventh_player_is_refused_and_stays_free(world):
    code, players = world.lobby(6)
    late = world.player("late")
    assert late.refused("join", code) == "room_full"
    assert players[0].refused("add_bot") == "room_full"
    late.ok("create_game")


def test_a_refused_join_binds_nothing(world):
    code, players = world.match()
    outsider = world.player("out")
    assert outsider.refused("join", code) == "already_started"
    players[0].ok("chat", "secret")
    assert outsider.events == []
    assert [outsider.refused("chat", "hi"), outsider.refused("pause_game", True)] == ["not_in_room"] * 2


def test_only_the_leader_starts_and_not_alone(world):
    code, (leader,) = world.lobby(1)
    assert leader.refused("start_game") == "too_few_players"
    guest = world.player("guest")
    guest.ok("join", code)
    assert [guest.refused("start_game"), guest.refused("add_bot")] == ["not_leader"] * 2
    leader.ok("start_game")
    assert guest.names()[-2:] == ["start_game", "game_update"]
    assert leader.refused("start_game") == "already_started"


@pytest.mark.parametrize("go", [lambda player: player.ok("leave"), lambda player: player.drop()])
def test_the_longest_standing_player_inherits_the_lobby(world, go):
    _, (leader, second, third) = world.lobby(3)
    go(leader)
    assert (second.seen("game_owner"), third.seen("game_owner")) == ([None], [])
    assert third.last("users_waiting") == 2
    second.ok("start_game")


def test_a_player_dropped_from_a_lobby_can_join_again(world):
    code, (leader, other) = world.lobby(2)
    other.drop()
    other.connect().ok("join", code)
    assert leader.seen("users_waiting")[-2:] == [1, 2]


def test_a_new_connection_takes_the_seat_from_one_that_is_still_closing(world):
    code, (leader, old) = world.match()
    new = old.twin()
    new.ok("join", code)
    assert old.names()[-1] == "replaced"
    old.drop()
    leader.ok("chat", "still there?")
    assert new.last("chat")["msg"] == "still there?"


def test_a_room_with_only_bots_left_closes_and_leaves_no_rows(world):
    code, (leader,) = world.lobby(1)
    leader.ok("add_bot")
    leader.ok("leave")
    assert leader.refused("join", code) == "unknown_room"
    assert world.rows("rooms") == world.rows("journal") == []


def test_an_abandoned_lobby_gives_its_code_back(world):
    code, (leader,) = world.lobby(1)
    world.wait(world.timing.abandon)
    assert leader.names()[-1] == "game_cancelled"
    assert code not in world.codes()
    assert world.hub.next_deadline() is None
    leader.ok("leave")
    assert leader.refused("leave") == "not_in_room"


def test_chat_works_in_the_lobby_and_is_trimmed_and_bounded(world):
    _, (one, other) = world.lobby(2)
    one.ok("chat", "  <b>{player}</b> ")
    assert one.last("chat") == other.last("chat") == {"msg": "<b>{player}</b>", "owner": one.name}
    one.ok("chat", "x" * 240)
    assert [one.refused("chat", text) for text in ("", "  ", "x" * 241)] == ["bad_chat"] * 3
    assert one.refused("chat", 5) == "bad_argument"


def test_guests_of_one_name_get_distinct_seat_names(world):
    code, (leader,) = world.lobby(1)
    twin = world.player(leader.name.upper())
    twin.ok("join", code)
    room = twin.ok("get_room")
    assert (room["you"], room["leader"]) == ("P0 (2)", "p0")


def test_a_full_server_refuses_rooms_until_one_closes():
    world = World(max_rooms=1)
    _, (leader,) = world.lobby(1)
    other = world.player("other")
    assert [other.refused("create_game"), other.refused("search_game")] == ["server_full"] * 2
    leader.ok("leave")
    other.ok("create_game")


@pytest.mark.parametrize(
    ("argument", "code"),
    [({"game": "chess"}, "unknown_game"), ({"options": {"speed": 2}}, "bad_options"), (7, "bad_argument")],
)
def test_a_bad_choice_of_game_opens_no_room(world, argument, code):
    assert world.player("ana").refused("create_game", argument) == code
    assert world.codes() == []


def test_spectators_see_the_table_and_the_chat_but_no_hand_and_cannot_act(world):
    code, players = world.match()
    fan = world.player("fan")
    fan.ok("watch", code.lower())
    players[0].ok("chat", "hello")
    assert fan.names() == ["start_game", "game_update", "chat"]
    assert [fan.refused("chat", "hi"), fan.refused("play_pass"), fan.refused("pause_game", True)] == ["spectator"] * 3
    world.play_out(code, players)
    assert "hand" not in fan.view
    assert fan.view["bodies"] == players[0].view["bodies"]
    assert fan.last("game_ended") == players[0].last("game_ended")


def test_the_201st_spectator_is_refused(world):
    code, _ = world.match()
    *fans, late = world.players(201)
    for fan in fans:
        fan.ok("watch", code)
    assert late.refused("watch", code) == "too_many_spectators"
    fans[0].drop()
    late.ok("watch", code)


def test_texts_follow_the_language_of_the_server():
    world = World(language="es")
    _, (leader,) = world.lobby(1)
    assert leader.last("chat")["msg"] == "p0 entra en la partida"
    assert leader.send("start_game") == {"error": "Hacen falta al menos 2 jugadores", "code": "too_few_players"}
    _, (english,) = world.lobby(1, "nim")
    assert english.send("start_game")["error"] == "The game needs at least 2 players"
