"""Finds the stored fields that a type no longer has. msgspec would drop them in silence."""

import dataclasses
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

Path = tuple[str | int, ...]
"""The keys and indexes that lead to a field in the stored data."""


def lost_fields(stored: object, value: object, path: Path = ()) -> Iterator[Path]:
    """`stored` is the data as plain dicts and lists, and `value` is the same data decoded by its type."""
    if not isinstance(stored, dict | list):
        return
    known = _children(stored, value)
    if known is None:
        return
    for key, child in stored.items() if isinstance(stored, dict) else enumerate(stored):
        if key in known:
            yield from lost_fields(child, known[key], (*path, key))
        else:
            yield (*path, key)


def keep_lost_fields(old_stored: object, old_value: object, new_stored: object, new_value: object) -> None:
    """Copy the lost fields of the old data into `new_stored`, except those inside lists.

    A field goes with the object that held it, if that has been removed or replaced by one of another type.
    """
    if not (isinstance(old_stored, dict) and isinstance(new_stored, dict) and type(old_value) is type(new_value)):
        return
    old_known, new_known = _children(old_stored, old_value), _children(new_stored, new_value)
    if old_known is None or new_known is None:
        return
    for key, child in old_stored.items():
        if key not in old_known:
            new_stored[key] = child
        elif key in new_stored:
            keep_lost_fields(child, old_known[key], new_stored[key], new_known.get(key))


def show_path(path: Path) -> str:
    """As in `players[0].coins`."""
    return "".join(f".{step}" if isinstance(step, str) else f"[{step}]" for step in path).removeprefix(".")


def _children(stored: dict[object, object] | list[object], value: object) -> dict[object, object] | None:
    """The parts of the value, by the keys that they are stored under. None if they cannot be matched up."""
    if isinstance(value, msgspec.Struct):
        config, values = value.__struct_config__, msgspec.structs.astuple(value)
        if config.array_like:
            return dict(enumerate(values if config.tag is None else (config.tag, *values)))
        return {config.tag_field: config.tag, **dict(zip(value.__struct_encode_fields__, values, strict=True))}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, set | frozenset):
        # A set has lost its order, so each stored member is decoded again.
        kinds = {type(each) for each in value if isinstance(each, msgspec.Struct) or dataclasses.is_dataclass(each)}
        return {index: _as_one_of(kinds, member) for index, member in enumerate(stored)}
    if isinstance(value, dict) and isinstance(stored, dict):
        # Decoding may change the type of a dict's keys, but not their order. Only a TypedDict loses any.
        return dict(zip(stored, value.values(), strict=True)) if len(stored) == len(value) else value
    return None


def _as_one_of(kinds: Iterable[type], stored: object) -> object:
    for kind in kinds:
        with suppress(msgspec.ValidationError):
            return msgspec.convert(stored, kind)
    return None
