"""Tells which of a game's entities need a look, at little cost for each of those that cannot have changed."""

from collections.abc import Iterable, Mapping
from enum import Enum
from itertools import compress, count, filterfalse, repeat
from operator import is_not, ne
from typing import Any, NamedTuple

import msgspec

SCALARS = frozenset([int, float, str, bool, bytes, type(None)])

# Two lists of keys are compared this many at a time.
_CHUNK = 128
# With more than one difference among so many keys, looking each key up is quicker than following their order.
_KEYS_PER_DIFFERENCE = 50
# It is no entity, so whatever is compared with it by identity has to be looked at.
_MAY_CHANGE = object()


class Given(NamedTuple):
    """What `entities` gave in one tick, in its order."""

    keys: list[Any]
    constants: list[object]
    """For each key, the entity if nothing in it can change, and otherwise `_MAY_CHANGE`."""

    def compare(self, entities: Mapping[Any, object]) -> tuple["Given", dict[Any, object], list[Any]]:
        """Gives its successor, the entities that may have changed, and the keys that have gone."""
        keys = list(entities)
        gone: list[Any] = []
        if keys == self.keys:
            constants = self.constants.copy()
        else:
            constants, gone = self._follow_order(keys, entities) or self._look_up(keys)
        fresh = {}
        for place in list(compress(count(), map(is_not, entities.values(), constants))):
            key = keys[place]
            entity = fresh[key] = entities[key]
            is_frozen = isinstance(entity, msgspec.Struct) and entity.__struct_config__.frozen
            constants[place] = entity if is_frozen and _is_constant(entity) else _MAY_CHANGE
        return Given(keys, constants), fresh, gone

    def _follow_order(self, keys: list[Any], entities: Mapping[Any, object]) -> tuple[list[object], list[Any]] | None:
        """The constants in the order of the new keys, and the keys that have gone. None if too much is different.

        Most games list their entities in the same order in each tick, so long runs of keys are equal.
        """
        old_keys, old_place = self.keys, 0
        constants: list[object] = []
        gone = []
        for _ in range(len(keys) // _KEYS_PER_DIFFERENCE):
            run = _equal_run(old_keys, old_place, keys, len(constants))
            constants += self.constants[old_place : old_place + run]
            old_place += run
            if old_place < len(old_keys) and old_keys[old_place] not in entities:
                gone.append(old_keys[old_place])
                old_place += 1
            elif len(constants) < len(keys):
                constants.append(_MAY_CHANGE)
            else:
                return constants, [*gone, *filterfalse(entities.__contains__, old_keys[old_place:])]
        return None

    def _look_up(self, keys: list[Any]) -> tuple[list[object], list[Any]]:
        by_key = dict(zip(self.keys, self.constants, strict=True))
        return list(map(by_key.pop, keys, repeat(_MAY_CHANGE))), list(by_key)


def _equal_run(one: list[Any], one_from: int, other: list[Any], other_from: int) -> int:
    """How many items are equal in the two lists, from these places on."""
    run = 0
    while True:
        ones = one[one_from + run : one_from + run + _CHUNK]
        others = other[other_from + run : other_from + run + _CHUNK]
        if len(ones) < _CHUNK or ones != others:
            return run + next(compress(count(), map(ne, ones, others)), min(len(ones), len(others)))
        run += _CHUNK


def _is_constant(value: object) -> bool:
    parts: Iterable[object]
    if isinstance(value, msgspec.Struct) and value.__struct_config__.frozen:
        parts = msgspec.structs.astuple(value)
    elif isinstance(value, tuple | frozenset):
        parts = value
    else:
        return type(value) in SCALARS or isinstance(value, Enum)
    return SCALARS.issuperset(map(type, parts)) or all(map(_is_constant, parts))
