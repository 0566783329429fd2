"""Finds the stored fields that a type no longer has. msgspec would drop them in silence."""

import dataclasses
from collections.abc import Iterator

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
    if isinstance(value, dict) and isinstance(stored, dict):
        # Decoding may change the type of a dict's keys, but not their order. Only a TypedDict loses any.
        return dict(zip(stored, value.values(), strict=True)) if len(stored) == len(value) else value
    return None
