"""`holdMs` ends a thrust whose sender has gone silent."""

import pytest

from games.magcarp import simulation
from games.magcarp.http.commands import read_commands
from games.magcarp.orders import Order, Orders, Vector
from games.magcarp.state import dump_state, load_state
from tests.games.magcarp.arena import Arena


def thrust(arena, hold_ms):
    order = Order(arena.state.carpet_ids[0], Vector(10, 0), hold_ms=hold_ms)
    simulation.step(arena.state, {0: Orders([order])}, arena.random)


@pytest.mark.parametrize(("hold_ms", "ticks"), [(1, 1), (200, 1), (201, 2), (1000, 5)])
def test_a_held_thrust_lasts_whole_ticks_also_across_a_restart(hold_ms, ticks):
    arena = Arena((4000, 4000), friction=1.0)
    thrust(arena, hold_ms)
    arena.state = load_state(dump_state(arena.state))
    arena.step(10)
    assert arena.state.carpets.velocity[0].tolist() == [2 * ticks, 0]


def test_a_later_thrust_without_a_hold_lasts():
    arena = Arena((4000, 4000))
    thrust(arena, 400)
    thrust(arena, None)
    arena.step(10)
    assert arena.carpets.thrust[0].tolist() == [10, 0]


def test_a_bad_hold_is_named_in_errors():
    errors = []
    read_commands(b'{"transports": [{"id": "a", "holdMs": 0}]}', errors)
    assert errors == ["transport a: bad holdMs: Expected `int` >= 1"]
