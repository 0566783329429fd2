"""Reads annotations, with type arguments filled in.

`msgspec.inspect` takes only what can be decoded. A view or an entity is only encoded, and so may be more, such as a
union of Structs that have no tags.
"""

import inspect
import sys
import typing
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args, get_origin

import msgspec

Bindings = Mapping[Any, Any]


class Unresolved(NamedTuple):
    """Takes the place of an annotation that is missing or cannot be evaluated."""

    advice: str


def class_of(hint: Any) -> Any:
    return get_origin(hint) or hint


def is_record(hint: Any) -> bool:
    kind = class_of(hint)
    # `Struct` itself stands for any Struct.
    if not inspect.isclass(kind) or kind is msgspec.Struct:
        return False
    return (
        issubclass(kind, msgspec.Struct)
        or typing.is_typeddict(kind)
        or any(hasattr(kind, mark) for mark in ("__dataclass_fields__", "__attrs_attrs__", "_field_defaults"))
    )


def field_hints(hint: Any) -> dict[str, Any]:
    """The annotations of a class and of its bases."""
    hints: dict[str, Any] = {}
    for kind, bindings in _ancestors(hint):
        for name, annotation in inspect.get_annotations(kind).items():
            # A TypedDict repeats the annotations of its bases, whose type variables are not its own.
            if not (typing.is_typeddict(kind) and name in hints):
                module = sys.modules.get(kind.__module__)
                names = {kind.__name__: kind} | _type_parameters(kind)
                hints[name] = substitute(_evaluate(annotation, vars(module) if module else {}, names), bindings)
    return hints


def return_hint(game: type, method: str) -> Any:
    kind, bindings = [each for each in _ancestors(game) if method in vars(each[0])][-1]
    function = inspect.unwrap(getattr(kind, method))
    annotations = getattr(function, "__annotations__", {})
    if "return" not in annotations:
        return Unresolved(f"give {method} a return annotation")
    return substitute(_evaluate(annotations["return"], function.__globals__, _type_parameters(kind)), bindings)


def alias_value(hint: Any) -> Any:
    """What a `type X = ...` stands for."""
    alias = class_of(hint)
    try:
        value = alias.__value__
    except NameError as error:
        return Unresolved(f"make its annotation work at run time ({error})")
    return substitute(value, dict(zip(alias.__type_params__, get_args(hint), strict=False)))


def is_alias(hint: Any) -> bool:
    # Python 3.11 has the class only in typing_extensions.
    return type(class_of(hint)).__name__ == "TypeAliasType"


def parts_of(hint: Any) -> tuple[Any, ...]:
    if get_origin(hint) is Literal:
        return ()
    return get_args(hint)[:1] if get_origin(hint) is Annotated else get_args(hint)


def records_in(hint: Any, seen: tuple[Any, ...] = ()) -> Iterator[type]:
    """The classes with fields that an annotation names itself, without those of their fields."""
    kind = class_of(hint)
    if is_alias(hint):
        if kind not in seen:
            yield from records_in(alias_value(hint), (*seen, kind))
        return
    if is_record(kind):
        yield kind
    for part in parts_of(hint):
        yield from records_in(part, seen)


def records_under(hints: list[Any]) -> set[type]:
    """The classes with fields that these annotations lead to, at any depth."""
    found, hints = set[type](), hints.copy()
    while hints:
        for kind in set(records_in(hints.pop())) - found:
            found.add(kind)
            hints += field_hints(kind).values()
    return found


def substitute(hint: Any, bindings: Bindings) -> Any:
    if isinstance(hint, TypeVar):
        return bindings.get(hint, hint)
    parameters = getattr(hint, "__parameters__", ())
    # A generic class or alias that was given no arguments has type variables of its own.
    if get_origin(hint) is None:
        return hint
    if any(parameter in bindings for parameter in parameters):
        return hint[tuple(bindings.get(parameter, parameter) for parameter in parameters)]
    return hint


def _ancestors(hint: Any) -> Iterator[tuple[type, Bindings]]:
    """The class and its bases, each with the values of its type variables. One that overrides another comes later."""
    found: dict[type, Bindings] = {}

    def visit(each: Any) -> None:
        kind = class_of(each)
        if inspect.isclass(kind) and kind not in found:
            bindings = found[kind] = dict(zip(getattr(kind, "__parameters__", ()), get_args(each), strict=False))
            for base in vars(kind).get("__orig_bases__", kind.__bases__):
                if class_of(base) not in (typing.Generic, typing.Protocol):
                    visit(substitute(base, bindings))

    visit(hint)
    # The bases of a TypedDict are not in its method resolution order.
    order = list(found) if typing.is_typeddict(class_of(hint)) else class_of(hint).__mro__
    return ((kind, found.get(kind, {})) for kind in reversed(order))


def _type_parameters(kind: type) -> dict[str, Any]:
    return {parameter.__name__: parameter for parameter in getattr(kind, "__type_params__", ())}


def _evaluate(annotation: Any, module_names: dict[str, Any], own_names: dict[str, Any]) -> Any:
    """One at a time, so that a name that only type checkers see costs only its own field."""
    holder = SimpleNamespace(__annotations__={"it": annotation})
    try:
        return typing.get_type_hints(holder, module_names, own_names, include_extras=True)["it"]
    except Exception as error:
        return Unresolved(f"make its annotation work at run time ({error})")
