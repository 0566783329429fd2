"""Reads what a game gives for sight by distance: its entities' positions, and the circles of `visible_area`."""

import math
import reprlib
from collections.abc import Iterable
from functools import cache
from numbers import Real
from typing import Any

import msgspec

from gameserver.game.faults import PluginError
from gameserver.netcode.spatial_index import Circle, Point


def read_position(key: str, entity: object) -> Point | None:
    """None for an entity that lacks `x` or `y`, or has None there.

    It takes the entity as the game gave it. On the wire a Struct may rename the two or omit a default, and to find no
    position there would show the entity to everybody.
    """
    if isinstance(entity, dict):
        x, y = entity.get("x"), entity.get("y")
    else:
        kind: type = type(entity)
        x_name, y_name = _coordinate_names(kind)
        x, y = getattr(entity, x_name, None), getattr(entity, y_name, None)
    if x is None or y is None or x is msgspec.UNSET or y is msgspec.UNSET:
        return None
    point = _to_float(x), _to_float(y)
    if not (math.isfinite(point[0]) and math.isfinite(point[1])):
        raise PluginError(
            f"entities gave x={reprlib.repr(x)} and y={reprlib.repr(y)} for the entity {key}, "
            "but visible_area needs finite numbers there"
        )
    return point


def read_circles(given: object, seat: int | None) -> list[Circle]:
    """What `visible_area` gave for a seat, other than None."""
    if not isinstance(given, Iterable):
        raise PluginError(f"visible_area gave {reprlib.repr(given)} for seat {seat}, not a list of circles or None")
    return [_read_circle(each, seat) for each in given]


def _read_circle(given: Any, seat: int | None) -> Circle:
    try:
        x, y, radius = map(_to_float, given)
    except (TypeError, ValueError):
        x = y = radius = math.nan
    if not (math.isfinite(x) and math.isfinite(y) and radius >= 0):
        raise PluginError(
            f"visible_area gave {reprlib.repr(given)} as a circle for seat {seat}. "
            "It must give a list of (x, y, radius), with finite x and y and a radius from 0 up"
        )
    return Circle(x, y, radius)


@cache
def _coordinate_names(kind: type) -> tuple[str, str]:
    """The attributes `x` and `y`, or failing those the fields that a Struct sends under these names."""
    if not issubclass(kind, msgspec.Struct) or (hasattr(kind, "x") and hasattr(kind, "y")):
        return "x", "y"
    sent_as = dict(zip(kind.__struct_encode_fields__, kind.__struct_fields__, strict=True))
    return sent_as.get("x", "x"), sent_as.get("y", "y")


def _to_float(value: Any) -> float:
    """NaN for what is no number, and infinity for an integer that is too large."""
    kind = type(value)
    # Asking for `Real`, which takes in NumPy's numbers, is slow. So the usual two types come first.
    if kind is not float and kind is not int and (kind is bool or not isinstance(value, Real)):
        return math.nan
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
