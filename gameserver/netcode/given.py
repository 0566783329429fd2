"""Tells which of a game's entities need a look, at little cost for each of those that cannot have changed."""

from collections.abc import Iterable, Mapping
from enum import Enum
from itertools import chain, compress, count, filterfalse, islice, repeat
from operator import indexOf, is_not, ne
from typing import Any

import msgspec

SCALARS = frozenset([int, float, str, bool, bytes, type(None)])

# Two lists of keys are compared this many at a time.
_CHUNK = 128
# With more than one difference among so many keys, looking each key up is quicker than following their order.
_KEYS_PER_DIFFERENCE = 50
# It is no entity, so whatever is compared with it by identity has to be looked at.
_MAY_CHANGE = object()


class Given:
    """What `entities` gave last, in its order. It is changed in place, since a copy would touch every entity."""

    __slots__ = ("_constants", "_keys")

    def __init__(self, keys: Iterable[Any] = ()) -> None:
        self._keys = list(keys)
        # For each key, this has the entity if nothing in it can change, and otherwise `_MAY_CHANGE`.
        self._constants = [_MAY_CHANGE] * len(self._keys)

    def update(self, entities: Mapping[Any, object]) -> tuple[dict[Any, object], list[Any]]:
        """Gives the entities that may have changed, and the keys that have gone."""
        gone: list[Any] = []
        if not self._follow_order(entities, gone):
            self._look_up(entities, gone)
        keys, constants, fresh = self._keys, self._constants, {}
        # `indexOf` goes on from where it has stopped, and the last True ends the search.
        is_fresh = chain(map(is_not, entities.values(), constants), [True])
        place = indexOf(is_fresh, True)
        while place < len(keys):
            entity = fresh[keys[place]] = entities[keys[place]]
            is_frozen = isinstance(entity, msgspec.Struct) and entity.__struct_config__.frozen
            constants[place] = entity if is_frozen and _is_constant(entity) else _MAY_CHANGE
            place += 1 + indexOf(is_fresh, True)
        return fresh, gone

    def _follow_order(self, entities: Mapping[Any, object], gone: list[Any]) -> bool:
        """Bring both lists into the order of these keys. False if too much is different to finish.

        Most games list their entities in the same order in each tick, so long runs of keys are equal.
        """
        keys, constants, new_keys = self._keys, self._constants, iter(entities)
        start, edits_left = 0, len(keys) // _KEYS_PER_DIFFERENCE
        while chunk := list(islice(new_keys, _CHUNK)):
            while (old := keys[start : start + len(chunk)]) != chunk:
                if not edits_left:
                    return False
                edits_left -= 1
                place = start + next(compress(count(), map(ne, old, chunk)), len(old))
                if place < len(keys) and keys[place] not in entities:
                    gone.append(keys[place])
                    del keys[place], constants[place]
                else:
                    keys.insert(place, chunk[place - start])
                    constants.insert(place, _MAY_CHANGE)
            start += len(chunk)
        if start < len(keys):
            gone += filterfalse(entities.__contains__, keys[start:])
            del keys[start:], constants[start:]
        return True

    def _look_up(self, entities: Mapping[Any, object], gone: list[Any]) -> None:
        by_key = dict(zip(self._keys, self._constants, strict=True))
        self._keys = list(entities)
        self._constants = list(map(by_key.pop, self._keys, repeat(_MAY_CHANGE)))
        gone += by_key


def _is_constant(value: object) -> bool:
    parts: Iterable[object]
    if isinstance(value, msgspec.Struct) and value.__struct_config__.frozen:
        parts = msgspec.structs.astuple(value)
    elif isinstance(value, tuple | frozenset):
        parts = value
    else:
        return type(value) in SCALARS or isinstance(value, Enum)
    return SCALARS.issuperset(map(type, parts)) or all(map(_is_constant, parts))
