"""A room's entities as they were last recorded, and how the game's newest ones differ from them."""

from collections.abc import Iterable, Mapping
from enum import Enum
from itertools import compress, count, filterfalse, islice, repeat
from operator import is_not
from typing import Any

import msgspec

from gameserver.game.faults import PluginError
from gameserver.game.finite import has_non_finite
from gameserver.game.sync import syncs_of
from gameserver.netcode.blend import Entity
from gameserver.netcode.positions import read_position
from gameserver.netcode.shapes import Shape
from gameserver.netcode.spatial_index import SpatialIndex

# Dicts may have new keys in every tick, so a room remembers only this many shapes.
MAX_REMEMBERED_SHAPES = 4096

_SCALARS = frozenset([int, float, str, bool, bytes, type(None)])
# It is no entity, so whatever is compared with it by identity has to be looked at.
_MAY_CHANGE = object()

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode


class Version:
    """One entity, from one change to the next."""

    __slots__ = ("fields", "json", "kind", "padded", "row", "shape")

    def __init__(self, kind: type, json: bytes, fields: Entity, shape: Shape, before: "Version | None") -> None:
        self.kind = kind
        self.json = json
        self.fields = fields
        self.shape = shape
        self.padded = fields
        """As protocol 1 shows it, where a field that has gone stays as null."""
        if before is not None and (before.shape is not shape or before.padded is not before.fields):
            self.padded = dict.fromkeys(before.padded) | fields
        self.row: list[Any] | None = None

    def make_row(self) -> list[Any]:
        """Its values as protocol 2 sends them. They are worked out only for an entity that somebody sees."""
        if self.row is None:
            self.row = self.shape.row_of(self.fields)
        return self.row

    def shown(self, *, rounded: bool) -> Entity:
        """With every field that it has had, and if `rounded` with the values that protocol 2 gives them."""
        return self.padded | self.shape.entity_of(self.make_row()) if rounded and self.shape.steps else self.padded


Versions = dict[str, Version | None]
"""By id. None stands for an entity that does not exist."""
Change = tuple[str, Version | None, Version | None]
"""An id, the entity that a client has under it, and the one that it is to have."""


class World:
    __slots__ = ("_given", "_shape_numbers", "_shapes", "index", "versions")

    def __init__(self, index: SpatialIndex | None) -> None:
        self.versions: dict[str, Version] = {}
        self.index = index
        # By the game's own keys. It has each entity that cannot change, and `_MAY_CHANGE` for the others.
        self._given: dict[Any, object] = {}
        self._shapes: dict[tuple[object, ...], Shape] = {}
        self._shape_numbers = count()

    def update(self, entities: Mapping[Any, object]) -> Versions:
        """Gives what the entities that have changed were before. If it raises, nothing has changed.

        The two passes over all entities run no Python code, since a large world is mostly things that stay as they are.
        """
        given, versions = self._given, self.versions
        is_fresh = map(is_not, entities.values(), map(given.get, entities, repeat(_MAY_CHANGE)))
        fresh = {key: entities[key] for key in compress(entities, is_fresh)}
        arrived = list(filterfalse(given.__contains__, fresh))
        gone_count = len(given) + len(arrived) - len(entities)
        gone = list(islice(filterfalse(entities.__contains__, given), gone_count)) if gone_count else []
        gone_ids = set(map(_id_of, gone))
        if arrived:
            self._check_new_ids(arrived, gone_ids)
        changed: dict[str, Version] = {}
        originals = {}
        for key, entity in fresh.items():
            name = str(key) if type(key) is int else _id_of(key)
            gone_ids.discard(name)
            # JSON tells 0 from false and 1 from 1.0, at any depth, which `==` does not.
            json, before = _encode(entity), versions.get(name)
            if before is None or json != before.json or type(entity) is not before.kind:
                changed[name], originals[name] = self._new_version(name, entity, json, before), entity
        if self.index is not None:
            self.index.update({name: read_position(name, entity) for name, entity in originals.items()}, gone_ids)
        earlier = {name: versions.get(name) for name in changed}
        versions.update(changed)
        for name in gone_ids:
            earlier[name] = versions.pop(name)
        self._note_given(fresh, gone)
        return earlier

    def _check_new_ids(self, arrived: list[Any], gone_ids: set[str]) -> None:
        names = set(map(_id_of, arrived))
        if len(names) < len(arrived) or any(map(self.versions.__contains__, names - gone_ids)):
            raise PluginError("entities gave the same id twice, as an integer and as a string")

    def _new_version(self, name: str, entity: object, json: bytes, before: Version | None) -> Version:
        fields, kind = _decode(json), type(entity)
        if type(fields) is not dict:
            raise PluginError(f"the entity {name} must be a Struct or a dict, not {fields!r}")
        if b"null" in json and has_non_finite(entity):
            raise PluginError("an entity holds NaN or infinity")
        shape = self._shapes.get((kind, *fields)) or self._new_shape(kind, tuple(fields))
        return Version(kind, json, fields, shape, before)

    def _new_shape(self, kind: type, names: tuple[str, ...]) -> Shape:
        if len(self._shapes) >= MAX_REMEMBERED_SHAPES:
            self._shapes.clear()
        shape = self._shapes[kind, *names] = Shape.of(next(self._shape_numbers), names, syncs_of(kind))
        return shape

    def _note_given(self, fresh: Mapping[Any, object], gone: Iterable[Any]) -> None:
        given = self._given
        for key in gone:
            del given[key]
        for key, entity in fresh.items():
            is_frozen = isinstance(entity, msgspec.Struct) and entity.__struct_config__.frozen
            given[key] = entity if is_frozen and _is_constant(entity) else _MAY_CHANGE


def _id_of(key: object) -> str:
    """The key as JSON has it."""
    if type(key) is str or type(key) is int:
        return str(key)
    [name] = _decode(_encode({key: None}))
    return str(name)


def _is_constant(value: object) -> bool:
    """Whether nothing in it can change, so that the same object as a tick ago costs no comparison."""
    parts: Iterable[object]
    if isinstance(value, msgspec.Struct) and value.__struct_config__.frozen:
        parts = msgspec.structs.astuple(value)
    elif isinstance(value, tuple | frozenset):
        parts = value
    else:
        return type(value) in _SCALARS or isinstance(value, Enum)
    return _SCALARS.issuperset(map(type, parts)) or all(map(_is_constant, parts))


def is_same(one: object, other: object) -> bool:
    """Whether two values of entities are the same in JSON."""
    kind = type(one)
    return one == other and kind is type(other) and (kind in _SCALARS or _encode(one) == _encode(other))
