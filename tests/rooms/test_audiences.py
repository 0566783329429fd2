"""Who hears a line, an event, or whose turn it is."""

import pytest

from gameserver import Context
from gameserver.game.faults import PluginError
from gameserver.rooms.chat import LINES_PER_VIEWER, TRIM_EVERY
from gameserver.testing import Table
from tests.support.puppet import Clocked, Move, Puppet, private_match, the_replay, watcher
from tests.support.world import World


@pytest.fixture
def world():
    return World(Puppet, Clocked)


def heard(player):
    return [line["msg"] for line in player.seen("chat") if "the room" not in line["msg"]]


def test_an_event_reaches_its_audience_and_their_replays(world):
    code, (ana, ben) = private_match(world)
    spectator = watcher(world, code)
    ana.ok("move", {"emit": [1]})
    ana.ok("move", {"emit": [], "result": [1, 2]})
    dealt, rolled = {"name": "dealt", "data": 2}, {"name": "rolled", "data": {"by": 0}}
    assert [each.seen("game_event") for each in (ana, ben, spectator)] == [
        [dealt, rolled],
        [dealt, rolled, rolled],
        [rolled],
    ]
    views = the_replay(world)["views"]
    shown = {
        viewer: [event for frame in frames for event in frame.get("events", [])] for viewer, frames in views.items()
    }
    assert shown == {"0": [dealt, rolled], "1": [dealt, rolled, rolled], "spectator": [dealt, rolled]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("hit", 1, 0), "has the audience 0, not a list of seats"),
        (("hit", 1, [-1]), "not a list of seats from 0 to 1"),
        (("hit", object()), "'hit' is not JSON"),
        (("hit", [float("nan")]), "'hit' holds NaN"),
        (("hit", "x" * 70_000), "over the limit of 65,536"),
        ((7, 1), "the name 7"),
    ],
)
def test_a_bad_event_is_named_where_it_is_made(arguments, cause):
    with pytest.raises(PluginError, match=cause):
        Context(["Ana", "Ben"]).emit(*arguments)


def test_chat_goes_to_the_audience_only_while_the_match_runs(world):
    code, (ana, ben, cy) = private_match(world, count=3)
    spectator = watcher(world, code)
    ana.ok("move", {"hearers": {"0": [1], "1": []}})
    ana.ok("chat", "psst")
    assert ben.refused("chat", "mute") == "no_audience"
    cy.ok("chat", "all")
    ana.ok("move", {"result": [1, 2, 3]})
    ben.ok("chat", "over")
    assert heard(ana) == heard(ben) == ["psst", "all", "over"]
    assert heard(cy) == heard(spectator) == ["all", "over"]


def test_private_lines_wait_through_sleep_and_a_restart_for_a_seat_that_was_away(world):
    code, (ana, ben, cy) = private_match(world, count=3)
    ben.drop()
    cy.drop()
    ana.ok("move", {"tell": [1], "hearers": {"0": [1]}})
    ana.ok("chat", "psst")
    ana.drop()
    world.wait(10)
    assert not world.hub.is_awake(code)
    world.restart(Puppet)
    for player in (ana, ben, cy):
        player.connect().ok("join", code)
    assert [heard(each) for each in (ana, ben, cy)] == [[], ["0 whispers", "psst"], []]
    ben.drop()
    ben.connect().ok("join", code)
    assert heard(ben) == []


def test_the_talk_of_some_does_not_push_out_the_last_lines_of_others(world):
    code, (ana, ben) = private_match(world)
    ben.ok("chat", "first")
    ana.ok("move", {"hearers": {"0": [0]}})
    for number in range(200):
        ana.ok("chat", str(number))
    world.restart(Puppet)
    stored = [line.text for line in world.room(code).record.chat]
    assert stored[0] == "first" and stored[-LINES_PER_VIEWER:] == [str(number) for number in range(150, 200)]
    assert len(stored) <= 1 + LINES_PER_VIEWER + TRIM_EVERY


def test_chat_does_not_change_what_the_rules_draw():
    quiet, chatty = Table(Puppet, seed=3), Table(Puppet, seed=3)
    chatty.send(1, "chat", "hello")
    for table in quiet, chatty:
        table.act(0, Move())
    assert quiet.state.draws == chatty.state.draws


@pytest.mark.parametrize("game", ["puppet", "clocked"])
def test_secret_turns_of_others_send_a_viewer_nothing(world, game):
    code, (wolf, seer, villager, sleeper) = private_match(world, game, 4, secret_turns=True, max_timeouts=1)
    spectator = watcher(world, code)
    wolf.ok("move", {"acting": [0, 2], "deadlines": {"0": 3, "2": 100}})
    assert [each.view["current_turn"] for each in (wolf, villager, sleeper)] == [wolf.name, villager.name, None]
    onlookers = villager, sleeper, spectator
    before = [list(each.events) for each in onlookers]
    world.wait(5)
    wolf.ok("move")
    wolf.ok("move", {"acting": [1, 2]})
    world.wait(5)
    seer.ok("move", {"acting": [2]})
    assert [each.events for each in onlookers] == before
    assert (wolf.view["current_turn"], seer.view["current_turn"]) == (None, None)

    villager.drop()
    villager.connect().ok("join", code)
    assert villager.view["remaining_turn_secs"] == pytest.approx(20 if game == "puppet" else 90)
    world.wait(200)
    assert villager.ok("move", {"result": [1, 1, 1, 1]}) is None
    for viewer, frames in the_replay(world, [3])["views"].items():
        assert [frame["update"]["current_turn"] for frame in frames] == [None], viewer
