"""Loadouts, actions out of turn, and the list of legal actions."""

import json

import msgspec
import pytest

from gameserver import Action, Rejected, TurnGame
from tests.support.nim import Take
from tests.support.world import World


class Wave(Action, tag="wave"):
    pass


class Charm(msgspec.Struct):
    word: str = ""


class State(msgspec.Struct):
    charms: list[str | None]
    waves: int = 0


class Stare(TurnGame[State, Take | Wave]):
    name = "stare"
    min_players = 2
    max_players = 3
    loadout_type = Charm
    anytime = (Wave,)

    def check_loadout(self, loadout):
        if loadout.word == "curse":
            raise Rejected("cursed")

    def setup(self, ctx):
        return State([loadout and loadout.word for loadout in ctx.loadouts])

    def to_act(self, state):
        return [0]

    def legal_actions(self, state, seat):
        return [Take(1)]

    def apply(self, state, seat, action, ctx):
        state.waves += isinstance(action, Wave)

    def view(self, state, seat):
        return {"waves": state.waves}

    def result(self, state):
        return None


@pytest.fixture
def world():
    return World(Stare)


def test_each_seat_brings_a_loadout_that_survives_a_restart_and_that_nobody_is_shown(world):
    ana, ben = world.players(2)
    ana.ok("create_game", {"game": "stare", "loadout": {"word": "sesame"}})
    code = ana.last("create_game")["code"]
    ben.ok("join", code)
    ana.ok("add_bot", {"loadout": {"word": "beep"}})
    world.restart(Stare)
    for player in ana, ben:
        player.connect().ok("join", code)
    ana.ok("start_game")
    assert world.state(code).charms == ["sesame", None, "beep"]
    assert "sesame" not in json.dumps([ben.events, ben.ok("get_room")])


def test_a_loadout_is_no_part_of_a_search_and_may_come_with_the_search_or_the_join(world):
    ana, ben = world.players(2)
    ana.ok("search_game", {"game": "stare", "loadout": {"word": "one"}})
    ben.ok("search_game", {"game": "stare"})
    world.wait(10)
    code = ana.last("found_game")["code"]
    ana.ok("join", code)
    ben.ok("join", {"code": code, "loadout": {"word": "two"}})
    assert world.state(code).charms == ["one", "two"]


@pytest.mark.parametrize(
    ("loadout", "code"), [({"word": 3}, "bad_loadout"), ({"wort": ""}, "bad_loadout"), ({"word": "curse"}, "cursed")]
)
def test_a_bad_loadout_is_refused_wherever_it_is_sent(world, loadout, code):
    room, [ana] = world.lobby(1, "stare")
    ben = world.player("ben")
    assert ana.refused("add_bot", {"loadout": loadout}) == code
    assert ben.refused("join", {"code": room, "loadout": loadout}) == code
    for event in "create_game", "search_game":
        assert ben.refused(event, {"game": "stare", "loadout": loadout}) == code
    assert (len(world.codes()), len(world.room(room).record.seats), world.hub.statistics().searching) == (1, 1, 0)


def test_an_anytime_action_needs_no_turn_and_buys_no_time(world):
    code, [ana, ben] = world.match(2, "stare")
    deadline = world.room(code).record.timers["turn"]
    world.wait(20)
    assert ben.refused("take", 1) == "not_your_turn"
    ben.ok("wave")
    ana.ok("wave")
    assert (ana.view["waves"], world.room(code).record.timers["turn"]) == (2, deadline)


def test_only_a_seat_that_may_act_is_told_of_legal_actions(world):
    _, [ana, ben] = world.match(2, "stare")
    assert (ana.ok("get_actions"), ben.ok("get_actions")) == (
        {"actions": [{"event": "take", "count": 1}]},
        {"actions": []},
    )
    ben.ok("pause_game", True)
    assert ana.ok("get_actions") == {"actions": []}
