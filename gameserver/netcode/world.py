"""A room's entities as they were last recorded, and how the game's newest ones differ from them."""

from collections.abc import Mapping
from enum import Enum
from itertools import count
from typing import Any

import msgspec

from gameserver.game.faults import PluginError
from gameserver.game.finite import has_non_finite
from gameserver.game.sync import syncs_of
from gameserver.netcode.blend import Entity
from gameserver.netcode.given import SCALARS, Given
from gameserver.netcode.positions import read_position
from gameserver.netcode.shapes import Shape
from gameserver.netcode.spatial_index import SpatialIndex

# Dicts may have new keys in every tick, so a room remembers only this many shapes.
MAX_REMEMBERED_SHAPES = 4096

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode


class Version(msgspec.Struct, eq=False, gc=False):
    """One entity, from one change to the next."""

    wire_id: int | str
    """Its id in protocol 2."""
    kind: type
    json: bytes
    shape: Shape
    fields: Entity
    padded: Entity
    """As protocol 1 shows it, where a field that has gone stays as null."""
    row: list[Any] | None = None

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
        self._given = Given()
        self._shapes: dict[tuple[object, ...], Shape] = {}
        self._shape_numbers = count()

    def update(self, entities: Mapping[Any, object]) -> Versions:
        """Gives what the entities that have changed were before. If it raises, nothing has changed."""
        try:
            return self._take_in(*self._given.update(entities), len(entities))
        except BaseException:
            # It is ahead of the versions now, so the next update must look at every entity.
            self._given = Given(self.versions)
            raise

    def _take_in(self, fresh: dict[Any, object], gone: list[Any], total: int) -> Versions:
        versions = self.versions
        gone_ids = set(map(_id_of, gone))
        earlier: Versions = {}
        changed, originals = {}, {}
        arrivals = 0
        for key, entity in fresh.items():
            name = str(key) if type(key) is int else _id_of(key)
            if gone_ids:
                gone_ids.discard(name)
            # JSON tells 0 from false and 1 from 1.0, at any depth, which `==` does not.
            json, before = _encode(entity), versions.get(name)
            if before is None or json != before.json or type(entity) is not before.kind:
                arrivals += before is None and name not in changed
                changed[name] = self._new_version(name, entity, json, before)
                earlier[name], originals[name] = before, entity
        if len(versions) + arrivals - len(gone_ids) != total:
            raise PluginError("entities gave the same id twice, as an integer and as a string")
        if self.index is not None:
            self.index.update({name: read_position(name, entity) for name, entity in originals.items()}, gone_ids)
        versions.update(changed)
        for name in gone_ids:
            earlier[name] = versions.pop(name)
        return earlier

    def _new_version(self, name: str, entity: object, json: bytes, before: Version | None) -> Version:
        fields, kind = _decode(json), type(entity)
        if type(fields) is not dict:
            raise PluginError(f"the entity {name} must be a Struct or a dict, not {fields!r}")
        if b"null" in json and has_non_finite(entity):
            raise PluginError("an entity holds NaN or infinity")
        shape = self._shapes.get((kind, *fields)) or self._new_shape(kind, tuple(fields))
        if before is None:
            return Version(_wire_id(name), kind, json, shape, fields, fields)
        has_lost_none = before.shape is shape and before.padded is before.fields
        padded = fields if has_lost_none else dict.fromkeys(before.padded) | fields
        return Version(before.wire_id, kind, json, shape, fields, padded)

    def _new_shape(self, kind: type, names: tuple[str, ...]) -> Shape:
        if len(self._shapes) >= MAX_REMEMBERED_SHAPES:
            self._shapes.clear()
        shape = self._shapes[kind, *names] = Shape.of(next(self._shape_numbers), names, syncs_of(kind))
        return shape


def id_named_by(key: object) -> str:
    """The id that a game means in `visible` or `ctx.rewind`. As in JSON, a member of an enum stands for its value."""
    return str(key.value if isinstance(key, Enum) else key)


def _id_of(key: object) -> str:
    """The key as JSON has it."""
    if type(key) is str or type(key) is int:
        return str(key)
    [name] = _decode(_encode({key: None}))
    return str(name)


def _wire_id(name: str) -> int | str:
    """An id that is a small integer travels as one."""
    is_small_integer = len(name) < 10 and name.isascii() and name.isdigit() and (name[0] != "0" or name == "0")
    return int(name) if is_small_integer else name


def is_same(one: object, other: object) -> bool:
    """Whether two values of entities are the same in JSON."""
    kind = type(one)
    return one == other and kind is type(other) and (kind in SCALARS or _encode(one) == _encode(other))
