def test_a_full_table_is_matched_at_once_and_the_next_searcher_waits(world):
    players = world.players(7)
    for player in players:
        player.ok("search_game")
    assert len({player.last("found_game")["code"] for player in players[:6]}) == 1
    world.wait(60)
    assert players[6].events == []


def test_a_smaller_table_is_matched_ten_seconds_after_the_second_searcher(world):
    first, second, third = world.players(3)
    first.ok("search_game")
    world.wait(30)
    second.ok("search_game")
    world.wait(9)
    third.ok("search_game")
    assert first.events == []
    world.wait(1)
    assert first.last("found_game") == second.last("found_game") == third.last("found_game")


def test_the_wait_starts_again_when_the_queue_falls_below_two(world):
    first, second = world.players(2)
    first.ok("search_game")
    second.ok("search_game")
    world.wait(8)
    second.ok("stop_searching")
    assert second.names() == ["stop_searching"]
    assert second.refused("stop_searching") == "not_searching"
    second.ok("search_game")
    world.wait(9)
    assert first.events == []
    world.wait(1)
    assert first.names() == ["found_game"]


def test_games_have_separate_queues_and_nobody_is_matched_with_themselves(world):
    ana, ben = world.players(2)
    ana.ok("search_game", {"game": "nim"})
    ben.ok("search_game", {"game": "tictactoe"})
    ana.twin().ok("search_game", {"game": "nim"})
    world.wait(60)
    assert world.codes() == []
    assert ana.names() == ["stop_searching"]


def test_a_searcher_cannot_do_two_things_and_a_dropped_one_is_forgotten(world):
    ana = world.player("ana")
    ana.ok("search_game")
    assert {ana.refused("search_game"), ana.refused("create_game"), ana.refused("join", "AAAA")} == {
        "already_searching"
    }
    ana.drop()
    assert (world.hub.statistics().searching, world.hub.next_deadline()) == (0, None)


def test_only_matched_players_get_a_seat(world):
    code, _ = world.found(2)
    assert world.player("stranger").refused("join", code) == "not_matched"


def test_the_match_starts_without_those_who_take_over_ten_seconds(world):
    code, (one, two, late) = world.found(3)
    one.ok("join", code)
    two.ok("join", code)
    world.wait(9.9)
    assert one.seen("start_game") == []
    world.wait(0.1)
    assert [entry["name"] for entry in one.view["players"]] == [one.name, two.name]
    assert late.refused("join", code) == "seat_expired"


def test_a_lone_arrival_gets_game_cancelled_and_the_code_is_freed(world):
    code, (one, late) = world.found(2)
    one.ok("join", code)
    world.wait(10)
    assert one.names()[-1] == "game_cancelled"
    assert late.refused("join", code) == "seat_expired"
    assert code not in world.codes()
    one.ok("search_game")


def test_public_rooms_have_no_leader_and_no_pause(world):
    _, (one, _) = world.public_match()
    assert {one.refused("start_game"), one.refused("add_bot"), one.refused("pause_game", True)} == {"private_only"}


def searching(world, **skills):
    players = {name: world.player(name) for name in skills}
    for name, player in players.items():
        player.session.skills = {"nim": skills[name]}
        player.ok("search_game", {"game": "nim"})
        world.wait(1)
    return players


def tables(players):
    codes = {name: player.last("found_game")["code"] for name, player in players.items() if player.seen("found_game")}
    return {"".join(name for name in codes if codes[name] == code) for code in codes.values()}


def test_close_ratings_meet_at_once_and_the_rest_within_the_timer(world):
    players = searching(world, a=0, b=40, c=20, d=38, e=-15, f=55)
    assert tables(players) == {"bd"}
    world.wait(6)  # ten seconds after c, the second of those still waiting
    assert tables(players) == {"bd", "ae"}
    world.wait(3)
    assert tables(players) == {"bd", "ae", "cf"}


def test_only_public_matches_are_rated_and_quitting_is_a_loss(world):
    world.play_out(*world.match(2, "nim"))
    assert world.rows("ratings") == []
    for _ in range(6):
        code, [stayer, quitter] = world.public_match(2, "nim")
        quitter.ok("leave")
        world.play_out(code, [stayer])
        assert stayer.connect().session.skills["nim"] > 0 > quitter.connect().session.skills["nim"]
