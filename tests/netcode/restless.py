"""A game whose entities and sights do everything that the contract allows, at random."""

import copy
import json
import pickle
from typing import Annotated, Any

import msgspec

from gameserver import RealtimeGame, Sync

IDS = [0, 1, 2, 31, 999_999_999, 2**40, -1, "7", "007", "", "__proto__", "é", "٣"]
NAMES = ["a", "b", "shield", "__proto__", "0"]
# Many of these are equal in Python, and differ in JSON.
VALUES = [
    *(0, False, 0.0, 1, True, 1.0, None, -17, 2**30, -(2**30) + 1, 2**53 - 1, 0.1, 1e300, "", "1", '"\n💥'),
    *([], [0], [False], [1, [1.0]], [1, [True]], (1, 2), {}, {"k": 1}, {"k": True}, {"k": None}, {"k": {1: [0]}}),
]


class Ship(msgspec.Struct):
    x: Annotated[float, Sync(step=0.25)]
    y: Annotated[float | None, Sync(step=0.25, blend="angle")]
    a: Any


class Wreck(msgspec.Struct):
    """It has the fields of a ship, with no rounding."""

    x: float
    y: float | None
    a: Any


class Sparse(msgspec.Struct, omit_defaults=True, tag=True, rename={"trail": "t"}):
    a: Any = None
    trail: Annotated[list[float], Sync(step=0.25)] = []


class Frozen(msgspec.Struct, frozen=True):
    a: Any
    b: Any


Wide = msgspec.defstruct("Wide", [(f"f{number}", int, 0) for number in range(40)])


class State:
    def __init__(self):
        self.entities, self.named, self.areas = {}, {}, {}
        self.seats, self.fails, self.is_over = 0, False, False


class Nothing(msgspec.Struct):
    pass


class Restless(RealtimeGame[State, Nothing]):
    name = "restless"
    min_players, max_players = 1, 8
    tick_seconds = 0.1

    def setup(self, ctx):
        return State()

    def on_join(self, state, seat, ctx):
        state.seats = ctx.seats
        stir(state, ctx.random)

    def on_leave(self, state, seat, ctx):
        stir(state, ctx.random)

    def step(self, state, inputs, ctx):
        stir(state, ctx.random)
        if state.fails:
            raise RuntimeError("as the test asked")

    def entities(self, state):
        return state.entities

    def result(self, state):
        return [1] * state.seats if state.is_over else None

    def dump(self, state):
        return pickle.dumps((state.entities, state.named, state.areas, state.seats))

    def load(self, stored, kind):
        state = State()
        state.entities, state.named, state.areas, state.seats = pickle.loads(stored)
        return state


class Foggy(Restless):
    rewind_seconds = 0

    def visible(self, state, seat):
        return state.named.get(seat)

    def visible_area(self, state, seat):
        return state.areas.get(seat)


class Late(Foggy):
    """Its spectators are three ticks behind."""

    def __init__(self):
        self.past = {}  # By tick, the state as that left it.

    def step(self, state, inputs, ctx):
        super().step(state, inputs, ctx)
        self.past[ctx.tick] = self.dump(state)

    def spectator_delay(self, state):
        return 0.3


def stir(state, random):
    for key in random.sample(IDS, random.randrange(6)):
        draw = random.random()
        if draw < 0.15:
            state.entities.pop(key, None)
        elif draw < 0.35 or key not in state.entities:
            state.entities[key] = new_entity(random)
        else:
            state.entities[key] = changed(state.entities[key], random)
    seat = random.choice([None, *range(state.seats)])
    state.named[seat] = random.choice([None, random.sample(IDS, 5)])
    state.areas[seat] = random.choice([None, [(random.uniform(-3, 3), 0, 3)]])


def value(random):
    return copy.deepcopy(random.choice(VALUES))


def new_entity(random):
    kind = random.choice([Ship, Wreck, Sparse, Frozen, Wide, dict])
    if kind is dict:
        return {name: value(random) for name in random.sample(NAMES, random.randrange(4))}
    if kind is Frozen:
        return Frozen(value(random), random.choice([1, ([],)]))
    return kind(1.1, random.choice([None, 2]), 0) if kind in (Ship, Wreck) else kind()


def changed(entity, random):
    """In place, where that is possible."""
    match entity:
        case dict() if entity and random.random() < 0.3:
            del entity[random.choice(list(entity))]
        case dict():
            entity[random.choice(NAMES)] = value(random)
        case Frozen(b=tuple()):
            entity.b[0][:] = [value(random)]
        case Frozen():
            return Frozen(value(random), entity.b)
        case Ship() | Wreck() if random.random() < 0.2:
            return (Wreck if type(entity) is Ship else Ship)(entity.x, entity.y, entity.a)
        case Ship() | Wreck():
            entity.x, entity.y = random.uniform(-5, 5), random.choice([None, entity.y, random.uniform(-2, 2), 1e12])
            entity.a = value(random)
        case Sparse():
            entity.a, entity.trail = value(random), [random.random() for _ in range(random.randrange(3))]
        case _:
            setattr(entity, random.choice(["f0", "f29", "f30", "f39"]), random.choice([0, 5, -(2**29), 2**52 + 1]))
    return entity


def may_see(game, state, seat, *, rounded):
    """The world that a viewer should have. It uses none of the server's netcode."""
    named, area = game.visible(state, seat), game.visible_area(state, seat)
    world = {}
    for key, entity in state.entities.items():
        fields = json.loads(msgspec.json.encode(entity))
        x, y = fields.get("x"), fields.get("y")
        is_near = y is None or any((x - cx) ** 2 + (y - cy) ** 2 <= radius**2 for cx, cy, radius in area or ())
        if (named is None and area is None) or is_near or key in (named or ()):
            world[str(key)] = fields | quarters(entity) if rounded else fields
    return world


def quarters(entity):
    if type(entity) is Ship:
        return {"x": round(entity.x * 4) / 4, "y": None if entity.y is None else round(entity.y * 4) / 4}
    return {"t": [round(each * 4) / 4 for each in entity.trail]} if type(entity) is Sparse and entity.trail else {}
