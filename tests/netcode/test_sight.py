"""Sight by distance: `visible_area`, the spatial index behind it, and what clients are sent."""

import json
import math
from dataclasses import dataclass
from enum import Enum
from random import Random

import msgspec
import numpy as np
import pytest

from gameserver import Context, Policy, RealtimeGame
from gameserver.engine.ticks import TickEngine
from gameserver.game.faults import PluginError
from gameserver.game.plugin import Plugin
from gameserver.netcode import spatial_index
from gameserver.netcode.spatial_index import MAX_GRIDS, UNUSED_UPDATES, Circle, SpatialIndex
from gameserver.netcode.stream import Stream
from gameserver.testing import Table
from tests.support.race import Push, Race
from tests.support.world import World


class Dot(msgspec.Struct):
    x: float
    y: float


class Rock(msgspec.Struct, frozen=True):
    x: float
    y: float


class Shouted(msgspec.Struct, rename="upper"):
    x: float
    y: float


class Spelt(msgspec.Struct, rename={"east": "x", "north": "y"}):
    east: float
    north: float


class Terse(msgspec.Struct, omit_defaults=True):
    x: float = 0
    y: float = 0


@dataclass
class Plain:
    x: float
    y: float


def as_dict(x, y):
    return {"x": x, "y": y}


KINDS = [Dot, Rock, Shouted, Spelt, Terse, Plain, as_dict]


def engine_with(entities, **answers):
    """The engine of a game that has these entities, and whose hooks give these answers to every seat."""
    hooks = {name: lambda self, state, seat, answer=answer: answer for name, answer in answers.items()}
    game = type("Scene", (Race,), {"entities": lambda self, state: entities, **hooks})
    engine = TickEngine.untimed(Plugin(game), Policy(), Context(["Ana"]))
    engine.start(1, now=0)
    return engine


def is_in_any(point, circles):
    return any(math.dist(point, (x, y)) <= radius for x, y, radius in circles)


@pytest.mark.parametrize("scale", [5e-324, 1e-300, 1e-7, 0.1, 1, 3, 1e9, 1e300, 8e306])
def test_sight_is_what_comparing_every_entity_with_every_circle_gives(scale):
    random, entities, points, circles = Random(str(scale)), {}, {}, []
    engine, partial_sights = engine_with(entities, visible_area=circles), 0

    def coordinate():
        """Whole numbers put many entities exactly on the edge of a circle or of a cell."""
        if random.random() < 0.05:
            return random.choice([-1.7e308, -1e-20, 0, 1e-300, 2**60, 1.7e308])
        return scale * random.choice([random.randint(-12, 12), random.randint(-3, 3), random.uniform(-20, 20)])

    def radius():
        if random.random() < 0.15:
            return random.choice([0, 5e-324, 1.7e308, math.inf, 10 ** random.uniform(-300, 300)])
        return scale * random.choice([1, 2, 5, 13, random.uniform(0, 20)])

    for _ in range(120):
        for key in random.sample(range(80), 10):
            chance = random.random()
            if chance < 0.15:
                entities.pop(key, None)
                points.pop(key, None)
            elif chance < 0.2:
                entities[key], points[key] = {"score": 1}, None
            else:
                points[key] = coordinate(), coordinate()
                entities[key] = random.choice(KINDS)(*points[key])
        engine.counters.tick += 1
        # In some ticks nobody looks.
        for _ in range(random.choice([0, 4])):
            circles[:] = [(coordinate(), coordinate(), radius()) for _ in range(random.randint(0, 3))]
            expected = {str(key) for key, point in points.items() if point is None or is_in_any(point, circles)}
            assert engine.sight(0) == expected
            partial_sights += 10 < len(expected) < len(points)
        if random.random() < 0.5:
            engine.record_entities()
    assert partial_sights > 20


@pytest.mark.parametrize("kind", KINDS)
def test_the_edge_is_seen_and_no_form_of_entity_is_seen_from_afar(kind):
    entities = {"edge": kind(103, 104), "past": kind(103, 104.001), "origin": kind(0, 0), "axis": kind(100, 0)}
    assert engine_with(entities, visible_area=[(100, 100, 5)]).sight(0) == {"edge"}


def test_an_entity_whose_distance_is_rounded_to_the_radius_is_found_in_the_next_cell():
    entities = {"edge": Dot(-1e-20, 0)} | {key: Dot(key, 50) for key in range(40)}
    assert engine_with(entities, visible_area=[(1, 0, 1)]).sight(0) == {"edge"}


def test_with_no_circle_a_viewer_sees_only_what_has_no_position():
    unplaced = {"score": {"points": 1}, "line": {"x": 9}, "held": Dot(None, None), "unset": Dot(msgspec.UNSET, 1)}
    assert engine_with(unplaced | {"dot": Dot(0, 0)}, visible_area=[]).sight(None) == unplaced.keys()


@pytest.mark.parametrize(
    "area", [[(0, 0, math.inf)], [(0, 0, 10**400)], [[0, 0, 1e300]], np.array([[0, 0, 2e9]], dtype=np.float32)]
)
def test_a_huge_circle_takes_in_everything(area):
    assert engine_with({1: Dot(-1e9, 1e9), 2: Dot(0, 0)}, visible_area=area).sight(0) == {"1", "2"}


@pytest.mark.parametrize(
    ("answers", "seen"),
    [
        ({"visible_area": None}, None),
        ({"visible": None}, None),
        ({"visible": ["far"]}, {"far"}),
        ({"visible_area": [(0, 0, 1)], "visible": ["far"]}, {"near", "far", "score"}),
        ({"visible_area": [(0, 0, 1)], "visible": None}, {"near", "score"}),
        ({"visible_area": None, "visible": ["far"]}, {"far", "score"}),
        ({"visible_area": None, "visible": []}, {"score"}),
        ({"visible_area": None, "visible": None}, None),
    ],
)
def test_the_two_hooks_add_up_and_none_from_one_does_not_undo_the_other(answers, seen):
    entities = {"near": Dot(0, 0), "far": Dot(9, 9), "hidden": Dot(7, 7), "score": {"points": 1}}
    assert engine_with(entities, **answers).sight(0) == seen


@pytest.mark.parametrize(
    "area",
    [
        *(5, False, "abc", (0, 0, 5), [None], [(0, 0)], [(0, 0, 5, 5)], [("0", "0", "5")], [(0, None, 5)]),
        *([(0, 0, -1)], [(0, 0, math.nan)], [(math.nan, 0, 5)], [(0, math.inf, 5)], [(10**400, 0, 5)], [(0, 0, True)]),
    ],
    ids=lambda area: str(area)[:20],
)
def test_a_bad_area_is_an_error_that_names_the_hook_and_the_seat(area):
    with pytest.raises(PluginError, match=r"^visible_area gave .* for seat 0"):
        engine_with({}, visible_area=area).sight(0)


@pytest.mark.parametrize(("kind", "value"), [(str, "flag"), (int, 7)])
def test_a_member_of_an_enum_names_the_same_entity_in_every_hook(kind, value):
    flag, rewound = Enum("Things", {"FLAG": value}, type=kind).FLAG, []

    class Flagged(Race):
        def step(self, state, inputs, ctx):
            rewound.append(ctx.rewind(0, flag))

        def entities(self, state):
            return {flag: Dot(1, 2), 8: Dot(3, 4), 9: Dot(5, 6)}

        def visible(self, state, seat):
            return [flag, np.int64(8)]

    table = Table(Flagged, 1)
    table.advance(0.11)
    assert table.net(0).replica.confirmed.keys() == {str(value), "8"}
    assert rewound[-1] == {"x": 1, "y": 2}


def test_ids_that_are_no_list_are_an_error_that_names_the_hook():
    with pytest.raises(PluginError, match=r"^visible gave 7 for seat 0"):
        engine_with({}, visible=7).sight(0)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({7: Dot("3", 4)}, "x='3' and y=4 for the entity 7, but visible_area needs"),
        ({7: {"x": 1, "y": [2]}}, "for the entity 7"),
        ({7: Dot(10**400, 0)}, "for the entity 7"),
        ({7: Dot(math.inf, 0)}, "NaN or infinity"),
        ({7: Dot(0, 0), "7": Dot(9, 9)}, "the same id twice"),
    ],
)
def test_a_bad_entity_is_an_error_that_leaves_the_index_as_it_was(bad, cause):
    entities = {1: Dot(0, 0), 2: Dot(9, 9)}
    engine = engine_with(entities, visible_area=[(0, 0, 1)])
    assert engine.sight(0) == {"1"}
    engine.counters.tick += 1
    entities |= {2: Dot(0, 0)} | bad
    with pytest.raises(PluginError, match=cause):
        engine.sight(0)
    entities.clear()
    entities |= {1: Dot(0, 0), 2: Dot(9, 9)}
    assert engine.sight(0) == {"1"}


def test_an_older_method_with_the_name_of_the_hook_is_not_called():
    table = Table(type("Older", (Race,), {"visible_area": lambda self: 640 * 480}))
    table.advance(0.1)
    assert table.net(0).replica.confirmed.keys() == {"0", "1"}


# Cost


def count_calls(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(None) or original(*arguments))
    return calls


class CountingSight(frozenset):
    """Counts the entities that it is asked about."""

    questions = 0

    def __contains__(self, key):
        self.questions += 1
        return super().__contains__(key)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_viewer_costs_the_same_in_a_larger_world_where_everything_changes(monkeypatch, unit):
    distances = count_calls(monkeypatch, math, "dist")

    def work(side):
        entities = {f"{x},{y}": {"x": x * unit, "y": y * unit, "age": 0} for x in range(side) for y in range(side)}
        engine, stream = engine_with(entities, visible_area=[(5 * unit, 5 * unit, 2.5 * unit)]), Stream()
        distances.clear()
        questions = sent = 0
        for tick in range(2):
            engine.counters.tick = tick
            for entity in entities.values():
                entity["age"] = tick
            sight = CountingSight(engine.sight(0))
            sent += len(json.loads(engine.history.snapshot(stream, sight, 0, 0))["entities"])
            stream.confirm(tick, 0)
            questions += sight.questions
        return sent, questions, len(distances)

    small = work(12)
    assert small[0] == 2 * 21
    assert work(40) == small


def test_a_grid_is_built_for_the_first_look_and_then_follows_what_moves(monkeypatch):
    additions = count_calls(monkeypatch, spatial_index._Grid, "add")
    entities = {key: Dot(key, 0) for key in range(100)}
    engine = engine_with(entities, visible_area=[(0, 0, 1)])
    for _ in range(3):
        engine.step({})
    assert not additions
    assert (engine.sight(0), engine.sight(None), len(additions)) == ({"0", "1"}, {"0", "1"}, 100)
    engine.step({})
    entities[50].x = 0.5
    assert (engine.sight(0), len(additions)) == ({"0", "1", "50"}, 101)


def test_grids_are_limited_in_number_and_dropped_when_no_circle_needs_them():
    index = SpatialIndex()
    index.update({"dot": (0, 0)}, [])
    index.seen_from([Circle(0, 0, 2.0**exponent) for exponent in range(50)])
    assert len(index._grids) == MAX_GRIDS
    for _ in range(UNUSED_UPDATES + 1):
        index.update({}, [])
        assert index.seen_from([Circle(0, 0, 1e9)]) == {"dot"}
    assert len(index._grids) == 1


# Through the room


class Field(msgspec.Struct):
    tick: int = 0
    eyes: dict[int, Dot] = {}  # by seat
    things: dict[int, Shouted] = {}


class Drift(RealtimeGame[Field, Push]):
    """Eyes and things wander, and things come and go. Spectators' sight changes between nothing and everything."""

    name = "drift"
    min_players = 1
    max_players = 4

    def setup(self, ctx):
        return Field()

    def on_join(self, state, seat, ctx):
        state.eyes[seat] = Dot(50, 50)

    def on_leave(self, state, seat, ctx):
        del state.eyes[seat]

    def step(self, state, inputs, ctx):
        random, state.tick = ctx.random, ctx.tick
        state.things[ctx.new_id()] = Shouted(random.randrange(100), random.randrange(100))
        if len(state.things) > 40:
            del state.things[random.choice(list(state.things))]
        for each in [*state.eyes.values(), *state.things.values()]:
            if random.random() < 0.3:
                each.x, each.y = (each.x + random.randint(-9, 9)) % 100, (each.y + random.randint(-9, 9)) % 100

    def entities(self, state):
        return state.things | {"clock": {"tick": state.tick}}

    def visible_area(self, state, seat):
        if seat is None:
            return None if state.tick % 14 < 7 else []
        return [(state.eyes[seat].x, state.eyes[seat].y, 15 + state.tick % 30)]

    def result(self, state):
        return None


def allowed(state, seat):
    circles = Drift().visible_area(state, seat)
    near = {key: thing for key, thing in state.things.items() if is_in_any((thing.x, thing.y), circles or [])}
    things = state.things if circles is None else near
    return msgspec.to_builtins(things | {"clock": {"tick": state.tick}}, str_keys=True)


@pytest.mark.parametrize("rewind_seconds", [0, 0.6])
@pytest.mark.parametrize(
    "conditions",
    [{"loss": 20, "delay": 150, "jitter": 30, "reorder": 20, "duplicate": 20}, {"loss": 30, "delay": 1100}],
)
def test_over_a_bad_link_a_client_has_exactly_what_it_may_see_as_things_come_and_go(conditions, rewind_seconds):
    table = Table(type("Drift", (Drift,), {"rewind_seconds": rewind_seconds}))
    viewers, truth, checked = [0, 1, None], {}, set()
    for number, seat in enumerate(viewers):
        table.net(seat).simulate(**conditions, seed=number)
    for _ in range(250):
        table.advance(Drift.tick_seconds)
        for seat in viewers:
            truth[seat, table.state.tick] = allowed(table.state, seat)
            replica = table.net(seat).replica
            if replica.tick is not None:
                assert replica.confirmed == truth[seat, replica.tick]
                checked.add((seat, replica.tick))
    assert len(checked) > 100
    returns = [truth[0, tick + 9].keys() & truth[0, tick].keys() - truth[0, tick + 5].keys() for tick in range(1, 240)]
    assert any(returns), "nothing left sight and came back"


def test_sight_is_right_after_a_fault_has_taken_the_world_back_to_its_checkpoint(caplog):
    class Fragile(Drift):
        def step(self, state, inputs, ctx):
            super().step(state, inputs, ctx)
            assert ctx.tick != 50

    world = World(Fragile)
    code, [ana] = world.match(1, "drift")
    world.wait(49.5 * Drift.tick_seconds)
    world.wait(Drift.tick_seconds)
    assert "drift failed on a tick" in caplog.text
    for _ in range(5):
        world.wait(Drift.tick_seconds)
        assert ana.entities == allowed(world.state(code), 0)
