"""What `Sync` accepts, and what it does to snapshots and to `ctx.rewind`."""

import dataclasses
import json
import math
from typing import Annotated, TypedDict

import msgspec
import pytest

from games.skirmish import Skirmish
from gameserver import Sync
from gameserver.client import Replica
from gameserver.game.faults import PluginError
from gameserver.game.plugin import Plugin
from gameserver.netcode.history import History
from gameserver.netcode.stream import Stream
from gameserver.runtime.plugins import load_path
from gameserver.testing import Table
from tests.support import protocol2
from tests.support.race import Race
from tests.support.world import World

TENTHS = Sync(step=0.1)


def game_with(entity):
    def entities(self, state) -> dict[int, entity]:
        return {}

    return type("Synced", (Race,), {"entities": entities})


def struct_with(hint):
    return msgspec.defstruct("Ship", [("x", hint)], module=__name__)


@pytest.mark.parametrize("step", [0, -1, math.nan, math.inf, 1e-13, True, "0.1"])
def test_a_step_is_a_positive_number(step):
    with pytest.raises(ValueError, match="the step of Sync must be a number from 1e-12 to 1e"):
        Sync(step=step)


def test_a_wrong_blend_names_its_line_as_the_game_loads(tmp_path):
    (tmp_path / "game.py").write_text('import gameserver\nTURN = gameserver.Sync(blend="degrees")\n')
    [(_, cause)] = load_path(tmp_path / "game.py").broken
    assert """must be "angle" or "none", not 'degrees'""" in cause and cause.endswith("game.py:2)")


@pytest.mark.parametrize(
    ("entity", "cause"),
    [
        (struct_with(Annotated[str, TENTHS]), "Ship.x has a Sync, but holds neither"),
        (struct_with(Annotated[bool | None, TENTHS]), "holds neither"),
        (struct_with(Annotated[tuple[str, ...], TENTHS]), "holds neither"),
        (struct_with(Annotated[dict[str, float], TENTHS]), "holds neither"),
        (struct_with(Annotated[float, Sync]), "names the class Sync"),
        (struct_with(Annotated[float, TENTHS, Sync(blend="none")]), "more than one Sync"),
        (struct_with(list[Annotated[float, TENTHS]]), "Put it on the field"),
        (struct_with("Annotated[float, Sync(step=0)]"), "Ship.x has a Sync that cannot be read.*not 0"),
        (struct_with("Annotated[float, Sync(steps=1)]"), "cannot be read.*steps"),
        (struct_with(struct_with(Annotated[float, TENTHS]) | None), "is a part of an entity"),
        (dataclasses.make_dataclass("Ship", [("x", Annotated[float, TENTHS])]), "only on a field of a msgspec.Struct"),
        (TypedDict("Ship", {"x": Annotated[float, TENTHS]}), "only on a field of a msgspec.Struct"),
    ],
)
def test_a_sync_that_could_have_no_effect_is_an_error_at_load(entity, cause):
    with pytest.raises(PluginError, match=cause):
        Plugin(game_with(entity))


@pytest.mark.parametrize(
    ("hint", "value", "shown"),
    [
        (Annotated[float, TENTHS], 0.26, 0.3),
        (Annotated[float, Sync(step=0.00001)], 0.000031, 0.00003),
        (Annotated[float, Sync(step=math.pi)], 7, math.tau),
        (Annotated[int, Sync(step=5)], 13, 15),
        (Annotated[float, TENTHS], 1e300, 1e300),
        (Annotated[float, TENTHS] | None, None, None),
        (Annotated[float | None, msgspec.Meta(description="Where"), TENTHS], -0.04, 0.0),
        (Annotated[tuple[float, float], TENTHS], (0.11, 1), [0.1, 1.0]),
        ("Annotated[list[float], Sync(step=0.5)]", [0.3], [0.5]),
        ("KnownOnlyToTypeCheckers", 0.26, 0.26),
    ],
)
def test_protocol_2_rounds_and_protocol_1_does_not(hint, value, shown):
    ship, history = struct_with(hint), History(2)
    Plugin(game_with(ship))
    history.record(1, {1: ship(value)})
    for compact, expected in (True, shown), (False, value):
        replica = Replica()
        replica.apply(json.loads(history.snapshot(Stream(compact), None, 0, 0)))
        assert json.dumps(replica.confirmed) == json.dumps({"1": {"x": expected}})


class Spinner(msgspec.Struct, rename="upper"):
    x: Annotated[float, Sync(step=1)]
    heading: Annotated[float, Sync(step=0.1, blend="angle")]
    score: Annotated[int, Sync(blend="none")]


@pytest.mark.parametrize(("protocol", "x", "heading"), [(1, 1.35, 3.1257963), (2, 1, 3.1207963)])
def test_rewind_agrees_with_what_the_client_draws(protocol, x, heading):
    class Spinning(Race):
        tick = 0

        def step(self, state, inputs, ctx):
            self.tick = ctx.tick
            rewound.extend(ctx.rewind(seat, "s") for seat in inputs)

        def entities(self, state):
            return {"s": Spinner(0.4, 3.11, 0) if self.tick < 2 else Spinner(4.2, -3.11, 4)}

    world, rewound, replica = World(Spinning), [], Replica()
    _, [ana] = world.match(1, "race") if protocol == 1 else protocol2.match(world, 1, "race")
    world.wait(0.11)
    for snapshot in ana.seen("snapshot"):
        replica.apply(snapshot)
    ana.ok("confirm", 2)
    ana.ok("input", {"seq": 1, "seen": 1.25, "forward": True})
    world.wait(0.05)
    assert rewound == [replica.at(1.25)["s"]] == [pytest.approx({"X": x, "HEADING": heading, "SCORE": 4})]


def test_skirmish_draws_no_fraction_of_a_kill_in_protocol_1():
    table, drawn = Table(Skirmish, 1, bots=3, options={"kills": 2}), set()
    while table.result is None:
        table.advance(0.035)
        drawn |= {(fighter["hp"], fighter["kills"]) for fighter in table.net(None).entities().values()}
    assert {hp for hp, _ in drawn} == {0, 25, 50, 75, 100}
    assert {0, 1} <= {kills for _, kills in drawn} <= {0, 1, 2}
