"""Writes and reads the snapshots of protocol 1: objects, with the name of each field that has changed."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from gameserver.netcode.blend import Entity
from gameserver.netcode.client_state import ClientState, Header
from gameserver.netcode.shapes import Shape
from gameserver.netcode.world import Change, is_same

_encode = msgspec.json.Encoder().encode


def write(tick: int, base: int | None, revision: int, changes: Iterable[Change]) -> tuple[bytes, bytes]:
    """The JSON before the value of `seq`, and after it."""
    entities: dict[str, Entity | None] = {}
    unset, blends = {}, {}
    for key, old, new in changes:
        if new is None:
            entities[key] = None
            continue
        if new.shape.blends != (old.shape.blends if old else {}):
            blends[key] = new.shape.blends
        if old is None:
            entities[key] = new.padded
            continue
        had, has = old.padded, new.padded
        fields = {
            name: value
            for name, value in has.items()
            if name not in had or had[name] != value or not is_same(had[name], value)
        }
        if not had.keys() <= has.keys():
            # It has gone and come back. A client that does not read `unset` gets null for what it has lost.
            unset[key] = [name for name in had if name not in has]
            fields |= dict.fromkeys(unset[key])
        if fields:
            entities[key] = fields
    body: dict[str, object] = {"entities": entities}
    if unset or blends or revision:
        body |= {name: value for name, value in [("unset", unset), ("blends", blends), ("revision", revision)] if value}
    head = b'{"tick":%d,"base":%b,"seq":' % (tick, b"null" if base is None else b"%d" % base)
    return head, b"," + _encode(body)[1:]


def read_header(snapshot: Mapping[str, Any]) -> Header:
    return Header(snapshot["tick"], snapshot["base"], snapshot["seq"], snapshot.get("revision", 0))


def apply(snapshot: Mapping[str, Any], state: ClientState) -> None:
    """Turn a copy of the base into the snapshot's tick."""
    entities = state.entities
    for key, fields in snapshot["entities"].items():
        if fields is None:
            state.remove(key)
        else:
            entities[key] = entities.get(key, {}) | fields
    for key, names in snapshot.get("unset", {}).items():
        entities[key] = {name: value for name, value in entities[key].items() if name not in names}
    for key, blends in snapshot.get("blends", {}).items():
        state.shape_of[key] = Shape(blends=blends)
