"""The fields that a Struct, a dataclass, an attrs class, a TypedDict or a NamedTuple has in JSON."""

import dataclasses
import typing
from typing import Annotated, Any, NamedTuple, NotRequired, Required, get_args, get_origin

import msgspec

from gameserver.game.hints import class_of, field_hints


class Field(NamedTuple):
    key: str
    hint: Any
    is_optional: bool


class Record(NamedTuple):
    fields: list[Field]
    is_array: bool = False


def read_record(hint: Any, *, sent: bool) -> Record:
    """What a client sends may leave out any field with a default. What it gets has most of them."""
    kind, hints = class_of(hint), field_hints(hint)

    def field(name: str, has_default: bool, key: str | None = None, *, omitted: bool = False) -> Field:
        own = hints.get(name, Any)
        return Field(name if key is None else key, own, (has_default and (sent or omitted)) or _may_be_unset(own))

    if issubclass(kind, msgspec.Struct):
        config, names = kind.__struct_config__, kind.__struct_fields__
        defaults = [msgspec.NODEFAULT] * (len(names) - len(kind.__struct_defaults__)) + list(kind.__struct_defaults__)
        fields = [
            field(name, default is not msgspec.NODEFAULT, key, omitted=config.omit_defaults)
            for name, key, default in zip(names, kind.__struct_encode_fields__, defaults, strict=True)
        ]
        if config.tag_field is not None:
            fields.insert(0, Field(config.tag_field, typing.Literal[config.tag], is_optional=False))
        return Record(fields, config.array_like)
    if dataclasses.is_dataclass(kind):
        missing = dataclasses.MISSING
        declared = dataclasses.fields(kind)
        return Record([field(f.name, f.default is not missing or f.default_factory is not missing) for f in declared])
    if hasattr(kind, "__attrs_attrs__"):
        # msgspec leaves out an attribute whose name is private.
        public = [each for each in kind.__attrs_attrs__ if not each.name.startswith("_")]
        return Record([field(each.name, repr(each.default) != "NOTHING") for each in public])
    if hasattr(kind, "_field_defaults"):
        return Record([field(name, name in kind._field_defaults) for name in kind._fields], is_array=True)
    return Record([Field(key, each, not _is_required(kind, key, each)) for key, each in hints.items()])


def _may_be_unset(hint: Any) -> bool:
    if get_origin(hint) is Annotated:
        return _may_be_unset(get_args(hint)[0])
    return msgspec.UnsetType in get_args(hint)


def _is_required(typed_dict: Any, key: str, hint: Any) -> bool:
    """Where annotations are postponed, the class itself does not see `Required` and `NotRequired`."""
    if get_origin(hint) is Annotated:
        return _is_required(typed_dict, key, get_args(hint)[0])
    marks: dict[Any, bool] = {Required: True, NotRequired: False}
    return marks.get(get_origin(hint), key in typed_dict.__required_keys__)
