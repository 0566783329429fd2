"""Nobody can hold a tournament's match up, or lose it by the other's slowness. These run on a virtual clock."""

import msgspec
import pytest

from gameserver.hub.arrangements import ArrangedSeat, Arrangement
from tests.support.protocol2 import sockets
from tests.support.puppet import Clocked, Move
from tests.support.world import World

HOUR = 3600


class Match:
    """Its first seat is to move, and has no deadline."""

    def __init__(self):
        self.world = world = World(Clocked)
        self.players = sockets(world, 2)
        seats = [ArrangedSeat(player.account, player.name, None, None, None) for player in self.players]
        world.hub.arrange_room(
            Arrangement(world.plugins["clocked"], b"{}", seats, 60, "key", b"", "tournament"), world.now
        )
        world.flush()
        [self.code] = world.codes()
        for player in self.players:
            player.tell("join", self.code)

    def act(self, seat, action):
        self.players[seat].act(self.code, msgspec.to_builtins(action))

    def act_out_of_turn(self, seat):
        player = self.players[seat]
        player.tell("act", self.code, match=player.rooms[self.code]["match"], id="1", action={"event": "aside"})

    def come_back(self, seat):
        self.players[seat].drop()
        self.players[seat].connect().tell("join", self.code)

    def reasons(self):
        """Why each seat is out, if it is."""
        return [player.rooms[self.code]["gone"] for player in self.players]


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("stall", [Match.come_back, Match.act_out_of_turn])
def test_only_a_move_gives_more_time_in_a_game_with_no_deadline(stall, seat):
    match = Match()
    match.world.wait(HOUR - 10)
    match.act(0, Move())
    match.world.wait(HOUR - 10)
    stall(match, seat)
    assert match.reasons() == [None, None]
    match.world.wait(11)
    assert match.reasons()[0] == "idle"


def test_a_turn_that_begins_as_the_opponents_expires_has_its_whole_time(monkeypatch):
    monkeypatch.setattr(Clocked, "on_timeout", lambda *_: Move(acting=[1]))
    match = Match()
    match.act(0, Move(deadlines={0: 2 * HOUR, 1: 4 * HOUR}))
    match.world.wait(4 * HOUR - 10)
    assert match.reasons() == [None, None]
    match.act(1, Move(acting=[0], deadlines={}))
    match.world.wait(HOUR + 1)
    assert match.reasons()[0] == "idle"


def test_a_match_that_the_server_would_play_for_both_for_ever_expires(monkeypatch):
    def pass_the_turn(game, state, seat, ctx):
        return Move(acting=[1 - seat], deadlines={1 - seat: ctx.now + 600})

    monkeypatch.setattr(Clocked, "on_timeout", pass_the_turn)
    monkeypatch.setattr("gameserver.rooms.policy.PUBLIC_TIMEOUTS", None)
    match = Match()
    match.act(0, Move(deadlines={0: 600}))
    match.world.wait(2 * HOUR)
    assert "idle" in match.reasons()
