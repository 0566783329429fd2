"""Turns Python's types into the TypeScript types of their JSON."""

import datetime
import decimal
import enum
import inspect
import uuid
from collections import Counter, abc
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Final,
    Literal,
    NamedTuple,
    NotRequired,
    Required,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
)

import msgspec

from gameserver.game.hints import Unresolved, alias_value, class_of, is_alias, is_record
from gameserver.game.sync import Sync, sync_in
from gameserver.tools.typescript import syntax
from gameserver.tools.typescript.records import Field, read_record

# A generic class that holds itself with ever longer arguments would have no end of declarations.
MAX_NESTED_USES = 8

_TEXTS = str, bytes, bytearray, memoryview, uuid.UUID, decimal.Decimal
_TIMES = datetime.datetime, datetime.date, datetime.time, datetime.timedelta
_SIMPLE: dict[Any, str] = {None: "null", NoneType: "null", bool: "boolean", int: "number", float: "number"}
_SIMPLE |= dict.fromkeys(_TEXTS + _TIMES, "string")
_ABSTRACT_ARRAYS = abc.Iterable, abc.Collection, abc.Sequence, abc.MutableSequence, abc.Set, abc.MutableSet
_BLENDS = {
    "angle": "In radians. Between two ticks it turns the short way round.",
    "none": "Between two ticks it jumps.",
}
_UNTYPED = "annotate it with a Struct, a TypedDict or another exact type"


class Use(NamedTuple):
    """Where a type is met."""

    path: str
    sent: bool
    """Whether the client sends it."""
    notes: list[str]
    """Collects the advice on what is `unknown` there."""


class Declarations:
    """Collects a declaration for each class that it meets."""

    def __init__(self, taken_names: abc.Iterable[str] = (), *, shares: bool = True) -> None:
        """With `shares`, a class has one declaration for both directions where they would be the same."""
        self.texts: dict[str, str] = {}
        """By name."""
        self.notes: list[str] = []
        self._taken = set(taken_names)
        self._shares = shares
        self._names: dict[tuple[Any, bool], str] = {}  # By type and by `sent`.
        self._nesting = Counter[Any]()

    def member(self, field: Field, path: str, *, sent: bool) -> str:
        """The lines of one member of an interface."""
        use = Use(path, sent, [])
        written = self.type_of(field.hint, use)
        remarks = [_description(field.hint), *([] if sent else _sync_remarks(field.hint, path)), *use.notes]
        comment = syntax.comment("\n".join(filter(None, remarks)), "  ")
        return f"{comment}  {syntax.property_name(field.key)}{'?' if field.is_optional else ''}: {written};\n"

    def type_of(self, hint: Any, use: Use) -> str:
        hint = bare(hint)
        kind, arguments = class_of(hint), get_args(hint)
        if isinstance(hint, Unresolved):
            return self._unknown(use, hint.advice)
        if kind in (Union, UnionType):
            return syntax.union(self.type_of(each, use) for each in arguments if each is not msgspec.UnsetType)
        if kind is Literal:
            return syntax.union(map(syntax.literal, arguments))
        if is_record(hint) or is_alias(hint) or isinstance(kind, enum.EnumType):
            return self._declared(hint, use)
        if hint in (Any, object, msgspec.Raw, msgspec.Struct) or not (kind is None or inspect.isclass(kind)):
            return self._unknown(use, _UNTYPED)
        return _SIMPLE.get(kind) or self._container(hint, use)

    def _container(self, hint: Any, use: Use) -> str:
        kind, arguments = class_of(hint), get_args(hint)
        if issubclass(kind, abc.Mapping):
            key, value = (*arguments, int) if kind is Counter and arguments else (*arguments, Any, Any)[:2]
            return self._mapping(key, self.type_of(value, use), use)
        if kind is tuple and hasattr(hint, "__args__") and ... not in arguments:
            return f"[{', '.join(self.type_of(each, use) for each in arguments)}]"
        if kind in _ABSTRACT_ARRAYS or issubclass(kind, list | tuple | set | frozenset):
            return syntax.array(self.type_of(arguments[0] if arguments else Any, use))
        return self._unknown(use, f"msgspec cannot encode {kind.__name__}, so {_UNTYPED}")

    def _mapping(self, key: Any, value: str, use: Use) -> str:
        """JSON's keys are texts, but TypeScript lets a number look one up."""
        key = bare(key)
        if get_origin(key) is Literal or isinstance(key, enum.EnumType):
            return f"{{ [key in {self.type_of(key, use)}]?: {value} }}"
        return f"{{ [key: {'number' if key in (int, float) else 'string'}]: {value} }}"

    def _unknown(self, use: Use, advice: str) -> str:
        note = f"To type what is unknown in {use.path}, {advice}."
        for notes in (use.notes, self.notes):
            if note not in notes:
                notes.append(note)
        return "unknown"

    # Types with a name

    def _declared(self, hint: Any, use: Use) -> str:
        kind = class_of(hint)
        if (hint, use.sent) in self._names:
            return self._names[hint, use.sent]
        other_name = self._names.get((hint, not use.sent))
        if other_name is not None and self._shares and _is_same_both_ways(hint):
            return other_name
        if self._nesting[kind] >= MAX_NESTED_USES:
            return self._unknown(use, f"let {kind.__name__} hold itself only with the same type arguments")
        wanted = _name_of(hint) if other_name is None else f"{'Sent' if use.sent else 'Received'}{other_name}"
        name = self._names[hint, use.sent] = self._free_name(wanted)
        self.texts[name] = ""  # A type is listed before its parts.
        self._nesting[kind] += 1
        self.texts[name] = self._declaration(hint, name, use.sent)
        self._nesting[kind] -= 1
        return name

    def _free_name(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self._taken:
            number += 1
            name = f"{wanted}{number}"
        self._taken.add(name)
        return name

    def _declaration(self, hint: Any, name: str, sent: bool) -> str:
        kind, use = class_of(hint), Use(name, sent, [])
        if is_alias(hint):
            written = self.type_of(alias_value(hint), use)
        elif isinstance(kind, enum.EnumType):
            values = cast(abc.Iterable[enum.Enum], kind)
            # Flags may be combined.
            written = "number" if issubclass(kind, enum.Flag) else syntax.union(map(syntax.literal, values))
        elif (record := read_record(hint, sent=sent)).is_array:
            written = self._tuple(record.fields, use)
        elif not record.fields:
            written = syntax.NO_FIELDS
        else:
            members = "".join(self.member(field, f"{name}.{field.key}", sent=sent) for field in record.fields)
            return f"{syntax.comment(_docstring(kind))}export interface {name} {{\n{members}}}\n"
        comment = syntax.comment("\n".join(filter(None, [_docstring(kind), *use.notes])))
        return f"{comment}export type {name} = {written};\n"

    def _tuple(self, fields: list[Field], use: Use) -> str:
        """Only the end of an array can be left out."""
        required = max((number + 1 for number, field in enumerate(fields) if not field.is_optional), default=0)
        items = [self.type_of(field.hint, use) for field in fields]
        optional = [f"({item})?" if " | " in item else f"{item}?" for item in items[required:]]
        return f"[{', '.join(items[:required] + optional)}]"


def bare(hint: Any) -> Any:
    """Without the wrappers that make no difference to JSON."""
    if get_origin(hint) in (Annotated, Final, Required, NotRequired):
        return bare(get_args(hint)[0])
    if isinstance(hint, TypeVar):
        return bare(hint.__bound__ or Any)
    return bare(hint.__supertype__) if hasattr(hint, "__supertype__") else hint


def _is_same_both_ways(hint: Any) -> bool:
    def written(*, sent: bool) -> dict[str, str]:
        scratch = Declarations(shares=False)
        scratch.type_of(hint, Use("", sent, []))
        return scratch.texts

    return written(sent=True) == written(sent=False)


def _name_of(hint: Any) -> str:
    """`Page[Card]` becomes `PageCard`."""
    hint = bare(hint)
    name = syntax.type_name(getattr(class_of(hint), "__name__", "Value"))
    return name + "".join(map(_name_of, get_args(hint)))


def _docstring(kind: Any) -> str:
    text = vars(kind).get("__doc__") or "" if inspect.isclass(kind) else ""
    # A dataclass or a NamedTuple with no docstring is given its signature as one.
    return "" if text.startswith(f"{kind.__name__}(") else inspect.cleandoc(text)


def _sync_remarks(hint: Any, path: str) -> list[str]:
    sync = sync_in(hint, path) or Sync()
    remarks = [] if sync.step is None else [f"Rounded to a multiple of {sync.step}."]
    return remarks if sync.blend is None else [*remarks, _BLENDS[sync.blend]]


def _description(hint: Any) -> str:
    notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    return "\n".join(note.description for note in notes if isinstance(note, msgspec.Meta) and note.description)
