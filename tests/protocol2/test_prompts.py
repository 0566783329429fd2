"""A move is played at most once, and only where it was meant."""

import msgspec
import pytest

from tests.support.protocol2 import match, play_out, public_match
from tests.support.puppet import Puppet, State

MOVE = {"event": "move"}


def moves(world, code):
    return len(world.state(code).draws)


@pytest.mark.parametrize("restarts", [False, True])
def test_the_last_answer_may_be_repeated_and_no_other(world, restarts):
    code, (ana, _) = match(world, 2, "puppet")
    first = ana.rooms[code]["prompt"]
    ana.act(code)
    second = ana.rooms[code]["prompt"]
    ana.act(code)
    if restarts:
        world.restart(Puppet)
        ana.connect().tell("join", code)
    assert ana.tell("act", code, prompt=second, action=MOVE) == {}
    assert ana.refusal("act", code, prompt=second, action=MOVE | {"cancel": True}) == "stale_prompt"
    assert ana.refusal("act", code, prompt=first, action=MOVE) == "stale_prompt"
    assert moves(world, code) == 2


@pytest.mark.parametrize(("game", "timer_fired"), [("puppet", True), ("clocked", True), ("clocked", False)])
def test_a_move_that_arrives_after_its_timeout_is_stale(world, game, timer_fired):
    code, (ana, _) = match(world, 2, game)
    ana.act(code, MOVE | {"deadlines": {"0": 30}})
    slow = ana.rooms[code]["prompt"]
    if timer_fired:
        world.wait(30)
    else:
        world.clock.now += 31
    assert ana.refusal("act", code, prompt=slow, action=MOVE) == "stale_prompt"
    assert moves(world, code) == 2


def test_a_prompt_stands_while_others_move_and_is_nobody_elses(world):
    code, (ana, ben) = match(world, 2, "puppet")
    ana.act(code, MOVE | {"acting": [0, 1]})
    waiting = ben.rooms[code]["prompt"]
    ana.act(code)
    assert ana.refusal("act", code, prompt=waiting, action=MOVE) == "stale_prompt"
    ben.tell("act", code, prompt=waiting, action=MOVE)


def test_the_last_move_of_a_match_may_be_repeated_and_no_prompt_comes_back_in_a_rematch(world):
    code, players = match(world)
    play_out(code, players)
    winner = next(player for player in players if player.rooms[code]["result"][player.rooms[code]["you"]]["place"] == 1)
    old = [change["prompt"] for player in players for change in player.seen("room") if change.get("prompt")]
    last = [change["prompt"] for change in winner.seen("room") if change.get("prompt")][-1]
    winner.tell("act", code, prompt=last, action={"event": "take", "count": 1})
    for player in players:
        player.tell("rematch", code)
    for prompt in old:
        assert players[0].refusal("act", code, prompt=prompt, action={"event": "take", "count": 1}) == "stale_prompt"


def test_an_action_that_needs_no_turn_is_played_once_for_its_id_and_only_in_its_match(world):
    code, (_, ben) = match(world, 2, "puppet")
    aside = {"match": ben.rooms[code]["match"], "action": {"event": "aside"}}
    ben.tell("act", code, id="a", **aside)
    ben.tell("act", code, id=7, **aside)
    world.restart(Puppet)
    ben.connect().tell("join", code)
    ben.tell("act", code, id="a", **aside)
    assert ben.refusal("act", code, id="b", **aside | {"match": "0" * 16}) == "stale_prompt"
    assert moves(world, code) == 2


def test_an_action_that_needs_no_turn_uses_up_the_prompt_that_it_answers(world):
    code, (ana, _) = match(world, 2, "puppet")
    first, deadline = ana.rooms[code]["prompt"], ana.rooms[code]["deadline"]
    aside = {"room": code, "prompt": first, "action": {"event": "aside"}}
    world.wait(1)
    for _ in range(2):
        ana.ok("act", aside)
    assert ana.rooms[code]["prompt"] not in (first, None) and ana.rooms[code]["deadline"] == deadline
    ana.act(code, {"event": "aside", "emit": []})
    assert (ana.refused("act", aside), moves(world, code)) == ("stale_prompt", 2)


def test_a_field_that_the_action_does_not_have_is_refused_by_name(world):
    code, (ana, _) = match(world, 2, "puppet")
    refusal = ana.send("act", {"room": code, "prompt": ana.rooms[code]["prompt"], "action": MOVE | {"cansel": True}})
    assert refusal["code"] == "bad_argument" and "`cansel`" in refusal["error"] and moves(world, code) == 0


@pytest.mark.parametrize("arrived", [False, True])
def test_a_move_is_not_played_in_a_position_that_a_covering_bot_has_made(world, arrived):
    code, (ana, _) = public_match(world, 2, "puppet")
    move = {"room": code, "prompt": ana.rooms[code]["prompt"], "action": MOVE}
    if arrived:
        ana.ok("act", move)
    ana.drop()
    world.wait(12)
    ana.connect().tell("join", code)
    before = moves(world, code)
    assert before > 1 and ana.rooms[code]["prompt"]
    assert ana.send("act", move).get("code") == (None if arrived else "stale_prompt")
    assert moves(world, code) == before


def test_leaving_an_open_table_and_coming_back_lets_no_move_be_played_again(world):
    code, (ana, ben) = match(world, 2, "open")
    answered = {"room": code, "prompt": ana.rooms[code]["prompt"], "action": MOVE}
    aside = {"room": code, "match": ana.rooms[code]["match"], "id": 1, "action": {"event": "aside"}}
    for move in answered, aside:
        ana.ok("act", move)
    unanswered = answered | {"prompt": ana.rooms[code]["prompt"]}
    ana.tell("leave", code)
    ana.tell("join", code)
    ben.tell("act", code, match=aside["match"], id=1, action={"event": "aside", "acting": [0]})
    assert [ana.send("act", move).get("code") for move in (answered, aside, unanswered)] == [None, None, "stale_prompt"]
    assert moves(world, code) == 3


def test_a_move_is_not_played_again_by_a_newer_version_of_the_game(world):
    class Newer(Puppet):
        version = Puppet.version + 1

        def migrate_state(self, stored, version):
            return msgspec.convert(stored, State)

    code, (ana, ben) = match(world, 2, "puppet")
    played = []
    for _ in range(2):
        played.append({"room": code, "prompt": ana.rooms[code]["prompt"], "action": MOVE})
        ana.ok("act", played[-1])
    ana.drop()
    ben.drop()
    world.wait(120)
    world.restart(Newer)
    ana.connect().tell("join", code)
    assert [ana.send("act", move).get("code") for move in played] == ["stale_prompt", None]
    assert ana.rooms[code]["prompt"] not in [move["prompt"] for move in played] and moves(world, code) == 2
