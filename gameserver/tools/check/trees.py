"""States, views and events as plain dicts and lists, so that they can be compared and their parts named."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any

import msgspec

from gameserver.game.plugin import Plugin
from gameserver.game.stored_fields import Path


def plain(value: object, unknown: Callable[[Any], object] | None = None) -> Any:
    """With sets in order. Keys become text, because only those can be sorted."""
    try:
        return msgspec.to_builtins(value, str_keys=True, order="deterministic", enc_hook=unknown)
    except TypeError:
        # A state may have keys that msgspec cannot make into text, such as tuples.
        if isinstance(value, msgspec.Struct) or is_dataclass(value):
            names = value.__struct_fields__ if isinstance(value, msgspec.Struct) else [f.name for f in fields(value)]
            return {name: plain(getattr(value, name), unknown) for name in names}
        if isinstance(value, dict):
            return {str(key): plain(value[key], unknown) for key in sorted(value, key=str)}
        if isinstance(value, list | tuple):
            return [plain(item, unknown) for item in value]
        if isinstance(value, set | frozenset):
            return sorted((plain(item, unknown) for item in value), key=repr)
        raise


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(plain(value))


def unpack(packed: bytes) -> Any:
    return msgspec.msgpack.decode(packed)


def pack_state(plugin: Plugin, state: Any) -> bytes:
    """These bytes stay the same for as long as nothing changes the state."""
    return bytes(plugin.dump(state)) if plugin.has_own_format or plugin.realtime else pack(state)


def plain_state(plugin: Plugin, state: Any) -> Any:
    """What `dump` makes is taken apart if it is MessagePack or JSON. Otherwise it is one piece."""
    if not plugin.has_own_format:
        return plain(state)
    stored = bytes(plugin.dump(state))
    for decode in msgspec.msgpack.decode, msgspec.json.decode:
        with suppress(msgspec.DecodeError, TypeError, ValueError):
            return decode(stored)
    return stored


def leaves(tree: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(tree, dict | list | tuple):
        for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(child, (*path, key))
    else:
        yield path, tree


def differences(one: Any, other: Any, path: Path = ()) -> Iterator[tuple[Path, Any, Any]]:
    """Each smallest part in which two trees differ, with its two values. 0 and 0.0 do not differ."""
    if one == other:
        return
    if isinstance(one, dict) and isinstance(other, dict):
        for key in one | other:
            if key in one and key in other:
                yield from differences(one[key], other[key], (*path, key))
            else:
                yield (*path, key), one.get(key), other.get(key)
    elif isinstance(one, list | tuple) and isinstance(other, list | tuple) and len(one) == len(other):
        for index, pair in enumerate(zip(one, other, strict=True)):
            yield from differences(pair[0], pair[1], (*path, index))
    else:
        yield path, one, other


def first_difference(one: Any, other: Any) -> Path | None:
    return next((path for path, _, _ in differences(one, other)), None)


def value_at(tree: Any, path: Path) -> Any:
    """None if there is no such part."""
    try:
        for key in path:
            tree = tree[key]
    except (LookupError, TypeError):
        return None
    return tree


def with_value_at(tree: Any, path: Path, value: Any) -> Any:
    """A copy of the tree in which that part is replaced."""
    if not path:
        return value
    copy = dict(tree) if isinstance(tree, dict) else list(tree)
    key: Any = path[0]
    copy[key] = with_value_at(value_at(tree, path[:1]), path[1:], value)
    return copy
