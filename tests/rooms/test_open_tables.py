"""Turn games whose players come and go."""

import msgspec
import pytest

from gameserver import Rejected
from gameserver.testing import Table
from tests.support.puppet import Move, Open, Puppet, private_match, public_match, the_replay
from tests.support.world import World


@pytest.fixture
def world():
    return World(Puppet, Open)


def test_a_seat_number_stays_with_its_account_and_only_those_seated_count(world):
    code, (ana, ben, *_) = private_match(world, "open", 4)
    late, later = world.players(2)
    assert late.refused("join", code) == "room_full"
    ben.ok("leave")
    late.ok("join", code)
    assert late.names()[:2] == ["start_game", "game_update"] and late.last("chat")["msg"] == "welcome"
    assert [entry["seat"] for entry in ana.view["players"]] == [0, 2, 3, 4]
    late.ok("leave")
    world.restart(Open)
    ben.connect().ok("join", code)
    assert later.connect().refused("join", code) == "room_full"
    comings = [(what, seat) for what, seat, _ in world.state(code).calls]
    assert comings == [*(("join", seat) for seat in range(4)), ("leave", 1), ("join", 4), ("leave", 4), ("join", 1)]


def test_a_table_waits_with_nobody_to_act_and_closes_with_its_last_human(world):
    code, (ana, ben) = private_match(world, "open")
    ana.ok("leave")
    assert ben.view["current_turn"] is None
    world.wait(600)
    ana.ok("join", code)
    ben.ok("aside", {"acting": [0]})
    ana.ok("move")
    ana.ok("leave")
    assert world.codes() == [code]
    ben.ok("leave")
    assert world.codes() == []


def test_an_idler_is_put_out_of_a_public_table_and_told_so(world):
    code, (ana, ben) = public_match(world, "open")
    world.wait(90)
    assert ana.names()[-1] == "game_cancelled"
    assert ben.last("chat")["msg"] == f"{ana.name} was idle, and has lost the seat"
    ana.ok("join", code)


def test_an_open_table_is_never_rated_and_its_replay_shows_a_latecomer_from_their_coming(world):
    code, (ana, _) = public_match(world, "open")
    world.wait(5)
    world.player("late").ok("join", code)
    ana.ok("move", {"result": [1, 2, 3]})
    assert world.rows("ratings") == []
    assert [frame["seconds"] for frame in the_replay(world, [2])["views"]["2"]] == [5]


class Purse(msgspec.Struct):
    coins: int = 100


class Staked(Open):
    """Each move passes one coin from seat 0 to seat 1."""

    profile_type = Purse

    def take_stake(self, profile, options, loadout):
        if profile.coins < 30:
            raise Rejected("too_poor")
        profile.coins -= 30
        return 30

    def stake_value(self, state, seat):
        return 30 + len(state.draws) * {0: -1, 1: 1}.get(seat, 0)

    def return_stake(self, profile, amount):
        profile.coins += amount

    def on_join(self, state, seat, ctx):
        ctx.emit("sat", [ctx.stakes[seat], getattr(ctx.profiles[seat], "coins", None)])


@pytest.mark.parametrize("ending", [{"result": [1, 1, 1, 1]}, {"cancel": True}])
def test_a_table_in_a_test_takes_and_returns_stakes(ending):
    table = Table(Staked, profiles=[Purse(50)], bots=1)
    sat = [data["data"] for name, data in table.events(0) if name == "game_event" and data["name"] == "sat"]
    assert sat == [[30, 20], [30, 70], [None, None]]
    with pytest.raises(Rejected, match="too_poor"):
        table.join(profile=Purse(29))
    assert table.join() == 3
    table.act(0, Move())
    table.send(1, "leave")
    table.act(0, Move(**ending))
    assert [table.profile(seat).coins for seat in (0, 1, 3)] == [48, 101, 100]
    assert table.cancelled is ("cancel" in ending)
