"""A move is played at most once, and only where it was meant."""

import pytest

from tests.support.protocol2 import match, play_out
from tests.support.puppet import Puppet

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
