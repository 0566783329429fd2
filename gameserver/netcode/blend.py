"""Interpolates an entity between two ticks. The server's rewind and the clients' drawing must agree on the result."""

import math
from collections.abc import Collection, Mapping
from typing import Any

Entity = dict[str, Any]
Entities = dict[str, Entity]


def is_number(value: object) -> bool:
    return type(value) is int or type(value) is float


def blend(old: Entity | None, new: Entity, share: float, blends: Mapping[str, str]) -> Entity:
    """Interpolate numbers and lists of numbers. The owner and all other fields are taken from the new entity."""
    if old is None or old is new:
        return new
    return {
        name: value if name == "owner" else between(old.get(name), value, share, blends.get(name))
        for name, value in new.items()
    }


def between(old: Any, new: Any, share: float, mode: str | None) -> Any:
    """The mode is the `blend` of the field's `Sync`."""
    if mode == "none":
        return new
    if is_number(old) and is_number(new):
        return new if old == new else old + gap(old, new, mode) * share
    if isinstance(old, list | tuple) and isinstance(new, list | tuple) and len(old) == len(new):
        return [between(one, other, share, mode) for one, other in zip(old, new, strict=True)]
    return new


def gap(old: float, new: float, mode: str | None) -> float:
    """From one number to the other. For an angle it is the short way round."""
    difference = new - old
    return difference - math.tau * math.floor(difference / math.tau + 0.5) if mode == "angle" else difference


def around(ticks: Collection[int], moment: float) -> tuple[int, int, float]:
    """The ticks before and after a moment, and how far it lies between them, from 0 to 1.

    For a moment outside all the ticks, both are the nearest tick.
    """
    before = max((tick for tick in ticks if tick <= moment), default=min(ticks))
    after = min((tick for tick in ticks if tick >= moment), default=before)
    share = (moment - before) / (after - before) if after > before else 1
    return before, after, share
